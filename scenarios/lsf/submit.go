package lsf

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/cluster/resreq"
	"github.com/whypend/whypend/cluster/units"
	"github.com/whypend/whypend/scenarios/internal/lists"
	"github.com/whypend/whypend/scenarios/source"
)

// A Submitter turns bsub command lines into jobs for one cluster at one moment.
// It is not safe for concurrent use.
type Submitter struct {
	setup *cluster.Setup
	now   int64
	named func(name string) []cluster.JobID
	site  resreq.Site
	// memoryUnknown is set for a capture that gives no host's memory.
	memoryUnknown bool
	hosts         *hostIndex // built for the first -m
	requirements  requirementSet
	environment   map[string]string
}

// NewSubmitter returns a Submitter. named finds the jobs of a name, for -w; it may be nil.
func NewSubmitter(setup *cluster.Setup, now int64, named func(name string) []cluster.JobID) *Submitter {
	if named == nil {
		named = func(string) []cluster.JobID { return nil }
	}
	return &Submitter{
		setup: setup, now: now, named: named, site: setup.Site(), requirements: requirementSet{},
		memoryUnknown: setup.Origin.Scheduler == cluster.LSF && !anyHostHas(setup.Hosts, cluster.MemName),
	}
}

// A submission is one job on its way from options to a record.
type submission struct {
	*Submitter
	invocation
	job    cluster.JobRecord
	notes  cluster.Notes
	queues []string // of -q
}

// Submit reads bsub's arguments and returns the job, with ID 0, and warnings.
// The job script is "< FILE" at the end, or else the first word that is no
// option, if readScript can read it. Only bad syntax is an error: a job that
// names an unknown queue, host or job is accepted.
func (s *Submitter) Submit(user string, args []string, readScript func(path string) (source.File, error)) (cluster.JobRecord, []string, error) {
	call, err := readInvocation(args, readScript)
	if err != nil {
		return cluster.JobRecord{}, nil, err
	}
	sub := submission{Submitter: s, invocation: call}
	sub.job.User, sub.job.Submit, sub.job.Name = user, s.now, call.command
	if err := sub.applyOptions(); err != nil {
		return cluster.JobRecord{}, nil, err
	}
	sub.admit()
	sub.noteMemoryLimit()
	if call.commandScript != "" && s.setup.Origin.Scheduler == cluster.LSF {
		sub.leaveOut("bsub reads the #BSUB lines of %[1]s only where LSB_BSUB_PARSE_SCRIPT=Y; bsub < %[1]s always does", call.commandScript)
	}
	if s.memoryUnknown {
		var left []string
		sub.job.Req, left = without(sub.job.Req, func(name string, _ bool) bool { return isMemory(name) })
		for _, part := range left {
			sub.leaveOut("%s is not modelled: the capture gives no host's memory", part)
		}
	}
	sub.job.Req = s.requirements.share(sub.job.Req)
	sub.noteDefaults()
	notes := sub.notes
	sub.job.Notes = &notes
	return sub.job, sub.warnings, nil
}

// leaveOut names a part of the request that is not modelled. It warns now, and
// keeps a note that later answers repeat.
func (s *submission) leaveOut(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	s.warnings = lists.AppendNew(s.warnings, text)
	s.notes.Unmodelled = lists.AppendNew(s.notes.Unmodelled, text)
}

func (s *submission) applyOptions() error {
	for _, o := range s.options {
		if o.effect == unmodelled {
			s.leaveOut("%.80s is not modelled", o)
		}
	}
	if err := s.setRequirement(); err != nil {
		return err
	}
	job := &s.job
	// A later step may rely on an earlier one: -nnodes on -n.
	for _, step := range []struct {
		name  string
		apply func(value string) error
	}{
		{"q", s.setQueue},
		{"n", s.setTasks},
		{"nnodes", s.setWholeHosts},
		{"gpu", s.setGPUs},
		{"M", s.checkMemoryLimit},
		{"W", s.setTimeLimit},
		{"m", s.setHosts},
		{"w", s.setDependency},
		{"J", func(v string) (err error) { job.Name, job.Elements, job.Throttle, err = parseJobName(v); return err }},
		{"b", s.setBegin},
		{"sp", func(v string) error { n, err := parseCount(v); job.Priority = int64(n); return err }},
		{"U", func(v string) error { job.Reservation = v; return nil }},
		{"P", func(v string) error { job.Account = v; return nil }},
		{"x", func(string) error { job.Exclusive = true; return nil }},
		{"H", func(string) error { job.Hold = true; return nil }},
	} {
		if o, given := s.last(step.name); given {
			if err := step.apply(strings.TrimSpace(o.value)); err != nil {
				return o.blame(err)
			}
		}
	}
	if _, _, err := job.Req.Size(job.MinSlots, job.MaxSlots); err != nil {
		o, _ := s.last("R")
		return o.blame(err)
	}
	return nil
}

func (s *submission) setRequirement() error {
	var texts []string
	for _, o := range s.options {
		if o.name != "R" {
			continue
		}
		// Alone first, so that an error's column belongs to a known line.
		if _, _, err := resreq.Parse(o.value, s.site); err != nil {
			return o.blame(err)
		}
		texts = append(texts, o.value)
	}
	req, warnings, err := resreq.ParseAll(texts, s.site)
	if err != nil {
		o, _ := s.last("R")
		return o.blame(err)
	}
	s.job.Req = req
	for _, warning := range warnings {
		s.leaveOut("%s", warning)
	}
	return nil
}

func (s *submission) setQueue(value string) error {
	names := strings.Fields(value)
	if len(names) == 0 {
		return errors.New("expected a queue's name")
	}
	s.job.Queue, s.queues = names[0], names
	return nil
}

func (s *submission) setTasks(value string) (err error) {
	least, most, isRange := strings.Cut(value, ",")
	if !isRange {
		most = least
	}
	if s.job.MinSlots, err = parseCount(least); err == nil {
		s.job.MaxSlots, err = parseCount(most)
	}
	if err != nil || s.job.MaxSlots < s.job.MinSlots {
		return fmt.Errorf("expected MIN or MIN,MAX tasks, from 1 to %d", cluster.MaxTasks)
	}
	return nil
}

func (s *submission) setWholeHosts(value string) error {
	hosts, err := parseCount(value)
	if err != nil {
		return err
	}
	if s.job.Req != nil && slices.ContainsFunc(s.job.Req.Terms, func(t resreq.Term) bool { return t.Compound }) {
		s.leaveOut("-nnodes is not modelled beside a compound requirement")
		return nil
	}
	span := resreq.Span{MinHosts: hosts, MaxHosts: hosts}
	if s.job.MinSlots <= hosts {
		s.job.MinSlots, s.job.MaxSlots, span = hosts, hosts, resreq.Span{Tile: 1}
	}
	s.job.Exclusive = true
	s.job.Req = s.job.Req.Map(func(single resreq.Single) resreq.Single {
		single.Span = span
		return single
	})
	return nil
}

func (s *submission) setGPUs(value string) error {
	gpus, err := parseGPUs(value, s.setup.LSF.PerTask)
	if err != nil {
		return err
	}
	if len(gpus.others) > 0 {
		s.leaveOut("-gpu %.80s is not modelled: GPUs are whole and never shared", strings.Join(gpus.others, ":"))
	}
	if gpus.size != "" {
		s.leaveOut("the GPU memory of gmodel, %.20s, is not modelled", gpus.size)
	}
	if !gpus.counted {
		s.notes.Defaults = append(s.notes.Defaults, "1 GPU: bsub's default for -gpu without num")
	}
	var model *resreq.Expr
	if gpus.model != "" {
		model = resreq.Or(resreq.HasPrefix(gpuModelName, gpus.model), resreq.HasPrefix("model", gpus.model))
	}
	s.job.Req = s.job.Req.Map(func(single resreq.Single) resreq.Single {
		others := slices.DeleteFunc(slices.Clone(single.Usage), func(u resreq.Usage) bool { return u.Resource == cluster.GPUName })
		single.Usage = append(others, gpus.usage)
		single.Select = resreq.And(single.Select, model)
		return single
	})
	return nil
}

func (s *submission) checkMemoryLimit(value string) error {
	_, err := units.ParseSize(strings.TrimSuffix(value, "!"), sizeUnit(s.setup.LSF))
	return err
}

// noteMemoryLimit warns of a -M that nothing backs with a reservation. The
// queue may reserve memory, so it must have been chosen.
func (s *submission) noteMemoryLimit() {
	if o, given := s.last("M"); given && !uses(s.job.Req, cluster.MemName) && !uses(s.queue().Defaults.Req, cluster.MemName) {
		s.leaveOut("-M is a limit and reserves no memory; to reserve it, add -R 'rusage[mem=%.40s]'", strings.TrimSuffix(strings.TrimSpace(o.value), "!"))
	}
}

func (s *submission) setTimeLimit(value string) (err error) {
	limit, model, scaled := strings.Cut(value, "/")
	if scaled {
		s.leaveOut("-W is not scaled by the CPU factor of %.40s", model)
	}
	s.job.Time, err = parseRunLimit(limit)
	return err
}

func (s *submission) setBegin(value string) error {
	epoch := s.setup.Origin.Epoch
	begin, err := parseBegin(value, epoch, s.now)
	if hasDay := strings.Count(value, ":") > 1; err == nil && hasDay && epoch == 0 {
		s.leaveOut("-b with a date is not modelled: this cluster has no calendar")
		return nil
	}
	s.job.Begin = begin
	return err
}

func (s *submission) setHosts(value string) error {
	if value == "" {
		return errors.New("expected hosts or host groups")
	}
	if s.hosts == nil {
		s.hosts = indexHosts(s.setup.Hosts)
	}
	choice := s.hosts.choose(value)
	for _, name := range choice.unknown {
		if _, err := hostlist.Count(name); err != nil {
			return err
		}
	}
	if len(choice.unknown) > 0 {
		s.warnings = append(s.warnings, "-m: no host or host group is called "+lists.SomeOf(choice.unknown))
		if len(choice.names) > 0 { // the job would make do with the others
			s.notes.Unmodelled = append(s.notes.Unmodelled, "-m "+lists.SomeOf(choice.unknown)+", which bsub refuses if there is no such host or group")
		}
	}
	if choice.ranked {
		s.leaveOut("the host preferences of -m are not modelled")
	}
	s.job.Hosts = choice.allowed()
	return nil
}

func (s *submission) setDependency(value string) error {
	after, left, err := parseDependency(value, func(_ cluster.ConditionKind, target jobRef) []cluster.JobID {
		ids := target.resolve(s.named, s.setup.Submit.LastOfName)
		if len(ids) == 0 {
			s.warnings = append(s.warnings, fmt.Sprintf("-w: no job is called %.40q, so the condition is never met", target.name))
			return []cluster.JobID{cluster.WholeJob(0)}
		}
		return ids
	})
	for _, text := range left {
		s.leaveOut("%s", text)
	}
	s.job.After = after
	return err
}

// queue returns the job's queue, or the zero Queue if there is no such queue.
func (s *submission) queue() cluster.Queue {
	for _, queue := range s.setup.Queues {
		if s.job.Queue == "" || s.job.Queue == queue.Name {
			return queue
		}
	}
	return cluster.Queue{}
}

// noteDefaults says what fills the gaps in the request. The allocator does the filling.
func (s *submission) noteDefaults() {
	note := func(format string, args ...any) {
		s.notes.Defaults = append(s.notes.Defaults, fmt.Sprintf(format, args...))
	}
	queue := s.queue()
	if s.job.Queue == "" && queue.Name != "" {
		note("queue %s: the cluster's default", queue.Name)
	}
	if tasks, _, _ := s.job.Req.Size(0, 0); s.job.MinSlots == 0 && tasks <= 1 {
		note("1 task: bsub's default")
	}
	switch {
	case s.job.Time != 0:
	case queue.Defaults.Time != 0:
		note("time limit %s: the default of queue %s", units.Duration(queue.Defaults.Time), queue.Name)
	case queue.MaxTime != 0:
		note("time limit %s: the maximum of queue %s", units.Duration(queue.MaxTime), queue.Name)
	default:
		note("no time limit: neither -W nor the queue gives one")
	}
	if text := queue.Defaults.Req.String(); text != "" {
		note("%s, under the job's own requirement: from queue %s", text, queue.Name)
	}
}
