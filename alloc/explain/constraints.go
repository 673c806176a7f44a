package explain

import (
	"maps"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/nearest"
	"github.com/whypend/whypend/cluster/resreq"
)

// constraints adds a remedy that drops each test of the job's select. Those in
// which its alternatives differ go together, since they are one choice.
func (o *ownerRemedies) constraints() {
	const tried = 20
	common, choices := o.tests()
	for _, test := range common[:min(len(common), tried)] {
		if near, found := NearestAttribute(o.state, test); found {
			o.replaceTests(Step{Action: OtherConstraint, Subject: test, Resource: near}, []string{test}, resreq.Name(near)).severity = correction
		}
		o.replaceTests(Step{Action: DropConstraint, Subject: test}, []string{test}, nil)
	}
	if len(choices) > 0 {
		o.replaceTests(Step{Action: DropConstraint, Subject: strings.Join(choices, " or ")}, choices, nil)
	}
}

// tests returns the tests of select that all the job's alternatives have, and the others.
func (o *ownerRemedies) tests() (common, choices []string) {
	if o.spec.Req == nil {
		return nil, nil
	}
	var all []string
	terms := map[string]map[int]bool{}
	for i, term := range o.spec.Req.Terms {
		for _, member := range term.Members {
			for _, conjunct := range member.Select.Conjuncts() {
				test := conjunct.String()
				if terms[test] == nil {
					all, terms[test] = append(all, test), map[int]bool{}
				}
				terms[test][i] = true
			}
		}
	}
	for _, test := range all {
		if len(terms[test]) == len(o.spec.Req.Terms) {
			common = append(common, test)
		} else {
			choices = append(choices, test)
		}
	}
	return common, choices
}

// replaceTests adds a remedy that puts another test, or none, in the place of some.
func (o *ownerRemedies) replaceTests(step Step, tests []string, with *resreq.Expr) *remedy {
	return o.reshape(step, func(single *resreq.Single) {
		conjuncts := slices.Clone(single.Select.Conjuncts())
		for i, conjunct := range conjuncts {
			if slices.Contains(tests, conjunct.String()) {
				conjuncts[i] = with
			}
		}
		single.Select = resreq.And(conjuncts...)
	})
}

// NearestAttribute returns the attribute of the hosts that an unknown name is likely a slip for.
func NearestAttribute(state *cluster.State, name string) (string, bool) {
	known := map[string]bool{}
	for _, host := range state.Setup().Hosts {
		for _, attr := range host.Attrs {
			known[attr.Name] = true
		}
	}
	if known[name] || strings.ContainsAny(name, "!=<>(| ") || state.Hardware().ResourceID(name) != cluster.NoResource {
		return "", false
	}
	return nearest.Name(name, slices.Sorted(maps.Keys(known)))
}
