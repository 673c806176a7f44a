package phrase

import "fmt"

// Together words where the topology wants a job's hosts, from the By and the Max of a trace.Scattered.
func Together(rule string, size int64) string {
	switch {
	case rule == "switches" && size == 1:
		return "under one leaf switch"
	case rule == "switches":
		return fmt.Sprintf("under %d leaf switches", size)
	case rule == "segment":
		return fmt.Sprintf("in segments of %d, each in one block", size)
	case rule == "block" && size == 0:
		return "in the fewest blocks"
	case rule == "block":
		return fmt.Sprintf("in one block of %d", size)
	}
	return "under one top switch"
}
