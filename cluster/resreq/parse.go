package resreq

import (
	"fmt"
	"slices"
	"strings"
)

// A requirement that exceeds one of these limits is refused.
const (
	maxDepth        = 100
	maxMembers      = 64
	maxAlternatives = 64
	maxUsages       = 256 // resources in one member's rusage
)

const countOmitted = "only the last member may omit its count, as in 2*{...} + {...}"

type parser struct {
	scanner
	site  Site
	depth int // of parentheses and unary operators
}

// A draft is a Single whose sections are still being read.
type draft struct {
	Single
	tests   []*Expr
	choices [][]Usage // one for each side of "||" in rusage
	hasSpan bool
}

// Parse reads a requirement, which is nil if it asks for nothing. The warnings
// name what is well formed but not modelled. An error names the column.
func Parse(text string, site Site) (*Requirement, []string, error) {
	p := parser{scanner: scanner{text: text}, site: site}
	var terms []Term
	if p.sees("{") {
		terms = p.alternatives()
	} else {
		terms = p.term()
	}
	p.expectEnd()
	return p.result(terms)
}

// ParseAll reads the several -R options of one job as one requirement.
func ParseAll(texts []string, site Site) (*Requirement, []string, error) {
	texts = slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return strings.TrimSpace(text) == "" })
	if len(texts) == 1 {
		return Parse(texts[0], site)
	}
	p := parser{site: site}
	var d draft
	for _, text := range texts {
		p.text, p.at = text, 0
		if p.sees("{") || p.seesCount() {
			p.failAt(p.at, "a requirement with braces must be the only one")
		}
		p.sections(&d)
		if p.expectEnd(); p.err != nil {
			break
		}
	}
	return p.result(d.terms())
}

func (p *parser) expectEnd() {
	if p.mark() < len(p.text) {
		p.failExpected("a section such as rusage[...], or the end")
	}
}

func (p *parser) result(terms []Term) (*Requirement, []string, error) {
	if p.err != nil {
		return nil, nil, p.err
	}
	return ofTerms(terms), p.warnings, nil
}

// alternatives reads {term} || {term}.
func (p *parser) alternatives() []Term {
	var all []Term
	for more := true; more; more = p.accept("||") {
		start := p.mark()
		p.expect("{", "to open an alternative")
		terms := p.term()
		p.expect("}", "or a section")
		if p.sees("+") {
			p.failAt(start, countOmitted)
		}
		p.commonSame(terms)
		if p.accept("@") {
			minutes := p.take(isDigit)
			if minutes == "" {
				p.failExpected(`minutes after "@"`)
			}
			p.warn("the delay @%.20s is not modelled: every alternative is tried at once", minutes)
		}
		all = append(all, terms...)
		p.checkAlternatives(start, len(all))
	}
	return all
}

// checkAlternatives fails if count is too many, and reports whether parsing can go on.
func (p *parser) checkAlternatives(at, count int) bool {
	if count > maxAlternatives {
		p.failAt(at, "more than %d alternatives", maxAlternatives)
	}
	return p.err == nil
}

// term reads a single or a compound requirement. It returns a Term for each
// way to choose among the sides of "||" in rusage.
func (p *parser) term() []Term {
	if !p.sees("{") && !p.seesCount() {
		return p.single()
	}
	terms := []Term{{Compound: true}}
	for members, more := 1, true; more; members++ {
		start, count := p.mark(), 0
		if !p.sees("{") {
			count = p.count("tasks")
			p.expect("*", "after a member's count")
		}
		p.expect("{", "to open a member")
		choices := p.single()
		p.expect("}", "or a section")
		if more = p.accept("+"); more && count == 0 {
			p.failAt(start, countOmitted)
		}
		if members > maxMembers {
			p.failAt(start, "more than %d members", maxMembers)
		}
		if !p.checkAlternatives(start, len(terms)*len(choices)) {
			return nil
		}
		if members == 1 && count == 0 {
			terms = choices // braces round a single requirement add nothing
		} else {
			terms = withMember(terms, count, choices)
		}
	}
	p.commonSame(terms)
	return terms
}

// withMember returns each term extended by each choice for its next member.
func withMember(terms []Term, count int, choices []Term) []Term {
	var longer []Term
	for _, term := range terms {
		for _, choice := range choices {
			member := Member{count, choice.Members[0].Single}
			longer = append(longer, Term{Members: append(slices.Clip(term.Members), member), Compound: true})
		}
	}
	return longer
}

// seesCount tells 4*{...} from an expression that starts with a product.
func (p *parser) seesCount() bool {
	ahead := p.scanner
	return ahead.take(isDigit) != "" && ahead.accept("*") && ahead.sees("{")
}

// commonSame reads a same[...] that follows the closing brace of terms.
func (p *parser) commonSame(terms []Term) {
	if !p.accept("same") {
		return
	}
	p.expect("[", "after same")
	names := p.same()
	p.closeSection("same")
	for i := range terms {
		same := &terms[i].Same
		if !terms[i].Compound {
			same = &terms[i].Members[0].Same
		}
		*same = slices.Concat(*same, names)
	}
}

func (p *parser) single() []Term {
	var d draft
	p.sections(&d)
	return d.terms()
}

func (d *draft) terms() []Term {
	d.Select = And(d.tests...)
	terms := make([]Term, max(len(d.choices), 1))
	for i := range terms {
		if len(d.choices) > 0 {
			d.Usage = d.choices[i]
		}
		terms[i].Members = []Member{{Single: d.Single}}
	}
	return terms
}

func (p *parser) seesSection() bool {
	ahead := p.scanner
	return ahead.take(isLetter) != "" && ahead.sees("[")
}

// sections adds to d a leading expression, if there is one, and each section.
func (p *parser) sections(d *draft) {
	if p.peek() != 0 && !p.sees("}") && !p.seesSection() {
		d.tests = append(d.tests, p.selection())
	}
	for p.seesSection() {
		start := p.mark()
		name := p.take(isLetter)
		p.accept("[")
		switch name {
		case "select":
			if !p.sees("]") {
				d.tests = append(d.tests, p.selection())
			}
		case "order":
			d.Order = append(d.Order, p.order()...)
		case "rusage":
			p.rusage(d)
		case "span":
			span := p.span()
			if d.hasSpan && span != d.Span {
				p.warn("span is given twice; the last one counts")
			}
			d.Span, d.hasSpan = span, true
		case "same":
			d.Same = append(d.Same, p.same()...)
		case "cu":
			units := p.computeUnits()
			if d.Units != (ComputeUnits{}) && units != d.Units {
				p.warn("cu is given twice; the last one counts")
			}
			d.Units = units
		case "place":
			p.place(&d.Place)
		case "affinity":
			p.skipTo("")
			p.warn("affinity[...] is not modelled: each task takes one slot")
		default:
			p.failUnknown(start, "section", name, "select", "order", "rusage", "span", "same", "cu", "affinity", "place")
		}
		p.closeSection(name)
	}
}

func (p *parser) closeSection(name string) {
	if !p.accept("]") {
		p.failExpected(fmt.Sprintf(`"]" to close %s[`, name))
	}
}

// items calls read for each item of a list, which may be empty.
func (p *parser) items(read func()) {
	for more := !p.sees("]"); more; more = p.accept(":") || p.accept(",") {
		read()
	}
}
