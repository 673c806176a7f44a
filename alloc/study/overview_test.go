package study_test

import (
	"fmt"
	"testing"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/study"
)

func TestWhyRoomIsIdle(t *testing.T) {
	for _, tc := range []struct {
		name, scenario string
		want           []string
	}{
		{"a job that ends now has left its room", `
hosts: [{name: n1, slots: 4}]
jobs: [{id: 1, slots: 3, time: 1h, start: -1h, submit: -1h, running_on: n1}, {id: 2, slots: 4, time: 1h}, {id: 3, slots: 4, time: 1h}]`,
			nil},
		{"a job that waits for a victim wants the room beside it", `
policy: {preempt: queue, backfill: greedy}
hosts: [{name: n1, slots: 4}]
queues: [{name: low, hosts: all, priority: 1, preempted: {mode: requeue, exempt: 30m}}, {name: high, hosts: all, priority: 2}]
jobs: [{id: 1, queue: low, slots: 3, time: 1h, running_on: n1}, {id: 2, queue: high, slots: 4, time: 1h}]`,
			[]string{"low: 1 scattered", "high: 1 scattered"}},
		{"a job wants room in each of its queues, but not on a host that is too small", `
policy: {backfill: greedy}
hosts: [{name: "n[1-2]", slots: 4}, {name: small, slots: 2}]
queues: [{name: a, hosts: n1}, {name: b, hosts: "n2,small"}]
jobs:
- {id: 1, queue: a, slots: 3, time: 1h, running_on: n1}
- {id: 2, queue: b, slots: 3, time: 1h, running_on: n2}
- {id: 3, queue: "a,b", slots: 3, req: "span[hosts=1]", time: 1h}`,
			[]string{"a: 1 scattered", "b: 2 unwanted", "b: 1 scattered"}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			state := load(t, tc.scenario)
			overview, err := study.NewOverview(state, alloc.Options{})
			must(t, err)
			var got []string
			for _, room := range overview.Idle {
				got = append(got, fmt.Sprint(state.Setup().Queues[room.Queue].Name, ": ", room.Amount, " ", room.Reason))
			}
			equal(t, tc.want, got)
		})
	}
}
