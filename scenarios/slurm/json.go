package slurm

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/whypend/whypend/scenarios/slurm/internal/record"
	"github.com/whypend/whypend/scenarios/slurm/internal/release"
	"github.com/whypend/whypend/scenarios/slurm/internal/values"
	"github.com/whypend/whypend/scenarios/source"
)

// JSON is turned into the records that the text would have given, so that one
// reader interprets both.

type jsonReader func(*record.Layout, *source.File) ([]*record.Record, jsonMeta, error)

// jsonMeta is what a document says beside its list. Any of it may be missing.
type jsonMeta struct {
	updated int64 // when the controller's data last changed
	version release.Version
	// omitsExclusive says that jobs do not tell whether they want whole nodes. That goes
	// by the release, unless an older schema was asked for.
	omitsExclusive bool
}

func readMeta(document map[string]json.RawMessage) (meta jsonMeta) {
	var updated value
	var about struct {
		Slurm  struct{ Release value }
		Plugin struct {
			Parser value `json:"data_parser"`
		}
	}
	_ = json.Unmarshal(document["last_update"], &updated) // older releases have none
	_ = json.Unmarshal(document["meta"], &about)          // nor has a document that was cut down by hand
	meta.updated, _, _ = values.ParseStamp(string(updated))
	meta.version = release.Parse(string(about.Slurm.Release))
	_, schema, named := strings.Cut(string(about.Plugin.Parser), "v0.0.")
	meta.omitsExclusive = meta.version != 0 && release.Of(meta.version).JSONOmitsExclusive && (!named || schema >= "45")
	return meta
}

type jsonItem interface {
	fill(*record.Record, jsonMeta)
}

// jsonList reads a document that has its items under the given key.
func jsonList[T jsonItem](key string) jsonReader {
	return func(l *record.Layout, file *source.File) ([]*record.Record, jsonMeta, error) {
		// A pasted prompt may stand before the document, or after it.
		start := 0
		if !bytes.HasPrefix(bytes.TrimSpace(file.Text), []byte("{")) {
			start = bytes.Index(file.Text, []byte("\n{")) + 1
		}
		var document map[string]json.RawMessage
		line := 0
		err := json.NewDecoder(bytes.NewReader(file.Text[start:])).Decode(&document)
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			line = 1 + bytes.Count(file.Text[:min(len(file.Text), start+int(syntax.Offset))], []byte("\n"))
		}
		if err == nil && !bytes.HasPrefix(document[key], []byte("[")) {
			err = errors.New("it has no list of " + key)
		}
		if err != nil {
			return nil, jsonMeta{}, file.Errorf(line, "expected the whole output of `%s --json`: %v", l.Command, err)
		}
		meta := readMeta(document)
		records := decodeItems[T](l, &source.File{Name: file.Name}, document[key], meta)
		if len(records) > 0 && !slices.ContainsFunc(records, func(r *record.Record) bool { return r.Name() != "" }) {
			return nil, meta, file.Errorf(0, "no %s has a name or an id; expected the output of `%s --json`", l.Noun, l.Command)
		}
		return records, meta, nil
	}
}

// decodeItems reads a well-formed list, one item at a time, so that a field of an unknown shape costs only its own item.
func decodeItems[T jsonItem](l *record.Layout, file *source.File, list []byte, meta jsonMeta) (records []*record.Record) {
	decoder := json.NewDecoder(bytes.NewReader(list))
	_, _ = decoder.Token() // the opening bracket
	for decoder.More() {
		var item T
		rec := record.New(l, file, 0)
		rec.Err = decoder.Decode(&item)
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](rec.Err); ok {
			rec.Err = errors.New("found " + wrong.Value + " at " + cmp.Or(wrong.Field, "its place in the list"))
		}
		item.fill(rec, meta)
		if rec.Name() == "" && rec.Err == nil {
			rec.Err = errors.New("it has no name or id")
		}
		records = append(records, rec)
	}
	return records
}

// A value is a field as text, whichever shape the release gives it: a string,
// a number, {"set", "infinite", "number"}, a list, or null.
type value string

func (v *value) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case 'n':
	case '"':
		return json.Unmarshal(data, (*string)(v))
	case '[':
		var items []value
		err := json.Unmarshal(data, &items)
		texts := make([]string, len(items))
		for i, item := range items {
			texts[i] = string(item)
		}
		*v = value(strings.Join(texts, ","))
		return err
	case '{':
		var number struct {
			Set, Infinite bool
			Number        value
		}
		err := json.Unmarshal(data, &number)
		if number.Infinite {
			*v = "UNLIMITED"
		} else if number.Set {
			*v = number.Number
		}
		return err
	default:
		*v = value(strings.TrimSuffix(string(data), ".0"))
	}
	return nil
}

// count returns a number that is set, finite and not 0, and else nothing.
func (v value) count() string {
	if n, err := strconv.ParseUint(string(v), 10, 64); err != nil || n == 0 || n == values.NoValue32 || n == values.NoValue32+1 {
		return ""
	}
	return string(v)
}

func (v value) minutes() string {
	if v == "UNLIMITED" || v == "4294967295" || v == "-1" {
		return "UNLIMITED"
	}
	return v.count()
}

func (v value) has(word string) bool {
	return strings.Contains(","+strings.ToUpper(string(v))+",", ","+word+",")
}

// setAll sets the keys that have a value.
func setAll(r *record.Record, values map[string]value) {
	for key, v := range values {
		if v != "" {
			r.Set(key, string(v))
		}
	}
}
