package lsf

import (
	"regexp"
	"slices"
	"strings"
)

// layouts describes the files that are tables.
var layouts = map[string]layout{
	hostsFile: {
		command:  "bhosts -w",
		required: []string{"HOST_NAME", "STATUS", "MAX", "NJOBS", "RUN"}, optional: []string{"JL/U", "SSUSP", "USUSP", "RSV"},
	},
	sharedFile: {
		command:  "bhosts -s",
		required: []string{"RESOURCE", "TOTAL", "RESERVED"}, cells: sharedCells,
	},
	machinesFile: {
		command:  "lshosts -w",
		required: []string{"HOST_NAME", "type", "model", "ncpus", "maxmem"}, optional: []string{"RESOURCES"}, cells: machineCells,
	},
	gpusFile: {
		command:  "lshosts -w -gpu",
		required: []string{"HOST_NAME", "gpu_id", "gpu_model"}, cells: gpuCells,
	},
	hostGroupsFile: {command: "bmgroup -w -r", required: []string{"GROUP_NAME", "HOSTS"}, cells: groupCells},
	userGroupsFile: {command: "bugroup -w -r", required: []string{"GROUP_NAME", "USERS"}, cells: groupCells},
	reservationsFile: {
		command:  "brsvs -w",
		required: []string{"RSVID", "TYPE", "USER", "RSV_HOSTS", "TIME_WINDOW"}, cells: reservationCells,
	},
	arraysFile: {command: "bjobs -A -w", required: []string{"JOBID", "ARRAY_SPEC"}, cells: arrayCells},
}

// sharedCells skips the lines on which a long LOCATION runs on.
func sharedCells(l line, _ []string) []string {
	words := strings.Fields(l.text)
	if l.indented() && (len(words) < 3 || words[1] != "-" && !isDigits(words[1][:1])) {
		return nil
	}
	return words
}

func machineCells(l line, header []string) []string {
	cells := restInLast(l, header)
	if last := cells[len(cells)-1]; strings.HasPrefix(last, "(") && !strings.Contains(last, ")") {
		return cells[:len(cells)-1]
	}
	return cells
}

// gpuCells gives no host's name to the rows that follow a host's first.
func gpuCells(l line, header []string) []string {
	words := strings.Fields(l.text)
	if l.indented() && isDigits(words[0]) {
		words = slices.Insert(words, 0, "-")
	}
	// Releases differ in which of the later columns they fill.
	if len(words) > slices.Index(header, "gpu_model") {
		words = append(words, make([]string, len(header))...)
	}
	return words
}

var groupAdmins = regexp.MustCompile(`\(.*`)

// groupCells puts the members, however many, in one cell.
func groupCells(l line, header []string) []string {
	words := strings.Fields(groupAdmins.ReplaceAllString(l.text, ""))
	if len(words) == 0 {
		return nil
	}
	return append([]string{words[0], strings.Join(words[1:], " ")}, make([]string, len(header))...)
}

var (
	spacedSlash  = regexp.MustCompile(`\s*/\s*`)
	reservedHost = regexp.MustCompile(`^([^:\s]+):\d+/(\d+)$`)
)

// reservationCells gives a line that holds only one more host a row with no RSVID.
func reservationCells(l line, header []string) []string {
	words := strings.Fields(spacedSlash.ReplaceAllString(l.text, "/"))
	if len(words) == 1 && reservedHost.MatchString(words[0]) {
		cells := make([]string, len(header))
		cells[slices.Index(header, "RSV_HOSTS")] = words[0]
		return cells
	}
	return words
}

// arrayCells keeps an ARRAY_SPEC whole though the job's name has spaces.
func arrayCells(l line, header []string) []string {
	words := strings.Fields(l.text)
	spec, extra := slices.Index(header, "ARRAY_SPEC"), len(words)-len(header)
	if extra <= 0 {
		return words
	}
	return slices.Replace(words, spec, spec+extra+1, strings.Join(words[spec:spec+extra+1], " "))
}
