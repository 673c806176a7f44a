// Package slurm turns Slurm's text into the cluster model: the output of scontrol
// as text or JSON, sacct's history, sbatch's options and job scripts, and the lines
// of scontrol and sacctmgr that change a cluster.
//
// Every file of a capture becomes records with scontrol's keys (internal/record), which
// the files of this package interpret. Every job, whether captured or submitted, becomes a
// request, which internal/request alone turns into a requirement. internal/sbatch and
// internal/edit read command lines. Nothing here decides where or when a job runs, and
// what the model cannot express is named rather than dropped.
package slurm

import (
	"slices"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/slurm/internal/record"
	"github.com/whypend/whypend/scenarios/slurm/internal/release"
	"github.com/whypend/whypend/scenarios/slurm/internal/request"
	"github.com/whypend/whypend/scenarios/source"
)

// Read describes the cluster that a capture shows, with its moment as time 0.
// The warnings name what is missing or not modelled.
func Read(folder source.Folder) (cluster.Description, []string, error) {
	c, err := parseCapture(folder)
	if err != nil {
		return cluster.Description{}, nil, err
	}
	r := newReader(c)
	r.readHardware()
	r.readReservations()
	r.readPartitions()
	r.readQOS()
	r.readPeople()
	r.limitAccountsToThoseNamed()
	r.readJobs()
	r.markStuckNodes()
	r.readLimits()
	r.readPolicy()
	r.readPreemption()
	r.readTopology()
	r.readPriorities(false)
	r.readSubmitRules()
	r.noteMissingFiles()
	r.noteUnmodelledSettings()
	r.noteOmissions()
	return r.result()
}

// A reader interprets a capture's records.
type reader struct {
	*capture
	out      cluster.Description
	clock    clock
	site     *request.Site
	hostIDs  map[string]int
	ledgers  []ledger // by host
	licensed ledger
	rules    release.Rules
	asks     record.Memo[jobAsk]
	err      error // of the capture as a whole
	warnings []string

	multifactor bool                         // the site has weights
	sprioRows   map[[2]string]*record.Record // by job and priority

	hostRecords []*record.Record // by host
	disputed    []string         // the running jobs that their nodes do not count
	completing  []string         // the nodes that may or may not be stuck
	// oversubscribed are the partitions whose jobs may share CPUs: true if they must.
	oversubscribed map[string]bool
	// lostReservations are those that the model cannot express.
	lostReservations map[string]bool
}

func newReader(c *capture) *reader {
	r := &reader{capture: c, clock: c.clock(), hostIDs: map[string]int{}, lostReservations: map[string]bool{}}
	r.out.Origin = cluster.Origin{Scheduler: cluster.Slurm, Epoch: r.clock.epoch}
	r.multifactor = c.weighsAnything()
	version := c.version()
	r.rules = release.Of(version)
	if version > release.Newest {
		r.gap("Slurm %s is newer than this whypend knows, and is read as %s", version, release.Newest)
	}
	return r
}

func (r *reader) result() (cluster.Description, []string, error) {
	if len(r.nodes) > 0 && !slices.ContainsFunc(r.nodes, func(node *record.Record) bool { return node.Err == nil }) {
		first := r.nodes[0]
		r.err = first.File.Errorf(first.Line, "node %.40s: %w", first.Name(), first.Err)
	}
	if r.err != nil {
		return cluster.Description{}, nil, r.err
	}
	r.noteUnread()
	return r.out, r.warnings, nil
}
