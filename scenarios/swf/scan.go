package swf

import (
	"bytes"
	"fmt"
	"math"
	"strconv"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/source"
)

// The fields that are read, counted from 0.
const (
	idField        = 0
	submitField    = 1
	waitField      = 2
	runtimeField   = 3
	allocatedField = 4
	requestedField = 7
	estimateField  = 8
	statusField    = 10
	userField      = 11
	fieldCount     = 18

	// These two are sets of fields: those that may have no fraction, and those that must be in range.
	wholeFields = 1<<idField | 1<<allocatedField | 1<<requestedField
	timeFields  = 1<<submitField | 1<<runtimeField | 1<<estimateField

	maxExact  = 1 << 53 // a float64 holds every whole number up to this
	maxDigits = 18      // so that a number fits an int64
)

// A logReader holds what has been read of a log.
type logReader struct {
	file                source.File
	maxProcs, maxNodes  figure
	startTime, timeZone figure
	jobs                []job
	users               []string
	userIndex           map[int64]int
	warnings            []string
	past                func(cluster.PastJob) // if set, it is given each job as it really ran, and jobs stays empty
}

// A figure is a number and the line that gave it, which is 0 if none did.
type figure struct {
	value int64
	line  int
}

// A job holds no pointer, so that the collector passes over a long log.
type job struct {
	id, submit, processors, runtime, limit int64
	user, line                             int
	part                                   bool
}

func scan(file source.File, past func(cluster.PastJob)) (*logReader, error) {
	l := &logReader{file: file, userIndex: map[int64]int{}, past: past}
	if past == nil {
		l.jobs = make([]job, 0, min(bytes.Count(file.Text, []byte{'\n'}), len(file.Text)/(2*fieldCount))+1)
	}
	number, begun := 0, false
	for line := range bytes.Lines(file.Text) {
		number++
		if line = bytes.TrimSpace(line); len(line) == 0 {
			continue
		}
		switch {
		case line[0] == ';':
			l.readComment(line[1:], number)
		case !begun && !isDigit(line[0]) && line[0] != '-':
			l.warn(number, "skipped %.40q, which is neither a comment nor a job", line) // a pasted prompt
		default:
			if err := l.readJob(line, number); err != nil {
				return nil, file.Errorf(number, "%w", err)
			}
		}
		begun = true
	}
	l.joinParts()
	for i, j := range l.jobs {
		l.jobs[i].limit = knownOr(j.limit, j.runtime)
	}
	return l, nil
}

func (l *logReader) warn(line int, format string, args ...any) {
	l.warnings = append(l.warnings, l.file.Errorf(line, format, args...).Error())
}

// readComment reads a header line such as "MaxProcs: 128". The first line with a key
// counts, and the first number on it.
func (l *logReader) readComment(comment []byte, line int) {
	key, value, _ := bytes.Cut(comment, []byte{':'})
	var header *figure
	switch key = bytes.TrimSpace(key); {
	case bytes.EqualFold(key, []byte("MaxProcs")):
		header = &l.maxProcs
	case bytes.EqualFold(key, []byte("MaxNodes")):
		header = &l.maxNodes
	case bytes.EqualFold(key, []byte("UnixStartTime")):
		header = &l.startTime
	case bytes.EqualFold(key, []byte("TimeZone")):
		header = &l.timeZone
	default:
		return
	}
	start := bytes.IndexAny(value, "0123456789")
	if start < 0 || header.line > 0 {
		return
	}
	end := start
	for end < len(value) && isDigit(value[end]) {
		end++
	}
	if start > 0 && value[start-1] == '-' {
		start--
	}
	// Out of range, this gives the largest value, which is refused with its line.
	n, _ := strconv.ParseInt(string(value[start:end]), 10, 64)
	*header = figure{n, line}
}

func (l *logReader) readJob(line []byte, number int) error {
	var fields [fieldCount]int64
	if err := readFields(line, &fields); err != nil {
		return err
	}
	if l.past != nil {
		l.addPastJob(&fields)
		return nil
	}
	l.jobs = append(l.jobs, job{
		id:         fields[idField],
		submit:     fields[submitField],
		processors: knownOr(fields[requestedField], fields[allocatedField]),
		runtime:    fields[runtimeField],
		limit:      fields[estimateField],
		part:       isPart(fields[statusField]),
		user:       l.user(fields[userField]),
		line:       number,
	})
	return nil
}

func knownOr(value, fallback int64) int64 {
	if value > 0 {
		return value
	}
	return fallback
}

func (l *logReader) user(number int64) int {
	index, seen := l.userIndex[number]
	if !seen {
		name := "unknown"
		if number >= 0 {
			name = "u" + strconv.FormatInt(number, 10)
		}
		index = len(l.users)
		l.users, l.userIndex[number] = append(l.users, name), index
	}
	return index
}

// readFields converts a trimmed line in one pass, since that is most of the
// time that loading takes. Only what is not a plain integer goes to strconv.
func readFields(line []byte, fields *[fieldCount]int64) error {
	count := 0
	for at := 0; at < len(line); count++ {
		for at < len(line) && isBlank(line[at]) {
			at++
		}
		start, sign := at, int64(1)
		if at < len(line) && line[at] == '-' {
			at, sign = at+1, -1
		}
		first, n := at, int64(0)
		for ; at < len(line) && isDigit(line[at]); at++ {
			n = n*10 + int64(line[at]-'0')
		}
		n, digits := sign*n, at-first
		for at < len(line) && !isBlank(line[at]) {
			at++
		}
		if count >= fieldCount {
			continue
		}
		if digits == 0 || digits > maxDigits || first+digits < at {
			var err error
			if n, err = readFraction(line[start:at], count); err != nil {
				return err
			}
		}
		fields[count] = n
	}
	if count != fieldCount {
		return fmt.Errorf("expected a job's %d fields, found %d", fieldCount, count)
	}
	return nil
}

// readFraction rounds a field such as 142.50, or returns -1 for one too large
// to keep. A duration is never rounded down to 0, as that would mean unknown.
func readFraction(text []byte, field int) (int64, error) {
	value, err := strconv.ParseFloat(string(text), 64)
	if err != nil {
		return 0, fmt.Errorf("field %d is %.40q; expected a number", field+1, text)
	}
	n, inRange := int64(-1), math.Abs(value) < maxExact
	if inRange {
		n = int64(math.Round(value))
	}
	if n == 0 && value > 0 && (field == runtimeField || field == estimateField) {
		n = 1
	}
	if wholeFields&(1<<field) != 0 && float64(n) != value || timeFields&(1<<field) != 0 && !inRange {
		return 0, fmt.Errorf("field %d is %.40q; expected a whole number of at most %d digits", field+1, text, maxDigits)
	}
	return n, nil
}

func isDigit(c byte) bool { return c-'0' <= 9 }
func isBlank(c byte) bool { return c == ' ' || c == '\t' }
