// Package sbatch does what sbatch and the controller do with a new job: it reads the
// options, fills in the site's defaults, and notes what the real ones would refuse.
package sbatch

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/internal/lists"
	"github.com/whypend/whypend/scenarios/slurm/internal/gres"
	"github.com/whypend/whypend/scenarios/slurm/internal/request"
	"github.com/whypend/whypend/scenarios/slurm/internal/values"
	"github.com/whypend/whypend/scenarios/source"
)

// A Submitter turns sbatch command lines into jobs for one cluster. It is not
// safe for concurrent use.
type Submitter struct {
	site   *request.Site
	parser *argumentParser
	now    int64
}

// NewSubmitter returns a Submitter whose jobs are submitted at now.
func NewSubmitter(setup *cluster.Setup, now int64) *Submitter {
	return &Submitter{site: request.NewSite(setup), parser: newArgumentParser(allOptions()), now: now}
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
	var requests []request.Request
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
	result, err := s.site.Compile(requests...)
	if err != nil {
		return cluster.JobRecord{}, nil, err
	}
	first := components[0]
	notes.Unmodelled = lists.AppendNew(notes.Unmodelled, slices.Concat(result.Unmodelled, first.dependency.Unmodelled)...)
	job := cluster.JobRecord{Elements: first.elements, JobSpec: cluster.JobSpec{
		Name: first.name, User: user, Account: first.account, QOS: s.site.ByPriority(first.qos), Ask: result.Ask,
		Submit: s.now, Time: first.timeLimit, Throttle: first.throttle, Hold: first.hold,
		After: first.dependency.Model(), Notes: notes,
		SwitchWait: first.Switches.Wait, NoRequeue: !*cmp.Or(first.requeue, new(!s.site.Setup.Preemption.NoRequeue)),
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
	notes.Defaults = lists.AppendNew(notes.Defaults, result.Defaults...)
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
		if o.Tasks > 0 && o.Tasks < o.MinNodes {
			s.warn("%d tasks cannot use %d nodes, so sbatch asks for %d", o.Tasks, o.MinNodes, o.Tasks)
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
func (o *options) finalRequest() request.Request {
	r := o.Request
	perNode, _ := gres.Parse(r.GresPerNode)
	gpus, _ := gres.Parse(o.gpusPerNode)
	if perSocket, _ := gres.Parse(o.gpusPerSocket); len(gpus) == 0 {
		for _, g := range perSocket {
			g.Count = values.Times(g.Count, max(1, o.sockets))
			gpus = append(gpus, g)
		}
	}
	// --gres=gpu:N and --gpus-per-node=N are the same GPUs.
	if gres.CountGPUs(gpus) > gres.CountGPUs(perNode) {
		r.GresPerNode = gres.Format(append(slices.DeleteFunc(perNode, gres.Gres.IsGPU), gpus...))
	}
	if r.Tasks == 0 && r.TasksPerNode == 0 && r.MinNodes > 0 && r.MinNodes == r.MaxNodes && o.sockets+o.cores > 0 {
		r.Tasks = values.Times(values.Times(r.MinNodes, max(1, o.sockets)), values.Times(max(1, o.cores), max(1, o.threads)))
	}
	if o.overcommit { // a node's tasks share one task's CPUs
		r.Tasks = 0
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
	setup := s.site.Setup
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
	epoch := s.site.Setup.Origin.Epoch
	begin, kind, _ := values.ParseBegin(text, epoch+s.now) // checked with the other options
	switch {
	case epoch == 0 && kind == values.BeginOnDate:
		job.Notes.Unmodelled = append(job.Notes.Unmodelled, "--begin with a date, as this cluster has no calendar")
		return
	case epoch == 0 && kind == values.BeginAtTimeOfDay:
		s.warn("this cluster has no calendar, so --begin takes time 0 for midnight")
	}
	if begin-epoch > s.now {
		job.Begin = begin - epoch
	}
}

// setDeadline reads --deadline. checkDeadline says whether sbatch would refuse it.
func (s *Submitter) setDeadline(job *cluster.JobSpec, text string) {
	if text == "" {
		return
	}
	epoch := s.site.Setup.Origin.Epoch
	deadline, kind, err := values.ParseBegin(text, epoch+s.now)
	switch {
	case err != nil:
		job.Notes.Unmodelled = append(job.Notes.Unmodelled, "--deadline, which cannot be read")
	case epoch == 0 && kind == values.BeginOnDate:
		job.Notes.Unmodelled = append(job.Notes.Unmodelled, "--deadline with a date, as this cluster has no calendar")
	default:
		job.FinishBy = values.DeadlineAt(deadline - epoch)
	}
}
