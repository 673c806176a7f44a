// Package release is the one table of what differs between Slurm's releases
// and cannot be seen in a record itself. Where a release only renames a key,
// the readers take either name, and need no version.
package release

import (
	"fmt"
	"regexp"
	"strconv"

	"github.com/whypend/whypend/cluster"
)

// A Version is a major release: 22.05 is 2205.
type Version int

// Newest is the latest release that is known. A later one is read as this one.
const Newest Version = 2605

func (v Version) String() string { return fmt.Sprintf("%d.%02d", v/100, v%100) }

var versionText = regexp.MustCompile(`^(?:slurm(?:-wlm)? )?(\d\d?)\.(\d\d?)\b`)

// Parse reads a text such as 22.05.8. It returns 0 for any other.
func Parse(text string) Version {
	match := versionText.FindStringSubmatch(text)
	if match == nil {
		return 0
	}
	year, _ := strconv.Atoi(match[1]) // digits, as matched
	month, _ := strconv.Atoi(match[2])
	return Version(100*year + month)
}

// Rules are what a release does.
type Rules struct {
	// BackfillDepth is the default of bf_max_job_test.
	BackfillDepth int64
	// Plans is how its backfill plans.
	Plans cluster.Plans
	// Updates are the amounts for each GPU or task that scontrol update can change so that it takes effect.
	Updates []string
	// AccountsCoverChildren says that a partition's AllowAccounts and DenyAccounts hold for the accounts below those named.
	AccountsCoverChildren bool
	// FairTreeByDefault says that fair share is Fair Tree without PriorityFlags=FAIR_TREE.
	FairTreeByDefault bool
	// ListsCloudNodes says that scontrol shows cloud nodes that are powered down.
	ListsCloudNodes bool
	// JSONOmitsExclusive says that a job's JSON, in the release's own schema, does not tell whether it wants whole nodes.
	JSONOmitsExclusive bool
}

// Of returns the rules of a release. Those of an unknown one, 0, are the newest's.
func Of(version Version) Rules {
	rules := Rules{BackfillDepth: 100}
	for _, change := range []struct {
		since Version
		apply func()
	}{
		{1905, func() { rules.FairTreeByDefault = true }},
		{2108, func() { rules.BackfillDepth = 500 }},
		{2302, func() { rules.AccountsCoverChildren = true }},
		{2302, func() { rules.ListsCloudNodes = true }},
		{2411, func() { rules.Plans = cluster.Plans2411 }},
		{2411, func() { rules.Updates = []string{"MemPerTres", "TresPerTask"} }},
		{2505, func() { rules.Plans = cluster.Plans2505 }},
		{2605, func() { rules.Updates = append(rules.Updates, "CpusPerTres") }},
		{2605, func() { rules.JSONOmitsExclusive = true }},
	} {
		if version == 0 || version >= change.since {
			change.apply()
		}
	}
	return rules
}
