package render

import "testing"

func TestWordsFillOnlyTheFormat(t *testing.T) {
	words := Words{Host: "node", Queue: "partition", Slot: "CPU", Session: "pass"}
	got := words.Sprintf("{Hosts} of {queue} %s, {SLOTS}, {sessions}, {other} {", "{host}")
	if want := "Nodes of partition {host}, CPUS, passes, {other} {"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
