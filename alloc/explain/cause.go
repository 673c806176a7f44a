package explain

// A Cause is a kind of obstacle. Of a job's obstacles, a hold comes first, then those
// that waiting cannot remove, and then the others, each in the precedence of causeTable.
type Cause uint8

// The causes, as CauseNames spells them.
const (
	Held Cause = iota
	Dependency
	Begin
	Queue
	Impossible
	Unavailable
	ArrayLimit
	Limit
	License
	Reservation
	Priority
	Fragmentation
	Resources
	Ready
	// Unknown is never the cause that the allocator finds. Users are told it in place of one that cannot be right.
	Unknown
	Deadline   // it does not start in time to end by its deadline
	Preemption // its victims have notice, or are still exempt
	Topology
)

// A causeRow is what the package needs to know of one Cause.
type causeRow struct {
	name       string
	precedence int  // of the causes that apply, the lowest is the job's
	aboutRoom  bool // what a host has free can matter to the job
}

func causeTable() []causeRow {
	return []causeRow{
		Held:          {name: "held", precedence: 1},
		Dependency:    {name: "dependency", precedence: 2},
		Begin:         {name: "begin", precedence: 3},
		Queue:         {name: "queue", precedence: 4},
		Impossible:    {name: "impossible", precedence: 5},
		Unavailable:   {name: "unavailable", precedence: 6},
		Deadline:      {name: "deadline", precedence: 7, aboutRoom: true},
		ArrayLimit:    {name: "array_limit", precedence: 8},
		Limit:         {name: "limit", precedence: 9},
		License:       {name: "license", precedence: 10},
		Reservation:   {name: "reservation", precedence: 11, aboutRoom: true},
		Priority:      {name: "priority", precedence: 12, aboutRoom: true},
		Preemption:    {name: "preemption", precedence: 13, aboutRoom: true},
		Topology:      {name: "topology", precedence: 14, aboutRoom: true},
		Fragmentation: {name: "fragmentation", precedence: 15, aboutRoom: true},
		Resources:     {name: "resources", precedence: 16, aboutRoom: true},
		Ready:         {name: "ready", precedence: 17},
		Unknown:       {name: "unknown", precedence: 18},
	}
}

// CauseNames lists the spelling of each Cause, by value.
func CauseNames() []string {
	var names []string
	for _, row := range causeTable() {
		names = append(names, row.name)
	}
	return names
}

func (c Cause) String() string { return causeTable()[c].name }

// rank orders a job's obstacles: a hold and the permanent ones, then the others.
func (o Obstacle) rank() int {
	table := causeTable()
	if o.Cause == Held || o.Never {
		return table[o.Cause].precedence
	}
	return len(table) + table[o.Cause].precedence
}
