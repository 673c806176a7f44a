package cluster

// A Budget bounds the minutes that jobs use over time, as Slurm's GrpTRESMins
// does. A job starts only if what is spent, what running jobs may yet use, and
// all that it could use itself are within the budget.
type Budget struct {
	// Minutes are amounts times minutes, with the names of a Limit's Max.
	Minutes []Amount
	// Spent is what had been used of them by the time At. Jobs are charged from then on.
	Spent []Amount
	At    int64
	// HalfLife is how soon what is spent halves. With 0 it stays.
	HalfLife int64
	// Resets is when what is spent goes back to nothing. With 0 it never does.
	Resets int64
	// Overdraws lets any job start while something is left, as Slurm does without AccountingStorageEnforce=safe.
	Overdraws bool
}

// WakeAt makes NextEvent no later than a time, for a limit in minutes that opens
// by itself. It replaces the time that was given before; 0 is none.
func (s *State) WakeAt(time int64) { s.wake = time }

func (s *State) nextWake() int64 {
	if s.wake > s.now {
		return s.wake
	}
	return Forever
}
