// Package shard keeps a sweep's finished rows on disk, so that a sweep which was
// killed can go on, and one that ran on many machines can be put together.
//
// Each shard appends to its own file, beside the sweep's output: a Header, then
// a row a line, in JSON, whose numbers read back exactly. A sweep on one machine
// is shard 1 of 1, so both kinds of output are made by the same code from the
// same rows.
package shard

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/whypend/whypend/alloc/study"
	"github.com/whypend/whypend/scenarios/source"
)

// A Part is one of so many shards, counting from 1. It takes every Of'th row.
type Part struct {
	Index int `json:"shard"`
	Of    int `json:"of"`
}

// ParsePart reads I/N.
func ParsePart(text string) (Part, error) {
	index, of, _ := strings.Cut(text, "/")
	i, errIndex := strconv.Atoi(index)
	n, errOf := strconv.Atoi(of)
	if p := (Part{i, n}); errIndex == nil && errOf == nil && p.valid() {
		return p, nil
	}
	return Part{}, fmt.Errorf("expected I/N with I from 1 to N, such as 2/8; found %.40q", text)
}

func (p Part) valid() bool { return p.Index >= 1 && p.Index <= p.Of && p.Of <= study.MaxRows }

// Has reports whether a row is the shard's.
func (p Part) Has(row int) bool { return row%p.Of == p.Index-1 }

const infix = ".shard-"

// Path returns where the shard keeps its rows, given the sweep's output.
func (p Part) Path(out string) string { return fmt.Sprintf("%s%s%d-of-%d", out, infix, p.Index, p.Of) }

// A Header says whose rows a file holds.
type Header struct {
	// Sweep is a digest of all that the rows depend on.
	Sweep string `json:"sweep"`
	Part
	study.Grid
}

// A Journal is a shard's file, open for more rows.
type Journal struct {
	Rows map[int]study.Row // that it held when it was opened
	file *os.File
}

// Open makes a shard's file, or takes up the one that is there if it is of the same sweep.
func Open(out string, header Header) (*Journal, error) {
	path := header.Path(out)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if text, err = line(header); err == nil {
			err = source.WriteFile(path, func(w io.Writer) error { _, err := w.Write(text); return err })
		}
	}
	if err != nil {
		return nil, err
	}
	j := &Journal{Rows: map[int]study.Row{}}
	found, err := parse(path, text, j.Rows)
	if err != nil {
		return nil, err
	}
	if found.Sweep != header.Sweep {
		return nil, fmt.Errorf("%s is from a sweep of other settings or another cluster; remove it, or choose another --out", path)
	}
	if err := os.Truncate(path, int64(len(wholeLines(text)))); err != nil {
		return nil, err
	}
	j.file, err = os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	return j, err
}

func line[T Header | study.Row](value T) ([]byte, error) {
	text, err := json.Marshal(value)
	return append(text, '\n'), err
}

// wholeLines leaves out a last line that a kill cut short.
func wholeLines(text []byte) []byte { return text[:bytes.LastIndexByte(text, '\n')+1] }

// Add appends a row.
func (j *Journal) Add(row study.Row) error {
	text, err := line(row)
	if err == nil {
		_, err = j.file.Write(text)
	}
	return err
}

// Close closes the file.
func (j *Journal) Close() error { return j.file.Close() }

// parse adds a file's rows to some others.
func parse(path string, text []byte, rows map[int]study.Row) (Header, error) {
	file := source.File{Name: path, Text: wholeLines(text)}
	var header Header
	for number, text := range file.Lines() {
		row := study.Row{Row: -1}
		if number == 1 {
			if json.Unmarshal([]byte(text), &header) != nil || !header.valid() || header.Check() != nil {
				header = Header{}
				break
			}
			continue
		}
		if json.Unmarshal([]byte(text), &row) != nil || row.Row < 0 || row.Row >= header.Len() {
			return header, file.Errorf(number, "expected a row of the sweep; remove the line, and that row is run again")
		}
		rows[row.Row] = row
	}
	if header.Sweep == "" {
		return header, file.Errorf(1, "expected the header of a sweep's shard")
	}
	return header, nil
}

// Merge reads the files of a sweep's shards, and returns all its rows in order.
// If any is lacking, the error names the shards that are missing or unfinished.
func Merge(out string) (study.Grid, []study.Row, error) {
	entries, err := os.ReadDir(filepath.Dir(out))
	if err != nil {
		return study.Grid{}, nil, err
	}
	var widest Header // of the run with most shards, since a sweep may have been cut up in several ways
	var widestPath string
	rows := map[int]study.Row{}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), filepath.Base(out)+infix) {
			continue
		}
		path := filepath.Join(filepath.Dir(out), entry.Name())
		text, err := os.ReadFile(path)
		if err != nil {
			return study.Grid{}, nil, err
		}
		header, err := parse(path, text, rows)
		if err != nil {
			return study.Grid{}, nil, err
		}
		if widestPath != "" && header.Sweep != widest.Sweep {
			return study.Grid{}, nil, fmt.Errorf("%s and %s are from sweeps of different settings or clusters", widestPath, path)
		}
		if header.Of > widest.Of {
			widest, widestPath = header, path
		}
	}
	if widestPath == "" {
		return study.Grid{}, nil, fmt.Errorf("no shard has begun: there is no file %s%sI-of-N", out, infix)
	}
	ordered, err := widest.complete(rows)
	return widest.Grid, ordered, err
}

// complete returns the rows in order, or an error that names the shards of those that are lacking.
func (h Header) complete(rows map[int]study.Row) ([]study.Row, error) {
	// lacking is indexed by shard, from 1, and has one more entry to end the last range.
	ordered, lacking := make([]study.Row, h.Len()), make([]bool, h.Of+2)
	for i := range ordered {
		row, found := rows[i]
		if ordered[i] = row; !found {
			lacking[i%h.Of+1] = true
		}
	}
	var ranges []string
	for last := 1; last <= h.Of; last++ {
		first := last
		for lacking[last] && lacking[last+1] {
			last++
		}
		if last > first {
			ranges = append(ranges, fmt.Sprintf("%d-%d", first, last))
		} else if lacking[first] {
			ranges = append(ranges, strconv.Itoa(first))
		}
	}
	if ranges == nil {
		return ordered, nil
	}
	return nil, fmt.Errorf("%d of %d rows are lacking; of %d shards, these are missing or unfinished: %s",
		len(ordered)-len(rows), len(ordered), h.Of, strings.Join(ranges, ","))
}
