package lsf

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/resreq"
	"github.com/whypend/whypend/scenarios/internal/lists"
)

const gpuModelName = "gpu_model"

func sizeUnit(settings cluster.LSFSettings) int64 { return cmp.Or(settings.Unit, 1<<20) }

func isMemory(name string) bool { return name == cluster.MemName || name == "maxmem" }

func anyHostHas(hosts []cluster.Host, resource string) bool {
	return slices.ContainsFunc(hosts, func(host cluster.Host) bool { return lists.AmountOf(host.Total, resource) > 0 })
}

// A requirementSet gives equal requirements one pointer, by which the allocator knows that they are equal.
type requirementSet map[string]*resreq.Requirement

func (set requirementSet) share(req *resreq.Requirement) *resreq.Requirement {
	text := req.String()
	if _, seen := set[text]; !seen && text != "" {
		set[text] = req
	}
	return set[text]
}

// uses reports whether any part of a requirement reserves the resource.
func uses(req *resreq.Requirement, resource string) bool {
	if req == nil {
		return false
	}
	for _, term := range req.Terms {
		for _, member := range term.Members {
			if slices.ContainsFunc(member.Usage, func(u resreq.Usage) bool { return u.Resource == resource }) {
				return true
			}
		}
	}
	return false
}

// without drops the tests and reservations of what a capture does not show,
// which would make a job look impossible, and returns them as text. hidden is
// told whether the name stands for an amount or for a plain yes or no.
func without(req *resreq.Requirement, hidden func(name string, amount bool) bool) (*resreq.Requirement, []string) {
	var left []string
	kept := req.Map(func(single resreq.Single) resreq.Single {
		var tests []*resreq.Expr
		for _, test := range single.Select.Conjuncts() {
			text := test.String()
			compares := strings.ContainsAny(text, "<=>")
			if slices.ContainsFunc(test.Names(), func(name string) bool { return hidden(name, compares) }) {
				left = lists.AppendNew(left, "select["+text+"]")
			} else {
				tests = append(tests, test)
			}
		}
		var usage []resreq.Usage
		for _, item := range single.Usage {
			if hidden(item.Resource, true) {
				left = lists.AppendNew(left, "rusage["+item.String()+"]")
			} else {
				usage = append(usage, item)
			}
		}
		if rack := single.Units.Attribute; rack != "" && hidden(rack, true) {
			left, single.Units = lists.AppendNew(left, "cu[type="+rack+"]"), resreq.ComputeUnits{}
		}
		single.Select, single.Usage = resreq.And(tests...), usage
		return single
	})
	if len(left) == 0 {
		return req, nil
	}
	return kept, left
}

// A parsedRequirement is a requirement, and what had to be left out of it.
type parsedRequirement struct {
	req  *resreq.Requirement
	left []string
}

func (r *reader) requirement(text string) parsedRequirement {
	if p, seen := r.parsed[text]; seen {
		return p
	}
	req, left, err := resreq.Parse(text, r.site)
	if err != nil {
		left = []string{fmt.Sprintf("the requirement %.80q is not modelled: %v", text, err)}
	}
	req, dropped := without(req, r.hidden)
	for _, part := range dropped {
		left = append(left, part+" is not modelled: the capture does not show it")
	}
	r.parsed[text] = parsedRequirement{r.requirements.share(req), left}
	return r.parsed[text]
}

// hidden reports whether LSF knows more of a name than the capture shows. LSF accepts
// no job with an unknown name, so each name exists. But lshosts lists only yes-or-no
// resources: one that it lacks is false on every host, while an amount is not known.
func (r *reader) hidden(name string, amount bool) bool {
	switch name {
	case cluster.SlotsName, "maxslots", "hname":
		return false
	case cluster.GPUName, "ngpus":
		return !r.has(gpusFile)
	}
	if isMemory(name) {
		return !r.hasMemory
	}
	return r.site.Kind(name) == resreq.Unknown && (amount || !r.has(machinesFile))
}
