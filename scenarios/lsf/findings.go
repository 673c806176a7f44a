package lsf

import (
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/internal/lists"
)

// A finding is one kind of thing that is missing or not modelled, and where it was met.
type finding struct {
	text     string // if there are subjects, %s stands for them
	subjects []string
	seen     map[string]bool
	weakens  bool
	doubts   cluster.Answers
}

// warn records something that the user should know on loading.
func (r *reader) warn(text string, subjects ...string) *finding {
	f := r.byText[text]
	if f == nil {
		f = &finding{text: text, seen: map[string]bool{}}
		r.byText[text], r.findings = f, append(r.findings, f)
	}
	for _, subject := range subjects {
		if !f.seen[subject] {
			f.seen[subject], f.subjects = true, append(f.subjects, subject)
		}
	}
	return f
}

// gap records something that weakens answers, which therefore repeat it.
func (r *reader) gap(text string, subjects ...string) { r.warn(text, subjects...).weakens = true }

// omit records a gap that puts some kinds of answer in doubt for every job, as the capture does not show whom it touches.
func (r *reader) omit(doubts cluster.Answers, text string, subjects ...string) {
	f := r.warn(text, subjects...)
	f.weakens, f.doubts = true, doubts
}

func (r *reader) report() (warnings []string) {
	for _, f := range r.findings {
		text := f.text
		if len(f.subjects) > 0 {
			text = strings.Replace(text, "%s", lists.SomeOf(f.subjects), 1)
		}
		warnings = append(warnings, text)
		if f.weakens {
			r.Origin.Gaps = append(r.Origin.Gaps, text)
		}
		if f.doubts != 0 {
			r.Origin.Omissions = append(r.Origin.Omissions, cluster.Omission{What: text, Doubts: f.doubts})
		}
	}
	return warnings
}
