package edit

import (
	"errors"
	"fmt"
	"strings"

	"github.com/bits-and-blooms/bitset"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/scenarios/slurm/internal/values"
)

// This file holds the administrator's lines of scontrol: for nodes and partitions.

func (e *editor) nodeSet(list string) (*bitset.BitSet, error) {
	if strings.EqualFold(list, cluster.AllHosts) {
		list = cluster.AllHosts
	}
	return e.state.Hardware().HostSet(list)
}

// setNodes also takes +LIST and -LIST, which add nodes and take them away.
func (e *editor) setNodes(field *string) func(string) error {
	return func(value string) error {
		nodes, err := e.nodeSet(strings.TrimLeft(value, "+-"))
		if err != nil {
			return err
		}
		if old, _ := e.nodeSet(*field); strings.HasPrefix(value, "+") {
			nodes = old.Union(nodes)
		} else if strings.HasPrefix(value, "-") {
			nodes = old.Difference(nodes)
		}
		*field = hostlist.Fold(e.state.Hardware().Names(nodes))
		return nil
	}
}

func (e *editor) updateNodes(list string, pairs []pair) error {
	nodes, err := e.nodeSet(list)
	if err != nil {
		return err
	}
	var hosts []cluster.Host
	for id := range nodes.EachSet() {
		host := *e.state.Hardware().Host(cluster.HostID(id))
		setState := func(value string) error { return setNodeState(&host, value) }
		if err := applyPairs("node", pairs, []editKey{{"State", setState}, {"Reason", setText(&host.Reason)}, {"Weight", setCount(&host.Weight)}}); err != nil {
			return err
		}
		hosts = append(hosts, host)
	}
	e.change(cluster.PutHosts{Hosts: hosts})
	e.Done = "Updated node " + list
	return nil
}

func setNodeState(host *cluster.Host, value string) error {
	state, err := spelledOut("state", value, []string{"DRAIN", "DOWN", "FAIL", "RESUME", "UNDRAIN", "IDLE"})
	switch {
	case state == "DOWN":
		host.State, host.Status = cluster.HostDown, state
	case host.State == cluster.HostDown && state != "RESUME" && state != "IDLE": // draining a node that is down does not bring it up
	case state == "DRAIN" || state == "FAIL":
		host.State, host.Status = cluster.HostDrain, state
	default:
		host.State, host.Status, host.Reason = cluster.HostOK, "", ""
	}
	return err
}

func (e *editor) editPartition(name string, pairs []pair, isNew bool) error {
	// The default memory is the cluster's unless a partition sets one, and only partitions carry it.
	queue := cluster.Queue{Name: name, Priority: 1, JobFactor: 1, Defaults: cluster.QueueDefaults{Req: e.site.Queue("").Defaults.Req}}
	old, err := e.knownPartition(name)
	switch e.Done = "Created partition " + name; {
	case isNew && err == nil:
		return fmt.Errorf("partition %s exists already; scontrol update changes it", old)
	case !isNew && err != nil:
		return err
	case !isNew:
		queue, e.Done = e.site.Queue(old), "Updated partition "+old
	}
	filter := func(field *cluster.Names, denies bool) func(string) error {
		return func(list string) error {
			if strings.HasPrefix(list, "+") || strings.HasPrefix(list, "-") {
				return errors.New("expected the whole list; whypend does not add to it or take from it")
			}
			if *field = values.Filter(list, ""); denies {
				*field = values.Filter("", list)
			}
			return nil
		}
	}
	err = applyPairs("partition", pairs, []editKey{
		{"Nodes", e.setNodes(&queue.Hosts)}, {"MaxNodes", setCount(&queue.MaxHosts)}, {"MinNodes", setCount(&queue.MinHosts)},
		{"MaxTime", setTimeLimit(&queue.MaxTime)}, {"DefaultTime", setTimeLimit(&queue.Defaults.Time)},
		{"PriorityTier", setCount(&queue.Priority)}, {"PriorityJobFactor", setCount(&queue.JobFactor)},
		{"AllowAccounts", filter(&queue.Accounts, false)}, {"DenyAccounts", filter(&queue.Accounts, true)},
		{"AllowQos", filter(&queue.QOS, false)}, {"DenyQos", filter(&queue.QOS, true)},
		{"State", func(value string) error {
			state, err := spelledOut("state", value, []string{"UP", "DOWN", "DRAIN", "INACTIVE"})
			values.SetPartitionState(&queue, state)
			return err
		}},
	})
	if queue.MaxTime == cluster.Forever {
		queue.MaxTime = 0
	}
	e.change(cluster.PutQueue{Queue: queue})
	return err
}
