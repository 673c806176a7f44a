package resreq

import (
	"math"
	"strings"
)

// Bind returns the test of e on a host, which allocates nothing and is as safe
// for concurrent use as the columns are. Sizes are compared in unit (0: a
// megabyte), so that is what a bare number beside one counts.
//
// Bind asks column for each of e's Names. Those of resources (slots, mem, gpu
// and the rest) mean what is free; maxslots, maxmem, ngpus, maxtmp and maxswp
// mean totals; hname is the host's name. A nil column is missing on every host.
func (e *Expr) Bind(unit int64, column func(name string) func(host int) Value) func(host int) bool {
	if e == nil {
		return func(int) bool { return true }
	}
	value := binder{float64(unitOrDefault(unit)), column}.bind(e)
	return func(host int) bool {
		n := value(host)
		return n != 0 && !math.IsNaN(n)
	}
}

// A formula gives an expression's value on a host. Division by zero gives
// NaN, which every operator passes on, so that it rejects the host.
type formula func(host int) float64

type binder struct {
	unit   float64
	column func(name string) func(host int) Value
}

func (b binder) bind(e *Expr) formula {
	switch e.kind {
	case numberExpr:
		n := numeral(e.text).in(b.unit)
		return func(int) float64 { return n }
	case nameExpr:
		read := b.values(e)
		return func(host int) float64 { return read(host).in(b.unit) }
	case definedExpr:
		read := b.lookup(e.name)
		return func(host int) float64 { return truth(read(host).Kind != Missing) }
	case notExpr:
		operand := b.bind(e.operands[0])
		return func(host int) float64 { return operator("==").apply(operand(host), 0) }
	case negativeExpr:
		operand := b.bind(e.operands[0])
		return func(host int) float64 { return -operand(host) }
	case andChain, orChain:
		return b.logic(e)
	case equalityChain:
		return b.equality(e)
	}
	operands := b.bindAll(e.operands)
	return func(host int) float64 {
		n := operands[0](host)
		for i, op := range e.operators {
			n = op.apply(n, operands[i+1](host))
		}
		return n
	}
}

func (b binder) bindAll(operands []*Expr) []formula {
	formulas := make([]formula, len(operands))
	for i, operand := range operands {
		formulas[i] = b.bind(operand)
	}
	return formulas
}

func (b binder) lookup(name string) func(host int) Value {
	if read := b.column(name); read != nil {
		return read
	}
	return func(int) Value { return Value{} }
}

// values is like bind, for an operand of ==, where text must stay text.
func (b binder) values(e *Expr) func(host int) Value {
	if e.kind == nameExpr {
		return b.lookup(e.name)
	}
	value := b.bind(e)
	return func(host int) Value { return NumberValue(value(host)) }
}

// logic binds a chain of && or ||. It stops at the first operand that decides it.
func (b binder) logic(e *Expr) formula {
	operands, decisive := b.bindAll(e.operands), e.kind == orChain
	return func(host int) float64 {
		for _, operand := range operands {
			n := operand(host)
			if math.IsNaN(n) {
				return n
			}
			if (n != 0) == decisive {
				return truth(decisive)
			}
		}
		return truth(!decisive)
	}
}

func (b binder) equality(e *Expr) formula {
	if e.isWildcard() {
		n := truth(e.operators[0] == "==")
		return func(int) float64 { return n }
	}
	first := b.values(e.operands[0])
	tests := make([]func(left Value, host int) float64, len(e.operators))
	for i := range tests {
		tests[i] = b.equals(e.operands[i+1])
	}
	return func(host int) float64 {
		left := first(host)
		for i, test := range tests {
			if math.IsNaN(left.Number) {
				break
			}
			n := test(left, host)
			if e.operators[i] == "!=" {
				n = 1 - n
			}
			left = NumberValue(n)
		}
		return left.Number
	}
}

// equals returns the test of whether a value equals right.
func (b binder) equals(right *Expr) func(left Value, host int) float64 {
	switch right.kind {
	case prefixExpr:
		return func(left Value, _ int) float64 {
			return truth(left.Kind == Text && strings.HasPrefix(left.Text, right.text))
		}
	case wordExpr:
		number := numeral(right.text)
		if right.text == "true" { // an attribute written as true is kept as 1
			number = NumberValue(1)
		}
		return func(left Value, _ int) float64 {
			if left.Kind == Text || number.Kind == Missing {
				return truth(left.Kind == Text && left.Text == right.text)
			}
			return b.compare(left, number)
		}
	}
	read := b.values(right)
	return func(left Value, host int) float64 { return b.compare(left, read(host)) }
}

func (b binder) compare(left, right Value) float64 {
	if (left.Kind == Text || right.Kind == Text) && !math.IsNaN(right.Number) {
		return truth(left == right)
	}
	return operator("==").apply(left.in(b.unit), right.in(b.unit))
}

func (op operator) apply(x, y float64) float64 {
	if math.IsNaN(x) || math.IsNaN(y) || (op == "/" && y == 0) {
		return math.NaN()
	}
	switch op {
	case "+":
		return x + y
	case "-":
		return x - y
	case "*":
		return x * y
	case "/":
		return x / y
	case "<":
		return truth(x < y)
	case "<=":
		return truth(x <= y)
	case ">":
		return truth(x > y)
	case ">=":
		return truth(x >= y)
	}
	return truth(x == y)
}

func truth(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
