package request

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster/resreq"
)

const (
	maxNesting      = 50
	maxAlternatives = 64
	maxComponents   = 64
)

// A constraint is a parsed --constraint.
type constraint struct {
	// choices has one expression, or one for each side of [a|b], which all the
	// job's nodes must meet in the same way. A nil expression admits any node.
	choices []*resreq.Expr
	counted bool // it has a term such as a*2, which is left out
}

type constraintParser struct {
	rest      string
	attribute func(feature string) string
	counted   bool
}

var errConstraint = errors.New("expected features joined by & or |, such as ib&(amd|intel) or [rack1|rack2]")

func parseConstraint(text string, attribute func(feature string) string) (constraint, error) {
	p := constraintParser{rest: strings.ReplaceAll(text, " ", ""), attribute: attribute}
	if p.rest == "" {
		return constraint{choices: []*resreq.Expr{nil}}, nil
	}
	choices, err := p.sequence(0, false)
	if err == nil && p.rest != "" {
		err = errConstraint
	}
	return constraint{choices, p.counted}, err
}

// CheckConstraint says what is wrong with a value of --constraint or --prefer, if anything.
func CheckConstraint(text string) error {
	_, err := parseConstraint(text, func(feature string) string { return feature })
	return err
}

func (p *constraintParser) take(token string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, token)
	return found
}

// sequence reads operands from left to right: in Slurm, & binds no tighter than |.
func (p *constraintParser) sequence(depth int, bracketed bool) ([]*resreq.Expr, error) {
	left, err := p.operand(depth)
	for wasAnd := false; err == nil; {
		and := p.take("&") || p.take(",")
		if !and && !p.take("|") {
			break
		}
		if and != wasAnd {
			depth++ // a change of operator nests the expression
		}
		wasAnd = and
		var right []*resreq.Expr
		if right, err = p.operand(depth); err != nil {
			break
		}
		switch {
		case and:
			left = bothOf(left, right)
		case bracketed:
			left = append(left, right...)
		default:
			left = []*resreq.Expr{anyOf(append(left, right...))}
		}
		if len(left) > maxAlternatives {
			err = fmt.Errorf("a constraint may have at most %d alternatives", maxAlternatives)
		}
	}
	return left, err
}

func (p *constraintParser) operand(depth int) (choices []*resreq.Expr, err error) {
	switch {
	case depth > maxNesting:
		return nil, fmt.Errorf("a constraint may be nested at most %d levels deep", maxNesting)
	case p.take("!"):
		if choices, err = p.operand(depth + 1); err == nil && anyOf(choices) != nil {
			choices = []*resreq.Expr{resreq.Not(anyOf(choices))}
		}
	case p.take("("):
		if choices, err = p.sequence(depth+1, false); err == nil && !p.take(")") {
			err = errConstraint
		}
	case p.take("["):
		if choices, err = p.sequence(depth+1, true); err == nil && !p.take("]") {
			err = errConstraint
		}
	default:
		end := strings.IndexAny(p.rest+"&", `&|,()[]*!"'`)
		if end == 0 {
			return nil, errConstraint
		}
		choices = []*resreq.Expr{resreq.Name(p.attribute(p.rest[:end]))}
		p.rest = p.rest[end:]
	}
	if err == nil && p.take("*") {
		p.rest, p.counted = strings.TrimLeft(p.rest, "0123456789"), true
		choices = []*resreq.Expr{nil}
	}
	return choices, err
}

func bothOf(left, right []*resreq.Expr) []*resreq.Expr {
	var pairs []*resreq.Expr
	for _, l := range left {
		for _, r := range right {
			pairs = append(pairs, resreq.And(l, r))
		}
	}
	return pairs
}

// anyOf admits a node that meets one of the choices.
func anyOf(choices []*resreq.Expr) *resreq.Expr {
	if slices.Contains(choices, nil) {
		return nil
	}
	return resreq.Or(choices...)
}
