package wording

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/resreq"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/trace"
)

// Resource is what people call so many of a resource.
func (s Site) Resource(name string, n int64) string {
	var noun string
	switch model, isGPU := strings.CutPrefix(name, cluster.GPUName+"."); {
	case name == cluster.MemName:
		return "memory"
	case name == cluster.SlotsName && s.Scheduler() == cluster.LSF:
		noun = "slot"
	case name == cluster.SlotsName:
		noun = "CPU"
	case name == cluster.GPUName:
		noun = "GPU"
	case isGPU:
		noun = model + " GPU"
	case name == cluster.LimitJobs:
		noun = "job"
	case name == cluster.LimitBilling:
		noun = "billing unit"
	case name == cluster.LimitHosts:
		noun = s.Say("{host}")
	case s.isLicence(name):
		noun = name + " licence"
	default:
		return name
	}
	return ForCount(n, noun, noun+"s")
}

// isLicence reports whether a resource is shared and counted, as a licence is.
func (s Site) isLicence(name string) bool {
	r := s.State.Hardware().ResourceID(name)
	return r != cluster.NoResource && s.State.Hardware().Resources()[r].Shared && !s.State.Hardware().Resources()[r].Size
}

// Plural is what people call a resource when they give no amount: "GPUs".
func (s Site) Plural(name string) string { return s.Resource(name, 0) }

// CPUs words so many slots: "4 CPUs".
func (s Site) CPUs(n int64) string { return s.Amount(cluster.SlotsName, n, false) }

// Amount words so much of a resource: "2 GPUs", "64G of memory".
func (s Site) Amount(resource string, n int64, size bool) string {
	return s.AmountSpelt(resource, n, size, render.Amount(n, size))
}

// AmountSpelt is Amount with the number already spelt.
func (s Site) AmountSpelt(resource string, n int64, size bool, number string) string {
	switch {
	case n == 0:
		number = "no"
	case size:
		number += " of"
	}
	return number + " " + s.Resource(resource, n)
}

// Per words what an amount is counted for: " a task". It is empty for a total.
func (s Site) Per(scope resreq.Scope) string {
	return [...]string{resreq.PerHost: s.Say(" a {host}"), resreq.PerTask: " a task", resreq.PerJob: "", resreq.PerSlot: " a CPU",
		resreq.PerBlock: " a task", resreq.Pooled: "", resreq.PerUnit: " a GPU"}[scope]
}

// Hours words an amount times minutes: "310 GPU-hours".
func (s Site) Hours(resource string, minutes int64, size bool) string {
	unit := s.Resource(resource, 1) + "-hours"
	switch {
	case size:
		unit = "GB-hours of " + s.Plural(resource)
	case resource == cluster.LimitBilling:
		unit = "billing-hours"
	case resource == cluster.LimitJobs:
		unit = "hours of running"
	}
	return render.Hours(minutes, size) + " " + unit
}

// Loss words what a changed job holds less of: "2 GPUs instead of 4".
func (s Site) Loss(l explain.Loss) string {
	return s.Amount(l.Resource, l.To, l.Size) + " instead of " + render.Amount(l.From, l.Size)
}

// Holding words what a running job holds, on the blocker's hosts if it has any. It names the
// resources that matter, or all of them if the job holds none of those.
func (s Site) Holding(b explain.Blocker, matters func(resource string) bool) string {
	allocation := s.State.Job(b.Job).Allocation
	var all, mattering []string
	for id, resource := range s.State.Hardware().Resources() {
		r := cluster.ResourceID(id)
		amount := allocation.Total(r)
		if len(b.Hosts) > 0 {
			amount = 0
			for i, share := range allocation.Shares {
				if slices.Contains(b.Hosts, share.Host) {
					amount += allocation.Amount(i, r)
				}
			}
		}
		if amount == 0 || resource.PartOf != "" {
			continue
		}
		held := s.Amount(resource.Name, amount, resource.Size)
		all = append(all, held)
		if matters(resource.Name) {
			mattering = append(mattering, held)
		}
	}
	return cmp.Or(List(mattering), List(all), "its place")
}

// IsKindOf reports whether one lack is that of a kind of the other's resource, such as gpu.a100 of gpu,
// and of the same amount. It is then enough to name the kind.
func (s Site) IsKindOf(kind, whole trace.Reason) bool {
	w := s.State.Hardware()
	r := w.ResourceID(kind.Resource)
	return kind.Kind == trace.Short && whole.Kind == trace.Short && r != cluster.NoResource &&
		w.Resources()[r].PartOf == whole.Resource && kind.Need == whole.Need
}

// CompiledFrom words a test that the job's owner never wrote. The test was made from an option of sbatch:
// a GPU's model, or --mem where memory is not handed out.
func (s Site) CompiledFrom(test string) (thing string, compiled bool) {
	if first, model, found := strings.Cut(test, " || gpu_model=="); found && first == "model=="+model {
		return "GPU model " + model, true
	}
	if number, found := strings.CutPrefix(test, "maxmem>="); found && s.Scheduler() == cluster.Slurm {
		if megabytes, err := strconv.ParseInt(number, 10, 32); err == nil {
			return s.Amount(cluster.MemName, megabytes<<20, true), true
		}
	}
	return "", false
}
