package request

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/resreq"
	"github.com/whypend/whypend/scenarios/internal/lists"
	"github.com/whypend/whypend/scenarios/slurm/internal/gres"
	"github.com/whypend/whypend/scenarios/slurm/internal/values"
)

// Compiled is a request in the allocator's terms.
type Compiled struct {
	Ask        cluster.Ask
	Unmodelled []string
	Defaults   []string // what the site filled in or changed
	Options    []string // of a plain job
}

// Compile is the one path from Slurm's terms to a requirement. It takes a
// plain job's request, or those of a heterogeneous job's components.
func (s *Site) Compile(requests ...Request) (Compiled, error) {
	if len(requests) > 1 {
		return s.compileHeterogeneous(requests)
	}
	r := requests[0]
	if known, ok := s.compiled[r]; ok {
		return known, nil
	}
	var c *component
	var terms sizedTerms
	for _, one := range r.bySize() {
		for _, one.Licenses = range s.licenseChoices(r.Licenses) {
			var err error
			if c, err = s.newComponent(one); err != nil {
				return Compiled{}, err
			}
			terms.add(c)
		}
	}
	result := Compiled{
		Ask: cluster.Ask{
			MinSlots: int(terms.least), MaxSlots: int(terms.most), Req: s.shared(terms.requirement()),
			Queue: r.Partition, Hosts: c.candidates, Exclusive: r.Exclusive, Switches: r.Switches.count, Segment: int(r.Segment),
			ExclusiveUser: r.ExclusiveUser, Oversubscribe: r.Oversubscribe,
		},
		Unmodelled: slices.Clip(c.unmodelled),
		Defaults:   slices.Clip(c.defaults),
		Options:    r.options(),
	}
	s.compiled[r] = result
	return result, nil
}

// licenseChoices splits a:1|b:2, of which either will do. Slurm refuses the
// job if any choice is more than there is, so such a choice is the only one.
func (s *Site) licenseChoices(list string) []string {
	const most = 16
	choices := strings.Split(list, "|")
	if len(choices) > most {
		return []string{list}
	}
	for _, choice := range choices {
		licenses, _ := gres.ParseLicenses(choice) // what cannot be read is noted when it is compiled
		if slices.ContainsFunc(licenses, func(l gres.Gres) bool { return l.Count > s.Resources[s.License(l.Name)].Total }) {
			return []string{choice}
		}
	}
	return choices
}

func (s *Site) compileHeterogeneous(requests []Request) (Compiled, error) {
	if len(requests) > maxComponents {
		return Compiled{}, fmt.Errorf("a heterogeneous job may have at most %d components", maxComponents)
	}
	var result Compiled
	var slots int64
	term := resreq.Term{Compound: true}
	for _, r := range requests {
		c, err := s.newComponent(r)
		if err != nil {
			return Compiled{}, err
		}
		if len(c.choices) > 1 || c.maxSlots > c.minSlots || c.candidates != "" || strings.Contains(r.Partition, ",") {
			c.leaveOut("a choice of size, partition, nodes or [features] within a heterogeneous job")
		}
		if r.Switches.count > 0 || r.Segment > 0 {
			c.leaveOut("--switches or --segment within a heterogeneous job")
		}
		single := c.single(anyOf(c.choices))
		single.Place.Queue, single.Place.Exclusive = c.queue.Name, r.Exclusive
		term.Members = append(term.Members, resreq.Member{Count: int(c.minSlots), Single: single})
		slots += c.minSlots
		result.Ask.ExclusiveUser = result.Ask.ExclusiveUser || r.ExclusiveUser
		result.Ask.Queue = cmp.Or(result.Ask.Queue, c.queue.Name)
		result.Unmodelled = lists.AppendNew(result.Unmodelled, c.unmodelled...)
		result.Defaults = lists.AppendNew(result.Defaults, c.defaults...)
	}
	if slots > cluster.MaxTasks {
		return Compiled{}, errTooManyCPUs
	}
	result.Ask.MinSlots, result.Ask.MaxSlots = int(slots), int(slots)
	result.Ask.Req = s.shared(&resreq.Requirement{Terms: []resreq.Term{term}})
	return result, nil
}

// shared returns the one copy of a requirement, so that the allocator prepares it once for all the jobs that have it.
func (s *Site) shared(req *resreq.Requirement) *resreq.Requirement {
	text := req.String()
	if _, known := s.requirements[text]; !known {
		s.requirements[text] = req
	}
	return s.requirements[text]
}

// bySize returns a request for each number of nodes in a list such as -N2,4, the largest first.
func (r Request) bySize() []Request {
	sizes, _, err := values.ParseArray(r.NodeCounts)
	if r.NodeCounts == "" || err != nil || len(sizes) > maxAlternatives {
		return []Request{r}
	}
	var all []Request
	for _, size := range slices.Backward(sizes) {
		if size > 0 && (r.Tasks == 0 || int64(size) <= r.Tasks) {
			one := r
			one.MinNodes, one.MaxNodes, one.NodeCounts = int64(size), int64(size), ""
			all = append(all, one)
		}
	}
	if len(all) == 0 {
		return []Request{r}
	}
	return all
}

// sizedTerms gathers alternatives that may differ in their number of CPUs.
type sizedTerms struct {
	terms       []resreq.Term
	slots       []int64 // by term
	least, most int64
}

func (s *sizedTerms) add(c *component) {
	if len(s.terms) == 0 {
		s.least = c.minSlots
	}
	s.least, s.most = min(s.least, c.minSlots), max(s.most, c.maxSlots)
	for _, choice := range c.choices {
		s.terms, s.slots = append(s.terms, resreq.Term{Members: []resreq.Member{{Single: c.single(choice)}}}), append(s.slots, c.minSlots)
	}
}

// requirement gives each term its own count, if they differ.
func (s *sizedTerms) requirement() *resreq.Requirement {
	if slices.Max(s.slots) > s.least {
		for i := range s.terms {
			s.terms[i].Compound, s.terms[i].Members[0].Count = true, int(s.slots[i])
		}
	}
	return &resreq.Requirement{Terms: s.terms}
}
