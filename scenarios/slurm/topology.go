package slurm

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/source"
)

const topologyFile = "topology.txt"

// topologyStarts are the keys that begin a record of topology.txt.
var topologyStarts = []string{"SwitchName", "BlockName", "AggregatedBlock"}

func topologyLayout() *layout {
	return layout{
		noun: "switch or block", command: "scontrol show topology", parse: parseTopology,
		keys: append(slices.Clone(topologyStarts), "Nodes", "Switches", "BlockSize"),
	}.indexed()
}

// topologyCommands is empty unless the site has a tree or blocks.
func (c *capture) topologyCommands() []source.Command {
	if !c.settingHas("TopologyPlugin", "tree", "block") {
		return nil
	}
	return []source.Command{{File: topologyFile, Args: []string{"scontrol", "show", "topology"}, Optional: true,
		Weakens: "a job on several nodes may get others, or wait longer"}}
}

// parseTopology goes word by word, since no value has a space. A flat topology prints nothing.
func parseTopology(l *layout, file *source.File) (records []*record, err error) {
	stray := false
	for number, line := range file.Lines() {
		for word := range strings.FieldsSeq(line) {
			key, value, isField := strings.Cut(word, "=")
			if slices.Contains(topologyStarts, key) {
				records = append(records, newRecord(l, file, number))
			}
			if len(records) > 0 {
				records[len(records)-1].set(key, value)
			} else if isField {
				return nil, nil // another plugin's, such as a ring
			} else {
				stray = true
			}
		}
	}
	if len(records) == 0 && stray {
		return nil, notRecords(l, file)
	}
	for _, rec := range records {
		if !rec.has("Nodes") && !rec.has("Switches") {
			return nil, file.Errorf(rec.line, "%.40s has no Nodes; expected the whole output of `%s`", rec.get(topologyStarts...), l.command)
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
		switch name := rec.get("SwitchName", "BlockName"); {
		case name == "" || listed[name]:
		case rec.has("BlockName"):
			listed[name], topology.Blocks = true, append(topology.Blocks, cluster.Block{Name: name, Hosts: r.knownHosts(rec)})
		case rec.get("Switches") != "":
			listed[name], topology.Switches = true, append(topology.Switches, cluster.Switch{Name: name, Switches: rec.expand("Switches", rec.get("Switches"))})
		default:
			listed[name], topology.Switches = true, append(topology.Switches, cluster.Switch{Name: name, Hosts: r.knownHosts(rec)})
		}
		if size := rec.count("BlockSize"); size > 0 {
			topology.BlockSizes = append(topology.BlockSizes, int(min(size, cluster.MaxHosts)))
		}
		if rec.err != nil {
			r.err = cmp.Or(r.err, rec.fault())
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
	return slices.ContainsFunc(r.partitions, func(p *record) bool { return p.get("Topology") != r.partitions[0].get("Topology") })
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

// A switchRequest is --switches.
type switchRequest struct {
	count int
	wait  int64 // 0 is the longest that the site allows
}

// parseSwitches reads COUNT[@TIME]. A job that will not wait at all asks for nothing.
func parseSwitches(text string) (switchRequest, error) {
	number, time, timed := strings.Cut(text, "@")
	count, err := parseCount(number)
	var wait int64
	if err == nil && timed {
		wait, err = parseDuration(time)
	}
	switch {
	case err != nil || count > cluster.MaxHosts:
		return switchRequest{}, errors.New("expected COUNT[@TIME], such as 1@2:00:00")
	case count == 0 || timed && wait == 0:
		return switchRequest{}, nil
	}
	return switchRequest{int(count), wait % cluster.Forever}, nil
}

func setSwitches(o *options, value string) (err error) {
	o.switches, err = parseSwitches(value)
	return err
}

func switchesOf(job *record) switchRequest {
	switches, err := parseSwitches(cmp.Or(job.get("Switches"), "0"))
	if err != nil {
		job.fail("Switches", job.get("Switches"), err)
	}
	return switches
}
