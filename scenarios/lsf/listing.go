package lsf

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/whypend/whypend/cluster/units"
	"github.com/whypend/whypend/scenarios/source"
)

// A listing is what is read of a capture, still in LSF's words.
type listing struct {
	files  map[string]source.File // those that are there, by their usual names
	tables map[string][]row       // by file
	now    time.Time              // zero without now.txt
	params []setting
	queues []listedQueue
	limits [][]setting
	jobs   []listedJob
}

// A setting is a KEY = VALUE line.
type setting struct{ key, value string }

func parseSetting(text string) (setting, bool) {
	key, value, ok := strings.Cut(text, "=")
	return setting{strings.TrimSpace(key), strings.TrimSpace(value)}, ok
}

// lookUp returns the last value of a key.
func lookUp(settings []setting, key string) string {
	for _, s := range slices.Backward(settings) {
		if s.key == key {
			return s.value
		}
	}
	return ""
}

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

func parseListing(folder source.Folder) (*listing, error) {
	l := &listing{files: map[string]source.File{}, tables: map[string][]row{}}
	for _, name := range Files() {
		file, found := folder.Find(name)
		if !found {
			continue
		}
		l.files[name] = file
		if err := l.parseFile(name, file); err != nil {
			return nil, err
		}
	}
	file, found := l.files[hostsFile]
	if !found {
		return nil, fmt.Errorf("an LSF capture needs %s, the output of `bhosts -w`", hostsFile)
	}
	if len(l.tables[hostsFile]) == 0 {
		return nil, file.Errorf(0, "lists no host; expected the output of `bhosts -w`")
	}
	return l, checkNumbers(file, l.tables[hostsFile], "JL/U", "MAX", "NJOBS", "RUN", "SSUSP", "USUSP", "RSV")
}

func (l *listing) parseFile(name string, file source.File) (err error) {
	switch name {
	case jobsFile:
		l.jobs, err = parseJobs(file)
	case queuesFile:
		l.queues, err = parseQueues(file)
	case limitsFile:
		l.limits, err = parseLimits(file)
	case paramsFile:
		l.params, err = parseParams(file)
	case nowFile:
		l.now, err = parseNow(file)
	default:
		l.tables[name], err = layouts[name].parse(file, outputLines(file))
	}
	return err
}

// folder prints the listing as the files that parse to it.
func (l *listing) folder() (source.Folder, error) {
	var folder source.Folder
	for _, name := range Files() {
		file, found := l.files[name]
		if !found {
			continue
		}
		var out bytes.Buffer
		switch {
		case isBlank(file):
		case name == jobsFile:
			if err := printJobs(&out, l.jobs); err != nil {
				return nil, err
			}
		case name == queuesFile:
			printQueues(&out, l.queues)
		case name == limitsFile:
			printLimits(&out, l.limits)
		case name == paramsFile:
			fmt.Fprintln(&out, "No other parameter is read.")
			printSettings(&out, l.params)
		case name == nowFile:
			fmt.Fprintln(&out, l.now.Format(nowLayout))
		default:
			layouts[name].print(&out, l.tables[name])
		}
		folder = append(folder, source.File{Name: name, Text: out.Bytes()})
	}
	return folder, nil
}

func isBlank(file source.File) bool { return len(bytes.TrimSpace(file.Text)) == 0 }

func printSettings(out *bytes.Buffer, settings []setting) {
	for _, s := range settings {
		fmt.Fprintf(out, "  %s = %s\n", s.key, s.value)
	}
}

const nowLayout = "2006-01-02T15:04:05"

func parseNow(file source.File) (time.Time, error) {
	lines := outputLines(file)
	for _, l := range lines {
		// A zone may follow; every other time in the capture is local too.
		text := strings.Replace(strings.TrimSpace(l.text), " ", "T", 1)
		if now, err := time.Parse(nowLayout, text[:min(len(text), len(nowLayout))]); err == nil && !now.IsZero() {
			return now, nil
		}
	}
	return time.Time{}, wrongOutput(file, lines, "date +%Y-%m-%dT%H:%M:%S", "a time like 2025-03-01T09:00:00")
}

// The parameters that are read.
const (
	unitParam         = "LSF_UNIT_FOR_LIMITS"
	perTaskParam      = "RESOURCE_RESERVE_PER_TASK"
	perSlotParam      = "RESOURCE_RESERVE_PER_SLOT" // its older name
	defaultQueueParam = "DEFAULT_QUEUE"
	projectParam      = "DEFAULT_PROJECT"
	lastOfNameParam   = "JOB_DEP_LAST_SUB"
	arraySizeParam    = "MAX_JOB_ARRAY_SIZE"
)

var paramName = regexp.MustCompile(`^[A-Z][A-Z0-9]*_\w+$`)

func parseParams(file source.File) ([]setting, error) {
	var params []setting
	lines := outputLines(file)
	recognized := len(lines) == 0
	for _, l := range lines {
		param, ok := parseSetting(l.text)
		if !ok || !paramName.MatchString(param.key) {
			continue
		}
		recognized = true
		value, _, _ := strings.Cut(param.value, "#")
		param.value = strings.Trim(value, "\"' \t")
		if _, err := parseUnit(param.value); err != nil && param.key == unitParam {
			return nil, file.Errorf(l.number, "expected a unit such as MB or GB for %s; found %.40q", unitParam, param.value)
		}
		if slices.Contains([]string{unitParam, perTaskParam, perSlotParam, defaultQueueParam, projectParam, lastOfNameParam, arraySizeParam}, param.key) {
			params = append(params, param)
		}
	}
	if !recognized {
		return nil, wrongOutput(file, lines, "bparams -a", "lines like DEFAULT_QUEUE = normal")
	}
	return params, nil
}

// parseUnit returns the bytes in a unit such as GB, or 0 for none.
func parseUnit(name string) (int64, error) {
	if name == "" {
		return 0, nil
	}
	return units.ParseSize("1"+name, 0)
}
