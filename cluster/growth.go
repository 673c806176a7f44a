package cluster

// A Growth asks for more on each of a job's hosts after so much running.
type Growth struct {
	After int64
	More  []Amount
}

// Growing is how far a running job has come through its Grow steps, and how long its
// clock has stood still, whether for growth or in a suspension. It is immutable.
type Growing struct {
	Steps   int   // granted so far
	Stopped int64 // seconds spent waiting for those steps, or in earlier suspensions
	Waits   bool  // it waits for the next step; its run time and limit stand still
	Since   int64 // when that wait began

	end, deadline int64 // the job's End and Deadline when it began to wait, or was suspended
}

// WaitsToGrow reports whether a running job is stopped for want of room to grow.
func (j *Job) WaitsToGrow() bool { return j.State == Running && j.Growing != nil && j.Growing.Waits }

func (j *Job) growing() Growing {
	if j.Growing == nil {
		return Growing{}
	}
	return *j.Growing
}

func (j *Job) stopped() int64 { return j.growing().Stopped }

// NextGrowth returns the first step that has not been granted.
func (j *Job) NextGrowth() (Growth, bool) {
	if len(j.Spec.Grow) == 0 || j.growing().Steps >= len(j.Spec.Grow) {
		return Growth{}, false
	}
	return j.Spec.Grow[j.growing().Steps], true
}

// Progress returns the seconds that a started job has run by a time.
func (j *Job) Progress(now int64) int64 {
	if g := j.growing(); g.Waits {
		now = g.Since
	} else if j.Suspension != nil {
		now = j.Suspension.Since
	}
	return now - j.Start - j.stopped()
}

// Growers returns the jobs that wait to grow, the longest running first.
func (s *State) Growers() []Ref { return s.growers }

func (s *State) askToGrow(ref Ref) {
	s.detach(ref)
	job := s.jobs.Edit(int(ref))
	g := job.growing()
	g.Waits, g.Since, g.end, g.deadline = true, s.now, job.End, job.Deadline
	job.Growing, job.End, job.Deadline = &g, Forever, Forever
	s.attach(ref)
	s.growers = withRef(s.growers, ref, s.CompareAge)
}

// A GrowthShortfall is a host that lacks what a job waits to grow by.
type GrowthShortfall struct {
	Host       HostID
	Resource   ResourceID
	More, Free int64
	Demand     int64 // what the job would then hold there
	OverCap    bool  // that is more than the host has at all
}

// Shortfall returns a host that keeps a waiting job from growing, if possible one that is OverCap.
func (s *State) Shortfall(ref Ref) (short GrowthShortfall, found bool) {
	job := s.Job(ref)
	step, _ := job.NextGrowth()
	for i, share := range job.Allocation.Shares {
		for _, more := range step.More {
			r := s.hardware.ResourceID(more.Resource)
			this := GrowthShortfall{share.Host, r, more.Value, s.Free(r, share.Host), plus(job.Allocation.Amount(i, r), more.Value), false}
			this.OverCap = this.Demand > s.hardware.total[r][share.Host]
			if this.More > this.Free && (!found || this.OverCap && !short.OverCap) {
				short, found = this, true
			}
		}
	}
	return short, found
}

// Grow grants the step that a job waits for, which must have no Shortfall.
func (s *State) Grow(ref Ref) {
	s.detach(ref)
	job := s.jobs.Edit(int(ref))
	step, _ := job.NextGrowth()
	g := job.growing()
	waited := s.now - g.Since
	s.note(Note{Kind: NoteGrew, Job: ref, Start: g.Since, Allocation: job.Allocation})
	job.Allocation = s.grown(job.Allocation, step)
	job.End, job.Deadline = Later(g.end, waited), Later(g.deadline, waited)
	job.Growing = &Growing{Steps: g.Steps + 1, Stopped: g.Stopped + waited}
	s.attach(ref)
	s.trimCaches(ref)
}

func (s *State) grown(old *Allocation, step Growth) *Allocation {
	rows := make([][]Amount, len(old.Shares))
	for i := range rows {
		rows[i] = append(s.namedAmounts(old, i), step.More...)
	}
	return s.allocationFrom(old.Queue, old.Shares, rows, old.Shared)
}
