package measure

import (
	"encoding/csv"
	"encoding/json"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/whypend/whypend/alloc/study"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/render/internal/phrase"
)

// textCell keeps a spreadsheet from taking a name for a formula.
func textCell(s string) string {
	if s = render.Clean(s); strings.IndexAny(strings.TrimSpace(s), "=+-@") == 0 {
		return "'" + s
	}
	return s
}

func intCell[T int | int64](n T) string { return strconv.FormatInt(int64(n), 10) }
func floatCell(x float64) string        { return strconv.FormatFloat(x, 'f', -1, 64) }

// JobsCSV writes a row for each job that has been submitted. Times are seconds and memory is bytes.
func JobsCSV(w io.Writer, state *cluster.State) error {
	out := csv.NewWriter(w)
	// A csv.Writer keeps its first error for Error.
	_ = out.Write(strings.Fields("id name user account queue state submit start end wait real_wait slots gpu mem hosts"))
	for _, job := range state.Jobs() {
		if job.State == cluster.Future {
			continue
		}
		spec, queue := job.Spec, phrase.Queue(state, job, job.Allocation)
		var start, end, wait, realWait string
		held := make([]string, 4)
		if a := job.Allocation; a != nil {
			start, wait = intCell(job.Start), intCell(job.Start-spec.Submit)
			held = []string{intCell(a.Slots), intCell(a.Total(cluster.GPU)), intCell(a.Total(cluster.Mem)),
				textCell(hostlist.Fold(state.Hardware().HostNames(a)))}
		}
		if job.Ended() {
			end = intCell(job.End)
		}
		if spec.Notes != nil && spec.Notes.RealStart != nil {
			realWait = intCell(*spec.Notes.RealStart - spec.Submit)
		}
		_ = out.Write(append([]string{job.ID().String(), textCell(spec.Name), textCell(spec.User), textCell(spec.Account), textCell(queue),
			job.State.String(), intCell(spec.Submit), start, end, wait, realWait}, held...))
	}
	out.Flush()
	return out.Error()
}

// SweepFiles is a sweep's rows and means as CSV, or as JSON lines.
type SweepFiles struct {
	Grid study.Grid
	Rows []study.Row
	JSON bool
}

// WriteRows writes a line for each run.
func (f SweepFiles) WriteRows(w io.Writer) error {
	type line struct {
		Settings map[string]string `json:"settings"`
		Seed     *uint64           `json:"seed"`
		study.Row
	}
	var lines []line
	records := [][]string{f.heading("seed jobs pending mean_wait median_wait p95_wait max_wait mean_bounded_slowdown utilization")}
	for _, row := range f.Rows {
		values, seed := f.Grid.Point(row.Row)
		seedCell := ""
		if seed != nil {
			seedCell = strconv.FormatUint(*seed, 10)
		}
		lines = append(lines, line{f.settings(values), seed, row})
		records = append(records, append(textCells(values), seedCell, intCell(row.Jobs), intCell(row.Pending), floatCell(row.MeanWait),
			intCell(row.MedianWait), intCell(row.P95Wait), intCell(row.MaxWait), floatCell(row.Slowdown), floatCell(row.Utilization)))
	}
	return writeEither(w, f.JSON, lines, records)
}

// WriteMeans writes a line for each combination of settings.
func (f SweepFiles) WriteMeans(w io.Writer) error {
	type line struct {
		Settings map[string]string `json:"settings"`
		study.Summary
	}
	var lines []line
	records := [][]string{f.heading("runs")}
	for name := range strings.FieldsSeq("jobs pending mean_wait p95_wait mean_bounded_slowdown utilization") {
		records[0] = append(records[0], name, name+"_margin")
	}
	for _, m := range f.Grid.Summarize(f.Rows) {
		record := append(textCells(m.Values), intCell(m.Runs))
		for _, e := range []study.Estimate{m.Jobs, m.Pending, m.MeanWait, m.P95Wait, m.Slowdown, m.Utilization} {
			if record = append(record, floatCell(e.Mean), ""); e.Margin != nil {
				record[len(record)-1] = floatCell(*e.Margin)
			}
		}
		lines, records = append(lines, line{f.settings(m.Values), m}), append(records, record)
	}
	return writeEither(w, f.JSON, lines, records)
}

func (f SweepFiles) heading(figures string) []string {
	var names []string
	for _, axis := range f.Grid.Axes {
		names = append(names, textCell(axis.Name))
	}
	return append(names, strings.Fields(figures)...)
}

func (f SweepFiles) settings(values []string) map[string]string {
	settings := map[string]string{}
	for i, axis := range f.Grid.Axes {
		settings[axis.Name] = values[i]
	}
	return settings
}

func textCells(texts []string) []string {
	cells := slices.Clone(texts)
	for i, text := range cells {
		cells[i] = textCell(text)
	}
	return cells
}

func writeEither[T any](w io.Writer, asJSON bool, lines []T, records [][]string) error {
	if !asJSON {
		return csv.NewWriter(w).WriteAll(records)
	}
	out := json.NewEncoder(w)
	out.SetEscapeHTML(false)
	for _, line := range lines {
		if err := out.Encode(line); err != nil {
			return err
		}
	}
	return nil
}
