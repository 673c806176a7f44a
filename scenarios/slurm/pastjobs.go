package slurm

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/slurm/internal/values"
	"github.com/whypend/whypend/scenarios/source"
)

// PastJobsCommand is the command that lists, for ScanPastJobs, the jobs that
// were eligible or running between two times of the site's wall clock.
func PastJobsCommand(from, until int64) source.Command {
	const fields = "JobIDRaw,User,Partition,Submit,Eligible,Start,End,Timelimit,NCPUS,AllocTRES,ReqTRES"
	return source.Command{File: historyFile, Args: sacctBetween(values.FormatStamp(from), values.FormatStamp(until), fields)}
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
		job.End = cluster.Later(job.Start, p.parse(values.ParseDuration, p.elapsed, p.field(p.elapsed)))
	}
	var typedGPUs int64
	for item := range strings.SplitSeq(p.field(tres), ",") {
		switch key, value, _ := strings.Cut(item, "="); {
		case key == "cpu":
			job.Slots = p.parse(values.ParseCount, tres, value)
		case key == "mem":
			job.Mem = p.parse(values.ParseMemory, tres, value)
		case key == "gres/gpu":
			job.GPUs = p.parse(values.ParseCount, tres, value)
		case strings.HasPrefix(key, "gres/gpu:"):
			typedGPUs += min(p.parse(values.ParseCount, tres, value), cluster.MaxTasks)
		}
	}
	job.GPUs = max(job.GPUs, typedGPUs)
	if job.Slots == 0 {
		job.Slots = p.parse(values.ParseCount, p.cpus, p.field(p.cpus))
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
		limit = p.parse(values.ParseTimeLimit, p.limit, text)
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
	at, _, ok := values.ParseStamp(text)
	if !ok {
		return 0, errors.New("expected a time such as 2030-01-20T12:00:00")
	}
	return at, nil
}
