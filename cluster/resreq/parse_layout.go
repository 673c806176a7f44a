package resreq

import "github.com/whypend/whypend/cluster/hostlist"

// This file reads the sections that say how tasks are laid out over hosts.
// Each method starts after the "[" and stops before the "]".

func (p *parser) order() []OrderKey {
	start := p.at
	if p.accept("r15s") && p.accept(":") && p.accept("pg") && p.sees("]") &&
		p.site.kind("r15s") == Unknown && p.site.kind("pg") == Unknown {
		return nil // LSF's default, which it prints for every job
	}
	p.rewind(start)
	if p.accept("!") {
		p.warn(`order: "!" is not modelled`)
	}
	var keys []OrderKey
	p.items(func() {
		reverse, literal := p.accept("-"), isQuote(p.peek())
		word := p.name("a resource to order hosts by")
		name := word
		if !literal {
			name = p.site.resourceName(word)
		}
		switch kind := p.site.kind(name); {
		case kind.isResource() && !kind.isShared():
			keys = append(keys, OrderKey{name, reverse})
		case loadIndex(name) != "":
			p.warn("order: load is not modelled, so %s is ignored", word)
		default:
			p.warn("order: %.40q is not a resource of the hosts, so it is ignored", word)
		}
	})
	return keys
}

func (p *parser) span() Span {
	var span Span
	p.items(func() {
		if p.acceptTileForType() {
			return
		}
		start := p.mark()
		switch key := p.word("hosts, ptile, block or stripe"); key {
		case "hosts":
			span.MinHosts, span.MaxHosts = p.hostRange()
		case "ptile":
			span.Tile, span.TileHost = p.tile()
		case "block":
			p.expect("=", "after block")
			span.Block = p.count("tasks")
		case "stripe":
			span.Stripe, span.StripeMax = true, 0
			if p.accept("=") {
				span.StripeMax = p.count("tasks")
			}
		case "gtile":
			p.skipTo(":,")
			p.warn("span: gtile is not modelled")
		default:
			p.failUnknown(start, "span key", key, "hosts", "ptile", "block", "stripe", "gtile")
		}
	})
	return span
}

func (p *parser) hostRange() (low, high int) {
	p.expect("=", "after hosts")
	if p.accept("-1") {
		return 0, 0
	}
	start := p.mark()
	low = p.count("hosts")
	if !p.accept("-") {
		return low, low
	}
	if high = p.count("hosts"); high < low {
		p.failAt(start, "the range of hosts %d-%d runs backwards", low, high)
	}
	return low, high
}

func (p *parser) tile() (tasks int, wholeHost bool) {
	p.expect("=", "after ptile")
	switch {
	case p.accept("'!'") || p.accept(`"!"`) || p.accept("!"):
		return 0, true
	case !isDigit(p.peek()) && p.acceptTileForType():
		return 0, false
	}
	return p.count("tasks"), false
}

// acceptTileForType skips one TYPE:N of a ptile list.
func (p *parser) acceptTileForType() bool {
	start := p.at
	if p.take(isWordByte) != "" && p.accept(":") && p.take(isDigit) != "" {
		p.warn("span: ptile by host type or model is not modelled")
		return true
	}
	p.rewind(start)
	return false
}

func (p *parser) same() []string {
	var names []string
	p.items(func() {
		name := p.name("an attribute")
		p.checkKnown("same", name)
		names = append(names, name)
	})
	return names
}

func (p *parser) computeUnits() ComputeUnits {
	units := ComputeUnits{Attribute: "cu"}
	p.items(func() {
		start := p.mark()
		switch key := p.word("type or maxcus"); key {
		case "type":
			p.expect("=", "after type")
			units.Attribute = p.name("an attribute")
		case "maxcus":
			p.expect("=", "after maxcus")
			units.Max = p.count("compute units")
		case "pref", "balance", "excl", "usablecuslots":
			p.skipTo(":,")
			p.warn("cu: %s is not modelled", key)
		default:
			p.failUnknown(start, "cu key", key, "type", "maxcus", "pref", "balance", "excl", "usablecuslots")
		}
	})
	p.checkKnown("cu", units.Attribute)
	return units
}

func (p *parser) place(place *Place) {
	p.items(func() {
		start := p.mark()
		switch key := p.word("queue, include, exclude, exclusive, cores, bind or socket"); key {
		case "queue":
			place.Queue = p.placeValue()
		case "include":
			place.Include = p.placeHosts()
		case "exclude":
			place.Exclude = p.placeHosts()
		case "exclusive":
			place.Exclusive = true
		case "cores":
			place.Cores = true
		case "bind":
			place.Bind = true
		case "socket":
			p.expect("=", "after socket")
			place.PerSocket = p.count("tasks")
		default:
			p.failUnknown(start, "place key", key, "queue", "include", "exclude", "exclusive", "cores", "bind", "socket")
		}
	})
}

// placeValue reads "=" and a value, which may hold commas and brackets.
func (p *parser) placeValue() string {
	p.expect("=", "and a name")
	if isQuote(p.peek()) {
		return p.name("a name")
	}
	value := p.skipTo(": \t\r\n")
	if value == "" {
		p.failExpected("a name")
	}
	return value
}

func (p *parser) placeHosts() string {
	start := p.mark()
	list := p.placeValue()
	if _, err := hostlist.Count(list); err != nil {
		p.failAt(start, "%v", err)
	}
	return list
}
