// Package edit turns the lines of scontrol and sacctmgr that change a cluster into cluster.Change values.
package edit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/nearest"
	"github.com/whypend/whypend/scenarios/internal/lists"
	"github.com/whypend/whypend/scenarios/slurm/internal/request"
	"github.com/whypend/whypend/scenarios/slurm/internal/values"
)

// A Result is what a line of scontrol or sacctmgr would do to a cluster.
type Result struct {
	Changes  []cluster.Change
	Warnings []string
	Done     string // as in "Updated job 7"
}

// A JobFinder returns the jobs and elements that a list of ids names.
type JobFinder func(ids string) ([]cluster.Ref, error)

// An editor reads one line of scontrol or sacctmgr.
type editor struct {
	Result
	state *cluster.State
	site  *request.Site
	find  JobFinder
}

func newEditor(state *cluster.State) *editor {
	return &editor{state: state, site: request.NewSite(state.Setup())}
}

func (e *editor) change(changes ...cluster.Change) { e.Changes = append(e.Changes, changes...) }

func (e *editor) warn(format string, args ...any) {
	e.Warnings = lists.AppendNew(e.Warnings, fmt.Sprintf(format, args...))
}

// knownName returns the cluster's spelling of a name.
func knownName(noun, name string, names []string) (string, error) {
	if slices.Contains(names, name) {
		return name, nil
	}
	if i := slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(name, other) }); i >= 0 {
		return names[i], nil
	}
	return "", fmt.Errorf("there is no %s %.40q%s", noun, name, nearest.Hint(name, names))
}

func itemNames[T any](items []T, name func(*T) string) []string {
	names := make([]string, len(items))
	for i := range items {
		names[i] = name(&items[i])
	}
	return names
}

func (e *editor) knownPartition(name string) (string, error) {
	return knownName("partition", name, itemNames(e.site.Setup.Queues, func(q *cluster.Queue) string { return q.Name }))
}

func (e *editor) knownReservation(name string) (string, error) {
	return knownName("reservation", name, itemNames(e.site.Setup.Reservations, func(r *cluster.Reservation) string { return r.Name }))
}

func (e *editor) knownAccount(name string) (string, error) {
	return knownName("account", name, itemNames(e.site.Setup.Accounts, func(a *cluster.Account) string { return a.Name }))
}

// knownQOS also looks at limits and jobs, as a QOS need not be declared.
func (e *editor) knownQOS(name string) (string, error) {
	names := itemNames(e.site.Setup.QOS, func(q *cluster.QOS) string { return q.Name })
	for _, limit := range e.site.Setup.Limits {
		if limit.Source.Kind == cluster.SourceQOS {
			names = lists.AppendNew(names, limit.Source.Name)
		}
	}
	for _, job := range e.state.Jobs() {
		names = lists.AppendNew(names, values.List(job.Spec.QOS)...)
	}
	return knownName("QOS", name, names)
}
