package slurm

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/whypend/whypend/cluster"
)

func TestOmissionsNameWhomTheyTouch(t *testing.T) {
	setting := func(lines string) fileEdit { return replace(configFile, "PrivateData             = none", lines) }
	for _, c := range []struct {
		words  string
		change fileEdit
		want   cluster.Omission
	}{
		{"limits on energy", replace(accountingFile, "GrpTRES=cpu=30(22),mem=N(52000)", "GrpTRES=cpu=30(22)\n    GrpTRESMins=energy=900(10)"),
			cluster.Omission{Doubts: movesRoom | cluster.AnswerLimited, Accounts: cluster.Names{"sciences"}}},
		{"topology", setting("TopologyPlugin = topology/tree"), cluster.Omission{Doubts: movesRoom, MultiHost: true}},
		{"no " + reservationsFile, replace(reservationsFile, "", removed), cluster.Omission{Doubts: mayStop}},
		{"limits of accounts are hidden", func(name, text string) string {
			return setting("PrivateData = usage")(name, strings.ReplaceAll(text, "Account=root UserName= ", "Account=top UserName= "))
		}, cluster.Omission{Doubts: movesRoom}},
	} {
		isIt := func(o cluster.Omission) bool { return strings.Contains(o.What, c.words) }
		if slices.ContainsFunc(readSite(t, nil).Origin.Omissions, isIt) {
			t.Errorf("%s: the plain site has it", c.words)
		}
		omissions := readSite(t, c.change).Origin.Omissions
		at := slices.IndexFunc(omissions, isIt)
		if at < 0 {
			t.Errorf("%s: not among %+v", c.words, omissions)
			continue
		}
		c.want.What = omissions[at].What
		if diff := cmp.Diff(c.want, omissions[at]); diff != "" {
			t.Errorf("%s: %s", c.words, diff)
		}
	}
}

// An administrator's capture lists the root account, whatever PrivateData says.
func TestPrivateDataHidesNoLimitFromAnAdministrator(t *testing.T) {
	for _, o := range readSite(t, replace(configFile, "PrivateData             = none", "PrivateData = usage,users")).Origin.Omissions {
		if strings.Contains(o.What, "PrivateData") {
			t.Errorf("the capture has the omission %q", o.What)
		}
	}
}
