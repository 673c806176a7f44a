// Package diff writes records to a stream, reads them back, and finds the first
// decision on which two runs part. It deals in facts, so a change of wording
// between two builds is no difference.
package diff

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/whypend/whypend/trace"
)

// Within a version fields may be added, but none changes its name or meaning.
const (
	format  = "whypend-trace"
	version = 1
)

// A preface is an export's first line. Its count shows a file that was cut short.
type preface struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	Records int    `json:"records"`
}

type exported struct {
	Header
	Entries []Entry `json:"entries"`
}

// Export writes records as JSON lines: a preface, and then one line for each.
func Export(w io.Writer, records []*trace.Record) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(preface{format, version, len(records)}); err != nil {
		return err
	}
	for _, record := range records {
		line := exported{HeaderFacts(&record.Header), make([]Entry, 0, record.Len())}
		for entry := range record.Entries() {
			line.Entries = append(line.Entries, EntryFacts(&entry))
		}
		if err := encoder.Encode(line); err != nil {
			return err
		}
	}
	return nil
}

// Import reads what Export wrote. Its errors start with NAME:LINE.
func Import(name string, r io.Reader) ([]*trace.Record, error) {
	var head *preface
	var records []*trace.Record
	lines, number := bufio.NewScanner(r), 0
	lines.Buffer(nil, 1<<30)
	for lines.Scan() {
		var err error
		var record *trace.Record
		switch number++; {
		case len(bytes.TrimSpace(lines.Bytes())) == 0:
		case head == nil:
			head, err = readPreface(lines.Bytes())
		default:
			record, err = readRecord(lines.Bytes())
			records = append(records, record)
		}
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, number, err)
		}
	}
	switch {
	case lines.Err() != nil:
		return nil, fmt.Errorf("%s:%d: %w", name, number+1, lines.Err())
	case head == nil:
		return nil, fmt.Errorf("%s:1: the file is empty; expected one written by trace export", name)
	case len(records) < head.Records:
		return nil, fmt.Errorf("%s:%d: the file ends after %d of its %d records", name, number, len(records), head.Records)
	}
	return records, nil
}

func readPreface(line []byte) (*preface, error) {
	var head preface
	if json.Unmarshal(line, &head) != nil || head.Format != format {
		return nil, fmt.Errorf(`expected a file written by trace export, which starts with {"format":%q`, format)
	}
	if head.Version != version {
		return nil, fmt.Errorf("the export is of version %d, and this whypend reads version %d", head.Version, version)
	}
	return &head, nil
}

func readRecord(line []byte) (*trace.Record, error) {
	var facts exported
	if err := json.Unmarshal(line, &facts); err != nil {
		if misfit, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			return nil, fmt.Errorf("expected a record, but found %.40s in field %q", misfit.Value, misfit.Field)
		}
		return nil, fmt.Errorf("expected a record as one line of JSON: %w", err)
	}
	var d decoder
	header, entries := d.header(&facts.Header), d.entries(facts.Entries)
	if d.err != nil {
		return nil, d.err
	}
	return trace.Restore(header, entries, nil), nil
}
