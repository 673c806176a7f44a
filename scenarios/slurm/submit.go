package slurm

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/resreq"
	"github.com/whypend/whypend/cluster/units"
	"github.com/whypend/whypend/scenarios/internal/lists"
	"github.com/whypend/whypend/scenarios/source"
)

// A Submitter turns sbatch command lines into jobs for one cluster. It is not
// safe for concurrent use.
type Submitter struct {
	site   *site
	parser *argumentParser
	now    int64
}

// NewSubmitter returns a Submitter whose jobs are submitted at now.
func NewSubmitter(setup *cluster.Setup, now int64) *Submitter {
	return &Submitter{site: newSite(setup), parser: newArgumentParser(sbatchOptions()), now: now}
}

// Submit reads sbatch's arguments, and through readScript the files that they
// name. Whatever is well formed is accepted, even if it can never run or the
// real sbatch would refuse it, which its Notes say. The job's ID is 0.
func (s *Submitter) Submit(user string, args []string, readScript func(path string) (source.File, error)) (cluster.JobRecord, []string, error) {
	if readScript == nil {
		readScript = func(path string) (source.File, error) {
			return source.File{}, fmt.Errorf("expected an option, found %.40q; no file can be named here", path)
		}
	}
	s.parser.warnings, s.parser.refused = nil, nil
	components, err := s.readOptions(args, readScript)
	if err != nil {
		return cluster.JobRecord{}, nil, err
	}
	notes := &cluster.Notes{Refused: s.parser.refused}
	var requests []request
	for _, o := range components {
		s.spellNames(o)
		o.checkCombinations()
		s.checkAtSite(o, user)
		s.checkGrants(o, user)
		if len(components) > 1 && o.elements != nil {
			o.refuse("a heterogeneous job cannot be an array")
		}
		notes.Refused = lists.AppendNew(notes.Refused, o.refused...)
		requests = append(requests, o.finalRequest())
		notes.Unmodelled = lists.AppendNew(notes.Unmodelled, o.unmodelled...)
	}
	result, err := s.site.compile(requests...)
	if err != nil {
		return cluster.JobRecord{}, nil, err
	}
	first := components[0]
	notes.Unmodelled = lists.AppendNew(notes.Unmodelled, slices.Concat(result.unmodelled, first.dependency.unmodelled)...)
	job := cluster.JobRecord{Elements: first.elements, JobSpec: cluster.JobSpec{
		Name: first.name, User: user, Account: first.account, QOS: s.site.byPriority(first.qos), Ask: result.ask,
		Submit: s.now, Time: first.timeLimit, Throttle: first.throttle, Hold: first.hold,
		After: first.dependency.model(), Notes: notes,
		SwitchWait: first.switches.wait, NoRequeue: !*cmp.Or(first.requeue, new(!s.site.setup.Preemption.NoRequeue)),
	}}
	s.noteSettings(notes, first.given, len(components) == 1)
	s.setReservation(&job.JobSpec, first.reservation)
	s.setPriority(&job.JobSpec, first.nice)
	s.setBegin(&job.JobSpec, first.begin)
	s.setDeadline(&job.JobSpec, first.deadline)
	job.TimeMin = min(first.timeMin, cluster.MaxTime)
	s.noteOwnerDefaults(job.JobSpec)
	s.noteTimeDefault(&job.JobSpec)
	for _, r := range requests {
		s.noteRequestDefaults(notes, r)
	}
	notes.Defaults = lists.AppendNew(notes.Defaults, result.defaults...)
	for _, what := range notes.Unmodelled {
		s.warn("not modelled: %s", what)
	}
	for _, why := range notes.Refused {
		s.warn("the real sbatch refuses this job: %s", why)
	}
	return job, s.parser.warnings, nil
}

// noteSettings names what came from the environment, and keeps the options that shape a plain job.
func (s *Submitter) noteSettings(notes *cluster.Notes, given []setting, plain bool) {
	shaping := strings.Fields(`nodes ntasks ntasks-per-node tasks-per-node ntasks-per-gpu ntasks-per-core cpus-per-task cpus-per-gpu
		mincpus overcommit sockets-per-node cores-per-socket threads-per-core extra-node-info hint mem mem-per-cpu mem-per-gpu
		gres gpus gpus-per-node gpus-per-socket gpus-per-task tres-per-task licenses constraint prefer gres-flags ntasks-per-socket oversubscribe
		nodelist exclude exclusive`)
	for _, setting := range given {
		if setting.variable != "" {
			notes.Defaults = append(notes.Defaults, setting.describeVariable())
			s.warn("%s", setting.describeVariable())
		}
		if plain && slices.Contains(shaping, setting.option.name) {
			notes.Options = append(notes.Options, setting.String())
		}
	}
}

func (s *Submitter) warn(format string, args ...any) {
	s.parser.warnings = lists.AppendNew(s.parser.warnings, fmt.Sprintf(format, args...))
}

// readOptions returns each component's options: the script's, the environment's over them, and then the command line's.
func (s *Submitter) readOptions(args []string, read func(string) (source.File, error)) ([]*options, error) {
	given, path, err := s.parser.commandLine(args, func(path string) bool {
		_, err := read(path)
		return err == nil
	})
	if err != nil {
		return nil, err
	}
	var scripted [][]setting
	name := "sbatch"
	if path != "" {
		file, err := read(path)
		if err != nil {
			return nil, err
		}
		if scripted, err = s.parser.script(file); err != nil {
			return nil, err
		}
		name = filepath.Base(path)
	}
	components := make([]*options, max(len(given), len(scripted)))
	for i := range components {
		o := &options{name: name}
		components[i] = o
		fromScript, fromLine := settingsOf(scripted, i), settingsOf(given, i)
		for _, setting := range slices.Concat(fromScript, s.parser.inherited(fromScript, fromLine), fromLine) {
			err = errors.Join(err, setting.apply(o))
		}
		err = errors.Join(err, o.readNodeFiles(read))
		if path != "" && o.has("wrap") {
			o.refuse("--wrap cannot be given with a script")
		}
		if o.tasks > 0 && o.tasks < o.minNodes {
			s.warn("%d tasks cannot use %d nodes, so sbatch asks for %d", o.tasks, o.minNodes, o.tasks)
		}
	}
	return components, err
}

func settingsOf(components [][]setting, i int) []setting {
	if i < len(components) {
		return components[i]
	}
	return nil
}

// readNodeFiles puts the nodes that a file lists in the place of its name.
func (o *options) readNodeFiles(read func(string) (source.File, error)) error {
	for _, list := range []struct {
		path   string
		option option
	}{{o.nodeFile, option{name: "nodelist", set: setNodeList}}, {o.excludeFile, option{name: "exclude", set: setExclude}}} {
		if list.path == "" {
			continue
		}
		file, err := read(list.path)
		if err != nil {
			return err
		}
		names := strings.Fields(string(file.Text))
		slices.Sort(names)
		if err := (setting{option: list.option, value: strings.Join(slices.Compact(names), ",")}).apply(o); err != nil {
			return file.Errorf(0, "%v", err)
		}
	}
	return nil
}

// finalRequest settles the options that sbatch itself combines before it asks the controller.
func (o *options) finalRequest() request {
	r := o.request
	perNode, _ := parseGres(r.gresPerNode)
	gpus, _ := parseGres(o.gpusPerNode)
	if perSocket, _ := parseGres(o.gpusPerSocket); len(gpus) == 0 {
		for _, g := range perSocket {
			g.count = times(g.count, max(1, o.sockets))
			gpus = append(gpus, g)
		}
	}
	// --gres=gpu:N and --gpus-per-node=N are the same GPUs.
	if countGPUs(gpus) > countGPUs(perNode) {
		r.gresPerNode = formatGres(append(slices.DeleteFunc(perNode, gres.isGPU), gpus...))
	}
	if r.tasks == 0 && r.tasksPerNode == 0 && r.minNodes > 0 && r.minNodes == r.maxNodes && o.sockets+o.cores > 0 {
		r.tasks = times(times(r.minNodes, max(1, o.sockets)), times(max(1, o.cores), max(1, o.threads)))
	}
	if o.overcommit { // a node's tasks share one task's CPUs
		r.tasks = 0
	}
	return r
}

func (s *Submitter) setReservation(job *cluster.JobSpec, names string) {
	var several bool
	if job.Reservation, _, several = strings.Cut(names, ","); several {
		job.Notes.Unmodelled = append(job.Notes.Unmodelled, "reservations after the first")
	}
}

// setPriority leaves it to the weights, if there are any. Without them a job on a capture stays at 0, behind all that Slurm has ranked.
func (s *Submitter) setPriority(job *cluster.JobSpec, nice int64) {
	setup := s.site.setup
	switch {
	case nice < 0 && setup.Origin.Scheduler != cluster.NoScheduler:
		job.Notes.Unmodelled = append(job.Notes.Unmodelled, "a negative --nice, which sbatch takes only from an operator")
	case setup.Policy.Multifactor():
		job.Nice = max(-cluster.MaxPoints, min(nice, cluster.MaxPoints))
	case setup.Origin.Scheduler == cluster.NoScheduler:
		job.Priority = -nice
	}
}

func (s *Submitter) setBegin(job *cluster.JobSpec, text string) {
	if text == "" {
		return
	}
	epoch := s.site.setup.Origin.Epoch
	begin, kind, _ := parseBegin(text, epoch+s.now) // checked with the other options
	switch {
	case epoch == 0 && kind == beginOnDate:
		job.Notes.Unmodelled = append(job.Notes.Unmodelled, "--begin with a date, as this cluster has no calendar")
		return
	case epoch == 0 && kind == beginAtTimeOfDay:
		s.warn("this cluster has no calendar, so --begin takes time 0 for midnight")
	}
	if begin-epoch > s.now {
		job.Begin = begin - epoch
	}
}

func (s *Submitter) owner(name string) (cluster.User, bool) {
	users := s.site.setup.Users
	if i := slices.IndexFunc(users, func(u cluster.User) bool { return u.Name == name }); i >= 0 {
		return users[i], true
	}
	return cluster.User{}, false
}

func (s *Submitter) noteOwnerDefaults(job cluster.JobSpec) {
	onCapture := s.site.setup.Origin.Scheduler == cluster.Slurm
	user, known := s.owner(job.User)
	if !known && onCapture && len(s.site.setup.Users) > 0 && len(s.site.setup.Limits) > 0 && (job.Account == "" || job.QOS == "") {
		s.warn("the capture does not know user %.40q, so no default account or QOS, and none of their limits, apply; try `set user NAME`", job.User)
	}
	if job.Account == "" && user.Account != "" {
		job.Notes.Defaults = append(job.Notes.Defaults, fmt.Sprintf("account: %s, the default of user %s", user.Account, user.Name))
	}
	user.Name = job.User
	if _, qos := s.site.setup.DefaultsFor(&user, job.Account, job.Queue); job.QOS == "" && qos != "" {
		from := "the default of user " + user.Name
		if onCapture && len(s.site.setup.Associations) == 0 {
			from = "assumed, as the capture does not give a user's default"
		}
		job.Notes.Defaults = append(job.Notes.Defaults, fmt.Sprintf("QOS: %s, %s", qos, from))
	}
}

// noteTimeDefault also does what the model's default cannot: where the
// partition has no default time, Slurm stops at the wall time of a QOS or association.
func (s *Submitter) noteTimeDefault(job *cluster.JobSpec) {
	if job.Time != 0 {
		return
	}
	queue := s.site.queue(job.Queue)
	limit, from := queue.Defaults.Time, "the default of partition "+queue.Name
	if limit == 0 {
		limit, from = cmp.Or(queue.MaxTime, cluster.Forever), "the most that partition "+queue.Name+" allows"
		user, _ := s.owner(job.User)
		account, qos := s.site.setup.DefaultsFor(&user, job.Account, job.Queue)
		for _, l := range s.site.setup.Limits {
			if l.MaxTime > 0 && l.MaxTime < limit && l.Users.Admits(job.User) && l.Queues.Admits(queue.Name) &&
				l.Accounts.Admits(account) && l.QOS.Admits(cmp.Or(job.QOS, qos)) {
				limit, from = l.MaxTime, "the most that limit "+l.Name+" allows"
				job.Time = limit
			}
		}
	}
	note := "time limit: none, as neither the job nor its partition sets one"
	if limit != cluster.Forever {
		note = fmt.Sprintf("time limit: %s, %s", units.Duration(limit), from)
	}
	job.Notes.Defaults = append(job.Notes.Defaults, note)
}

func (s *Submitter) noteRequestDefaults(notes *cluster.Notes, r request) {
	note := func(format string, args ...any) {
		notes.Defaults = lists.AppendNew(notes.Defaults, fmt.Sprintf(format, args...))
	}
	queue := s.site.queue(r.partition)
	if r.partition == "" && queue.Name != "" {
		note("partition: %s, the cluster's default", queue.Name)
	}
	if r.tasks == 0 && r.tasksPerNode == 0 && r.tasksPerGPU == 0 {
		note("tasks: one on each node, sbatch's default")
	}
	if queue.Exclusive && !r.exclusive {
		note("whole nodes: partition %s gives out no less", queue.Name)
	}
	usage, hasDefault := defaultMemory(queue)
	switch {
	case r.memory.per != memoryNotGiven && !s.site.schedulesMemory:
		note("memory: none is held, as this cluster does not schedule memory")
	case r.memory.per != memoryNotGiven, !hasDefault, r.asksForGPUs() && queue.Defaults.MemPerGPU > 0:
	case usage.All:
		note("memory: all of each node's, as partition %s has no default", queue.Name)
		s.warn("with no --mem the job takes all the memory of each node, so it can share a node with no other job")
	case usage.Amount == 0:
		notes.Unmodelled = lists.AppendNew(notes.Unmodelled, "the default memory, which the capture does not give; add --mem")
	case usage.Scope == resreq.PerHost:
		note("memory: %s on each node, the default in partition %s (DefMemPerNode)", units.Size(usage.Amount), queue.Name)
	default:
		note("memory: %s for each CPU, the default in partition %s (DefMemPerCPU)", units.Size(usage.Amount), queue.Name)
	}
	if r.memory.per != memoryNotGiven && r.memory.bytes == 0 {
		s.warn("a memory of 0 asks for all the memory of each node")
	}
}
