package render

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/whypend/whypend/trace"
)

// JSON writes a result as one object on one line, with the command's name.
func JSON(w io.Writer, command string, r Result) error { return DatedJSON(w, command, r, 0) }

// A Date is a field of a view that spells the time in the field before it, on the site's wall clock. DatedJSON fills it in.
type Date string

// DatedJSON is JSON for a cluster whose time 0 is an epoch. With 0 there are no dates.
func DatedJSON(w io.Writer, command string, r Result, epoch int64) error {
	view := reflect.New(reflect.TypeOf(r)).Elem()
	view.Set(reflect.ValueOf(r))
	list := cutLongList(view)
	fields, err := marshalView(view, epoch)
	if err != nil {
		return err
	}
	name, err := marshal(command)
	if err != nil {
		return err
	}
	line := append([]byte(`{"command":`), name...)
	if len(fields) > len("{}") {
		line = append(line, ',')
	}
	if _, err = w.Write(line); err != nil {
		return err
	}
	if list.IsValid() {
		return writeWithList(w, fields[1:], list, epoch)
	}
	if advance, ok := r.(Advance); ok && len(advance.later) > 0 {
		return writeWithRecords(w, fields[1:], advance.later)
	}
	// The fields can be hundreds of megabytes, so they are not copied.
	_, err = w.Write(append(fields[1:], '\n'))
	return err
}

// writeWithRecords writes fields that end in a list of records, and adds more to that list one by one.
func writeWithRecords(w io.Writer, fields []byte, records []*trace.Record) error {
	const end = "]}"
	text := bytes.TrimSuffix(fields, []byte(end))
	for _, record := range records {
		if !bytes.HasSuffix(text, []byte("[")) {
			text = append(text, ',')
		}
		_, err := w.Write(text)
		if err == nil {
			text, err = marshalView(reflect.ValueOf(new(NewRecord(record))), 0)
		}
		if err != nil {
			return err
		}
	}
	_, err := w.Write(append(text, end+"\n"...))
	return err
}

// listChunk is how many items of a long list are held as text at once.
const listChunk = 1000

// cutLongList takes a long list out of a view's first field, and returns it. It leaves a field whose tag
// has options, since omitempty would drop the "[]" that writeWithList looks for.
func cutLongList(view reflect.Value) (list reflect.Value) {
	if view.Kind() != reflect.Struct || view.NumField() == 0 {
		return list
	}
	first := view.Field(0)
	if first.Kind() == reflect.Slice && first.CanSet() && first.Len() > listChunk && !strings.Contains(view.Type().Field(0).Tag.Get("json"), ",") {
		list = first.Slice(0, first.Len())
		first.SetZero()
	}
	return list
}

// writeWithList writes fields that begin with an empty list, and puts a list's items into that.
func writeWithList(w io.Writer, fields []byte, list reflect.Value, epoch int64) error {
	head, tail, _ := bytes.Cut(fields, []byte("[]"))
	_, err := w.Write(head)
	for from := 0; from < list.Len() && err == nil; from += listChunk {
		var text []byte
		if text, err = marshalView(list.Slice(from, min(from+listChunk, list.Len())), epoch); err != nil {
			return err
		}
		if from > 0 {
			text[0] = ','
		}
		_, err = w.Write(text[:len(text)-1])
	}
	if err == nil {
		_, err = fmt.Fprintf(w, "]%s\n", tail)
	}
	return err
}

func marshalView(view reflect.Value, epoch int64) ([]byte, error) {
	fill(view, epoch)
	return marshal(view.Interface())
}

type failure struct {
	Error string `json:"error"`
}

func (f failure) Text(p *Printer) { p.Line("%s", f.Error) }

// JSONError writes the object of a command that failed.
func JSONError(w io.Writer, command string, err error) error {
	return JSON(w, command, failure{err.Error()})
}

func marshal(value any) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return escapeControls(bytes.TrimSpace(text.Bytes())), err
}

// escapeControls escapes what a terminal obeys and encoding/json lets through, such as U+009B.
func escapeControls(text []byte) []byte {
	var safe []byte
	for {
		i := bytes.IndexFunc(text, func(r rune) bool { return r > '~' && isObeyed(r) })
		if i < 0 && safe == nil {
			return text
		} else if i < 0 {
			return append(safe, text...)
		}
		r, size := utf8.DecodeRune(text[i:])
		safe, text = fmt.Appendf(append(safe, text[:i]...), `\u%04x`, r), text[i+size:]
	}
}

// fill spells each Date, and makes each nil slice empty, which encoding/json would write as null.
func fill(v reflect.Value, epoch int64) {
	switch v.Kind() {
	case reflect.Pointer:
		if v.CanInterface() {
			fill(v.Elem(), epoch)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			field := v.Field(i)
			if field.Type() == reflect.TypeFor[Date]() {
				if at := reflect.Indirect(v.Field(i - 1)); epoch != 0 && at.IsValid() && field.CanSet() {
					field.SetString(When(at.Int(), epoch))
				}
			} else if field.Kind() != reflect.Slice || !field.IsNil() {
				fill(field, epoch)
			} else if field.CanSet() && !strings.Contains(v.Type().Field(i).Tag.Get("json"), ",omit") {
				field.Set(reflect.MakeSlice(field.Type(), 0, 0))
			}
		}
	case reflect.Slice:
		for i := 0; v.CanInterface() && i < v.Len(); i++ {
			fill(v.Index(i), epoch)
		}
	}
}
