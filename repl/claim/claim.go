// Package claim checks claims such as start<2h against the JSON of a view.
//
// Keys are looked up in the view's type and not in its JSON, so a misspelt one
// is an error even where the field above it is null, left out or an empty list.
package claim

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/cluster/units"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/repl/internal/arg"
	"github.com/whypend/whypend/scenarios"
	"github.com/whypend/whypend/trace"
)

// An Answer is the view of some claims that were checked.
type Answer struct {
	Subject string    `json:"subject"`
	Holds   bool      `json:"holds"`
	Claims  []Verdict `json:"claims"`
}

// A Verdict is one claim, and what was found under its key.
type Verdict struct {
	Claim string `json:"claim"`
	Holds bool   `json:"holds"`
	Found string `json:"found"`
}

// Text prints the claims that are false.
func (a Answer) Text(p *render.Printer) {
	for _, v := range a.Claims {
		if !v.Holds {
			p.Line("%s: expected %s, found %s", a.Subject, v.Claim, p.Bad(cmp.Or(v.Found, "nothing")))
		}
	}
}

// A Clock gives a claim's times their meaning: +30m counts from Now, a date from Epoch.
type Clock struct{ Now, Epoch int64 }

// Check judges each claim.
func Check(clock Clock, subject string, view render.Result, claims []string) (Answer, error) {
	answer := Answer{Subject: subject, Holds: true}
	form := regexp.MustCompile(`(?s)^([^=!<>]+)(!=|<=|>=|==?|<|>)(.*)$`)
	for _, text := range claims {
		parts := form.FindStringSubmatch(text)
		if parts == nil {
			return Answer{}, fmt.Errorf("expected a claim like state=running, with = != < or > and no spaces, but found %q", text)
		}
		found, err := lookUp(view, parts[1])
		if err != nil {
			return Answer{}, err
		}
		c := claim{clock, found, strings.Replace(parts[2], "==", "=", 1), parts[3]}
		holds, err := c.holds()
		if err != nil {
			return Answer{}, fmt.Errorf("%s: %w", text, err)
		}
		answer.Holds, answer.Claims = answer.Holds && holds, append(answer.Claims, Verdict{text, holds, c.foundText()})
	}
	return answer, nil
}

type claim struct {
	clock Clock
	selection
	operator, want string
}

const null = "null"

func (c claim) holds() (bool, error) {
	ordered := c.operator != "=" && c.operator != "!="
	if ordered && (!c.isNumber() || c.want == null || c.shape == whole) {
		return false, fmt.Errorf("%s compares one number with another", c.operator)
	}
	wants, err := c.wanted()
	if err != nil {
		return false, err
	}
	found := c.texts()
	if c.shape == whole {
		return slices.Equal(found, wants) == (c.operator == "="), nil
	}
	meets := func(text string) bool { return compare(text, c.operator, wants[0]) }
	if c.shape == every {
		return !slices.ContainsFunc(found, func(text string) bool { return !meets(text) }), nil
	}
	return slices.ContainsFunc(found, meets), nil
}

// compare applies an operator to two values. null is neither less nor greater than anything.
func compare(found, operator, want string) bool {
	if operator == "=" || operator == "!=" {
		return (found == want) == (operator == "=")
	}
	a, err := strconv.ParseFloat(found, 64)
	b, _ := strconv.ParseFloat(want, 64) // claim.number has written it
	relation := [...]string{"<", "=", ">"}[cmp.Compare(a, b)+1]
	return err == nil && strings.Contains(operator, relation) // <= admits < and =
}

// wanted returns the claimed value, or a list's values, as JSON would spell them.
func (c claim) wanted() (wants []string, err error) {
	switch {
	case c.shape != whole:
		wants = []string{c.want}
	case c.want == "" || c.want == "[]":
	case c.ofHosts && !c.isNumber():
		if wants, err = hostlist.Expand(c.want, cluster.MaxHosts); err != nil {
			return nil, err
		}
	default:
		wants = strings.Split(c.want, ",")
	}
	for i, want := range wants {
		switch {
		case want == null:
		case c.isNumber():
			wants[i], err = c.number(want)
		case c.kind.Kind() == reflect.Bool:
			err = oneOf(want, []string{"true", "false"})
		case c.operator == "!=" && c.vocabulary() != nil:
			err = oneOf(want, c.vocabulary()) // or a misspelt value would pass
		}
		if err != nil {
			return nil, err
		}
	}
	return wants, nil
}

func oneOf(word string, names []string) error {
	if slices.Contains(names, word) {
		return nil
	}
	return fmt.Errorf("unknown value %q%s", word, arg.Hint(word, names))
}

// vocabulary returns the values that the field can have, or nil if they are not a fixed set.
func (s selection) vocabulary() []string {
	states := cluster.JobStateNames()
	return map[string][]string{
		"cause": explain.CauseNames(), "also": explain.CauseNames(), "state": states,
		"outlook": append(states, "now", "later", "never", "held", "unknown"), "type": trace.TypeNames(), "verdicts": trace.VerdictNames(),
	}[s.name]
}

func (s selection) isNumber() bool {
	return !marshalsItself(s.kind) && s.kind.Kind() >= reflect.Int && s.kind.Kind() <= reflect.Float64
}

// isTime reports whether the field holds seconds. The type cannot tell, and it
// matters: 30m is half an hour in such a field, and 30 megabytes in any other.
func (s selection) isTime() bool {
	return slices.Contains([]string{"submit", "begin", "start", "end", "time", "at", "until", "waited", "real_start", "scheduler_estimate",
		"p10", "p50", "p90", "grace", "exempt", "notice_ends"}, s.name)
}

func (c claim) number(text string) (string, error) {
	n, err := strconv.ParseInt(text, 10, 64)
	switch {
	case err == nil:
	case c.isTime():
		n, err = scenarios.ParseTime(text, c.clock.Now, c.clock.Epoch)
	case units.HasSizeUnit(text):
		n, err = units.ParseSize(text, 0)
	default:
		err = fmt.Errorf("expected a whole number, a size or null, but found %q", text)
	}
	return strconv.FormatInt(n, 10), err
}

// texts spells each value as JSON does, but a string without its quotes.
func (s selection) texts() []string {
	texts := make([]string, len(s.values))
	for i, value := range s.values {
		if texts[i] = null; value.IsValid() {
			spelt, _ := json.Marshal(value.Interface()) // a view is made to be JSON
			if texts[i] = string(spelt); spelt[0] == '"' {
				_ = json.Unmarshal(spelt, &texts[i])
			}
		}
	}
	return texts
}

func (c claim) foundText() string {
	const shown = 20
	texts := c.texts()
	for i, text := range texts {
		n, err := strconv.ParseInt(text, 10, 64)
		_, wantErr := strconv.ParseInt(c.want, 10, 64)
		switch { // answer in the claim's own terms
		case err != nil || wantErr == nil || !c.isNumber():
		case c.isTime() && strings.Contains(c.want, "T"):
			texts[i] = render.When(n, c.clock.Epoch)
		case c.isTime():
			texts[i] = units.Duration(n)
		case units.HasSizeUnit(c.want):
			texts[i] = units.Size(n)
		}
	}
	if len(texts) > shown {
		texts = append(texts[:shown], "...")
	}
	return strings.Join(texts, ",")
}
