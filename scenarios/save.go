package scenarios

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/scenarios/source"
)

// A writer holds what keys need to know to spell their values.
type writer struct {
	isSize map[string]bool // has every resource
}

func newWriter(resources []cluster.Resource) *writer {
	w := &writer{isSize: map[string]bool{}}
	for _, resource := range slices.Concat(resources, builtIns()) {
		w.isSize[resource.Name] = resource.Size
	}
	return w
}

// Save writes a scenario with the same future as d, whole or not at all, as
// YAML or JSON by the path's extension. Its time 0 is d's Now.
func Save(path string, d cluster.Description) error {
	var style style
	switch strings.ToLower(filepath.Ext(path)) {
	case ".yaml", ".yml":
		style = yamlStyle
	case ".json":
		style = jsonStyle
	default:
		return fmt.Errorf("%s: expected a name that ends in .yaml, .yml or .json", path)
	}
	return source.WriteFile(path, func(out io.Writer) error {
		_, err := out.Write(style.document(encode(d)))
		return err
	})
}

// Marshal returns the YAML that Save writes.
func Marshal(d cluster.Description) []byte { return yamlStyle.document(encode(d)) }

func encode(d cluster.Description) value {
	w := newWriter(d.Resources)
	doc := document{Description: atTimeZero(d), version: formatVersion}
	doc.Resources = slices.DeleteFunc(doc.Resources, isBuiltIn)
	if reflect.DeepEqual(doc.Queues, []cluster.Queue{defaultQueue()}) {
		doc.Queues = nil
	}
	doc.Hosts, doc.Jobs = foldHosts(doc.Hosts), foldElements(doc.Jobs)
	return documentKeys.write(w, &doc, documentKeys.encode(w, &documentKeys.initial))
}

// foldHosts names each run of equal hosts by a hostlist. Hosts keep their
// order, which decides placements.
func foldHosts(hosts []cluster.Host) []cluster.Host {
	var folded []cluster.Host
	for len(hosts) > 0 {
		first, names := hosts[0], []string{hosts[0].Name}
		for hosts = hosts[1:]; len(hosts) > 0; hosts = hosts[1:] {
			if first.Name = hosts[0].Name; !reflect.DeepEqual(&first, &hosts[0]) {
				break
			}
			names = append(names, first.Name)
		}
		first.Name = hostlist.Fold(names)
		folded = append(folded, first)
	}
	return folded
}

// foldElements joins neighbouring records of an array that differ only in
// their elements, and reuses the slice.
func foldElements(jobs []job) []job {
	folded := jobs[:0]
	for _, next := range jobs {
		elements := next.Elements
		if n := len(folded); n > 0 && elements != nil && next.Run == nil && folded[n-1].ID == next.ID {
			if next.Elements = folded[n-1].Elements; next.Elements != nil && reflect.DeepEqual(&next, &folded[n-1]) {
				folded[n-1].Elements = append(next.Elements, elements...)
				continue
			}
		}
		next.Elements = slices.Clip(elements)
		folded = append(folded, next)
	}
	return folded
}

// atTimeZero returns d on a clock whose 0 is d's Now. Every field that holds a
// moment must be shifted here. The lists that it or its callers change are
// copies, so the original is left alone.
func atTimeZero(d cluster.Description) cluster.Description {
	now := d.Now
	shift := func(moments ...*int64) {
		for _, moment := range moments {
			if moment != nil && *moment < cluster.Forever {
				*moment -= now
			}
		}
	}
	d.Now = 0
	if d.Origin.Epoch != 0 {
		d.Origin.Epoch += now
	}
	d.Resources, d.Hosts, d.Limits = slices.Clone(d.Resources), slices.Clone(d.Hosts), slices.Clone(d.Limits)
	d.Reservations, d.Jobs = slices.Clone(d.Reservations), slices.Clone(d.Jobs)
	d.Caches, d.Usage = slices.Clone(d.Caches), slices.Clone(d.Usage)
	for i := range d.Reservations {
		shift(&d.Reservations[i].Start, &d.Reservations[i].End)
	}
	for i := range d.Limits {
		if budget := &d.Limits[i].Budget; len(budget.Minutes) > 0 {
			shift(&budget.At)
			if budget.Resets != 0 && budget.Resets <= now {
				budget.Spent, budget.At, budget.Resets = nil, budget.Resets-now, 0
			} else if budget.Resets != 0 {
				shift(&budget.Resets)
			}
		}
	}
	for i := range d.Hosts {
		if d.Hosts[i].ReadyAt != 0 {
			shift(&d.Hosts[i].ReadyAt)
		}
	}
	for i := range d.Caches {
		shift(&d.Caches[i].Used)
	}
	for i := range d.Usage {
		shift(&d.Usage[i].At)
	}
	if d.Ranked = clone(d.Ranked); d.Ranked != nil {
		shift(&d.Ranked.At, &d.Ranked.Charged)
	}
	for i := range d.Jobs {
		shiftJob(&d.Jobs[i], shift)
	}
	return d
}

func shiftJob(j *job, shift func(moments ...*int64)) {
	j.Accrued = clone(j.Accrued)
	shift(&j.Submit, j.Accrued)
	if j.Begin != 0 {
		shift(&j.Begin)
	}
	if j.FinishBy != 0 {
		shift(&j.FinishBy)
		j.FinishBy = cmp.Or(j.FinishBy, -1) // 0 would be no deadline
	}
	if j.Run = clone(j.Run); j.Run != nil {
		j.Run.Suspended, j.Run.NoticeEnds = clone(j.Run.Suspended), clone(j.Run.NoticeEnds)
		shift(&j.Run.Start, j.Run.Suspended, j.Run.NoticeEnds)
		if j.Run.Ended {
			shift(&j.Run.End)
		}
	}
	if j.Notes = clone(j.Notes); j.Notes != nil {
		j.Notes.Estimate, j.Notes.RealStart = clone(j.Notes.Estimate), clone(j.Notes.RealStart)
		j.Notes.Eligible = clone(j.Notes.Eligible)
		shift(j.Notes.Estimate, j.Notes.RealStart, j.Notes.Eligible)
	}
}

func clone[T any](p *T) *T {
	if p == nil {
		return nil
	}
	return new(*p)
}
