package scenarios

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/whypend/whypend/cluster"
)

const editedScenario = `
origin: {epoch: 2026-03-01}
resources: [{name: tmp}, {name: gpu.a100, part_of: gpu}]
hosts:
  - {name: "n[1-2]", slots: 8, mem: 64G, gpu: 2, gpu.a100: 2, attrs: {ib: true}}
  - {name: n3, slots: 8, state: drain, reason: fan}
queues: [{name: q, defaults: {time: 1h}}]
limits: [{name: l, per: user, max: {gpu: 8, jobs: 4}}]
jobs:
  - {id: 1, user: bo, slots: 8, req: "rusage[mem=2G/task]", time: 1h}
  - {id: 2, user: bo, array: "1-4%1", req: "rusage[gpu.a100=2/host]"}
`

// edit runs the words of an add, modify or set command, split at |.
func edit(state *cluster.State, line string) ([]cluster.Change, error) {
	words := strings.Split(line, "|")
	kind := cluster.Kind(slices.Index(cluster.KindNames(), words[1]))
	var changes []cluster.Change
	var err error
	switch words[0] {
	case "set":
		changes = []cluster.Change{nil}
		changes[0], err = SetPolicy(state, words[1], words[2])
	case "add":
		changes, _, err = Add(state, kind, "ana", words[2:])
	default:
		changes, _, err = Modify(state, kind, words[2], words[3:])
	}
	return changes, err
}

func TestEdits(t *testing.T) {
	for _, tc := range []struct {
		line    string
		want    string // in the saved scenario
		command string // what Command makes of the change, if not line
	}{
		{line: "modify|job|1|slots=2-4|time=", want: `{id: 1, user: bo, slots: "2-4", req: "rusage[mem=2G/task]"}`},
		{"modify|job|1|mem=1G|gpu=1", `"rusage[mem=1G/task,gpu=1/host]"`, "modify|job|1|req=rusage[mem=1G/task,gpu=1/host]"},
		{"modify|job|1|mem=", "slots: 8, time: 1h}", "modify|job|1|req="},
		{"modify|job|2|gpu=1", "gpu.a100=1/host", "modify|job|2|req=rusage[gpu.a100=1/host]"},
		{line: "modify|job|2|throttle=3", want: `array: "1-4", throttle: 3`},
		{line: "modify|job|1|req={span[hosts=1]} + 2*{span[hosts=1]}", want: "error: req: "},
		{line: "modify|job|1|grow=[{after: 1h, mem: 1G}]|fault=hang", want: "grow: [{after: 1h, mem: 1G}], fault: hang"},
		{"modify|job|1|begin=2026-03-01T02:00", "begin: 2h", "modify|job|1|begin=2h"},
		{line: "add|job|user=cy|slots=2|after=ok:1", want: `{id: 3, user: cy, slots: 2, after: "ok:1"}`},
		{line: "modify|host|n3|state=ok", want: "{name: n3, slots: 8}"},
		{line: "modify|host|n[1-2]|attrs.rack=r1|attrs.ib=|mem=32G|gpu.a100=1", want: "slots: 8, mem: 32G, gpu: 2, gpu.a100: 1, attrs: {rack: r1}}"},
		{"modify|host|all|state=down", "attrs: {ib: true}, state: down}", "modify|host|n[1-3]|state=down"},
		{line: "add|host|name=m[1-2]|slots=4|mem=1G", want: `{name: "m[1-2]", slots: 4, mem: 1G}`},
		{"add|host|name=m|tmp=1T", "{name: tmp, size: true}", "add|host|name=m|tmp=1T"},
		{line: "modify|limit|l|max.gpu=16|max.time=2h", want: "max: {gpu: 16, jobs: 4, time: 2h}"},
		{line: "modify|queue|q|users=ana,~bo|defaults.time=", want: `{name: q, users: [ana, "~bo"]}`},
		{line: "add|reservation|name=r|hosts=n1|start=1h|end=2h", want: "{name: r, hosts: n1, start: 1h, end: 2h}"},
		{line: "add|resource|name=solver|shared=2", want: "{name: solver, shared: 2}"},
		{line: "set|depth|all", want: "policy: {depth: all}"},
		{line: "set|backfil|none", want: `error: unknown key "backfil"; did you mean "backfill"?`},
		{line: "modify|job|1|id=5", want: "error: the id of a job cannot be changed"},
		{line: "modify|job|1|slots", want: "error: expected KEY=VALUE"},
		{line: "modify|host|n4|slots=1", want: `error: unknown host "n4"`},
		{line: "modify|limit|l|mx.gpu=1", want: `error: unknown key "mx"; did you mean "max"?`},
		{line: "add|host|name=n[3-4]", want: `error: host "n3" exists already`},
		{line: "add|queue|name=q", want: `error: queue "q" exists already`},
		{line: "add|queue|priority=1", want: `error: missing key "name"`},
	} {
		t.Run(tc.line, func(t *testing.T) {
			state := loadText(t, editedScenario)
			changes, err := edit(state, tc.line)
			if err != nil {
				if got := fmt.Sprint("error: ", err); !strings.HasPrefix(got, tc.want) {
					t.Errorf("got %s, want %s", got, tc.want)
				}
				return
			}
			var command string
			for _, change := range changes {
				command = strings.Join(Command(state, change), "|")
				if _, err := state.Apply(change); err != nil {
					t.Fatal(err)
				}
			}
			if got := saved(state); !strings.Contains(got, tc.want) {
				t.Errorf("want %s in\n%s", tc.want, got)
			}
			if command != tc.line && command != tc.command {
				t.Errorf("Command gives %s", command)
			}
		})
	}
}

func TestCopiesOfAHostAreSaidToBeOutsideTheTopology(t *testing.T) {
	for topology, want := range map[string]int{"": 0, `topology: {switches: [{name: s, hosts: "n[1-2]"}]}`: 1} {
		_, warnings, err := Add(loadText(t, twoHosts+topology), cluster.KindHost, "ana", []string{"like=n1"})
		if err != nil || len(warnings) != want {
			t.Errorf("with %q: got %q and %v, want %d warnings", topology, warnings, err, want)
		}
	}
}

func TestParseTime(t *testing.T) {
	const now, epoch = 100, 86400
	for text, want := range map[string]int64{"6h": 21600, "+1m": 160, "-1-00:00:00": -86400, "1970-01-02 00:01": 60} {
		if got, err := ParseTime(text, now, epoch); got != want || err != nil {
			t.Errorf("%s: got %d, %v; want %d", text, got, err, want)
		}
	}
	if _, err := ParseTime("2026-03-01", now, 0); err == nil {
		t.Error("an undated cluster took a date")
	}
}

func FuzzPairs(f *testing.F) {
	state := loadText(f, editedScenario)
	f.Add(uint8(cluster.KindJob), "1", "mem=1G|grow=[{after: 1h, mem: 1G}]|notes.reason=x")
	f.Add(uint8(cluster.KindHost), "n[1-2]", "name=m|attrs.a={text: 1}|tmp=4")
	f.Add(uint8(cluster.KindLimit), "l", "max.gpu=|per=user,host")
	f.Fuzz(func(_ *testing.T, number uint8, name, line string) {
		kind, pairs := cluster.Kind(int(number)%len(cluster.KindNames())), strings.Split(line, "|")
		added, _, _ := Add(state, kind, "ana", pairs)
		modified, _, _ := Modify(state, kind, name, pairs)
		for _, change := range append(added, modified...) {
			Command(state, change)
		}
	})
}
