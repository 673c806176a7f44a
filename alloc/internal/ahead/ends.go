package ahead

import (
	"slices"
	"sort"

	"github.com/whypend/whypend/cluster"
)

// Ends is the running jobs that have a deadline, soonest first. Most sessions
// read them all, which takes a slice far less time than the state's tree.
type Ends struct {
	list    []cluster.Release
	current bool
	edits   int // since it was last read
}

// maxEdits is about how many cost as much as making the list anew.
const maxEdits = 32

// List returns them. It lasts until a job starts or stops.
func (e *Ends) List(state *cluster.State) []cluster.Release {
	if !e.current {
		e.list = e.list[:0]
		state.EachRelease(func(release cluster.Release) bool {
			if release.Deadline < cluster.Forever {
				e.list = append(e.list, release)
			}
			return true
		})
	}
	e.current, e.edits = true, 0
	return e.list
}

// Drop follows a change to a running job's deadline.
func (e *Ends) Drop() { e.current = false }

// Follow enters a job that has started (+1), or takes out one that has stopped (-1).
func (e *Ends) Follow(release cluster.Release, sign int64) {
	e.edits++
	if e.current = e.current && e.edits <= maxEdits; !e.current || release.Deadline >= cluster.Forever {
		return
	}
	i := sort.Search(len(e.list), func(i int) bool { return !e.list[i].Before(release) })
	if sign > 0 {
		e.list = slices.Insert(e.list, i, release)
	} else {
		e.list = slices.Delete(e.list, i, i+1)
	}
}
