package resreq

import (
	"strconv"
	"strings"

	"github.com/whypend/whypend/cluster/units"
)

// String prints the canonical form, which parses back to an equal Requirement
// at the same site. Every rusage item shows its unit and scope. Nil is empty.
func (r *Requirement) String() string {
	if r == nil {
		return ""
	}
	if len(r.Terms) == 1 {
		return r.Terms[0].text()
	}
	terms := make([]string, len(r.Terms))
	for i, term := range r.Terms {
		terms[i] = "{" + term.text() + "}"
	}
	return strings.Join(terms, " || ")
}

func (t Term) text() string {
	if !t.Compound {
		return t.Members[0].String()
	}
	members := make([]string, len(t.Members))
	for i, member := range t.Members {
		members[i] = "{" + member.String() + "}"
		if member.Count > 0 {
			members[i] = strconv.Itoa(member.Count) + "*" + members[i]
		}
	}
	return joinPresent(" ", strings.Join(members, " + "), section("same", joinEach(t.Same, ":", quoteWord)))
}

// String prints the sections that are not empty.
func (s Single) String() string {
	return joinPresent(" ",
		section("select", s.Select.String()),
		section("order", joinEach(s.Order, ":", OrderKey.text)),
		section("rusage", joinEach(s.Usage, ",", Usage.String)),
		section("span", s.Span.String()),
		section("same", joinEach(s.Same, ":", quoteWord)),
		section("cu", s.Units.text()),
		section("place", s.Place.text()))
}

func (k OrderKey) text() string { return flag("-", k.Reverse) + quoteResource(k.Resource) }

// String prints one item of rusage: mem=64G/host.
func (u Usage) String() string {
	amount := strconv.FormatInt(u.Amount, 10)
	if u.All {
		amount = "all"
	} else if u.Size {
		amount = units.Size(u.Amount)
	}
	return quoteResource(u.Resource) + "=" + amount + "/" + scopeNames()[u.Scope]
}

// quoteResource also quotes a name that would be read as something else.
func quoteResource(name string) string {
	if isUsageOption(name) || (Site{}).resourceName(name) != name || strings.HasPrefix(name, "-") {
		return quote(name)
	}
	return quoteWord(name)
}

// String prints what stands between the brackets of span: hosts=2:block=4.
// The zero Span is empty.
func (s Span) String() string {
	low, high := s.MinHosts, s.MaxHosts
	if low > 0 && high == 0 {
		high = maxCount
	} else if high > 0 {
		low = max(low, 1)
	}
	hosts := setting("hosts", low)
	if high > low {
		hosts += "-" + strconv.Itoa(high)
	}
	return joinPresent(":", hosts, setting("ptile", s.Tile), flag("ptile='!'", s.TileHost), setting("block", s.Block),
		flag("stripe", s.Stripe && s.StripeMax == 0), setting("stripe", s.StripeMax))
}

func (c ComputeUnits) text() string {
	if c.Attribute == "" {
		return ""
	}
	return joinPresent(":", "type="+quoteWord(c.Attribute), setting("maxcus", c.Max))
}

func (p Place) text() string {
	return joinPresent(":", placeSetting("queue", p.Queue), placeSetting("include", p.Include),
		placeSetting("exclude", p.Exclude), flag("exclusive", p.Exclusive), flag("cores", p.Cores),
		flag("bind", p.Bind), setting("socket", p.PerSocket))
}

func placeSetting(key, value string) string {
	if value == "" {
		return ""
	}
	// A value goes bare only if the parser would stop exactly at its end.
	reader := parser{scanner: scanner{text: "=" + value + "]"}}
	if reader.placeValue() != value {
		value = quote(value)
	}
	return key + "=" + value
}

func section(name, inside string) string {
	if inside == "" {
		return ""
	}
	return name + "[" + inside + "]"
}

func setting(key string, n int) string {
	if n == 0 {
		return ""
	}
	return key + "=" + strconv.Itoa(n)
}

func flag(text string, set bool) string {
	if !set {
		return ""
	}
	return text
}

func joinEach[T any](items []T, separator string, text func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return strings.Join(texts, separator)
}

// joinPresent joins the parts that are not empty.
func joinPresent(separator string, parts ...string) string {
	present := parts[:0]
	for _, part := range parts {
		if part != "" {
			present = append(present, part)
		}
	}
	return strings.Join(present, separator)
}
