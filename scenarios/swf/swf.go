// Package swf reads a workload log in the Standard Workload Format as a
// machine of equal hosts and the jobs that were submitted to it.
package swf

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/scenarios/source"
)

// Read returns the machine of a log, empty at time 0 of the log's own clock,
// with every job that can be simulated still to be submitted. The warnings
// count the other jobs, by reason.
func Read(file source.File) (cluster.Description, []string, error) {
	log, err := scan(file, nil)
	if err != nil {
		return cluster.Description{}, nil, err
	}
	log.skip(func(j job) bool { return j.runtime <= 0 }, "no run time")
	log.skip(func(j job) bool { return j.processors <= 0 }, "no processors")
	log.skip(func(j job) bool { return j.submit < 0 }, "no submit time")
	size := log.machineSize()
	log.skip(func(j job) bool { return j.processors > size.value }, fmt.Sprintf("more than the machine's %d processors", size.value))
	hosts, err := log.hosts(size)
	if err != nil {
		return cluster.Description{}, nil, err
	}
	if err := log.checkJobs(); err != nil {
		return cluster.Description{}, nil, err
	}
	name := strings.TrimSuffix(strings.TrimSuffix(filepath.Base(file.Name), ".gz"), ".swf")
	policy := cluster.Policy{Order: cluster.OrderFCFS, Backfill: cluster.BackfillEasy, Depth: cluster.DepthAll}
	return cluster.Description{
		Setup: cluster.Setup{Name: name, Origin: cluster.Origin{Epoch: log.epoch()}, Policy: policy, Hosts: hosts},
		Jobs:  log.records(),
	}, log.warnings, nil
}

// skip drops the jobs that cannot be simulated for one reason, and says so.
func (l *logReader) skip(unfit func(job) bool, reason string) {
	first := slices.IndexFunc(l.jobs, unfit)
	if first < 0 {
		return
	}
	line, before := l.jobs[first].line, len(l.jobs)
	l.jobs = slices.DeleteFunc(l.jobs, unfit)
	if count := before - len(l.jobs); count > 1 {
		l.warn(line, "skipped %d jobs with %s; this is the first", count, reason)
	} else {
		l.warn(line, "skipped 1 job with %s", reason)
	}
}

// machineSize returns the number of processors, which is 0 if nothing gives it.
func (l *logReader) machineSize() figure {
	for _, header := range []figure{l.maxProcs, l.maxNodes} {
		if header.value > 0 {
			return header
		}
	}
	var widest figure
	for _, j := range l.jobs {
		if j.processors > widest.value {
			widest = figure{j.processors, j.line}
		}
	}
	if widest.value > 0 {
		l.warn(widest.line, "the header gives no MaxProcs, so the machine is as wide as this job, the widest: %d", widest.value)
	}
	return widest
}

func (l *logReader) hosts(size figure) ([]cluster.Host, error) {
	count := size.value
	if nodes := l.maxNodes.value; nodes > 0 && size.value%nodes == 0 {
		count = nodes
	}
	switch {
	case size.value == 0:
		return nil, l.file.Errorf(0, `no job to simulate and no "; MaxProcs:" line; expected a log in the Standard Workload Format`)
	case size.value > cluster.MaxTasks:
		return nil, l.file.Errorf(size.line, "%d processors are more than the limit of %d", size.value, cluster.MaxTasks)
	case count > cluster.MaxHosts:
		return nil, l.file.Errorf(size.line, `%d hosts are more than the limit of %d; add a smaller "; MaxNodes:" that divides the processors`, count, cluster.MaxHosts)
	}
	width := len(strconv.FormatInt(count, 10))
	names, err := hostlist.Expand(fmt.Sprintf("n[%0*d-%d]", width, 1, count), cluster.MaxHosts)
	if err != nil {
		return nil, l.file.Errorf(size.line, "%w", err)
	}
	total := []cluster.Amount{{Resource: cluster.SlotsName, Value: size.value / count}}
	hosts := make([]cluster.Host, count)
	for i, name := range names {
		hosts[i] = cluster.Host{Name: name, Total: total}
	}
	return hosts, nil
}

// checkJobs finds what cluster.New would refuse, while the lines are still known.
func (l *logReader) checkJobs() error {
	if len(l.jobs) > cluster.MaxJobs {
		return l.file.Errorf(l.jobs[cluster.MaxJobs].line, "more than the limit of %d jobs", cluster.MaxJobs)
	}
	slices.SortFunc(l.jobs, func(a, b job) int { return cmp.Or(cmp.Compare(a.id, b.id), cmp.Compare(a.line, b.line)) })
	for i, j := range l.jobs {
		switch {
		case j.id < 0:
			return l.file.Errorf(j.line, "the job number is %d; expected 0 or more", j.id)
		case i > 0 && j.id == l.jobs[i-1].id:
			return l.file.Errorf(j.line, "job %d is also on line %d", j.id, l.jobs[i-1].line)
		case max(j.submit, j.limit) > cluster.MaxTime:
			return l.file.Errorf(j.line, "job %d has a time past the limit of %d seconds", j.id, cluster.MaxTime)
		}
	}
	return nil
}

// records returns the jobs in order of submission.
func (l *logReader) records() []cluster.JobRecord {
	slices.SortFunc(l.jobs, func(a, b job) int { return cmp.Or(cmp.Compare(a.submit, b.submit), cmp.Compare(a.id, b.id)) })
	records := make([]cluster.JobRecord, len(l.jobs))
	for i, j := range l.jobs {
		spec := &records[i].JobSpec
		spec.ID, spec.User, spec.Submit = j.id, l.users[j.user], j.submit
		spec.MinSlots, spec.MaxSlots = int(j.processors), int(j.processors)
		spec.Time, spec.Runtime = j.limit, min(j.runtime, j.limit)
	}
	return records
}

// epoch returns the date of time 0 on the site's clock, or 0 if the header gives none.
// TimeZone is a fixed offset, so that the dates of a summer are an hour early.
func (l *logReader) epoch() int64 {
	const widestZone, latest = 14 * 3600, 1 << 33
	start, zone := l.startTime.value, l.timeZone.value
	if start <= 0 || start > latest {
		return 0
	}
	if zone < -widestZone || zone > widestZone {
		zone = 0
	}
	return max(0, start+zone)
}
