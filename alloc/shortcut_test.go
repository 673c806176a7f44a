package alloc_test

import (
	"testing"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/internal/shortcut"
	"github.com/whypend/whypend/cluster"
)

// sameWithoutShortCuts runs a cluster with no short cut, with all of them, and with a random half.
func sameWithoutShortCuts(t *testing.T, d dice, w cluster.Description) {
	t.Helper()
	state := load(t, w)
	plain := runWith(t, state.Clone(), alloc.Options{Without: shortcut.All})
	same(t, "the short cuts changed the schedule", plain, runToEnd(t, state.Clone()))
	half := shortcut.Set(d.Uint32()) & shortcut.All
	same(t, "half of the short cuts changed the schedule", plain, runWith(t, state, alloc.Options{Without: half}))
}

func TestShortCutsChangeNoSchedule(t *testing.T) {
	eachSeed(t, 300, func(t *testing.T, d dice) { sameWithoutShortCuts(t, d, d.eitherWorld()) })
}

// backlog replaces a world's jobs by many like them. A tenth arrive later, and some of those cut in.
func (d dice) backlog(w *cluster.Description, jobs int64) {
	kinds := w.Jobs
	w.Jobs, w.Policy.Depth = nil, 5
	for id := range jobs {
		job := oneOf(d, kinds...)
		job.ID, job.Submit, job.Time, job.Runtime = id+1, 0, 600+d.Int64N(4*hour), d.Int64N(2)*(1+d.Int64N(4*hour))
		if d.chance(10) {
			job.Submit, job.Priority = d.Int64N(10*hour), d.Int64N(3)-1
		}
		w.Jobs = append(w.Jobs, job)
	}
}

// Only a long queue is sorted into classes.
func TestShortCutsChangeNoScheduleOfALongQueue(t *testing.T) {
	eachSeed(t, 20, func(t *testing.T, d dice) {
		w := d.eitherWorld()
		w.Hosts = d.hosts(oneOf(d, 8, 8, 70))
		d.backlog(&w, 400)
		sameWithoutShortCuts(t, d, w)
	})
}

// The index of the most free is made only for more than 1,024 hosts.
func TestShortCutsChangeNoScheduleOfManyHosts(t *testing.T) {
	eachSeed(t, 10, func(t *testing.T, d dice) {
		w := d.world()
		w.Hosts = d.hosts(1100)
		for i := range w.Hosts {
			if total := w.Hosts[i].Total; i%200 > 1 {
				w.Hosts[i].Unlisted = amounts(total[0].Value-d.Int64N(2), total[1].Value-d.Int64N(2)*gib, total[2].Value)
			}
		}
		d.backlog(&w, 50)
		sameWithoutShortCuts(t, d, w)
	})
}
