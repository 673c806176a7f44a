package slurm

import (
	"slices"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/resreq"
)

// This file compiles the options that give Slurm a choice, or tie a job to sockets.

// readPreference puts the features of --prefer before those of the constraint. Slurm tries them in its place.
func (c *component) readPreference() {
	if c.prefer == "" {
		return
	}
	parsed, err := parseConstraint(c.prefer, c.site.attribute)
	if err != nil || parsed.counted {
		c.leaveOut("--prefer=%.80s", c.prefer)
		return
	}
	c.choices = append(parsed.choices, c.choices...)
}

// bySize returns a request for each number of nodes in a list such as -N2,4, the largest first.
func (r request) bySize() []request {
	sizes, _, err := parseArray(r.nodeCounts)
	if r.nodeCounts == "" || err != nil || len(sizes) > maxAlternatives {
		return []request{r}
	}
	var all []request
	for _, size := range slices.Backward(sizes) {
		if size > 0 && (r.tasks == 0 || int64(size) <= r.tasks) {
			one := r
			one.minNodes, one.maxNodes, one.nodeCounts = int64(size), int64(size), ""
			all = append(all, one)
		}
	}
	if len(all) == 0 {
		return []request{r}
	}
	return all
}

// sizedTerms gathers alternatives that may differ in their number of CPUs.
type sizedTerms struct {
	terms       []resreq.Term
	slots       []int64 // by term
	least, most int64
}

func (s *sizedTerms) add(c *component) {
	if len(s.terms) == 0 {
		s.least = c.minSlots
	}
	s.least, s.most = min(s.least, c.minSlots), max(s.most, c.maxSlots)
	for _, choice := range c.choices {
		s.terms, s.slots = append(s.terms, resreq.Term{Members: []resreq.Member{{Single: c.single(choice)}}}), append(s.slots, c.minSlots)
	}
}

// requirement gives each term its own count, if they differ.
func (s *sizedTerms) requirement() *resreq.Requirement {
	if slices.Max(s.slots) > s.least {
		for i := range s.terms {
			s.terms[i].Compound, s.terms[i].Members[0].Count = true, int(s.slots[i])
		}
	}
	return &resreq.Requirement{Terms: s.terms}
}

// tieToSockets applies --gres-flags=enforce-binding and --ntasks-per-socket, and notes what cannot be.
func (c *component) tieToSockets() {
	if c.nodeCounts != "" {
		c.leaveOut("a list of node counts (any count in its range is taken)")
	}
	c.bind = c.bind && c.asksForGPUs()
	if !c.bind && c.tasksPerSocket == 0 {
		return
	}
	if !slices.ContainsFunc(c.site.setup.Hosts, func(h cluster.Host) bool { return h.Sockets > 0 }) {
		c.leaveOut("--gres-flags=enforce-binding or --ntasks-per-socket, as it is not known which sockets are in use")
		c.bind, c.tasksPerSocket = false, 0
	}
}

func (c *component) cpusPerSocket() int {
	return int(min(times(c.tasksPerSocket, c.cpusPerTask), cluster.MaxTasks))
}

func setPrefer(o *options, value string) error {
	o.prefer = value
	return checkConstraint(value)
}

func setGresFlags(o *options, value string) error {
	o.bind = false
	for _, flag := range commaList(value) {
		switch flag {
		case "enforce-binding", "disable-binding":
			o.bind = flag == "enforce-binding"
		default:
			o.unmodelled = append(o.unmodelled, "--gres-flags="+flag)
		}
	}
	return oneOf("disable-binding enforce-binding multiple-tasks-per-sharing one-task-per-sharing allow-task-sharing")(o, value)
}

// setDeadline reads --deadline. checkDeadline says whether sbatch would refuse it.
func (s *Submitter) setDeadline(job *cluster.JobSpec, text string) {
	if text == "" {
		return
	}
	epoch := s.site.setup.Origin.Epoch
	deadline, kind, err := parseBegin(text, epoch+s.now)
	switch {
	case err != nil:
		job.Notes.Unmodelled = append(job.Notes.Unmodelled, "--deadline, which cannot be read")
	case epoch == 0 && kind == beginOnDate:
		job.Notes.Unmodelled = append(job.Notes.Unmodelled, "--deadline with a date, as this cluster has no calendar")
	default:
		job.FinishBy = deadlineAt(deadline - epoch)
	}
}

// deadlineAt keeps a deadline within the model's bounds, and off 0, which would be none.
func deadlineAt(at int64) int64 {
	if at == 0 {
		return -1
	}
	return max(-cluster.MaxTime, min(at, cluster.MaxTime))
}
