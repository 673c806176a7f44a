package lsf

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"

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
