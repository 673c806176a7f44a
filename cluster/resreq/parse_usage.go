package resreq

import (
	"slices"
	"strconv"
	"strings"

	"github.com/whypend/whypend/cluster/units"
)

// scopeNames lists the spelling of each Scope, by value.
func scopeNames() []string { return []string{"host", "task", "job", "slot", "block", "any", "unit"} }

// rusage reads the inside of rusage[a || b], or of rusage[a] || rusage[b], and
// adds each side to each of the choices that d has so far.
func (p *parser) rusage(d *draft) {
	start, before := p.mark(), d.choices
	if before == nil {
		before = [][]Usage{nil}
	}
	var sides [][]Usage
	for more := true; more; more = p.accept("||") || p.acceptOtherRusage() {
		var side []Usage
		p.items(func() {
			if usage, ok := p.usage(); ok {
				side = p.withUsage(side, usage)
			}
		})
		sides = append(sides, side)
		if !p.checkAlternatives(start, len(before)*len(sides)) {
			return
		}
	}
	if d.choices == nil {
		d.choices = sides
		return
	}
	d.choices = nil
	for _, earlier := range before {
		for _, side := range sides {
			both := earlier
			if len(sides) > 1 {
				both = slices.Clone(earlier)
			}
			for _, usage := range side {
				both = p.withUsage(both, usage)
			}
			d.choices = append(d.choices, both)
		}
	}
}

func (p *parser) acceptOtherRusage() bool {
	start := p.at
	if p.accept("]") && p.accept("||") && p.accept("rusage") && p.accept("[") {
		return true
	}
	p.rewind(start)
	return false
}

// withUsage adds usage to list, in place of any of the same resource.
func (p *parser) withUsage(list []Usage, usage Usage) []Usage {
	i := slices.IndexFunc(list, func(u Usage) bool { return u.Resource == usage.Resource })
	if i < 0 {
		if len(list) == maxUsages {
			p.failAt(p.at, "more than %d resources in rusage", maxUsages)
		}
		return append(list, usage)
	}
	if list[i] != usage {
		p.warn("rusage: %.40q is given twice; the last one counts", usage.Resource)
	}
	list[i] = usage
	return list
}

// usage reads NAME=AMOUNT[/SCOPE], and reports whether anything is to be held.
func (p *parser) usage() (Usage, bool) {
	literal := isQuote(p.peek())
	name := p.name("a resource, as in mem=4G")
	p.expect("=", "and an amount")
	if !literal {
		if isUsageOption(name) {
			p.skipTo(":,|")
			p.warn("rusage: %s is not modelled; amounts are held for the whole run", name)
			return Usage{}, false
		}
		name = p.site.resourceName(name)
	}
	kind := p.site.kind(name)
	usage := p.phases(name, kind)
	usage.Scope = p.scope(kind)
	switch {
	case name == "slots":
		p.warn("rusage: slots is ignored; each task takes one slot")
		return usage, false
	case !kind.isResource() && loadIndex(name) != "":
		p.warn("rusage: load is not modelled, so %s is ignored", name)
		return usage, false
	case !kind.isResource():
		p.warn("rusage: the cluster has no resource %.40q", name)
	case usage.Size && !kind.isSize():
		p.warn("rusage: %.40q is a count, but is given a size", name)
	}
	return usage, true
}

func isUsageOption(name string) bool {
	return name == "duration" || name == "decay" || name == "threshold"
}

// phases reads one amount, or the largest of several in parentheses.
func (p *parser) phases(name string, kind NameKind) Usage {
	if !p.accept("(") {
		return p.amount(name, kind)
	}
	largest := p.amount(name, kind)
	for p.err == nil && !p.accept(")") {
		if next := p.amount(name, kind); next.Amount > largest.Amount {
			largest = next
		}
	}
	p.warn("rusage: phases are not modelled; the largest amount of %.40q is held for the whole run", name)
	return largest
}

func (p *parser) amount(name string, kind NameKind) Usage {
	start := p.mark()
	text := p.take(isNameByte)
	usage := Usage{Resource: name, Size: kind.isSize()}
	var err error
	switch {
	case text == "all" && !kind.isShared():
		usage.All = true
	case isDecimal(text) && !usage.Size:
		whole, fraction, _ := strings.Cut(text, ".")
		count, err := strconv.ParseUint("0"+whole, 10, 61)
		if err != nil {
			p.failAt(start, "the amount %.40s is too large", text)
		}
		if usage.Amount = int64(count); strings.Trim(fraction, "0") != "" {
			usage.Amount++
		}
	case isDecimal(text) || units.HasSizeUnit(text):
		if usage.Amount, err = units.ParseSize(text, unitOrDefault(p.site.Unit)); err != nil {
			p.failAt(start, "%v", err)
		}
		usage.Size = usage.Size || usage.Amount > 0
	default:
		p.rewind(start)
		p.failExpected("an amount such as 2 or 4G")
	}
	return usage
}

func (p *parser) scope(kind NameKind) Scope {
	switch {
	case p.accept("/"):
		start := p.mark()
		word := p.take(isLetter)
		scope := slices.Index(scopeNames(), word)
		if scope < 0 {
			p.failUnknown(start, "scope", word, scopeNames()...)
		}
		return Scope(max(scope, 0))
	case kind.isShared():
		return PerJob
	case p.site.PerTask:
		return PerTask
	}
	return PerHost
}
