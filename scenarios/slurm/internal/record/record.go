// Package record keeps the nodes, jobs and other records of a capture as keys with
// text, and reads them from the output of scontrol and from tables.
//
// A value that cannot be parsed marks its record and gives 0, so a reader goes on, and
// checks Err at the end. The records of a layout are not safe for concurrent use, even to read.
package record

import (
	"errors"
	"fmt"
	"iter"
	"path/filepath"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/scenarios/slurm/internal/gres"
	"github.com/whypend/whypend/scenarios/slurm/internal/values"
	"github.com/whypend/whypend/scenarios/source"
)

// A Record is one node, job, partition or the like, from text or from JSON.
type Record struct {
	Layout *Layout
	row    uint32  // in the layout's columns
	Shares []Share // of a running job, from scontrol -d
	File   *source.File
	Line   int
	Err    error // the first value that could not be read
}

// A Share is what a running job holds on each of some nodes.
type Share struct{ Nodes, CPUIDs, Memory, Gres string }

// New adds an empty record to a layout.
func New(l *Layout, file *source.File, line int) *Record {
	l.rows++
	return &Record{Layout: l, row: l.rows - 1, File: file, Line: line}
}

// idAt returns the value of the layout's ith key.
func (r *Record) idAt(i int) textID { return r.Layout.columns[i].at(r.row) }

func (r *Record) lookUp(key string) textID {
	i := r.Layout.index.Index(key)
	if i < 0 {
		return 0
	}
	r.Layout.consulted[i] = true
	return r.idAt(i)
}

// Has reports whether the key is there at all, with a value or with none.
func (r *Record) Has(key string) bool { return r.lookUp(key) != 0 }

// Get returns the value of the first of the keys that has one. (null), N/A and their like are no value.
func (r *Record) Get(keys ...string) string {
	for _, key := range keys {
		if id := r.lookUp(key); id > r.Layout.table.noValue {
			return r.Layout.table.text(id)
		}
	}
	return ""
}

// Raw returns a value as Slurm printed it, even one such as (null) or N/A. It is empty if the key is absent.
func (r *Record) Raw(key string) string { return r.Layout.table.text(r.lookUp(key)) }

// Name is the value of the key that starts the record.
func (r *Record) Name() string {
	r.Layout.consulted[0] = true
	return r.Layout.table.text(r.idAt(0))
}

// Set replaces a value. It ignores a key that the layout lacks.
func (r *Record) Set(key, value string) {
	if i := r.Layout.index.Index(key); i >= 0 {
		*r.Layout.columns[i].cell(r.row) = r.Layout.idOf(i, value)
	}
}

// Fail marks the record as one that cannot be read. The first failure is kept.
func (r *Record) Fail(key, value string, err error) {
	if r.Err == nil {
		r.Err = fmt.Errorf("%s=%.40q: %w", key, value, err)
	}
}

// Fault says where and why the record could not be read.
func (r *Record) Fault() error {
	return source.File{Name: filepath.Base(r.File.Name)}.Errorf(r.Line, "%s %.40s: %w", r.Layout.Noun, r.Name(), r.Err)
}

// Read parses a value, and marks the record if that fails. A missing value and UNLIMITED both give 0.
func (r *Record) Read(parse func(string) (int64, error), key, value string) int64 {
	if value == "" || values.IsUnlimited(value) || value == "Partition_Limit" {
		return 0
	}
	n, err := parse(value)
	if err != nil {
		r.Fail(key, value, err)
	}
	return n
}

// Count is Read for the whole number of the first key that has a value.
func (r *Record) Count(keys ...string) int64 {
	return min(r.Read(values.ParseCount, keys[0], r.Get(keys...)), cluster.MaxTime)
}

// Memory is Read for a size, which it gives in bytes.
func (r *Record) Memory(key string) int64 { return r.Read(values.ParseMemory, key, r.Get(key)) }

// Duration is Read for a length of time, which it gives in seconds.
func (r *Record) Duration(key string) int64 { return r.Read(values.ParseDuration, key, r.Get(key)) }

// Expand returns the names in a hostlist. The key is for the message if that fails.
func (r *Record) Expand(key, list string) []string {
	if list == "" {
		return nil
	}
	names, err := hostlist.Expand(list, cluster.MaxHosts)
	if err != nil {
		r.Fail(key, list, err)
	}
	return names
}

// Hostlist returns a list of nodes as it is written, once it has checked it.
func (r *Record) Hostlist(key string) string {
	list := r.Get(key)
	if list != "" {
		if count, err := hostlist.Count(list); err != nil || count > cluster.MaxHosts {
			r.Fail(key, list, errors.New("expected a hostlist of at most a million nodes"))
			return ""
		}
	}
	return list
}

// Gres reads a list of generic resources.
func (r *Record) Gres(key string) []gres.Gres {
	all, err := gres.Parse(r.Get(key))
	if err != nil {
		r.Fail(key, r.Get(key), err)
	}
	return all
}

// DifferingIn yields the first record with each combination of values of up to four keys.
// A deep queue has few users and partitions, so by those keys this leaves out most of its jobs.
func DifferingIn(records []*Record, keys ...string) iter.Seq[*Record] {
	return func(yield func(*Record) bool) {
		if len(records) == 0 {
			return
		}
		columns := make([]int, len(keys))
		for i, key := range keys {
			columns[i] = records[0].Layout.index.Index(key)
		}
		seen := map[[4]textID]bool{}
		for _, rec := range records {
			var ids [4]textID
			for i, column := range columns {
				ids[i] = rec.idAt(column)
			}
			if !seen[ids] {
				seen[ids] = true
				if !yield(rec) {
					return
				}
			}
		}
	}
}
