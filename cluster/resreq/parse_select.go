package resreq

import "strings"

// maxHyphenated bounds the look ahead for a name with hyphens, which would
// otherwise make a long subtraction cost the square of its length.
const maxHyphenated = 128

// selection reads a whole expression, less the tests that reject no host.
func (p *parser) selection() *Expr {
	e := p.chain(orChain)
	if p.err != nil {
		return nil
	}
	e = e.pruned(true)
	e.walk(func(e *Expr) {
		if e.kind == nameExpr || e.kind == definedExpr {
			p.checkKnown("select", e.name)
		}
	})
	return e
}

func (p *parser) checkKnown(section, name string) {
	if p.site.kind(name) == Unknown {
		p.warn("%s: no host has %.40q", section, name)
	}
}

// chain reads operands joined by the operators of one kind.
func (p *parser) chain(kind exprKind) *Expr {
	if kind > productChain {
		return p.unary()
	}
	first := p.chain(kind + 1)
	op := p.operator(kind)
	if op == "" {
		return first
	}
	operands := append(make([]*Expr, 0, 2), first)
	var operators []operator
	for ; op != ""; op = p.operator(kind) {
		if kind > andChain {
			operators = append(operators, op)
		}
		if kind == equalityChain {
			operands = append(operands, p.comparand())
		} else {
			operands = append(operands, p.chain(kind+1))
		}
	}
	if kind <= andChain {
		return join(kind, operands)
	}
	return &Expr{kind: kind, operands: operands, operators: operators}
}

// operator consumes the next operator if it is of this kind of chain.
func (p *parser) operator(kind exprKind) operator {
	switch kind {
	case orChain:
		return p.oneOf("||")
	case andChain:
		return p.oneOf("&&", ",")
	case equalityChain:
		if p.accept("==") || p.accept("=") {
			return "=="
		}
		return p.oneOf("!=")
	case orderChain:
		return p.oneOf("<=", "<", ">=", ">")
	case sumChain:
		return p.oneOf("+", "-")
	}
	return p.oneOf("*", "/")
}

func (p *parser) oneOf(operators ...operator) operator {
	next := p.peek()
	for _, op := range operators {
		if op[0] == next && p.accept(string(op)) {
			return op
		}
	}
	return ""
}

// comparand reads the right side of == or !=: a word, unless it is arithmetic
// or in parentheses.
func (p *parser) comparand() *Expr {
	start, next := p.mark(), p.peek()
	if !isQuote(next) && !isWordByte(next) {
		return p.chain(orderChain)
	}
	word := &Expr{kind: wordExpr, text: p.word("a value")}
	end := p.at
	if p.accept("*") && (p.peek() == 0 || strings.IndexByte(")]}&|,=!", p.peek()) >= 0 || p.seesSection()) {
		word.kind = prefixExpr
		return word
	}
	p.rewind(end)
	computes := strings.IndexByte("+-*/<>", p.peek()) >= 0 && numeral(word.text).Kind != Missing
	if !isQuote(next) && (computes || word.text == "-") {
		p.rewind(start)
		return p.chain(orderChain)
	}
	return word
}

func (p *parser) unary() *Expr {
	op := p.oneOf("!", "-", "(")
	if op == "" {
		return p.operand()
	}
	if p.depth == maxDepth {
		p.failAt(p.at-1, "nesting stops at %d levels", maxDepth)
		return nil
	}
	p.depth++
	defer func() { p.depth-- }()
	switch op {
	case "!":
		return Not(p.unary())
	case "-":
		return &Expr{kind: negativeExpr, operands: []*Expr{p.unary()}}
	}
	e := p.chain(orChain)
	p.expect(")", "or an operator")
	return e
}

func (p *parser) operand() *Expr {
	start := p.mark()
	if next := p.peek(); isDigit(next) || next == '.' {
		text := p.take(isNameByte)
		if numeral(text).Kind == Missing {
			p.failAt(start, "%.40q is not a number or a size; if it is a name, put it in quotes", text)
		} else if !isDecimal(text) && p.site.kind(text) != Unknown {
			p.warn("select: %.40q is read as a size; for the attribute, put it in quotes", text)
		}
		return &Expr{kind: numberExpr, text: text}
	}
	e := p.reference()
	if e.text == "defined" && p.accept("(") {
		if e = p.reference(); e.kind == nameExpr {
			e.kind = definedExpr
		}
		p.expect(")", "to close defined(")
	}
	return e
}

// reference reads a name.
func (p *parser) reference() *Expr {
	if isQuote(p.peek()) {
		return Name(p.name("a name"))
	}
	if !isLetter(p.peek()) {
		p.failExpected(`a name, a number or "("`)
	}
	if name := p.hyphenatedName(); name != "" {
		return Name(name)
	}
	text := p.take(isNameByte)
	e := &Expr{kind: nameExpr, name: p.site.selectName(text), text: text}
	if loadIndex(e.name) != "" && p.site.kind(e.name) == Unknown {
		p.warn("select: load is not modelled, so the test of %s rejects no host", text)
		e.kind = loadExpr
	}
	return e
}

// hyphenatedName consumes a word like avx-512 if the cluster has such a name.
// As a subtraction it would be true on every host.
func (p *parser) hyphenatedName() string {
	ahead := scanner{text: p.text[p.at:min(p.at+maxHyphenated, len(p.text))]}
	word := ahead.take(isWordByte)
	if !strings.Contains(word, "-") || p.site.kind(word) == Unknown {
		return ""
	}
	p.at += len(word)
	return word
}
