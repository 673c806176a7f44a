package slurm

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/slurm/internal/record"
	"github.com/whypend/whypend/scenarios/slurm/internal/values"
)

func hasQOSFlag(row *record.Record, flag string) bool {
	return row != nil && slices.ContainsFunc(values.List(row.Get("Flags")), func(set string) bool { return strings.EqualFold(set, flag) })
}

// qosRow returns what sacctmgr shows of a QOS, or nil.
func (c *capture) qosRow(name string) *record.Record {
	if i := slices.IndexFunc(c.qosRows, func(row *record.Record) bool { return row.Name() == name }); i >= 0 {
		return c.qosRows[i]
	}
	return nil
}

// readQOS declares each QOS of sacctmgr's table, and says who may name it.
func (r *reader) readQOS() {
	for _, row := range r.qosRows {
		if row.Get("QOS") == "" || r.out.FindQOS(row.Name()) != nil {
			continue
		}
		r.out.QOS = append(r.out.QOS, cluster.QOS{
			Name: row.Name(), Priority: row.Count("Priority"), UsageFactor: usageFactor(row),
			LiftsMaxTime: hasQOSFlag(row, "PartitionTimeLimit"), LiftsMaxHosts: hasQOSFlag(row, "PartitionMaxNodes"),
			LiftsMinHosts: hasQOSFlag(row, "PartitionMinNodes"), DenyOnLimit: hasQOSFlag(row, "DenyOnLimit"),
		})
	}
	for p, queue := range r.listedQueues() {
		queue.DenyOnLimit = hasQOSFlag(r.qosRow(p.Get("QoS")), "DenyOnLimit")
	}
	r.readAssociations()
}

func usageFactor(row *record.Record) *float64 {
	text := cmp.Or(row.Get("UsageFactor"), "1")
	factor, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil || math.IsNaN(factor) || factor < 0 || factor > math.MaxInt32:
		row.Fail("UsageFactor", text, errors.New("expected a factor such as 1.0"))
	case factor != 1:
		return &factor
	}
	return nil
}

// readAssociations makes one association of the users of an account who have the same QOS.
func (r *reader) readAssociations() {
	places := map[[4]string]int{}
	for _, row := range r.associationRows {
		if row.Get("User") == "" || !row.Has("QOS") {
			continue
		}
		key := [4]string{row.Get("Account"), row.Get("Partition"), row.Get("QOS"), row.Get("DefaultQOS")}
		if _, known := places[key]; !known {
			a := cluster.Association{Account: key[0], Queue: key[1], DefaultQOS: cmp.Or(key[3], usualQOS)}
			granted := values.List(key[2])
			if len(granted) == 1 && key[3] == "" {
				a.DefaultQOS = granted[0]
			}
			if r.settingHas("AccountingStorageEnforce", "qos", "all") {
				a.QOS = granted
			}
			places[key], r.out.Associations = len(r.out.Associations), append(r.out.Associations, a)
		}
		a := &r.out.Associations[places[key]]
		a.Users = append(a.Users, row.Get("User"))
	}
}

// completeQOS returns the controller's record of each QOS, filled in from sacctmgr's
// table. The controller shows limits for each user or account only once one has used the QOS.
func (r *reader) completeQOS() []*record.Record {
	records, layout := slices.Clone(r.qos), qosLayout()
	for _, row := range r.qosRows {
		at := slices.IndexFunc(records, func(rec *record.Record) bool { return values.WithoutID(rec.Name()) == row.Name() })
		if at < 0 {
			at, records = len(records), append(records, record.New(layout, row.File, row.Line))
			records[at].Set("QOS", row.Name())
			if wall := row.Duration("MaxWall"); wall > 0 {
				records[at].Set("MaxWallPJ", strconv.FormatInt(wall/values.Minute, 10))
			}
		}
		// Budgets are left out, since the table does not say what is spent.
		for _, key := range strings.Fields(`GrpTRES GrpTRESRunMins GrpJobs GrpSubmit=GrpSubmitJobs MaxTRES=MaxTRESPJ MaxTRESPerNode=MaxTRESPN
			MaxTRESMins=MaxTRESMinsPJ MinTRES=MinTRESPJ MaxTRESPU MaxJobsPU MaxSubmitPU=MaxSubmitJobsPU MaxTRESRunMinsPU
			MaxTRESPA MaxJobsPA MaxSubmitPA=MaxSubmitJobsPA MaxTRESRunMinsPA`) {
			column, own, _ := strings.Cut(key, "=")
			if own = cmp.Or(own, column); !records[at].Has(own) && row.Get(column) != "" {
				records[at].Set(own, row.Get(column))
			}
		}
	}
	return records
}
