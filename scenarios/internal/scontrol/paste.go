package scontrol

import (
	"iter"
	"regexp"
	"slices"
	"strings"
)

// sectionStart matches the first line of each command's output, in a group named for that command's file.
var sectionStart = regexp.MustCompile(`^(?:` +
	`(?P<jobs>JobId=\d+ .*Name=|No jobs in the system)|` +
	`(?P<nodes>NodeName=\S+ .*CoresPerSocket=|No nodes in the system)|` +
	`(?P<partitions>PartitionName=\S+(?:\s*$| Al\w+=)|No partitions in the system)|` +
	`(?P<reservations>ReservationName=\S+ StartTime=|No reservations in the system)|` +
	`(?P<licenses>LicenseName=\S|No licenses configured)|` +
	`(?P<config>Configuration data as of |AccountingStorage\w+ += )|` +
	`(?P<assoc_mgr>Current Association Manager state)|` +
	`(?P<now>\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\s*$))`)

// A Section is all that a terminal's text has of one command.
type Section struct {
	Name string // nodes, jobs, assoc_mgr...
	Text []byte // with the other commands' lines empty, so that lines keep their numbers

	lines int // in Text
}

// Split sorts the lines of a pasted terminal by the command that printed them.
func Split(lines iter.Seq2[int, string]) []*Section {
	var sections []*Section
	var current *Section
	var margin string
	var job []string // the lines of the latest job so far
	for number, line := range lines {
		text := trimLeft(line)
		if name := sectionOf(text); name != "" && (name == "jobs" || len(job) == 0 || !inPassage(job)) {
			sections, current = findSection(sections, name)
			margin, job = line[:len(line)-len(text)], job[:0]
		}
		if current == nil {
			continue
		}
		line = strings.TrimPrefix(line, margin)
		if current.Name == "jobs" && text != "" && (len(job) > 0 || strings.HasPrefix(text, "JobId=")) {
			job = append(job, line)
		}
		current.Text = append(current.Text, strings.Repeat("\n", number-1-current.lines)...)
		current.Text = append(append(current.Text, line...), '\n')
		current.lines = number
	}
	return sections
}

// sectionPrefixes spare most lines of a long paste the regular expression.
var sectionPrefixes = []string{"JobId=", "NodeName=", "PartitionName=", "ReservationName=", "LicenseName=", "No ", "Configuration ", "AccountingStorage", "Current ", "1", "2"}

func sectionOf(line string) string {
	if !slices.ContainsFunc(sectionPrefixes, func(prefix string) bool { return strings.HasPrefix(line, prefix) }) {
		return ""
	}
	for i, group := range sectionStart.FindStringSubmatch(line) {
		if i > 0 && group != "" {
			return sectionStart.SubexpNames()[i]
		}
	}
	return ""
}

func findSection(sections []*Section, name string) ([]*Section, *Section) {
	for _, section := range sections {
		if section.Name == name {
			return sections, section
		}
	}
	added := &Section{Name: name}
	return append(sections, added), added
}
