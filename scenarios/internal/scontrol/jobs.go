package scontrol

import (
	"slices"
	"strings"
)

// A job's record has two passages in which every word may be a person's. One
// is its name, which ends at UserId. The other runs from Command to StdOut, or
// to WorkDir for a job without a script. Nothing inside them is a field, but
// the fields after the second one say which GPUs the job wants.

const ownerKey = "UserId"

// passageKey reports whether a key belongs to the second passage, and whether that passage can end with it.
func passageKey(key string) (belongs, canEnd bool) {
	switch key {
	case "Command", "SubmitLine", "Comment", "AdminComment", "SystemComment", "Extra":
		return true, false
	case "WorkDir", "StdErr", "StdIn", "StdOut":
		return true, true
	}
	return false, false
}

// inPassage reports whether the lines of a record so far end inside a passage, so that the next line is free text.
func inPassage(record []string) bool {
	if len(record) == 1 {
		return !has(record, ownerKey) && !has(record, "JobState")
	}
	for _, line := range slices.Backward(record[1:]) {
		if belongs, canEnd := passageKey(leadingKey(trimLeft(line))); belongs && line[0] == ' ' {
			return !canEnd && !strings.HasSuffix(line, "=(null)") && has(record, "BatchFlag")
		}
	}
	return !has(record, ownerKey) && !has(record, "JobState")
}

// jobParts appends the parts of a job's record. It leaves out the second passage, in which nothing is of use.
func (f *Format) jobParts(parts []Part, lines []string) []Part {
	const shortest = 120 // of what follows the name in a record on one line
	isOneLineTail := func(line string) bool {
		return len(line) >= shortest && ownerAt(line) > 0 && hasAll([]string{line}, f.Required)
	}
	if slices.ContainsFunc(lines, isOneLineTail) || f.isOneLine(lines) {
		return f.oneLineJob(parts, lines)
	}
	// A line inside a passage can look like a field, and is taken for one at first. The key
	// that ends the passage then cuts the parts back to as many as there were at its start.
	named, passage := -1, -1 // those numbers, for the name and for the second passage
	sized := false           // NumNodes has come, which stands between the two passages
	for _, line := range f.ownLines(lines) {
		key := leadingKey(line)
		switch belongs, canEnd := passageKey(key); {
		case key == "":
		case belongs && sized:
			if passage < 0 {
				passage = len(parts)
			} else if canEnd {
				parts = parts[:passage]
			}
		case key == ownerKey && !sized && named >= 0:
			parts = append(parts[:named], Part{Text: line})
		default:
			parts = append(parts, Part{Text: line})
			sized = sized || key == "NumNodes"
		}
		if named < 0 && key != "" && strings.Contains(line, "Name=") {
			named = len(parts)
		}
	}
	return parts
}

// ownerAt finds the UserId that follows a job's name on one line, or returns -1.
func ownerAt(line string) int {
	group := strings.Index(line, ") GroupId=")
	if group < 0 {
		return -1
	}
	return strings.LastIndex(line[:group], " "+ownerKey+"=")
}

// oneLineJob reads the form of scontrol -o. If the record still has several lines,
// they come from newlines in its free text, or from whatever was pasted after it.
func (f *Format) oneLineJob(parts []Part, lines []string) []Part {
	last := 0
	for i, line := range lines {
		if has(lines[i:i+1], "WorkDir") || has(lines[i:i+1], "StdOut") || ownerAt(line) > 0 {
			last = i
		}
	}
	line := strings.Join(lines[:last+1], " ")
	owner := ownerAt(line)
	if owner < 0 {
		owner = max(0, indexOfKey(line, ownerKey))
	}
	name := line[:owner]
	for _, key := range []string{"HetJobIdSet", "PackJobIdSet", "SLUID"} {
		if at := strings.LastIndex(name, " "+key+"="); at >= 0 {
			name = name[:at]
		}
	}
	parts, line = append(parts, Part{Text: name}), line[owner:]
	begin := indexOfKey(line, "Command")
	end := strings.LastIndex(line, " StdOut=")
	if end < 0 {
		end = strings.LastIndex(line, " WorkDir=")
	}
	if begin < 0 || end < begin {
		return append(parts, Part{line, true})
	}
	return append(parts, Part{line[:begin], true}, Part{line[end:], true})
}
