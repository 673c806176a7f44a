package slurm

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/slurm/internal/gres"
	"github.com/whypend/whypend/scenarios/slurm/internal/record"
	"github.com/whypend/whypend/scenarios/slurm/internal/values"
	"github.com/whypend/whypend/scenarios/source"
)

// ReadHistory describes the jobs of sacct.txt as a workload for the capture's
// nodes, all of them empty and up. Time 0 is the first submission.
func ReadHistory(folder source.Folder) (cluster.Description, []string, error) {
	file, found := folder.Find(historyFile)
	if !found {
		return cluster.Description{}, nil, errors.New("the capture has no sacct.txt to replay; make one with `capture DIR --history 7d`")
	}
	rows, table, err := parseHistory(&file)
	if err != nil {
		return cluster.Description{}, nil, err
	}
	c, err := parseCapture(folder)
	if err != nil {
		return cluster.Description{}, nil, err
	}
	if len(c.nodes) == 0 {
		return cluster.Description{}, nil, errors.New("the capture lists no nodes to replay sacct.txt on")
	}
	r := newReader(c)
	if len(rows) > 0 && file.Text[len(file.Text)-1] != '\n' {
		r.warn("%s does not end in a newline, so its last row may be cut off (job %s)", historyFile, rows[len(rows)-1].Get("JobIDRaw", "JobID"))
	}
	if err := r.adoptHistory(table, rows); err != nil {
		return cluster.Description{}, nil, err
	}
	r.readHardware()
	r.readPartitions()
	r.readQOS()
	r.readPeople()
	r.replayJobs(table)
	if warning, _ := table.outcome(); len(r.out.Jobs) == 0 && table.firstUnread != nil {
		return cluster.Description{}, nil, table.firstUnread
	} else if warning != "" {
		r.gap("%s", warning)
	}
	r.readLimits()
	r.forgetBudgets()
	r.readPolicy()
	r.readPriorities(true)
	r.noteUnmodelledSettings()
	for i := range r.out.Hosts {
		r.out.Hosts[i].State, r.out.Hosts[i].Reason = cluster.HostOK, ""
	}
	for i := range r.out.Queues {
		values.SetPartitionState(&r.out.Queues[i], "UP")
	}
	order := "jobs go in order of submission"
	if r.multifactor {
		order = "priorities come from today's weights and shares, with no usage at first"
	}
	r.gap("the replay has today's nodes, all up and empty at first, and today's limits; past priorities, reservations and outages are not known, so %s", order)
	return r.result()
}

// parseHistory makes a record of each row of sacct's output. The table counts those that are set aside.
func parseHistory(file *source.File) ([]*record.Record, *sacctTable, error) {
	l, table := historyLayout(), &sacctTable{file: file}
	var rows []*record.Record
	for number, line := range file.Lines() {
		fields, err := table.split(number, line)
		if err != nil {
			return nil, nil, err
		}
		if fields == nil {
			continue
		}
		row := record.New(l, file, number)
		for i, column := range table.columns {
			row.Set(column, fields[i])
		}
		rows = append(rows, row)
	}
	_, err := table.outcome()
	return rows, table, err
}

// adoptHistory puts the jobs that ran in place of the capture's own, and moves time 0 to the first.
func (r *reader) adoptHistory(table *sacctTable, rows []*record.Record) error {
	l := jobLayout()
	r.jobs = nil
	first, unstarted := cluster.Forever, 0
	for _, row := range rows {
		if strings.Contains(row.Get("JobIDRaw", "JobID"), ".") {
			continue // a step
		}
		submit, submitted := r.momentOfRow(row, "Submit")
		_, started := r.momentOfRow(row, "Start")
		r.momentOfRow(row, "End")
		job := jobOfRow(l, row)
		switch {
		case row.Err != nil:
			table.setAside(row.File.Errorf(row.Line, "job %.40s: %w", row.Get("JobIDRaw", "JobID"), row.Err))
		case !started || !submitted || row.Has("AllocTRES") && row.Get("AllocTRES") == "":
			unstarted++
		default:
			r.jobs, first = append(r.jobs, job), min(first, submit)
		}
	}
	if len(r.jobs) == 0 {
		return cmp.Or(table.firstUnread, table.file.Errorf(0, "lists no job that has started, so there is nothing to replay"))
	}
	if unstarted > 0 {
		r.warn("jobs that never started are left out of the replay (%d)", unstarted)
	}
	r.clock.epoch += first
	r.out.Origin.Epoch = r.clock.epoch
	return nil
}

// momentOfRow marks a row that has a time which cannot be read.
func (r *reader) momentOfRow(row *record.Record, column string) (int64, bool) {
	stamp := row.Get(column)
	at, ok := r.clock.since(stamp)
	if !ok && stamp != "" && stamp != "0" {
		row.Fail(column, stamp, errors.New("expected a time such as 2030-01-20T12:00:00; capture with SLURM_TIME_FORMAT=standard"))
	}
	return at, ok
}

// jobOfRow writes a row as scontrol would show the job. sacct has only totals,
// so the job asks for what it was given: its CPUs on that many nodes.
func jobOfRow(l *record.Layout, row *record.Record) *record.Record {
	job := record.New(l, row.File, row.Line)
	for _, same := range [...]struct{ key, column string }{
		{"UserId", "User"}, {"Account", "Account"}, {"QOS", "QOS"}, {"Partition", "Partition"}, {"Features", "Constraints"},
		{"SubmitTime", "Submit"}, {"EligibleTime", "Eligible"}, {"StartTime", "Start"}, {"EndTime", "End"}, {"RunTime", "Elapsed"},
	} {
		job.Set(same.key, row.Get(same.column))
	}
	state, _, _ := strings.Cut(row.Get("State"), " ") // CANCELLED by 1001
	job.Set("JobState", cmp.Or(state, "COMPLETED"))
	job.Set("TimeLimit", row.Get("Timelimit", "TimelimitRaw"))

	id := row.Get("JobIDRaw", "JobID")
	if array, element, ok := strings.Cut(id, "_"); ok {
		id = array
		job.Set("ArrayTaskId", element)
	} else if leader, offset, ok := strings.Cut(id, "+"); ok {
		id = strconv.FormatInt(row.Read(values.ParseCount, "JobID", leader)+row.Read(values.ParseCount, "JobID", offset), 10)
	}
	job.Set("JobId", id)

	tres := row.Get("AllocTRES", "ReqTRES")
	cpus := max(1, row.Read(values.ParseCount, "NCPUS", cmp.Or(values.Lookup(tres, "cpu"), row.Get("NCPUS", "AllocCPUS", "ReqCPUS"))))
	nodes := max(1, row.Read(values.ParseCount, "NNodes", cmp.Or(values.Lookup(tres, "node"), row.Get("NNodes"))))
	job.Set("NumCPUs", strconv.FormatInt(cpus, 10))
	job.Set("NumNodes", strconv.FormatInt(nodes, 10))
	if megabytes := row.Read(values.ParseMemory, "AllocTRES", values.Lookup(tres, "mem")) / values.Megabyte; megabytes > 0 && nodes == 1 {
		job.Set("MinMemoryNode", strconv.FormatInt(megabytes, 10))
	} else if megabytes > 0 {
		job.Set("MinMemoryCPU", strconv.FormatInt(max(1, megabytes/cpus), 10))
	}
	var perNode, perJob []gres.Gres
	for _, g := range gres.OfTRES(tres) {
		if g.Count%nodes == 0 {
			g.Count /= nodes
			perNode = append(perNode, g)
		} else {
			perJob = append(perJob, g)
		}
	}
	job.Set("TresPerNode", gres.Format(perNode))
	job.Set("TresPerJob", gres.Format(perJob))
	var licenses []string
	for _, item := range values.List(tres) {
		if license, ok := strings.CutPrefix(item, "license/"); ok {
			licenses = append(licenses, license)
		}
	}
	job.Set("Licenses", strings.Join(licenses, ","))
	return job
}

func (r *reader) replayJobs(table *sacctTable) {
	jobs, _ := r.listJobs()
	r.out.Jobs = make([]cluster.JobRecord, 0, len(jobs))
	var gaps tally
	for _, job := range jobs {
		rec := job.first()
		// Accounting also tracks what no node lists, such as the memory and use of GPUs.
		for _, key := range []string{"TresPerNode", "TresPerJob"} {
			rec.Set(key, gres.Format(slices.DeleteFunc(rec.Gres(key), func(g gres.Gres) bool {
				_, declared := r.site.Resources[g.Whole()]
				return !declared && !g.IsGPU()
			})))
		}
		var described cluster.JobRecord
		notes := r.describeJob(&described, job)
		described.Notes = new(*notes)
		described.Submit, _ = r.moment(rec, "SubmitTime")
		// Whatever held the job back, a dependency or a hold, shows only as the time it became eligible.
		if eligible, _ := r.moment(rec, "EligibleTime"); eligible > described.Submit {
			described.Begin = eligible
		}
		start, _ := r.moment(rec, "StartTime")
		described.Notes.RealStart = &start
		described.Fails = hasFailed(rec)
		if end, ended := r.moment(rec, "EndTime"); ended {
			described.Runtime = max(1, end-start)
		} else if !isRunning(rec) {
			described.Runtime = max(1, rec.Duration("RunTime"))
		}
		if described.Runtime == 0 && described.Time == cluster.Forever {
			described.Runtime = max(1, rec.Duration("RunTime"), r.now-r.clock.epoch-start)
		}
		described.Runtime = min(described.Runtime, cmp.Or(described.Time, cluster.Forever))
		if rec.Err != nil {
			continue
		}
		gaps.add(described.Runtime == 0, "jobs that were still running are taken to use their whole time limits (%s)", fmt.Sprint(job.number))
		r.out.Jobs = append(r.out.Jobs, described)
	}
	gaps.report(r.warn)
	for _, rec := range r.jobs {
		if rec.Err != nil {
			table.setAside(rec.Fault())
		}
	}
	r.jobs = slices.DeleteFunc(r.jobs, func(rec *record.Record) bool { return rec.Err != nil })
}
