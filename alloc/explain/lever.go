package explain

import (
	"cmp"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/resreq"
)

// An Action is a kind of change.
type Action uint8

// The actions, each with the fields of Step that count. Those from ResumeHosts
// on are the administrator's.
const (
	Release Action = iota // Subject is the job, which may be one that it depends on
	DropBegin
	DropDependency
	RaiseThrottle  // From, To
	LessOf         // Subject is the resource: From, To, Size, Scope. From 0 was all of it
	FewerTasks     // From, To
	FewerHosts     // From, To
	FewerPerHost   // From, To tasks on each host
	ShorterTime    // From, To
	OtherQueue     // Subject
	DropConstraint // Subject is the expression
	AnyKind        // of the resource of which Subject is a part
	AnyHosts       // no list of hosts that are allowed, required or excluded
	LooserSpan     // no span, same or cu
	NotExclusive
	NoReservation // Subject

	ResumeHosts     // Subject is a hostlist
	RaiseLimit      // Subject is the limit; Resource, From, To, Size
	MoreShared      // Subject is the resource: From, To, Size
	OpenQueue       // Subject is started, or admits the job; Resource is the key that changes: From, To
	DropReservation // Subject
	RaisePriority   // To
	CancelJobs      // Subject lists them
	AddHosts        // Subject is a hostlist of To hosts
)

// A Step is one change of a fix.
type Step struct {
	Action   Action
	Subject  string
	Resource string
	From, To int64
	Size     bool
	Scope    resreq.Scope
}

// ByAdministrator reports whether the job's owner cannot take the step.
func (s Step) ByAdministrator() bool { return s.Action >= ResumeHosts }

// A lever is a change that can be pulled to a notch from 0, which is all the
// way, up to last, which changes least. Most have only the one notch.
type lever struct {
	step   Step
	last   int64
	value  func(notch int64) int64 // the step's To; nil if it is fixed
	change func(state *cluster.State, to int64) []cluster.Change
	// drastic keeps it for when nothing milder helps.
	drastic bool
}

// A pull is a lever at a notch.
type pull struct {
	*lever
	notch int64
}

func (p pull) taken() Step {
	step := p.step
	if p.value != nil {
		step.To = p.value(p.notch)
	}
	return step
}

// ownerLevers makes the levers that change one job.
type ownerLevers struct {
	state   *cluster.State
	ref     cluster.Ref
	spec    *cluster.JobSpec
	request *cluster.Request
	levers  []*lever
}

func (o *ownerLevers) add(step Step, edit func(spec *cluster.JobSpec, to int64)) *lever {
	l := &lever{step: step, change: func(state *cluster.State, to int64) []cluster.Change {
		spec := *state.Job(o.ref).Spec
		edit(&spec, to)
		return []cluster.Change{cluster.ModifyJob{Job: state.Job(o.ref).ID(), Spec: spec}}
	}}
	o.levers = append(o.levers, l)
	return l
}

// ranged adds a lever that lowers a value, in steps, to no less than least.
func (o *ownerLevers) ranged(step Step, least, top, unit int64, edit func(spec *cluster.JobSpec, to int64)) {
	if top > least {
		l := o.add(step, edit)
		l.last, l.value = (top-1-least)/unit, func(notch int64) int64 { return least + notch*unit }
	}
}

// reshape adds a lever that edits every single requirement of the job.
func (o *ownerLevers) reshape(step Step, edit func(single *resreq.Single)) *lever {
	return o.add(step, func(spec *cluster.JobSpec, _ int64) { editSingles(spec, edit) })
}

func editSingles(spec *cluster.JobSpec, edit func(*resreq.Single)) {
	spec.Req = spec.Req.Map(func(single resreq.Single) resreq.Single {
		single.Usage = slices.Clone(single.Usage)
		edit(&single)
		return single
	})
}

func (o *ownerLevers) singles() (singles []resreq.Single) {
	if o.spec.Req != nil {
		for _, term := range o.spec.Req.Terms {
			for _, member := range term.Members {
				singles = append(singles, member.Single)
			}
		}
	}
	return singles
}

func (in *inquiry) ownerLevers(answer *Answer) []*lever {
	spec := in.state.Job(answer.Job).Spec
	o := ownerLevers{state: in.state, ref: answer.Job, spec: spec, request: in.state.Requests(&spec.Ask)[0]}
	o.gates(answer)
	o.amounts()
	o.sizes()
	o.time()
	o.queues()
	o.constraints()
	o.placement()
	return o.levers
}

func (o *ownerLevers) gates(answer *Answer) {
	release := func(id cluster.JobID) {
		o.levers = append(o.levers, &lever{step: Step{Action: Release, Subject: id.String()},
			change: func(*cluster.State, int64) []cluster.Change { return []cluster.Change{cluster.HoldJob{Job: id}} }})
	}
	if o.spec.Hold {
		release(o.state.Job(o.ref).ID())
	}
	if last := len(answer.Chain) - 1; last >= 0 && answer.Chain[last].Cause == Held {
		release(answer.Chain[last].Condition.Job)
	}
	if answer.has(Begin) {
		o.add(Step{Action: DropBegin}, func(spec *cluster.JobSpec, _ int64) { spec.Begin = 0 })
	}
	if answer.has(Dependency) {
		o.add(Step{Action: DropDependency}, func(spec *cluster.JobSpec, _ int64) { spec.After = nil })
	}
	array := cluster.WholeJob(o.spec.ID)
	elements := int64(len(slices.Collect(o.state.Elements(array))))
	if throttle := int64(o.spec.Throttle); throttle > 0 && throttle < elements {
		o.levers = append(o.levers, &lever{step: Step{Action: RaiseThrottle, From: throttle}, last: elements - throttle - 1,
			value: func(notch int64) int64 { return elements - notch },
			change: func(state *cluster.State, to int64) []cluster.Change {
				spec, _ := state.FindSpec(array) // the job in hand is one of its elements
				spec.Throttle = int(to)
				return []cluster.Change{cluster.ModifyJob{Job: array, Spec: spec}}
			}})
	}
}

// amounts adds a lever for each resource, its queue's defaults included.
func (o *ownerLevers) amounts() {
	w := o.state.Hardware()
	largest := map[string]resreq.Usage{}
	var names []string
	for _, term := range o.request.Terms {
		for _, part := range term.Parts {
			for _, usage := range part.Usage {
				known, seen := largest[usage.Resource]
				if !seen {
					names = append(names, usage.Resource)
				}
				if !seen || usage.Amount > known.Amount {
					largest[usage.Resource] = usage
				}
			}
		}
	}
	for _, name := range names {
		usage, r := largest[name], w.ResourceID(name)
		top, unit := usage.Amount, int64(1)
		for host := range cluster.HostID(w.Len()) {
			if usage.All && r != cluster.NoResource && !w.Resources()[r].Shared {
				top = max(top, w.Total(r, host))
			}
		}
		for _, round := range []int64{1 << 20, 64 << 20, 1 << 30} {
			if (usage.Size || usage.All) && top >= 4*round {
				unit = round
			}
		}
		step, byDefault := Step{Action: LessOf, Subject: name, From: usage.Amount, Size: usage.Size || usage.All, Scope: usage.Scope}, !o.names(name)
		lower := func(spec *cluster.JobSpec, to int64) {
			editSingles(spec, func(single *resreq.Single) {
				if byDefault {
					single.Usage = append(single.Usage, usage)
				}
				for i := range single.Usage {
					if u := &single.Usage[i]; u.Resource == name && (u.All || u.Amount > to) {
						u.Amount, u.All, u.Size = to, false, step.Size
					}
				}
			})
		}
		o.ranged(step, unit, top, unit, lower)
		if name != cluster.MemName || top <= unit {
			o.add(step, lower).drastic = true
		}
		o.anyKind(name)
	}
}

func (o *ownerLevers) names(resource string) bool {
	return slices.ContainsFunc(o.singles(), func(s resreq.Single) bool {
		return slices.ContainsFunc(s.Usage, func(u resreq.Usage) bool { return u.Resource == resource })
	})
}

func (o *ownerLevers) anyKind(name string) {
	w := o.state.Hardware()
	whole, _, isKind := strings.Cut(name, ".")
	if r := w.ResourceID(name); r != cluster.NoResource {
		whole, isKind = w.Resources()[r].PartOf, w.Resources()[r].PartOf != ""
	}
	if !isKind || w.ResourceID(whole) == cluster.NoResource || o.names(whole) {
		return
	}
	o.reshape(Step{Action: AnyKind, Subject: name, Resource: whole}, func(single *resreq.Single) {
		for i := range single.Usage {
			if single.Usage[i].Resource == name {
				single.Usage[i].Resource = whole
			}
		}
	})
}

// sizes adds the levers for fewer tasks, fewer hosts, and fewer tasks on each.
func (o *ownerLevers) sizes() {
	if slices.ContainsFunc(o.request.Terms, func(t cluster.Term) bool { return t.Compound && len(o.request.Terms) == 1 }) && o.spec.MinSlots == 0 {
		return
	}
	part := o.request.Terms[0].Parts[0]
	tasks, block, tile := int64(max(1, o.spec.MinSlots)), int64(part.Block), int64(part.Span.Tile)
	resize := func(spec *cluster.JobSpec, to int64) { spec.MinSlots, spec.MaxSlots = int(to), int(to) }
	hosts, _ := part.Hosts(part.Min)
	each := tasks / int64(hosts)
	if slurm := o.state.Setup().Origin.Scheduler == cluster.Slurm; slurm && part.Min < part.Max {
		o.fewerInRange(part)
		return
	}
	// Slurm has no way to ask for a short last host.
	if slurm := o.state.Setup().Origin.Scheduler == cluster.Slurm; !slurm || tile == 0 || hosts == 1 {
		if tasks <= block {
			block = 1
		}
		o.ranged(Step{Action: FewerTasks, From: tasks}, block*int64(max(1, part.Span.MinHosts)), tasks, block, resize)
	}
	if hosts == 1 || o.request.Terms[0].Compound {
		return
	}
	if part.Span.MinHosts > 0 || o.state.Setup().Origin.Scheduler == cluster.Slurm {
		each := cmp.Or(tile, max(1, each/int64(part.Block))*int64(part.Block))
		o.ranged(Step{Action: FewerHosts, From: int64(hosts)}, 1, int64(hosts), 1, func(spec *cluster.JobSpec, to int64) {
			resize(spec, min(int64(spec.MinSlots), to*cmp.Or(int64(spec.Req.Terms[0].Members[0].Span.Tile), each)))
			editSingles(spec, func(single *resreq.Single) {
				if single.Span.MinHosts > 0 {
					single.Span.MinHosts, single.Span.MaxHosts = int(to), int(to)
				}
			})
		})
	}
	if tile > 1 && tasks%tile == 0 && o.spec.Req != nil {
		unit := int64(part.Block)
		if unit >= tile {
			unit = 1
		}
		o.ranged(Step{Action: FewerPerHost, From: tile}, unit, tile, unit, func(spec *cluster.JobSpec, to int64) {
			resize(spec, (int64(spec.MinSlots)+tile-1)/tile*to)
			editSingles(spec, func(single *resreq.Single) {
				single.Span.Tile, single.Span.Block = int(to), min(single.Span.Block, int(to))
			})
		})
	}
}

// fewerInRange lowers the least hosts of a Slurm job that gives a range of them.
func (o *ownerLevers) fewerInRange(part *cluster.Part) {
	hosts, _ := part.Hosts(part.Min)
	o.ranged(Step{Action: FewerHosts, From: int64(hosts)}, 1, int64(hosts), 1, func(spec *cluster.JobSpec, to int64) {
		spec.MinSlots = part.Min / hosts * int(to)
	})
}

func (o *ownerLevers) time() {
	const minute, year = 60, 365 * 24 * 3600
	limit := o.request.TimeLimit(o.spec)
	o.ranged(Step{Action: ShorterTime, From: limit}, minute, min(limit, year), minute, func(spec *cluster.JobSpec, to int64) { spec.Time = to })
}

func (o *ownerLevers) queues() {
	const tried = 16
	limit, count := o.request.TimeLimit(o.spec), 0
	for _, queue := range o.state.Setup().Queues {
		if queue.Stopped || !queue.Users.Admits(o.spec.User) || slices.Contains(strings.Split(cmp.Or(o.spec.Queue, o.request.QueueName), ","), queue.Name) {
			continue
		}
		if count++; count > tried {
			return
		}
		o.add(Step{Action: OtherQueue, Subject: queue.Name}, func(spec *cluster.JobSpec, _ int64) {
			// The other queue's default must not shorten the job unasked.
			if spec.Queue = queue.Name; spec.Time == 0 && limit < cluster.Forever {
				spec.Time = limit
			}
		})
	}
}

func (o *ownerLevers) constraints() {
	var seen []string
	for _, single := range o.singles() {
		for _, conjunct := range single.Select.Conjuncts() {
			text := conjunct.String()
			if slices.Contains(seen, text) || len(seen) >= maxBlockers {
				continue
			}
			seen = append(seen, text)
			o.reshape(Step{Action: DropConstraint, Subject: text}, func(single *resreq.Single) {
				single.Select = resreq.And(slices.DeleteFunc(slices.Clone(single.Select.Conjuncts()), func(e *resreq.Expr) bool { return e.String() == text })...)
			})
		}
	}
}

func (o *ownerLevers) placement() {
	some := func(has func(resreq.Single) bool) bool { return slices.ContainsFunc(o.singles(), has) }
	if o.spec.Hosts != "" || some(func(s resreq.Single) bool { return s.Place.Include+s.Place.Exclude != "" }) {
		o.add(Step{Action: AnyHosts}, func(spec *cluster.JobSpec, _ int64) {
			spec.Hosts = ""
			editSingles(spec, func(single *resreq.Single) { single.Place.Include, single.Place.Exclude = "", "" })
		})
	}
	if o.spec.Exclusive || some(func(s resreq.Single) bool { return s.Place.Exclusive }) {
		o.add(Step{Action: NotExclusive}, func(spec *cluster.JobSpec, _ int64) {
			spec.Exclusive = false
			editSingles(spec, func(single *resreq.Single) { single.Place.Exclusive = false })
		})
	}
	if o.spec.Reservation != "" {
		o.add(Step{Action: NoReservation, Subject: o.spec.Reservation}, func(spec *cluster.JobSpec, _ int64) { spec.Reservation = "" })
	}
	// On fewer hosts an amount for each host would come to less, which is no mere change of span.
	perHost := some(func(s resreq.Single) bool {
		return slices.ContainsFunc(s.Usage, func(u resreq.Usage) bool { return u.Scope == resreq.PerHost && u.Resource != cluster.MemName })
	})
	if some(func(s resreq.Single) bool {
		return s.Span != resreq.Span{Block: s.Span.Block} || len(s.Same) > 0 || s.Units.Max > 0
	}) &&
		o.spec.MinSlots > o.request.Terms[0].Parts[0].Block {
		o.reshape(Step{Action: LooserSpan}, func(single *resreq.Single) {
			single.Span, single.Same, single.Units = resreq.Span{Block: single.Span.Block}, nil, resreq.ComputeUnits{}
		}).drastic = perHost
	}
}
