package render

import (
	"fmt"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/units"
	"github.com/whypend/whypend/trace"
)

// Records is the view of some trace records.
type Records struct {
	Records []Record `json:"records"`
	Note    string   `json:"note,omitempty"`
}

// NewRecords returns the view of some records.
func NewRecords(records []*trace.Record) Records {
	set := Records{Records: make([]Record, len(records))}
	for i, record := range records {
		set.Records[i] = NewRecord(record)
	}
	return set
}

// Text prints the records, and then the note.
func (v Records) Text(p *Printer) {
	for i, record := range v.Records {
		if i > 0 {
			p.Blank()
		}
		record.Text(p)
	}
	if v.Note != "" {
		p.Line("%s", p.Dim(v.Note))
	}
}

// Tracing is the view of a control block.
type Tracing struct {
	All       bool     `json:"all"`
	Jobs      []string `json:"jobs"`
	Level     string   `json:"level"`
	LineBound int      `json:"line_bound"`
	Hosts     string   `json:"hosts"`
}

// NewTracing returns the view of a control block.
func NewTracing(control *trace.Control) Tracing {
	view := Tracing{All: control.All, Level: control.Level.String(), LineBound: control.LineBound, Hosts: control.Hosts}
	for _, selector := range control.Selectors {
		view.Jobs = append(view.Jobs, cluster.JobID(selector).String())
	}
	return view
}

// Text prints one line.
func (v Tracing) Text(p *Printer) {
	what, hosts := "is off", ""
	switch {
	case v.All:
		what = "all jobs"
	case len(v.Jobs) == 1:
		what = "job " + v.Jobs[0]
	case len(v.Jobs) > 1:
		what = "jobs " + strings.Join(v.Jobs, ", ")
	}
	if v.Hosts != "" {
		hosts = ", about hosts " + v.Hosts
	}
	p.Line("Tracing %s (level %s, at most %d lines%s).", what, v.Level, v.LineBound, hosts)
}

// TraceStatus is the view of a control block and of the records that are kept.
type TraceStatus struct {
	Tracing
	Kept    int `json:"kept"`
	Bytes   int `json:"bytes"`
	Dropped int `json:"dropped"`
}

// NewTraceStatus returns the view of a control block and a shelf.
func NewTraceStatus(control *trace.Control, shelf *trace.Shelf) TraceStatus {
	return TraceStatus{NewTracing(control), len(shelf.Records()), shelf.Bytes(), shelf.Dropped()}
}

// Text prints two lines.
func (v TraceStatus) Text(p *Printer) {
	v.Tracing.Text(p)
	dropped := ""
	if v.Dropped > 0 {
		dropped = fmt.Sprintf("; %d have gone to make room", v.Dropped)
	}
	p.Line("%s kept, in %s of at most %s%s.", Count(v.Kept, "record"), units.RoughSize(int64(v.Bytes)), units.Size(trace.ShelfBytes), dropped)
}

// RecordList is the view of some records without their entries.
type RecordList struct {
	Records []recordLine `json:"records"`
}

type recordLine struct {
	Job     string `json:"job"`
	Session int    `json:"session"`
	Time    int64  `json:"time"`
	Kind    string `json:"kind"`
	Placed  bool   `json:"placed"`
	Lines   int    `json:"lines"`
	Bytes   int    `json:"bytes"`

	epoch   int64
	outcome string
}

// NewRecordList returns the view of some records.
func NewRecordList(records []*trace.Record) (view RecordList) {
	for _, r := range records {
		view.Records = append(view.Records,
			recordLine{r.Job, r.Session, r.Time, r.Kind.String(), r.Outcome.Placed, r.Len(), r.Bytes(), r.Epoch, outcomeText(&r.Header)})
	}
	return view
}

// Text prints a table.
func (v RecordList) Text(p *Printer) {
	if len(v.Records) == 0 {
		p.Line("No records are kept.")
		return
	}
	table := NewTable("JOB", ">SESSION", ">TIME", "KIND", ">LINES", "OUTCOME")
	for _, r := range v.Records {
		table.Add(r.Job, r.Session, briefTime(&r.Time, r.epoch), r.Kind, r.Lines, r.outcome)
	}
	p.Table(table)
}
