package explain

import (
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/resreq"
)

// An Action is a kind of change.
type Action uint8

// The actions, each with the fields of Step that count. Each also has a row in actionTable.
const (
	Release Action = iota // Subject is the job, which may be one that it depends on
	DropBegin
	DropDependency
	RaiseThrottle   // From, To
	LessOf          // Subject is the resource: From, To, Size, Scope. From 0 was all of it
	FewerTasks      // From, To
	FewerHosts      // From, To
	FewerPerHost    // From, To tasks on each host
	ShorterTime     // From, To
	OtherQueue      // Subject
	DropConstraint  // Subject is the expression
	OtherConstraint // Subject, misspelt, becomes Resource
	AnyKind         // of the resource of which Subject is a part
	AnyHosts        // no list of hosts that are allowed, required or excluded
	LooserSpan      // no span, same or cu
	NotExclusive
	NoReservation    // Subject
	OtherReservation // Subject

	ResumeHosts     // Subject is a hostlist of To hosts, From of them down
	RaiseLimit      // Subject is the limit; Resource, From, To, Size
	MoreShared      // Subject is the resource: From, To, Size
	OpenQueue       // Subject is started, or admits the job; Resource is the key that changes: From, To
	DropReservation // Subject
	RaisePriority   // To
	CancelJobs      // To jobs, which the fix's Changes name
	AddHosts        // Subject is a hostlist of To hosts

	AlsoQueue   // Subject joins the job's queues, which then are Resource
	LowerOwn    // Subject lists the owner's jobs that each lose To points of priority
	ThrottleOwn // Subject is another array of the owner, of which To elements may run at once
	LeastTime   // To is the shortest time limit that the job takes in place of From

	OtherAccount // Subject, with QOS Resource if the job's own is not open to it
	OtherQOS     // Subject
	RaiseBudget  // as RaiseLimit, in minutes
	RaiseMinutes // as RaiseLimit, in minutes
	LowerMinimum // as RaiseLimit

	AnySwitches     // no bound on its leaf switches
	SmallerSegments // From, To hosts that must lie in one block
)

// An actor is who may take an action. The zero value marks a missing row.
type actor uint8

const (
	byOwner actor = iota + 1
	byAdmin
)

// An actionRow is what the package needs to know of one Action.
type actionRow struct {
	by       actor
	shrinks  bool // the job asks for To in place of From
	harmless bool // the same work gets done
}

func actionTable() []actionRow {
	return []actionRow{
		Release:          {by: byOwner, harmless: true},
		DropBegin:        {by: byOwner, harmless: true},
		DropDependency:   {by: byOwner},
		RaiseThrottle:    {by: byOwner, harmless: true},
		LessOf:           {by: byOwner, shrinks: true},
		FewerTasks:       {by: byOwner, shrinks: true},
		FewerHosts:       {by: byOwner, shrinks: true},
		FewerPerHost:     {by: byOwner, shrinks: true},
		ShorterTime:      {by: byOwner, shrinks: true},
		OtherQueue:       {by: byOwner, harmless: true},
		DropConstraint:   {by: byOwner},
		OtherConstraint:  {by: byOwner, harmless: true},
		AnyKind:          {by: byOwner},
		AnyHosts:         {by: byOwner},
		LooserSpan:       {by: byOwner},
		NotExclusive:     {by: byOwner},
		NoReservation:    {by: byOwner, harmless: true},
		OtherReservation: {by: byOwner, harmless: true},
		ResumeHosts:      {by: byAdmin},
		RaiseLimit:       {by: byAdmin},
		MoreShared:       {by: byAdmin},
		OpenQueue:        {by: byAdmin},
		DropReservation:  {by: byAdmin},
		RaisePriority:    {by: byAdmin},
		CancelJobs:       {by: byAdmin},
		AddHosts:         {by: byAdmin},
		OtherAccount:     {by: byOwner, harmless: true},
		OtherQOS:         {by: byOwner, harmless: true},
		RaiseBudget:      {by: byAdmin},
		RaiseMinutes:     {by: byAdmin},
		LowerMinimum:     {by: byAdmin},
		AlsoQueue:        {by: byOwner, harmless: true},
		LowerOwn:         {by: byOwner, harmless: true},
		AnySwitches:      {by: byOwner},
		SmallerSegments:  {by: byOwner},
		ThrottleOwn:      {by: byOwner, harmless: true},
		LeastTime:        {by: byOwner, harmless: true},
	}
}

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
func (s Step) ByAdministrator() bool { return actionTable()[s.Action].by == byAdmin }

func (s Step) kind() FixKind {
	switch {
	case s.ByAdministrator():
		return ByAdministrator
	case actionTable()[s.Action].harmless:
		return Harmless
	}
	return Smaller
}

// A remedy is a change that may start a job sooner. Its amounts are numbered from
// 0, the largest change, up to last, the smallest. Most remedies have one amount.
type remedy struct {
	step     Step
	last     int64
	value    func(amount int64) int64 // the step's To; nil if it is fixed
	change   func(state *cluster.State, to int64) []cluster.Change
	severity severity
	spare    int64 // how many amounts to stay short of the last that works, since the user needs time to act
}

// A severity is how unwelcome a change is as advice. It is a scale: fixes are listed from the lowest up.
type severity int8

const (
	correction severity = -1 // the change corrects a misspelt name
	plain      severity = 0
	awkward    severity = 1 // the change is likely to spoil the job, or to annoy others
	drastic    severity = 2 // the change is tried only when nothing milder helps
	lastResort severity = 3 // the change is tried only when nothing else helps
)

// A sizedRemedy is a remedy at one of its amounts.
type sizedRemedy struct {
	*remedy
	amount int64
}

// taken returns the remedy's step, with the To of this amount.
func (r sizedRemedy) taken() Step {
	step := r.step
	if r.value != nil {
		step.To = r.value(r.amount)
	}
	return step
}

// severityOf counts it as awkward to keep less than an eighth of what was asked.
func (r sizedRemedy) severityOf() severity {
	step := r.taken()
	if actionTable()[step.Action].shrinks && step.From < cluster.Forever && step.To < step.From/8 {
		return max(r.severity, awkward)
	}
	return r.severity
}

// fixed returns a remedy with one amount.
func fixed(step Step, changes ...cluster.Change) *remedy {
	return &remedy{step: step, change: func(*cluster.State, int64) []cluster.Change { return changes }}
}
