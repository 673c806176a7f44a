package slurm

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/source"
)

// A sacctTable splits sacct's parsable output by its heading.
type sacctTable struct {
	file     *source.File
	columns  []string
	freeText int // the column that can hold the separator, and takes the fields that are too many
	fields   []string

	rows, unread int
	firstUnread  error
}

// setAside counts a row that cannot be read.
func (t *sacctTable) setAside(fault error) {
	if t.unread++; t.firstUnread == nil {
		t.firstUnread = fault
	}
}

// outcome names the rows that were set aside: in a warning, or in an error if they were all.
func (t *sacctTable) outcome() (warning string, err error) {
	switch t.unread {
	case 0:
		return "", t.checkHeading()
	case t.rows:
		return "", t.firstUnread
	case 1:
		return fmt.Sprintf("%s; that row is left out", t.firstUnread), nil
	}
	return fmt.Sprintf("%s; it is the first of %d rows that cannot be read, and are left out", t.firstUnread, t.unread), nil
}

// split returns a line's fields, which last until the next call, or nil if it is no row or is set aside.
func (t *sacctTable) split(number int, line string) ([]string, error) {
	line = strings.TrimSpace(line)
	fields := t.fields[:0]
	for field := range strings.SplitSeq(line, "|") {
		fields = append(fields, field)
	}
	t.fields = fields
	switch {
	case len(fields) == 1 && (t.columns == nil || !strings.ContainsAny(line[:min(1, len(line))], "0123456789")):
		return nil, nil // blank, or a pasted prompt
	case t.columns == nil:
		return nil, t.readHeading(line)
	}
	t.rows++
	if extra := len(fields) - len(t.columns); extra > 0 && t.freeText >= 0 {
		end := t.freeText + extra + 1
		fields = slices.Replace(fields, t.freeText, end, strings.Join(fields[t.freeText:end], "|"))
	}
	if len(fields) != len(t.columns) {
		t.setAside(t.file.Errorf(number, "has %d fields; expected the %d of the heading", len(fields), len(t.columns)))
		return nil, nil
	}
	return fields, nil
}

func (t *sacctTable) readHeading(line string) error {
	if !strings.Contains(strings.ToLower(line), "jobid") || strings.Contains(line, " ") && strings.Contains(line, "sacct") {
		return nil
	}
	keys := historyLayout().keys
	t.columns = strings.Split(line, "|")
	for i, name := range t.columns {
		if at := slices.IndexFunc(keys, func(key string) bool { return strings.EqualFold(key, name) }); at >= 0 {
			t.columns[i] = keys[at]
		}
	}
	t.freeText = t.column("Constraints", "JobName")
	return t.checkHeading()
}

// column returns the index of the first of some columns that the table has, or -1.
func (t *sacctTable) column(names ...string) int {
	for _, name := range names {
		if i := slices.Index(t.columns, name); i >= 0 {
			return i
		}
	}
	return -1
}

func (t *sacctTable) checkHeading() error {
	for _, needed := range [][]string{{"JobID", "JobIDRaw"}, {"Submit"}, {"Start"}, {"End", "Elapsed"}, {"AllocTRES", "ReqTRES", "NCPUS", "AllocCPUS", "ReqCPUS"}} {
		if t.column(needed...) < 0 {
			return t.file.Errorf(0, "has no column %s; expected the output of `%s`", needed[0], strings.Join(HistoryCommand(7*day).Args, " "))
		}
	}
	return nil
}

// sacctArgs is a line of sacct for the cluster that scontrol shows. Of the two, only scontrol follows SLURM_CLUSTERS by itself.
func sacctArgs(options ...string) []string {
	args := append([]string{"sacct"}, options...)
	if clusters := os.Getenv("SLURM_CLUSTERS"); clusters != "" {
		args = append(args, "-M", clusters)
	}
	return args
}

// sacctBetween lists everyone's jobs that were eligible or running between two times, without their steps.
func sacctBetween(since, until, fields string) []string {
	return sacctArgs("-a", "-X", "-P", "-S", since, "-E", until, "-o", fields)
}

// PastJobsCommand is the command that lists, for ScanPastJobs, the jobs that
// were eligible or running between two times of the site's wall clock.
func PastJobsCommand(from, until int64) source.Command {
	const fields = "JobIDRaw,User,Partition,Submit,Eligible,Start,End,Timelimit,NCPUS,AllocTRES,ReqTRES"
	return source.Command{File: historyFile, Args: sacctBetween(formatStamp(from), formatStamp(until), fields)}
}

// ScanPastJobs reads sacct's output as a stream, and passes on each job that has been eligible.
// The warning, if there is one, names the rows that cannot be read.
func ScanPastJobs(name string, in io.Reader, add func(cluster.PastJob)) (warning string, err error) {
	const longestLine = 1 << 20
	table, lines := sacctTable{file: &source.File{Name: name}}, bufio.NewScanner(in)
	lines.Buffer(make([]byte, 64<<10), longestLine)
	lines.Split(scanLine)
	var rows *pastJobReader
	for number := 1; lines.Scan(); number++ {
		fields, err := table.split(number, lines.Text())
		if err != nil {
			return "", err
		}
		if fields == nil {
			continue
		}
		if rows == nil {
			rows = newPastJobReader(&table)
		}
		job, isJob := rows.read(fields)
		if err := rows.fault(); err != nil {
			table.setAside(table.file.Errorf(number, "%w", err))
		} else if isJob {
			add(job)
		}
	}
	if err := lines.Err(); err != nil {
		return "", table.file.Errorf(0, "%w", err)
	}
	return table.outcome()
}

// scanLine is bufio.ScanLines, but also reads a text whose lines all end in CR alone.
func scanLine(text []byte, atEnd bool) (length int, line []byte, err error) {
	if bytes.IndexByte(text, '\n') < 0 {
		// A CR that comes last may be half of a CRLF.
		if line, rest, _ := bytes.Cut(text, []byte("\r")); len(rest) > 0 {
			return len(line) + 1, line, nil
		}
	}
	return bufio.ScanLines(text, atEnd)
}

// A pastJobReader knows the columns of a table, each -1 if it is absent.
type pastJobReader struct {
	id, user, queue, eligible, start, end, elapsed, limit, cpus, given, asked int

	columns []string
	fields  []string         // of the latest row
	limits  map[string]int64 // a site has few, and they are slow to read
	err     error
	failed  int // the column that err is about
}

func newPastJobReader(t *sacctTable) *pastJobReader {
	return &pastJobReader{
		id: t.column("JobIDRaw", "JobID"), user: t.column("User"), queue: t.column("Partition"), eligible: t.column("Eligible", "Submit"),
		start: t.column("Start"), end: t.column("End"), elapsed: t.column("Elapsed"), limit: t.column("Timelimit", "TimelimitRaw"),
		cpus: t.column("NCPUS", "AllocCPUS", "ReqCPUS"), given: t.column("AllocTRES"), asked: t.column("ReqTRES"),
		columns: t.columns, limits: map[string]int64{},
	}
}

func (p *pastJobReader) field(column int) string {
	if column < 0 {
		return ""
	}
	return p.fields[column]
}

func (p *pastJobReader) parse(parse func(string) (int64, error), column int, text string) int64 {
	if text == "" {
		return 0
	}
	value, err := parse(text)
	if err != nil && p.err == nil {
		p.err, p.failed = err, column
	}
	return value
}

func (p *pastJobReader) read(fields []string) (job cluster.PastJob, isJob bool) {
	p.fields, p.err = fields, nil
	if isStepOrHeading(p.field(p.id)) {
		return job, false
	}
	moment := func(column int) int64 { return p.parse(parsePastMoment, column, cmp.Or(p.field(column), "Unknown")) }
	job = cluster.PastJob{
		User: p.field(p.user), Queue: p.field(p.queue), Limit: p.timeLimit(),
		Eligible: moment(p.eligible), Start: moment(p.start), End: moment(p.end),
	}
	tres := p.given
	if p.field(tres) == "" {
		tres = p.asked
		if p.given >= 0 && job.Start == job.End { // how older releases show a job that was cancelled while it waited
			job.Start = cluster.Forever
		}
	}
	if p.end < 0 {
		job.End = cluster.Later(job.Start, p.parse(parseDuration, p.elapsed, p.field(p.elapsed)))
	}
	var typedGPUs int64
	for item := range strings.SplitSeq(p.field(tres), ",") {
		switch key, value, _ := strings.Cut(item, "="); {
		case key == "cpu":
			job.Slots = p.parse(parseCount, tres, value)
		case key == "mem":
			job.Mem = p.parse(parseMemory, tres, value)
		case key == "gres/gpu":
			job.GPUs = p.parse(parseCount, tres, value)
		case strings.HasPrefix(key, "gres/gpu:"):
			typedGPUs += min(p.parse(parseCount, tres, value), cluster.MaxTasks)
		}
	}
	job.GPUs = max(job.GPUs, typedGPUs)
	if job.Slots == 0 {
		job.Slots = p.parse(parseCount, p.cpus, p.field(p.cpus))
	}
	return job, min(job.Eligible, job.Start) < cluster.Forever
}

// isStepOrHeading reports whether a row's id is no job's. A heading comes again where output was appended to a file.
func isStepOrHeading(id string) bool {
	return strings.Contains(id, ".") || strings.HasPrefix(id, "JobID")
}

// fault says which field of the latest row could not be read, or is nil.
func (p *pastJobReader) fault() error {
	if p.err == nil {
		return nil
	}
	return fmt.Errorf("%s=%.60q: %w", p.columns[p.failed], p.fields[p.failed], p.err)
}

func (p *pastJobReader) timeLimit() int64 {
	text := p.field(p.limit)
	if text == "" || text[0] > '9' { // UNLIMITED, Partition_Limit or INVALID
		return cluster.Forever
	}
	limit, known := p.limits[text]
	if !known {
		limit = p.parse(parseTimeLimit, p.limit, text)
		if p.err == nil {
			p.limits[strings.Clone(text)] = limit
		}
	}
	return limit
}

// parsePastMoment gives Forever for what has not happened.
func parsePastMoment(text string) (int64, error) {
	if strings.EqualFold(text, "Unknown") || strings.EqualFold(text, "None") {
		return cluster.Forever, nil
	}
	at, _, ok := parseStamp(text)
	if !ok {
		return 0, errors.New("expected a time such as 2030-01-20T12:00:00")
	}
	return at, nil
}
