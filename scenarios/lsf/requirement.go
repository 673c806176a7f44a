package lsf

import (
	"cmp"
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
