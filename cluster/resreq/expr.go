package resreq

import (
	"slices"
	"strings"
)

// An Expr is an immutable select expression. The nil Expr matches every host.
//
// Operators that bind equally form one flat chain, so the tree is only as deep
// as its parentheses, which the parser bounds.
type Expr struct {
	kind      exprKind
	name      string     // of a name or a defined(), with aliases resolved
	text      string     // a name or a number as it is printed; a word without its quotes
	operands  []*Expr    // one under ! and -, several in a chain
	operators []operator // between the operands of a chain other than && and ||
}

// Kinds are listed from the loosest binding to the tightest.
type exprKind uint8

const (
	orChain exprKind = iota
	andChain
	equalityChain
	orderChain
	sumChain
	productChain
	notExpr
	negativeExpr
	nameExpr
	definedExpr
	numberExpr
	wordExpr   // only to the right of == or !=
	prefixExpr // likewise: word*
	loadExpr   // a measure of load; only while parsing
)

// An operator is held as it is printed.
type operator string

// Name tests that a host has a true attribute, or some of a resource free.
// The name is taken as it stands, never as an alias or a measure of load.
func Name(name string) *Expr {
	text := name
	if !isIdentifier(name) || loadIndex(name) != "" || (Site{}).selectName(name) != name {
		text = quote(name)
	}
	return &Expr{kind: nameExpr, name: name, text: text}
}

// Equal is name==text.
func Equal(name, text string) *Expr { return compareWord(name, wordExpr, text) }

// HasPrefix is name==text*.
func HasPrefix(name, text string) *Expr { return compareWord(name, prefixExpr, text) }

func compareWord(name string, kind exprKind, text string) *Expr {
	return &Expr{kind: equalityChain, operands: []*Expr{Name(name), {kind: kind, text: text}}, operators: []operator{"=="}}
}

// Not is !e, or nil if e is nil.
func Not(e *Expr) *Expr {
	if e == nil {
		return nil
	}
	return &Expr{kind: notExpr, operands: []*Expr{e}}
}

// And joins with && the operands that are not nil.
func And(operands ...*Expr) *Expr { return join(andChain, operands) }

// Or joins with || the operands that are not nil.
func Or(operands ...*Expr) *Expr { return join(orChain, operands) }

func join(kind exprKind, operands []*Expr) *Expr {
	var flat []*Expr
	for _, e := range operands {
		switch {
		case e == nil:
		case e.kind == kind:
			flat = append(flat, e.operands...)
		default:
			flat = append(flat, e)
		}
	}
	switch len(flat) {
	case 0:
		return nil
	case 1:
		return flat[0]
	}
	return &Expr{kind: kind, operands: flat}
}

// Conjuncts returns the tests that a host must each pass.
func (e *Expr) Conjuncts() []*Expr {
	switch {
	case e == nil:
		return nil
	case e.kind == andChain:
		return slices.Clone(e.operands)
	}
	return []*Expr{e}
}

// Names returns the names that e reads, each once, in order of appearance and
// with aliases resolved.
func (e *Expr) Names() []string {
	var names []string
	seen := map[string]bool{}
	e.walk(func(e *Expr) {
		if (e.kind == nameExpr || e.kind == definedExpr) && !seen[e.name] {
			seen[e.name] = true
			names = append(names, e.name)
		}
	})
	return names
}

// walk visits the parts of e whose value can depend on the host.
func (e *Expr) walk(visit func(*Expr)) {
	if e == nil || e.isWildcard() {
		return
	}
	visit(e)
	for _, operand := range e.operands {
		operand.walk(visit)
	}
}

// isWildcard reports whether e compares type or model with any or local,
// which every host equals.
func (e *Expr) isWildcard() bool {
	if e.kind != equalityChain || len(e.operands) != 2 {
		return false
	}
	left, right := e.operands[0], e.operands[1]
	return left.kind == nameExpr && (left.name == "type" || left.name == "model") &&
		right.kind == wordExpr && (right.text == "any" || right.text == "local")
}

// pruned returns e without the tests that reject no host: those of load, and
// type==any. Each such test is taken to have the value that lets the host pass.
// That value is wanted: true at the top, and the opposite under each "!". A nil
// result means that the whole of e has that value.
func (e *Expr) pruned(wanted bool) *Expr {
	switch e.kind {
	case notExpr:
		return Not(e.operands[0].pruned(!wanted))
	case andChain, orChain:
		oneDecides := wanted == (e.kind == orChain)
		kept := make([]*Expr, len(e.operands))
		for i, operand := range e.operands {
			if kept[i] = operand.pruned(wanted); kept[i] == nil && oneDecides {
				return nil
			}
		}
		return join(e.kind, kept)
	}
	drop := e.isWildcard() && wanted == (e.operators[0] == "==")
	e.walk(func(e *Expr) { drop = drop || e.kind == loadExpr })
	if drop {
		return nil
	}
	return e
}

// String prints e with only the parentheses that it needs; nil is empty.
func (e *Expr) String() string {
	if e == nil {
		return ""
	}
	var b strings.Builder
	e.write(&b, false)
	return b.String()
}

func (e *Expr) write(b *strings.Builder, parenthesized bool) {
	if parenthesized {
		b.WriteByte('(')
	}
	switch e.kind {
	case nameExpr, numberExpr:
		b.WriteString(e.text)
	case definedExpr:
		b.WriteString("defined(" + e.text + ")")
	case wordExpr:
		b.WriteString(quoteWord(e.text))
	case prefixExpr:
		b.WriteString(quoteWord(e.text) + "*")
	case notExpr:
		b.WriteByte('!')
		e.operands[0].write(b, e.operands[0].kind < notExpr)
	case negativeExpr:
		b.WriteByte('-')
		e.operands[0].write(b, e.operands[0].kind < notExpr)
	default:
		e.writeChain(b)
	}
	if parenthesized {
		b.WriteByte(')')
	}
}

func (e *Expr) writeChain(b *strings.Builder) {
	e.operands[0].write(b, e.operands[0].kind <= e.kind)
	for i, operand := range e.operands[1:] {
		switch e.kind {
		case orChain:
			b.WriteString(" || ")
		case andChain:
			b.WriteString(" && ")
		case sumChain, productChain: // spaced, as a-b can be a name
			b.WriteString(" " + string(e.operators[i]) + " ")
		default:
			b.WriteString(string(e.operators[i]))
		}
		wouldReadAsWord := e.kind == equalityChain && operand.kind < wordExpr
		operand.write(b, operand.kind <= e.kind || wouldReadAsWord)
	}
}
