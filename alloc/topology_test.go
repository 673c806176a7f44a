package alloc_test

import (
	"fmt"
	"math/bits"
	"strings"
	"testing"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/trace"
)

// wiring puts hosts in pairs. Those are either blocks, or leaves of which the first three share a spine.
func wiring(hosts []cluster.Host, blocks bool) (t cluster.Topology) {
	spine := cluster.Switch{Name: "spine"}
	for i := 0; i < len(hosts); i += 2 {
		name, list := fmt.Sprint("u", i/2), hosts[i].Name
		if i+1 < len(hosts) {
			list += "," + hosts[i+1].Name
		}
		t.Blocks, t.Switches = append(t.Blocks, cluster.Block{Name: name, Hosts: list}), append(t.Switches, cluster.Switch{Name: name, Hosts: list})
		if i < 6 {
			spine.Switches = append(spine.Switches, name)
		}
	}
	if blocks {
		return cluster.Topology{Blocks: t.Blocks, BlockSizes: []int{2, 8}}
	}
	return cluster.Topology{Switches: append(t.Switches, spine), MaxSwitchWait: 2 * hour}
}

// addTopology wires the hosts of some worlds.
func (d dice) addTopology(w *cluster.Description) {
	if !d.chance(20) {
		return
	}
	w.Topology = wiring(w.Hosts, d.chance(50))
	for i := range w.Jobs {
		job := &w.Jobs[i]
		job.Switches, job.SwitchWait, job.Segment = oneOf(d, 0, 0, 1, 2), oneOf[int64](d, 0, 1000), oneOf(d, 0, 0, 0, 1)
	}
}

// together is the reference for wiring: whether a job may have a set of hosts.
func together(set uint, blocks bool, switches, segment int) bool {
	hosts, pairs, whole := bits.OnesCount(set), 0, 0
	for rest := set; rest != 0; rest >>= 2 {
		pairs, whole = pairs+min(1, int(rest&3)), whole+int(rest&3)/3
	}
	switch {
	case !blocks:
		return (pairs == 1 || set < 1<<6) && (switches == 0 || pairs <= switches)
	case segment == 1:
		return true
	case segment == 2 && hosts > 2:
		return 2*whole == hosts
	}
	return pairs == (hosts+1)/2 && (hosts > 8 || set < 1<<8 || set%(1<<8) == 0)
}

func TestAJobIsPlacedIfTheTopologyAllowsIt(t *testing.T) {
	refused := 0
	eachSeed(t, 1500, func(t *testing.T, d dice) {
		blocks, wanted, text := d.chance(50), 1+d.IntN(5), d.single("ptile=2")
		setup := cluster.Setup{Hosts: d.busyHosts(4 + d.IntN(7)), Policy: cluster.Policy{Pick: cluster.Pick(d.IntN(4))}}
		for i := range setup.Hosts {
			setup.Hosts[i].Weight = d.IntN(2)
		}
		setup.Topology = wiring(setup.Hosts, blocks)
		ask := cluster.Ask{MinSlots: 2 * wanted, Req: parse(t, &setup, text), Switches: d.IntN(3), Segment: d.IntN(3)}
		state := load(t, cluster.Description{Setup: setup, Jobs: []cluster.JobRecord{{JobSpec: cluster.JobSpec{ID: 1, Ask: ask}}}})
		var roomy, placed uint
		for host := range setup.Hosts {
			if r, single := (reference{state}), ask.Req.Terms[0].Members[0].Single; r.selected(single, host) && r.holds(single, host, 2) {
				roomy |= 1 << host
			}
		}
		exists := false
		for set := roomy; set != 0; set = (set - 1) & roomy {
			exists = exists || bits.OnesCount(set) == wanted && together(set, blocks, ask.Switches, ask.Segment)
		}
		decision := alloc.New(state, d.options()).Decide(0, 0, nil)
		for _, share := range sharesOf(decision) {
			placed |= 1 << share.Host
		}
		if exists != (placed != 0) || exists && (placed&^roomy != 0 || !together(placed, blocks, ask.Switches, ask.Segment)) {
			t.Fatalf("%d hosts of %b, blocks %t, %+v: a placement exists: %t, got %b", wanted, roomy, blocks, ask, exists, placed)
		}
		scattered := !exists && bits.OnesCount(roomy) >= wanted
		if scattered != (decision.Reason.Kind == trace.Scattered) {
			t.Fatalf("%d hosts of %b: the reason is %+v", wanted, roomy, decision.Reason)
		}
		if scattered {
			refused++
		}
	})
	if refused == 0 {
		t.Fatal("the topology never stood in the way")
	}
}

// The hosts are those that a real Slurm chose on the same sixteen nodes, in racks or under leaves of four.
func TestSlurmsChoiceWithinATopology(t *testing.T) {
	racks := []string{"h[01-04]", "h[05-08]", "h[09-12]", "h[13-16]"}
	blocks, tree := cluster.Topology{BlockSizes: []int{4, 8, 16}}, cluster.Topology{Switches: []cluster.Switch{{Name: "spine", Switches: []string{"0", "1", "2"}}}}
	for i, hosts := range racks {
		blocks.Blocks = append(blocks.Blocks, cluster.Block{Name: fmt.Sprint(i), Hosts: hosts})
		tree.Switches = append(tree.Switches, cluster.Switch{Name: fmt.Sprint(i), Hosts: hosts})
	}
	const inBlocks, inTree = "x... xx.. x... xxx.", "xx.. xx.. xxx. xx.."
	for _, c := range []struct {
		topology cluster.Topology
		busy     string
		ask      cluster.Ask
		want     string
	}{
		{blocks, inBlocks, cluster.Ask{MinSlots: 3}, "h[10-12]"},
		{blocks, inBlocks, cluster.Ask{MinSlots: 5}, "h[02-04,07-08]"},
		{blocks, inBlocks, cluster.Ask{MinSlots: 6}, ""},
		{blocks, inBlocks, cluster.Ask{MinSlots: 4, Segment: 2}, "h[07-08,10-11]"},
		{blocks, inBlocks, cluster.Ask{MinSlots: 6, Segment: 2}, "h[02-03,07-08,10-11]"},
		{tree, inTree, cluster.Ask{MinSlots: 2, Switches: 1}, "h[03-04]"},
		{tree, inTree, cluster.Ask{MinSlots: 4, Switches: 2}, "h[03-04,07-08]"},
		{tree, inTree, cluster.Ask{MinSlots: 5}, "h[03-04,07-08,12]"},
		{tree, inTree, cluster.Ask{MinSlots: 6}, ""},
	} {
		setup := cluster.Setup{Topology: c.topology, Policy: cluster.Policy{Pick: cluster.PickSlurm}}
		for i, mark := range strings.ReplaceAll(c.busy, " ", "") {
			host := cluster.Host{Name: fmt.Sprintf("h%02d", i+1), Total: amounts(1, 0, 0)}
			if mark == 'x' {
				host.Unlisted = host.Total
			}
			setup.Hosts = append(setup.Hosts, host)
		}
		state, got := load(t, cluster.Description{Setup: setup, Jobs: []cluster.JobRecord{{JobSpec: cluster.JobSpec{ID: 1, Ask: c.ask}}}}), ""
		if decision := alloc.New(state, alloc.Options{}).Decide(0, 0, nil); decision.Allocation != nil {
			got = hostlist.Fold(state.Hardware().HostNames(decision.Allocation))
		}
		if got != c.want {
			t.Errorf("%s, %+v: got %q, want %q", c.busy, c.ask, got, c.want)
		}
	}
}
