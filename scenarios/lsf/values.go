package lsf

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/resreq"
)

func isDigits(text string) bool {
	return text != "" && strings.Trim(text, "0123456789") == ""
}

// parseWhole reads a number from 0 to cluster.MaxTasks.
func parseWhole(text string) (int, bool) {
	n, err := strconv.ParseUint(strings.TrimSpace(text), 10, 31)
	return int(n), err == nil
}

func parseCount(text string) (int, error) {
	if n, ok := parseWhole(text); ok && n > 0 {
		return n, nil
	}
	return 0, fmt.Errorf("expected a whole number from 1 to %d", cluster.MaxTasks)
}

// parseDecimal reads an amount as LSF prints it, such as 720.0.
func parseDecimal(text string) (float64, bool) {
	n, err := strconv.ParseFloat(text, 64)
	return n, err == nil && n >= 0 && n <= cluster.MaxTasks
}

// sexagesimal reads one to three numbers joined by colons, in units of the last.
func sexagesimal(text string) (int64, bool) {
	parts := strings.Split(text, ":")
	var total int64
	for _, part := range parts {
		n, ok := parseWhole(part)
		if !ok || len(parts) > 3 {
			return 0, false
		}
		total = total*60 + int64(n)
	}
	return total, total <= cluster.MaxTime/60
}

// parseRunLimit reads bsub's [HOURS:]MINUTES as seconds.
func parseRunLimit(text string) (int64, error) {
	minutes, ok := sexagesimal(text)
	if !ok || strings.Count(text, ":") > 1 {
		return 0, errors.New("expected MINUTES or HOURS:MINUTES, below 2^40 seconds")
	}
	return minutes * 60, nil
}

// parsePrintedLimit reads a run limit that LSF printed: 1440.0, 1440.0/MODEL or 00:10:00.
func parsePrintedLimit(text string) (seconds int64, ok bool) {
	text, _, _ = strings.Cut(text, "/")
	switch strings.Count(text, ":") {
	case 0:
		minutes, ok := parseDecimal(text)
		if !ok {
			return 0, text == ""
		}
		return int64(math.Round(minutes * 60)), true
	case 1:
		text += ":00"
	}
	if seconds, ok = sexagesimal(text); !ok {
		return 0, false
	}
	return seconds, true
}

// parseJobName reads NAME or NAME[1-9:2,20]%4.
func parseJobName(text string) (name string, elements []int32, throttle int, err error) {
	name, rest, isArray := strings.Cut(text, "[")
	if !isArray {
		return name, nil, 0, nil
	}
	malformed := errors.New("expected an array like name[1-9:2,20]%4, with indexes from 1")
	list, tail, closed := strings.Cut(rest, "]")
	if limit, throttled := strings.CutPrefix(tail, "%"); throttled {
		if throttle, err = parseCount(limit); err != nil {
			return "", nil, 0, malformed
		}
	} else if !closed || tail != "" {
		return "", nil, 0, malformed
	}
	for item := range strings.SplitSeq(list, ",") {
		first, last, step, ok := parseIndexes(item)
		if !ok {
			return "", nil, 0, malformed
		}
		if (last-first)/step >= cluster.MaxJobs-len(elements) {
			return "", nil, 0, fmt.Errorf("an array has at most %d elements", cluster.MaxJobs)
		}
		for index := first; index <= last; index += step {
			elements = append(elements, int32(index))
		}
	}
	slices.Sort(elements)
	return name, slices.Compact(elements), throttle, nil
}

// parseIndexes reads FIRST[-LAST[:STEP]].
func parseIndexes(item string) (first, last, step int, ok bool) {
	bounds, by, stepped := strings.Cut(item, ":")
	if !stepped {
		by = "1"
	}
	from, to, isRange := strings.Cut(bounds, "-")
	if !isRange {
		to = from
	}
	first, firstErr := parseCount(from)
	last, lastErr := parseCount(to)
	step, stepErr := parseCount(by)
	return first, last, step, errors.Join(firstErr, lastErr, stepErr) == nil && first <= last
}

// A gpuRequest is the value of -gpu.
type gpuRequest struct {
	usage       resreq.Usage
	counted     bool   // it has num
	model, size string // of gmodel=MODEL-SIZE
	others      []string
}

var modelWithSize = regexp.MustCompile(`^(.+)-(\d+(?:\.\d+)?[MGT]B?)$`)

// parseGPUs counts GPUs for each task where the site reserves everything so, unless num says /host.
func parseGPUs(text string, perTask bool) (gpuRequest, error) {
	gpus := gpuRequest{usage: resreq.Usage{Resource: cluster.GPUName, Amount: 1}}
	if perTask {
		gpus.usage.Scope = resreq.PerTask
	}
	for item := range strings.SplitSeq(text, ":") {
		item = strings.TrimSpace(item)
		switch key, value, _ := strings.Cut(item, "="); strings.TrimSpace(key) {
		case "", "-":
		case "num":
			number, scope, scoped := strings.Cut(value, "/")
			n, ok := parseWhole(number)
			if !ok || scoped && scope != "host" && scope != "task" {
				return gpus, errors.New("expected num=N, num=N/host or num=N/task")
			}
			gpus.usage.Amount, gpus.counted = int64(n), true
			if scoped {
				gpus.usage.Scope = map[string]resreq.Scope{"host": resreq.PerHost, "task": resreq.PerTask}[scope]
			}
		case "gmodel":
			gpus.model = strings.TrimSpace(value)
			if match := modelWithSize.FindStringSubmatch(gpus.model); match != nil {
				gpus.model, gpus.size = match[1], match[2]
			}
		default:
			gpus.others = append(gpus.others, item)
		}
	}
	return gpus, nil
}
