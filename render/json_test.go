package render

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"testing"
)

func TestJSONHasEmptyListsAndPlainText(t *testing.T) {
	var text strings.Builder
	view := TraceDiff{First: &Divergence{Host: "<a>"}}
	if err := errors.Join(JSON(&text, "trace diff", view), JSONError(&text, "load", errors.New("no\nfile"))); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{`{"command":"trace diff","same":false,`, `"host":"<a>","lines":[]`, `"changed":[]`, "}\n" + `{"command":"load","error":"no\nfile"}` + "\n"} {
		if !strings.Contains(text.String(), want) {
			t.Errorf("%s lacks %s", &text, want)
		}
	}
}

type longList struct {
	Items []timed `json:"items"`
	After string  `json:"after"`
}

type timed struct {
	Time   int64 `json:"time"`
	TimeAt Date  `json:"time_at,omitempty"`
}

func (longList) Text(*Printer) {}

func TestALongListIsWrittenWholeWithItsDates(t *testing.T) {
	list := longList{Items: make([]timed, 2*listChunk+1), After: "[]"}
	list.Items[2*listChunk].Time = 60
	var out bytes.Buffer
	var got longList
	if err := DatedJSON(&out, "list", list, 86400); err != nil || json.Unmarshal(out.Bytes(), &got) != nil {
		t.Fatalf("%v: %.100s", err, &out)
	}
	if len(got.Items) != len(list.Items) || got.After != "[]" || got.Items[2*listChunk].TimeAt != "1970-01-02T00:01:00" {
		t.Errorf("got %d items, the last %+v, and then %q", len(got.Items), got.Items[len(got.Items)-1], got.After)
	}
}
