package commands

import (
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster/units"
)

// settings returns what scontrol update takes in place of some options, or nil
// if the owner of a pending job cannot change one of them.
func (r *restater) settings(edits options) (settings []string) {
	if !r.Real || r.wanted().Terms[0].Compound {
		return nil
	}
	resized := false
	for _, edit := range edits {
		setting, possible := r.setting(edit)
		switch {
		case slices.Contains([]string{"nodes", "ntasks", "cpus-per-task", "mincpus"}, edit.name) && !edit.drop:
			resized = true
		case !possible:
			return nil
		default:
			settings = append(settings, setting)
		}
	}
	if !resized {
		return settings
	}
	if size := r.size(edits); size != nil {
		return append(settings, size...)
	}
	return nil
}

func (r *restater) setting(edit option) (setting string, possible bool) {
	// These are passed on as they are. The empty value of one that is dropped clears it.
	keys := map[string]string{"dependency": "Dependency", "reservation": "ReservationName", "constraint": "Features",
		"licenses": "Licenses", "nodelist": "ReqNodeList", "exclude": "ExcNodeList", "time": "TimeLimit", "time-min": "TimeMin", "partition": "Partition",
		"account": "Account", "qos": "QOS"}
	if key, found := keys[edit.name]; found {
		return key + "=" + edit.value, true
	}
	switch {
	case edit.name == "switches" && edit.drop:
		return "Switches=0", true
	case edit.name == "begin":
		return "StartTime=now", true
	case edit.drop || !r.old.has(edit.name) && edit.name != "mem" && edit.name != "mem-per-cpu":
		return "", false
	}
	bytes, _ := units.ParseSize(edit.value, megabyte) // only a memory option has one
	keepsType := !r.has(explain.AnyKind)              // scontrol refuses to drop a type
	switch edit.name {
	case "mem":
		return fmt.Sprint("MinMemoryNode=", bytes/megabyte), !r.old.has("mem-per-gpu")
	case "mem-per-cpu":
		return fmt.Sprint("MinMemoryCPU=", bytes/megabyte), !r.old.has("mem-per-gpu")
	case "mem-per-gpu":
		return fmt.Sprint("MemPerTres=gres/gpu:", bytes/megabyte), r.updates("MemPerTres")
	case "cpus-per-gpu":
		return "CpusPerTres=gres/gpu:" + edit.value, r.updates("CpusPerTres")
	case "gres":
		return "Gres=" + edit.value, keepsType
	case "gpus-per-node":
		return "Gres=gpu:" + edit.value, keepsType && !r.old.has("gres") && !strings.Contains(edit.value, ",")
	case "gpus":
		// Every release takes the older spelling, and only the newer ones gres/gpu.
		prefix := "gres:gpu:"
		if r.updates("MemPerTres") {
			prefix = "gres/gpu:"
		}
		return "TresPerJob=" + prefix + edit.value, keepsType && !strings.Contains(edit.value, ",")
	case "gpus-per-task":
		return "TresPerTask=gres/gpu:" + edit.value, keepsType && r.updates("TresPerTask") && !strings.Contains(edit.value, ",")
	}
	return "", false
}

func (r *restater) updates(key string) bool {
	return slices.Contains(r.After.Setup().Submit.Updates, key)
}

// size states a job's whole size, since scontrol works none of it out from the rest.
func (r *restater) size(edits options) (settings []string) {
	now, part := r.old.apply(edits), r.wanted().Terms[0].Parts[0]
	hosts, fixed := part.Hosts(part.Min)
	cpus, perNode := now.count("cpus-per-task", 1), now.count("ntasks-per-node", 1)
	tasks := now.count("ntasks", int64(hosts)*perNode)
	byGPUs := now.has("cpus-per-gpu") || max(tasks*cpus, int64(hosts)*now.count("mincpus", 0)) != int64(part.Min)
	if part.Min < part.Max || byGPUs || strings.Contains(now.value("nodes"), "-") || now.has("gpus-per-task") && !r.updates("TresPerTask") {
		return nil
	}
	// sbatch lowers the nodes to the number of tasks, but scontrol refuses fewer tasks than nodes.
	if edits.has("nodes") || fixed && hosts > 1 || now.count("nodes", 1) > tasks {
		settings = append(settings, fmt.Sprint("NumNodes=", hosts))
	}
	return append(settings, fmt.Sprint("NumTasks=", tasks), fmt.Sprint("CPUsPerTask=", cpus),
		fmt.Sprint("MinCPUsNode=", max(cpus*perNode, now.count("mincpus", 0))), fmt.Sprint("NumCPUs=", part.Min))
}
