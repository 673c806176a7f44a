// Package request compiles what a job asks for, in Slurm's terms, into the allocator's
// requirement. Captured and submitted jobs take the same path, so they cannot differ.
package request

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/slurm/internal/gres"
	"github.com/whypend/whypend/scenarios/slurm/internal/values"
)

// A Request is what a job, or one component of a heterogeneous job, asks of
// the nodes, in Slurm's terms. Zero means "not given". It is comparable, so
// that jobs which ask the same are compiled once.
type Request struct {
	Partition                    string
	MinNodes, MaxNodes           int64
	Tasks, CPUsPerTask           int64
	TasksPerNode, TasksPerGPU    int64
	CPUsPerNode, CPUsPerGPU      int64 // the least
	Memory                       Memory
	GresPerNode, GresPerTask     string
	GresPerJob                   string
	Licenses                     string
	Constraint                   string
	Include, Exclude             string // hostlists
	Exclusive                    bool
	OneThreadPerCore             bool
	OneTaskPerCore               bool
	NodeCounts, Prefer           string
	TasksPerSocket               int64
	Bind                         bool
	ExclusiveUser, Oversubscribe bool
	Switches                     Switches
	Segment                      int64
}

func (r Request) AsksForGPUs() bool {
	all, _ := gres.Parse(r.GresPerNode + "," + r.GresPerTask + "," + r.GresPerJob)
	return gres.CountGPUs(all) > 0
}

// Memory is one of --mem, --mem-per-cpu and --mem-per-gpu. For a node or a
// CPU, 0 bytes is all that the node has.
type Memory struct {
	Per   MemoryScope
	Bytes int64
}

type MemoryScope uint8

const (
	MemoryNotGiven MemoryScope = iota
	MemoryPerNode
	MemoryPerCPU
	MemoryPerGPU
)

// Switches is the value of --switches.
type Switches struct {
	count int
	Wait  int64 // 0 is the longest that the site allows
}

// ParseSwitches reads COUNT[@TIME]. A job that will not wait at all asks for nothing.
func ParseSwitches(text string) (Switches, error) {
	number, time, timed := strings.Cut(text, "@")
	count, err := values.ParseCount(number)
	var wait int64
	if err == nil && timed {
		wait, err = values.ParseDuration(time)
	}
	switch {
	case err != nil || count > cluster.MaxHosts:
		return Switches{}, errors.New("expected COUNT[@TIME], such as 1@2:00:00")
	case count == 0 || timed && wait == 0:
		return Switches{}, nil
	}
	return Switches{int(count), wait % cluster.Forever}, nil
}

// options spells a listed job's request as the sbatch options that give it.
func (r Request) options() (options []string) {
	add := func(given bool, format string, args ...any) {
		if given {
			options = append(options, fmt.Sprintf(format, args...))
		}
	}
	add(r.MaxNodes > r.MinNodes && r.NodeCounts == "", "--nodes=%d-%d", max(1, r.MinNodes), r.MaxNodes)
	add(r.MaxNodes == r.MinNodes && r.MaxNodes > 0, "--nodes=%d", r.MaxNodes)
	add(r.Tasks > 1, "--ntasks=%d", r.Tasks)
	add(r.TasksPerNode > 0, "--ntasks-per-node=%d", r.TasksPerNode)
	add(r.TasksPerGPU > 0, "--ntasks-per-gpu=%d", r.TasksPerGPU)
	add(r.CPUsPerTask > 0, "--cpus-per-task=%d", r.CPUsPerTask)
	add(r.CPUsPerGPU > 0, "--cpus-per-gpu=%d", r.CPUsPerGPU)
	add(r.CPUsPerNode > values.Times(max(1, r.CPUsPerTask), max(1, r.TasksPerNode)), "--mincpus=%d", r.CPUsPerNode)
	add(r.Memory.Per == MemoryPerNode, "--mem=%dM", r.Memory.Bytes/values.Megabyte)
	add(r.Memory.Per == MemoryPerCPU, "--mem-per-cpu=%dM", r.Memory.Bytes/values.Megabyte)
	add(r.Memory.Per == MemoryPerGPU, "--mem-per-gpu=%dM", r.Memory.Bytes/values.Megabyte)
	addGres := func(list, forGPUs, forAny string) {
		all, _ := gres.Parse(list) // what cannot be read is noted when it is compiled
		all = slices.DeleteFunc(all, func(g gres.Gres) bool { return g.Name == "cpu" })
		if text := gres.Format(all); len(all) == 1 && all[0].IsGPU() && forGPUs != "" {
			add(true, "%s=%s", forGPUs, strings.TrimPrefix(text, "gpu:"))
		} else {
			add(text != "" && forAny != "", "%s=%s", forAny, text)
		}
	}
	addGres(r.GresPerNode, "", "--gres")
	addGres(r.GresPerTask, "--gpus-per-task", "--tres-per-task")
	addGres(r.GresPerJob, "--gpus", "")
	add(r.Licenses != "", "--licenses=%s", r.Licenses)
	add(r.Constraint != "", "--constraint=%s", r.Constraint)
	add(r.Include != "", "--nodelist=%s", r.Include)
	add(r.Exclude != "", "--exclude=%s", r.Exclude)
	add(r.Exclusive, "--exclusive")
	add(r.OneThreadPerCore, "--threads-per-core=1")
	add(r.OneTaskPerCore, "--ntasks-per-core=1")
	add(r.NodeCounts != "", "--nodes=%s", r.NodeCounts)
	add(r.Prefer != "", "--prefer=%s", r.Prefer)
	add(r.TasksPerSocket > 0, "--ntasks-per-socket=%d", r.TasksPerSocket)
	add(r.Bind, "--gres-flags=enforce-binding")
	add(r.ExclusiveUser, "--exclusive=user")
	add(r.Oversubscribe, "--oversubscribe")
	return slices.Clip(options)
}
