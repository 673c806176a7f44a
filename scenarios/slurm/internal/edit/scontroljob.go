package edit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/internal/lists"
	"github.com/whypend/whypend/scenarios/slurm/internal/sbatch"
	"github.com/whypend/whypend/scenarios/slurm/internal/values"
)

func (e *editor) hold(ids string, hold bool) error {
	if e.Done = "Released job " + ids; hold {
		e.Done = "Held job " + ids
	}
	return e.eachWaiting(ids, func(id cluster.JobID, _ *cluster.JobSpec) error {
		e.change(cluster.HoldJob{Job: id, Hold: hold})
		return nil
	})
}

// eachWaiting visits the waiting jobs among some ids, or with none of those the running ones.
// An array is visited once if its waiting elements are all named and alike.
func (e *editor) eachWaiting(ids string, visit func(cluster.JobID, *cluster.JobSpec) error) error {
	refs, err := e.find(ids)
	if err != nil {
		return err
	}
	byNumber := map[int64][]*cluster.Job{}
	var numbers []int64
	for _, ref := range refs {
		job := e.state.Job(ref)
		if byNumber[job.Spec.ID] == nil {
			numbers = append(numbers, job.Spec.ID)
		}
		byNumber[job.Spec.ID] = append(byNumber[job.Spec.ID], job)
	}
	for _, number := range numbers {
		jobs := byNumber[number]
		if slices.ContainsFunc(jobs, (*cluster.Job).Waits) {
			jobs = slices.DeleteFunc(jobs, func(job *cluster.Job) bool { return !job.Waits() })
		}
		if e.areWholeAndAlike(jobs) {
			err = cmp.Or(err, visit(cluster.WholeJob(number), jobs[0].Spec))
			continue
		}
		for _, job := range jobs {
			err = cmp.Or(err, visit(job.ID(), job.Spec))
		}
	}
	return err
}

func (e *editor) areWholeAndAlike(jobs []*cluster.Job) bool {
	waiting := 0
	for ref := range e.state.Elements(cluster.WholeJob(jobs[0].Spec.ID)) {
		if job := e.state.Job(ref); job.Waits() {
			if waiting++; job.Spec != jobs[0].Spec {
				return false
			}
		}
	}
	return waiting == len(jobs)
}

func (e *editor) updateJobs(ids string, pairs []pair) error {
	e.Done = "Updated job " + ids
	updated := map[*cluster.JobSpec]cluster.JobSpec{}
	return e.eachWaiting(ids, func(id cluster.JobID, old *cluster.JobSpec) error {
		if _, done := updated[old]; !done {
			u := jobUpdate{editor: e, spec: *old}
			if err := cmp.Or(applyPairs("job", pairs, u.editKeys()), u.reshape(old)); err != nil {
				return fmt.Errorf("job %s: %w", id, err)
			}
			updated[old] = u.spec
		}
		e.change(cluster.ModifyJob{Job: id, Spec: updated[old]})
		return nil
	})
}

// A jobUpdate is one job's spec, as the keys of a line change it.
type jobUpdate struct {
	*editor
	spec cluster.JobSpec
	// options are the sbatch options that the line replaces. An empty value drops one.
	options []pair
	cpus    int64 // NumCPUs
}

func (u *jobUpdate) editKeys() []editKey {
	spec := &u.spec
	option := func(name string) func(string) error {
		return func(value string) error {
			u.options = append(u.options, pair{name, value})
			return nil
		}
	}
	ofGPUs := func(name string) func(string) error {
		return func(value string) error {
			_, amount, found := strings.Cut(strings.Replace(value, "=", ":", 1), "gpu:")
			if !found {
				return errors.New("expected an amount of GPUs, as in gres/gpu:2")
			}
			return option(name)(amount)
		}
	}
	return []editKey{
		{"Partition", u.setPartition}, {"Account", u.setAccount}, {"QOS", u.setQOS}, {"ReservationName", u.setReservation},
		{"TimeLimit", u.setTime}, {"TimeMin", setTimeLimit(&spec.TimeMin)},
		{"StartTime", u.setMoment(&spec.Begin)}, {"Deadline", u.setMoment(&spec.FinishBy)}, {"Dependency", u.setDependency},
		{"Nice", u.setNice}, {"Priority", u.setPriority}, {"ArrayTaskThrottle", setCount(&spec.Throttle)},
		{"Switches", setCount(&spec.Switches)}, {"JobName", setText(&spec.Name)},
		{"NumNodes", option("nodes")}, {"NumTasks", option("ntasks")}, {"NumCPUs", setCount(&u.cpus)},
		{"CPUsPerTask", option("cpus-per-task")}, {"TasksPerNode", option("ntasks-per-node")}, {"MinCPUsNode", option("mincpus")},
		{"MinMemoryNode", option("mem")}, {"MinMemoryCPU", option("mem-per-cpu")},
		{"Gres", option("gres")}, {"TresPerNode", option("gres")}, {"TresPerJob", ofGPUs("gpus")}, {"TresPerTask", ofGPUs("gpus-per-task")},
		{"MemPerTres", ofGPUs("mem-per-gpu")}, {"CpusPerTres", ofGPUs("cpus-per-gpu")},
		{"Features", option("constraint")}, {"Licenses", option("licenses")}, {"ReqNodeList", option("nodelist")}, {"ExcNodeList", option("exclude")},
	}
}

func (u *jobUpdate) setPartition(list string) (err error) {
	names := strings.Split(list, ",")
	for i := range names {
		if names[i], err = u.knownPartition(names[i]); err != nil {
			return err
		}
	}
	u.spec.Queue = strings.Join(names, ",")
	return nil
}

func (u *jobUpdate) setAccount(name string) (err error) {
	if u.spec.Account = name; len(u.site.Setup.Accounts) > 0 {
		u.spec.Account, err = u.knownAccount(name)
	}
	return err
}

func (u *jobUpdate) setQOS(name string) (err error) {
	if u.spec.QOS = name; len(u.site.Setup.QOS) > 0 {
		u.spec.QOS, err = u.knownQOS(name)
	}
	return err
}

func (u *jobUpdate) setReservation(name string) (err error) {
	if u.spec.Reservation = ""; name != "" {
		u.spec.Reservation, err = u.knownReservation(name)
	}
	return err
}

// setTime also takes +30 and -30, which add to the limit and take from it.
func (u *jobUpdate) setTime(value string) error {
	if values.IsUnlimited(value) || !strings.HasPrefix(value, "+") && !strings.HasPrefix(value, "-") {
		return setTimeLimit(&u.spec.Time)(value)
	}
	by, err := values.ParseDuration(value[1:])
	if value[0] == '-' {
		by = -by
	}
	limit := u.state.Requests(&u.spec.Ask)[0].TimeLimit(&u.spec)
	if u.spec.Time = limit + by; err == nil && (u.spec.Time <= 0 || u.spec.Time > cluster.MaxTime) {
		err = errors.New("that leaves no time limit between a minute and 2^40 seconds")
	}
	return err
}

func (u *jobUpdate) setDependency(text string) error {
	if text == "0" {
		text = ""
	}
	after, err := values.ParseDependency(text)
	u.spec.After = after.Model()
	u.leaveOut(after.Unmodelled)
	return err
}

// leaveOut warns of what the line asks for that is not modelled, and notes it in the job.
func (u *jobUpdate) leaveOut(unmodelled []string) {
	for _, what := range unmodelled {
		notes := *cmp.Or(u.spec.Notes, &cluster.Notes{}) // a copy, as the old spec shares them
		notes.Unmodelled = lists.AppendNew(slices.Clip(notes.Unmodelled), what)
		u.spec.Notes = &notes
		u.warn("not modelled: %s", what)
	}
}

func (u *jobUpdate) setNice(value string) error {
	nice, err := strconv.ParseInt(value, 10, 32)
	switch {
	case err != nil:
		return errors.New("expected a whole number")
	case u.site.Setup.Policy.Multifactor():
		u.spec.Nice = nice
	default:
		u.spec.Priority -= nice
	}
	return nil
}

// setPriority does as Slurm does: 0 holds the job, and any other priority stays as it was set.
func (u *jobUpdate) setPriority(value string) error {
	priority, err := values.ParseCount(value)
	if u.spec.Hold = priority == 0; priority > 0 {
		u.spec.Priority, u.spec.FixedPriority = min(priority, cluster.MaxPoints), u.site.Setup.Policy.Multifactor()
	}
	return err
}

// reshape submits the job's options anew with those that the line replaces, since options act on each other.
func (u *jobUpdate) reshape(old *cluster.JobSpec) error {
	if len(u.options) == 0 && u.cpus == 0 {
		return nil
	}
	notes := *cmp.Or(u.spec.Notes, &cluster.Notes{})
	same, err := u.submit(notes.Options, old.Queue)
	if err != nil || !u.holdsAsMuch(&same.Ask, &old.Ask) {
		return errors.New("the sbatch options that it came from are not known, so its size cannot be updated; modify job can change it")
	}
	given := slices.Clone(notes.Options)
	for _, o := range u.options {
		given = withOption(given, o)
	}
	if u.cpus > 0 && !slices.ContainsFunc(u.options, func(o pair) bool { return o.key == "ntasks" }) {
		each, _ := values.ParseCount(cmp.Or(optionValue(given, "cpus-per-task"), "1")) // sbatch reports one that is no number
		given = withOption(given, pair{"ntasks", fmt.Sprint(values.CeilDiv(u.cpus, max(1, each)))})
	}
	least, _, _ := strings.Cut(optionValue(given, "nodes"), "-")
	nodes, _ := values.ParseDigits(least)
	if tasks, isGiven := values.ParseDigits(optionValue(given, "ntasks")); isGiven && tasks < nodes {
		return fmt.Errorf("Slurm refuses fewer tasks (%d) than nodes (%d); set NumNodes too", tasks, nodes) //nolint:staticcheck // a name
	}
	job, err := u.submit(given, u.spec.Queue)
	if err != nil {
		return err
	}
	notes.Options, u.spec.Notes = given, &notes
	u.spec.MinSlots, u.spec.MaxSlots, u.spec.Req, u.spec.Hosts = job.MinSlots, job.MaxSlots, job.Req, job.Hosts
	u.leaveOut(slices.DeleteFunc(job.Notes.Unmodelled, func(what string) bool { return slices.Contains(same.Notes.Unmodelled, what) }))
	return nil
}

func (u *jobUpdate) submit(options []string, partition string) (cluster.JobRecord, error) {
	if partition != "" {
		options = append(slices.Clip(options), "--partition="+partition)
	}
	job, _, err := sbatch.NewSubmitter(u.site.Setup, u.state.Now()).Submit(u.spec.User, options, nil)
	return job, err
}

func (u *jobUpdate) holdsAsMuch(a, b *cluster.Ask) bool {
	first, second := u.state.Requests(a)[0], u.state.Requests(b)[0]
	if len(first.Terms) == 0 || len(second.Terms) == 0 || second.Terms[0].Compound {
		return false
	}
	for r := range cluster.GPU + 1 {
		ours, _ := first.Terms[0].Total(r)
		if theirs, _ := second.Terms[0].Total(r); !values.Nearly(ours, theirs) {
			return false
		}
	}
	return true
}

// withOption puts an option in the place of those that it overrides.
func withOption(given []string, o pair) []string {
	given = slices.DeleteFunc(given, func(old string) bool {
		name, _, _ := strings.Cut(strings.TrimPrefix(old, "--"), "=")
		return sbatch.Overrides(o.key, name) || o.key == "gres" && name == "gpus-per-node"
	})
	if o.value == "" {
		return given
	}
	return append(given, "--"+o.key+"="+o.value)
}

func optionValue(given []string, name string) string {
	for _, option := range given {
		if value, found := strings.CutPrefix(option, "--"+name+"="); found {
			return value
		}
	}
	return ""
}
