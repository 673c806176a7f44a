package lsf

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/internal/lists"
)

// A jobRef is how a condition names its job: 7, 7[3], prep or prep[*].
type jobRef struct {
	number  int64
	name    string
	element int32
}

func (r jobRef) resolve(named func(string) []cluster.JobID, onlyLast bool) []cluster.JobID {
	if r.name == "" {
		return []cluster.JobID{{Number: r.number, Element: r.element}}
	}
	var ids []cluster.JobID
	for _, id := range named(r.name) {
		ids = lists.AppendNew(ids, cluster.JobID{Number: id.Number, Element: r.element})
	}
	if onlyLast && len(ids) > 1 {
		return []cluster.JobID{slices.MaxFunc(ids, func(a, b cluster.JobID) int { return cmp.Compare(a.Number, b.Number) })}
	}
	return ids
}

// A jobFinder returns the jobs that a condition waits for; none if it is met already.
type jobFinder func(cluster.ConditionKind, jobRef) []cluster.JobID

var (
	conditionCall = regexp.MustCompile(`^(\w+)\s*\(\s*(.*?)\s*\)$`)
	jobReference  = regexp.MustCompile(`^(["']?)([^"'()\[\],!&|<>=]+)(?:\[(\d+|\*)\])?["']?$`)
)

var conditionKinds = map[string]cluster.ConditionKind{
	"done": cluster.AfterOK, "ended": cluster.AfterAny, "exit": cluster.AfterNotOK, "started": cluster.AfterStart,
}

// parseDependency reads conditions joined by && or by ||, and says what it had
// to leave out. What is left out counts as met.
func parseDependency(text string, find jobFinder) (after *cluster.Dependency, left []string, err error) {
	parts, err := splitConditions(text, "||", 0)
	if err != nil {
		return nil, nil, err
	}
	either := len(parts) > 1
	if !either {
		if parts, err = splitConditions(text, "&&", 0); err != nil {
			return nil, nil, err
		}
	}
	var conditions []cluster.Condition
	for _, part := range parts {
		var ids []cluster.JobID
		kind, target, ok := parseCondition(part)
		if ok {
			ids = find(kind, target)
		}
		switch {
		case !ok || either && len(ids) > 1:
			ids = nil
			left = append(left, fmt.Sprintf("the condition %.60q is not modelled, and counts as met", part))
		case strings.Contains(part, "[*]"):
			left = append(left, fmt.Sprintf("%.60q waits for the whole array, not element by element", part))
		}
		if either && len(ids) == 0 {
			return nil, left, nil
		}
		for _, id := range ids {
			conditions = append(conditions, cluster.Condition{Kind: kind, Job: id})
		}
	}
	if len(conditions) == 0 {
		return nil, left, nil
	}
	return &cluster.Dependency{Conditions: conditions, Either: either}, left, nil
}

func parseCondition(text string) (kind cluster.ConditionKind, target jobRef, ok bool) {
	if call := conditionCall.FindStringSubmatch(text); call != nil {
		if kind, ok = conditionKinds[call[1]]; !ok {
			return kind, target, false
		}
		text = call[2]
	}
	match := jobReference.FindStringSubmatch(text)
	if match == nil {
		return kind, target, false
	}
	quoted, name, index := match[1] != "", match[2], match[3]
	target.element = cluster.NoElement
	if element, ok := parseWhole(index); ok {
		target.element = int32(element)
	}
	if number, err := strconv.ParseUint(name, 10, 62); err == nil && !quoted {
		target.number = int64(number)
	} else {
		target.name = name
	}
	return kind, target, true
}

const maxNesting = 100

// splitConditions returns the operands of an operator, through any brackets.
func splitConditions(text, operator string, nesting int) ([]string, error) {
	if nesting > maxNesting {
		return nil, fmt.Errorf("expected at most %d levels of brackets", maxNesting)
	}
	text = strings.TrimSpace(text)
	var pieces []string
	var quote byte
	depth, start, firstClose := 0, 0, 0
	for i := 0; i < len(text) && depth >= 0; i++ {
		switch c := text[i]; {
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'':
			quote = c
		case c == '(':
			depth++
		case c == ')':
			if depth--; depth == 0 && firstClose == 0 {
				firstClose = i
			}
		case depth == 0 && i >= start && strings.HasPrefix(text[i:], operator):
			pieces, start = append(pieces, text[start:i]), i+len(operator)
		}
	}
	switch {
	case text == "" || depth != 0 || quote != 0:
		return nil, errors.New("expected conditions like done(7) && ended(prep), with brackets and quotes closed")
	case pieces != nil:
		pieces = append(pieces, text[start:])
	case text[0] == '(' && firstClose == len(text)-1:
		pieces = []string{text[1:firstClose]}
	default:
		return []string{text}, nil
	}
	var operands []string
	for _, piece := range pieces {
		inner, err := splitConditions(piece, operator, nesting+1)
		if err != nil {
			return nil, err
		}
		operands = append(operands, inner...)
	}
	return operands, nil
}
