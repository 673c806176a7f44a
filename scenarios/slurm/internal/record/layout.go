package record

import (
	"cmp"

	"github.com/whypend/whypend/scenarios/internal/scontrol"
	"github.com/whypend/whypend/scenarios/source"
)

// A Layout describes one kind of record, and stores the values of all the records that are made with it.
type Layout struct {
	Noun    string // for messages
	Command string // that prints it
	// Keys are all that is read, and so all that an anonymous capture keeps. The first starts a record.
	Keys []string
	scontrol.Format
	// Closing is a key that comes late in a record. If only the last record lacks it, the file was cut off.
	Closing string
	None    string // begins the sentence that stands for an empty list
	Unread  string // for messages: what becomes of a record that cannot be read

	Dispensable bool              // a file that cannot be read is left out, with a warning
	IsTable     bool              // the file has a heading and rows, as sacctmgr -P prints them
	Headings    map[string]string // of a table, where a column is not named as its key
	// ParseOwn, if it is set, reads a file that is not in scontrol's usual form.
	ParseOwn func(*Layout, *source.File) ([]*Record, error)

	// Distinct lists the keys whose numbers or times seldom recur. It does not pay to look for an earlier copy of those.
	Distinct []string

	index      *scontrol.Keys
	table      *textTable
	columns    []column // by key
	rows       uint32   // the number of records so far
	isDistinct []bool   // by key
	latest     []textID // by key: the value last set, which the next record often has too
	consulted  []bool   // by key: it has been read since a Memo last cleared this
}

// Indexed returns the layout, ready to take records.
func (l Layout) Indexed() *Layout {
	l.Start, l.Unread = l.Keys[0], cmp.Or(l.Unread, "it is read without that")
	l.index, l.table, l.columns = scontrol.NewKeys(l.Keys), newTextTable(), make([]column, len(l.Keys))
	l.isDistinct, l.latest, l.consulted = make([]bool, len(l.Keys)), make([]textID, len(l.Keys)), make([]bool, len(l.Keys))
	for _, key := range l.Distinct {
		l.isDistinct[l.index.Index(key)] = true
	}
	return &l
}

// idOf enters a value of the ith key in the table.
func (l *Layout) idOf(i int, value string) textID {
	switch {
	case value != "" && l.table.text(l.latest[i]) == value:
	case l.isDistinct[i] && value != "" && value[0]-'0' <= 9:
		l.latest[i] = l.table.add(printable(value))
	default:
		l.latest[i] = l.table.id(value)
	}
	return l.latest[i]
}
