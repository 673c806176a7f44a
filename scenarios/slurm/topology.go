package slurm

import (
	"cmp"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/slurm/internal/record"
	"github.com/whypend/whypend/scenarios/source"
)

// topologyStarts are the keys that begin a record of topology.txt.
var topologyStarts = []string{"SwitchName", "BlockName", "AggregatedBlock"}

func topologyLayout() *record.Layout {
	return record.Layout{
		Noun: "switch or block", Command: "scontrol show topology", ParseOwn: parseTopology,
		Keys: append(slices.Clone(topologyStarts), "Nodes", "Switches", "BlockSize"),
	}.Indexed()
}

// parseTopology goes word by word, since no value has a space. A flat topology prints nothing.
func parseTopology(l *record.Layout, file *source.File) (records []*record.Record, err error) {
	stray := false
	for number, line := range file.Lines() {
		for word := range strings.FieldsSeq(line) {
			key, value, isField := strings.Cut(word, "=")
			if slices.Contains(topologyStarts, key) {
				records = append(records, record.New(l, file, number))
			}
			if len(records) > 0 {
				records[len(records)-1].Set(key, value)
			} else if isField {
				return nil, nil // another plugin's, such as a ring
			} else {
				stray = true
			}
		}
	}
	if len(records) == 0 && stray {
		return nil, record.NoneFound(l, file)
	}
	for _, rec := range records {
		if !rec.Has("Nodes") && !rec.Has("Switches") {
			return nil, file.Errorf(rec.Line, "%.40s has no Nodes; expected the whole output of `%s`", rec.Get(topologyStarts...), l.Command)
		}
	}
	return records, file.Err()
}

func (r *reader) readTopology() {
	if r.partitionsDifferInTopology() {
		return
	}
	topology, listed := &r.out.Topology, map[string]bool{}
	for _, rec := range r.topology {
		switch name := rec.Get("SwitchName", "BlockName"); {
		case name == "" || listed[name]:
		case rec.Has("BlockName"):
			listed[name], topology.Blocks = true, append(topology.Blocks, cluster.Block{Name: name, Hosts: r.knownHosts(rec)})
		case rec.Get("Switches") != "":
			listed[name], topology.Switches = true, append(topology.Switches, cluster.Switch{Name: name, Switches: rec.Expand("Switches", rec.Get("Switches"))})
		default:
			listed[name], topology.Switches = true, append(topology.Switches, cluster.Switch{Name: name, Hosts: r.knownHosts(rec)})
		}
		if size := rec.Count("BlockSize"); size > 0 {
			topology.BlockSizes = append(topology.BlockSizes, int(min(size, cluster.MaxHosts)))
		}
		if rec.Err != nil {
			r.err = cmp.Or(r.err, rec.Fault())
		}
	}
	slices.Sort(topology.BlockSizes)
	topology.BlockSizes = slices.Compact(topology.BlockSizes)
	if len(topology.Switches) > 0 {
		topology.Optional = r.settingHas("TopologyParam", "topooptional")
		if wait, isSet := r.schedulerParameter("max_switch_wait"); isSet {
			topology.MaxSwitchWait = min(max(1, wait), cluster.MaxTime)
		}
	}
}

// partitionsDifferInTopology is possible from 25.05 on. The capture then shows only the default one.
func (r *reader) partitionsDifferInTopology() bool {
	return slices.ContainsFunc(r.partitions, func(p *record.Record) bool { return p.Get("Topology") != r.partitions[0].Get("Topology") })
}

// topologyGap says why the site's topology is not modelled, if it has one and it is not.
func (r *reader) topologyGap() string {
	switch {
	case r.partitionsDifferInTopology():
		return "partitions with topologies of their own are not modelled"
	case !r.out.Topology.Flat() || !r.settingIsOn("TopologyPlugin", "topology/none", "topology/default", "topology/flat"):
		return ""
	case len(r.topologyCommands()) > 0:
		return "the capture does not show the network's topology (" + topologyFile + ")"
	}
	return "this kind of topology is not modelled"
}
