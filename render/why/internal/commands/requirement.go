package commands

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/resreq"
)

// requirementOption returns bmod's -R, or nil. That replaces a job's whole
// requirement, so the job's own text is edited, and keeps what is not modelled.
func (f Fix) requirementOption() []string {
	before, want := f.Before.Job(f.Job).Spec, f.spec().Req
	if want != nil && (len(want.Terms) > 1 || want.Terms[0].Compound) {
		return nil
	}
	text := strings.ReplaceAll(before.Req.String(), cluster.GPUName+"=", "ngpus_physical=")
	if given := f.given(); len(given) == 1 {
		text = strings.TrimPrefix(given[0], "-R=")
	} else if before.Notes != nil && len(before.Notes.Unmodelled) > 0 {
		return nil
	}
	for _, step := range f.Steps {
		edited := f.editRequirement(text, step)
		if edited == text && changesRequirement(step) {
			return nil
		}
		text = edited
	}
	if _, _, err := resreq.Parse(text, f.After.Setup().Site()); err != nil {
		return nil
	}
	if text = strings.Join(strings.Fields(text), " "); text == "" {
		return []string{"-Rn"}
	}
	return []string{"-R", text}
}

func changesRequirement(s explain.Step) bool {
	return slices.Contains([]explain.Action{explain.LessOf, explain.DropConstraint, explain.OtherConstraint, explain.LooserSpan, explain.FewerPerHost}, s.Action)
}

func (f Fix) editRequirement(text string, s explain.Step) string {
	switch s.Action {
	case explain.LessOf:
		return editSection(text, "rusage", func(items string) string { return f.withAmount(items, s) })
	case explain.DropConstraint, explain.OtherConstraint:
		return editSection(text, "select", func(tests string) string { return f.withoutTest(tests, s) })
	case explain.LooserSpan, explain.FewerHosts, explain.FewerPerHost:
		span := f.wanted().Terms[0].Parts[0].Span.String()
		text = editSection(text, "span", func(string) string { return strings.TrimSuffix(strings.TrimPrefix(span, "span["), "]") })
		if s.Action == explain.LooserSpan {
			return editSection(text, "same|cu", func(string) string { return "" })
		}
	}
	return text
}

// editSection edits what stands between a section's brackets, and removes a section that is left empty.
func editSection(text, name string, edit func(string) string) string {
	section := regexp.MustCompile(`\b(` + name + `)\s*\[([^\]]*)\]`)
	return section.ReplaceAllStringFunc(text, func(found string) string {
		match := section.FindStringSubmatch(found)
		if inside := edit(match[2]); inside != "" {
			return match[1] + "[" + inside + "]"
		}
		return ""
	})
}

// withAmount writes a size in the site's unit, as LSF prints it.
func (f Fix) withAmount(items string, s explain.Step) string {
	amount := float64(s.To)
	if s.Size {
		amount /= float64(cmp.Or(f.After.Setup().LSF.Unit, megabyte))
	}
	item := regexp.MustCompile(`(^|[\s,:(])` + regexp.QuoteMeta(s.Subject) + `\s*=\s*[\d.]+[A-Za-z]*`)
	if len(item.FindAllString(items, 2)) != 1 {
		return items
	}
	return item.ReplaceAllString(items, "${1}"+s.Subject+"="+strconv.FormatFloat(amount, 'f', -1, 64))
}

// withoutTest drops or replaces one of the tests that && joins, through any brackets.
func (f Fix) withoutTest(tests string, s explain.Step) string {
	tests = strings.TrimSpace(tests)
	parsed, _, _ := resreq.Parse("select["+tests+"]", f.After.Setup().Site())
	pieces := splitOutside(tests, "&&")
	if len(pieces) > 1 && len(splitOutside(tests, "||")) == 1 {
		var kept []string
		for _, piece := range pieces {
			if left := f.withoutTest(piece, s); left != "" {
				kept = append(kept, left)
			}
		}
		if slices.EqualFunc(kept, pieces, func(a, b string) bool { return a == strings.TrimSpace(b) }) {
			return tests
		}
		return strings.Join(kept, " && ")
	}
	if inside, bracketed := unbracketed(tests); bracketed {
		if left := f.withoutTest(inside, s); left != "" {
			return "(" + left + ")"
		}
		return ""
	}
	if parsed != nil && parsed.Terms[0].Members[0].Select.String() == s.Subject {
		return s.Resource // the test to put in its place, or "" to drop it
	}
	return tests
}

// unbracketed returns what a pair of brackets around the whole text holds.
func unbracketed(text string) (string, bool) {
	depth := 0
	for i, c := range text {
		switch c {
		case '(':
			depth++
		case ')':
			depth--
		}
		if depth == 0 {
			if i == 0 || i < len(text)-1 {
				return "", false
			}
			return text[1:i], true
		}
	}
	return "", false
}

// splitOutside splits at a separator that stands outside all brackets.
func splitOutside(text, separator string) (pieces []string) {
	depth, start := 0, 0
	for i := 0; i < len(text); i++ {
		switch {
		case text[i] == '(' || text[i] == '[':
			depth++
		case text[i] == ')' || text[i] == ']':
			depth--
		case depth == 0 && i >= start && strings.HasPrefix(text[i:], separator):
			pieces, start = append(pieces, text[start:i]), i+len(separator)
		}
	}
	if text == "" {
		return nil
	}
	return append(pieces, text[start:])
}
