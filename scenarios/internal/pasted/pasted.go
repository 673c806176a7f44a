// Package pasted makes a capture of Slurm's output as people have it: in one
// file, or in files under names of their own.
package pasted

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/whypend/whypend/scenarios/internal/lists"
	"github.com/whypend/whypend/scenarios/internal/scontrol"
	"github.com/whypend/whypend/scenarios/source"
)

// jsonList finds the list in a document of scontrol --json, squeue --json or slurmrestd.
var jsonList = regexp.MustCompile(`"(jobs|nodes|partitions|reservations)"\s*:\s*\[`)

// slurmJSON tells such a document from a scenario, which may have jobs too.
var slurmJSON = regexp.MustCompile(`"(?:job_state|alloc_cpus|data_parser|[Ss]lurm)"\s*:`)

// Capture sorts the files' text into the files of a capture, which are named
// as if inside path. It returns nothing if the text is not Slurm's. The
// summaries of squeue and sinfo alone are an error that says what to run.
func Capture(path string, files ...source.File) (source.Folder, error) {
	var folder source.Folder
	hasJobsOrNodes := false
	add := func(kind, extension string, text []byte) {
		name := path + "/" + kind + extension
		hasJobsOrNodes = hasJobsOrNodes || kind == "jobs" || kind == "nodes"
		if i := slices.IndexFunc(folder, func(f source.File) bool { return f.Name == name }); i < 0 {
			folder = append(folder, source.File{Name: name, Text: text})
		} else {
			folder[i].Text = slices.Concat(folder[i].Text, []byte("\n"), text)
		}
	}
	for _, file := range files {
		if kind := kindOfJSON(file.Text); kind != "" {
			add(kind, ".json", file.Text)
			continue
		}
		for _, section := range scontrol.Split(file.Lines()) {
			add(section.Name, ".txt", section.Text)
		}
	}
	if hasJobsOrNodes {
		return folder, nil
	}
	shown, isSummary := summarize(files)
	if !isSummary && !slices.ContainsFunc(folder, func(f source.File) bool { return f.Name != path+"/now.txt" }) {
		return nil, nil
	}
	return nil, fmt.Errorf("%s: this is Slurm's output, but it does not say what jobs ask for or what nodes have free.%s %s", path, shown, advice)
}

const advice = "On the cluster, run `whypend capture DIR`. Without whypend there, this makes one file that loads: " +
	"(date +%FT%T; for x in nodes jobs partitions reservations licenses config assoc_mgr; do scontrol -a -d show $x; done) > cluster.txt"

// IsJSON reports whether a text is one of Slurm's JSON documents.
func IsJSON(text []byte) bool { return kindOfJSON(text) != "" }

func kindOfJSON(text []byte) string {
	const head = 16 << 10 // holds the heading and some of the first item, whichever comes first
	text = text[:min(len(text), head)]
	if match := jsonList.FindSubmatch(text); match != nil && slurmJSON.Match(text) {
		return string(match[1])
	}
	return ""
}

var (
	summaryHeading = regexp.MustCompile(`^\s*(?:JOBID\b.*\b(?:ST|STATE|USER|PARTITION)\b|(?:PARTITION|NODELIST|REASON)\b.*\b(?:STATE|AVAIL|NODELIST)\b)`)
	pendingRow     = regexp.MustCompile(`^\s*(\d\S*)\s.*\s(?:PD|PENDING)\s.*?\((.+)\)\s*$`)
	outOfService   = regexp.MustCompile(`\s((?:down|drain|drng|fail|maint|comp|inval)\w*)\W?\s+(\S+)\s*$`)
)

// summarize looks for the tables that squeue and sinfo print. It returns sentences
// that repeat their pending reasons and the nodes that are out of service.
func summarize(files []source.File) (shown string, isSummary bool) {
	var jobs, nodes []string
	for _, file := range files {
		for _, line := range file.Lines() {
			isSummary = isSummary || summaryHeading.MatchString(line)
			if row := pendingRow.FindStringSubmatch(line); row != nil {
				jobs, isSummary = append(jobs, fmt.Sprintf("%s %q", row[1], row[2])), true
			} else if row := outOfService.FindStringSubmatch(line); row != nil && isSummary {
				nodes = lists.AppendNew(nodes, fmt.Sprintf("%s (%s)", row[2], row[1]))
			}
		}
	}
	var text strings.Builder
	if len(jobs) > 0 {
		text.WriteString(" Slurm's own reasons for pending jobs: " + lists.SomeOf(jobs) + ".")
	}
	if len(nodes) > 0 {
		text.WriteString(" Nodes that take no jobs: " + lists.SomeOf(nodes) + ".")
	}
	return text.String(), isSummary
}
