package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/whypend/whypend/cluster/nearest"
)

// DefaultMaxSwitchWait is what a Topology's MaxSwitchWait of 0 means.
const DefaultMaxSwitchWait = 300

// A Topology says how the hosts are wired, as a tree of switches or as blocks.
// That bounds which of them one job may have together.
type Topology struct {
	Switches []Switch
	// Blocks are the base blocks. Neighbours in this list form the larger ones.
	Blocks []Block
	// BlockSizes are in hosts, smallest first. With none, they are the smallest block's size and its doublings.
	BlockSizes    []int
	MaxSwitchWait int64
	Optional      bool // the tree binds only jobs that ask for a number of switches
}

// A Switch has hosts, and is then a leaf, or has other switches below it.
type Switch struct {
	Name     string
	Hosts    string
	Switches []string
}

// A Block is hosts that are wired closely together, such as a rack.
type Block struct{ Name, Hosts string }

// Flat reports whether any hosts may be used together.
func (t *Topology) Flat() bool { return len(t.Switches)+len(t.Blocks) == 0 }

// WithHostlists returns a copy in which a function has rewritten each hostlist.
func (t *Topology) WithHostlists(rewrite func(list *string)) Topology {
	c := *t
	c.Switches, c.Blocks = slices.Clone(t.Switches), slices.Clone(t.Blocks)
	for i := range c.Switches {
		rewrite(&c.Switches[i].Hosts)
	}
	for i := range c.Blocks {
		rewrite(&c.Blocks[i].Hosts)
	}
	return c
}

// SwitchWaitEnds returns when a job stops insisting on its number of switches.
// For a job that asks for none, that is long past.
func (s *State) SwitchWaitEnds(spec *JobSpec) int64 {
	if spec.Switches == 0 || len(s.rules.Topology.Switches) == 0 {
		return -Forever
	}
	most := cmp.Or(s.rules.Topology.MaxSwitchWait, DefaultMaxSwitchWait)
	return Later(spec.EligibleSince(), min(cmp.Or(spec.SwitchWait, most), most, MaxTime))
}

func (r *rules) checkTopology(hw *Hardware) error {
	if err := cmp.Or(r.Topology.checkSwitches(hw), r.Topology.checkBlocks(hw)); err != nil {
		return fmt.Errorf("topology: %w", err)
	}
	return nil
}

func (t *Topology) checkSwitches(hw *Hardware) error {
	below := map[string][]string{}
	for _, s := range t.Switches {
		if _, twice := below[s.Name]; twice {
			return fmt.Errorf("there are two switches named %s", s.Name)
		}
		if s.Hosts != "" && len(s.Switches) > 0 {
			return fmt.Errorf("switch %s has both hosts and switches; expected one or the other", s.Name)
		}
		if _, err := hw.HostSet(s.Hosts); err != nil {
			return fmt.Errorf("switch %s: %w", s.Name, err)
		}
		below[s.Name] = s.Switches
	}
	names := make([]string, len(t.Switches))
	for i, s := range t.Switches {
		names[i] = s.Name
		for _, name := range s.Switches {
			if _, known := below[name]; !known {
				return fmt.Errorf("switch %s: there is no switch %q%s", s.Name, name, nearest.Hint(name, slices.Sorted(maps.Keys(below))))
			}
		}
	}
	if i := firstToLoop(names, below); i >= 0 {
		return fmt.Errorf("switch %s: those below it form a cycle", names[i])
	}
	return nil
}

func (t *Topology) checkBlocks(hw *Hardware) error {
	if len(t.Blocks) > 0 && len(t.Switches) > 0 {
		return errors.New("it has both switches and blocks; expected one or the other")
	}
	taken, _ := hw.HostSet("")
	for _, block := range t.Blocks {
		hosts, err := hw.HostSet(block.Hosts)
		if err != nil {
			return fmt.Errorf("block %s: %w", block.Name, err)
		}
		if both := taken.Intersection(hosts); both.Any() {
			return fmt.Errorf("block %s: host %s is already in another block", block.Name, hw.Names(both)[0])
		}
		taken.InPlaceUnion(hosts)
	}
	for i, size := range t.BlockSizes {
		if size < 1 || i > 0 && (size <= t.BlockSizes[i-1] || size%t.BlockSizes[i-1] != 0) {
			return errors.New("each block size must be a larger multiple of the one before it")
		}
	}
	return nil
}

// firstToLoop returns the index of the first name from which following next leads into a cycle, or -1.
func firstToLoop(names []string, next map[string][]string) int {
	cleared, onPath := map[string]bool{}, map[string]bool{}
	var loops func(name string) bool
	loops = func(name string) bool {
		if cleared[name] || onPath[name] {
			return onPath[name]
		}
		onPath[name] = true
		found := slices.ContainsFunc(next[name], loops)
		onPath[name], cleared[name] = false, !found
		return found
	}
	return slices.IndexFunc(names, loops)
}
