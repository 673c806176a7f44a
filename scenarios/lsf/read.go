package lsf

import (
	"slices"
	"strings"
	"time"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/resreq"
	"github.com/whypend/whypend/scenarios/source"
)

// A reader builds a Description from a listing.
type reader struct {
	*listing
	cluster.Description
	clock      time.Time // the wall clock at time 0
	hosts      *hostIndex
	userGroups groups
	site       resreq.Site
	hasMemory  bool
	findings   []*finding
	byText     map[string]*finding

	parsed       map[string]parsedRequirement
	requirements requirementSet
	askedHosts   map[string]hostChoice
	held         holdings
}

// Read builds the cluster that a capture shows, and returns warnings about
// what is missing or not modelled. The time of the capture becomes 0.
func Read(folder source.Folder) (cluster.Description, []string, error) {
	l, err := parseListing(folder)
	if err != nil {
		return cluster.Description{}, nil, err
	}
	r := &reader{
		listing: l, byText: map[string]*finding{}, userGroups: groups{},
		parsed: map[string]parsedRequirement{}, requirements: requirementSet{}, askedHosts: map[string]hostChoice{},
	}
	r.Origin.Scheduler = cluster.LSF
	r.Policy = cluster.Policy{Order: cluster.OrderPriority, Backfill: cluster.BackfillGreedy, Pick: cluster.PickSpread}
	r.noteMissingFiles()
	r.setClock()
	r.readParams()
	for _, group := range l.tables[userGroupsFile] {
		r.userGroups[strings.TrimSuffix(group.cell["GROUP_NAME"], "/")] = group.cell["USERS"]
	}
	if err := r.readHosts(); err != nil {
		return cluster.Description{}, nil, err
	}
	r.readSharedResources()
	r.site, r.hasMemory = r.Site(), anyHostHas(r.Hosts, cluster.MemName)
	r.readReservations()
	if err := r.readJobs(); err != nil {
		return cluster.Description{}, nil, err
	}
	r.reconcileHosts()
	r.reconcileSharedResources()
	r.readQueues()
	r.noteLocalTypes()
	r.readLimits()
	r.noteOmissions()
	warnings := r.report()
	return r.Description, warnings, nil
}

// has reports whether a file is there and says something. Only a command that
// may have nothing to list can leave an empty file and yet have worked.
func (r *reader) has(name string) bool {
	file, found := r.files[name]
	return found && (!isBlank(file) || !slices.Contains([]string{jobsFile, machinesFile, queuesFile, paramsFile}, name))
}

func (r *reader) setClock() {
	if r.clock = r.now; !r.now.IsZero() {
		r.Origin.Epoch = r.now.Unix()
		return
	}
	r.gap(nowFile + " is missing: the time of the capture is taken from its newest job")
	r.clock = time.Date(2024, time.July, 1, 0, 0, 0, 0, time.UTC) // any leap year will do
	found := false
	for _, job := range r.jobs {
		for _, text := range []string{job.SubmitTime, job.StartTime} {
			d, ok := parseDate(text)
			if t, exists := d.nearest(r.clock, anyTime); ok && exists && (!found || t.After(r.clock)) {
				r.clock, found = t, true
				if d.year != 0 {
					r.Origin.Epoch = t.Unix()
				}
			}
		}
	}
}
