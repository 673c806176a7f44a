// Package gres reads and writes Slurm's lists of generic resources, such as gpu:a100:2, and of licences.
package gres

import (
	"errors"
	"strconv"
	"strings"
	"unicode"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/slurm/internal/values"
)

// A Gres is a count of one of Slurm's generic resources, or of a licence.
type Gres struct {
	Name, Model string
	Count       int64
	Size        bool   // the count had a unit, as in scratch:2T
	Unconsumed  bool   // no_consume: jobs need it but do not use it up
	Remark      string // what stood in parentheses after it
}

func (g Gres) IsGPU() bool { return g.Name == cluster.GPUName }

// IsShardOfGPU reports whether a gres is a way to split GPUs.
func (g Gres) IsShardOfGPU() bool { return g.Name == "shard" || g.Name == "mps" }

// Whole is the resource that counts every model.
func (g Gres) Whole() string { return ResourceName(g.Name) }

// Resource is the most specific resource: gpu.a100, or gpu.
func (g Gres) Resource() string {
	if g.Model == "" {
		return g.Whole()
	}
	return ResourceName(g.Name + "." + g.Model)
}

// UnconsumedAttribute marks the nodes that have a no_consume gres.
func (g Gres) UnconsumedAttribute() string { return g.Resource() + "_gres" }

// ResourceName spells a name so that rusage can hold it.
func ResourceName(name string) string {
	name = strings.Map(func(r rune) rune {
		if r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)) || r == '.' || r == '-' {
			return r
		}
		return '_'
	}, name)
	if name == "" || !unicode.IsLetter(rune(name[0])) && name[0] != '_' {
		return "_" + name
	}
	return name
}

// Parse reads a list in any release's spelling: gpu, gpu:a100:4(S:0-1),
// gres:gpu:2, gres/gpu:a100=2, gpu(IDX:0,2-3), nic:fast(CNT:1).
func Parse(list string) ([]Gres, error) {
	var all []Gres
	for list != "" {
		end := strings.IndexAny(list, ",(")
		if end < 0 {
			end = len(list)
		}
		if rest, untyped := strings.CutPrefix(list[end:], "(null)"); untyped {
			list = list[:end] + rest
			continue
		}
		item, remark := list[:end], ""
		if list = list[end:]; strings.HasPrefix(list, "(") {
			remark, list, _ = strings.Cut(list[1:], ")")
		}
		list = strings.TrimPrefix(list, ",")
		if item == "" || strings.EqualFold(item, "none") {
			continue
		}
		g, err := parseItem(item, remark)
		if err != nil {
			return nil, err
		}
		all = append(all, g)
	}
	return all, nil
}

func parseItem(item, remark string) (Gres, error) {
	item = strings.TrimPrefix(strings.TrimPrefix(item, "gres:"), "gres/")
	parts := strings.Split(strings.ReplaceAll(item, "=", ":"), ":")
	g := Gres{Name: parts[0], Count: 1, Remark: remark}
	if indexes, ok := strings.CutPrefix(remark, "IDX:"); ok {
		g.Count = values.CountIndexes(indexes)
	} else if count, ok := strings.CutPrefix(remark, "CNT:"); ok {
		if _, err := values.ParseCount(count); err != nil {
			return Gres{}, errors.New("expected CNT: and a whole number")
		}
		parts = append(parts, count)
	}
	parts = parts[1:]
	if last := len(parts) - 1; last >= 0 {
		if count, err := values.ParseCount(parts[last]); err == nil {
			g.Count, g.Size = count, strings.Trim(parts[last], "0123456789") != ""
			parts = parts[:last]
		}
	}
	for _, part := range parts {
		switch {
		case part == "no_consume":
			g.Unconsumed = true
		case g.Model == "" && !strings.HasPrefix(part, "-"):
			g.Model = part
		default:
			g.Name = ""
		}
	}
	if g.Name == "" {
		return Gres{}, errors.New("expected NAME[:TYPE][:COUNT], such as gpu:2 or gpu:a100:2")
	}
	return g, nil
}

// OfTRES picks the generic resources out of a TRES list. Such a list gives
// the whole beside its models; the result counts each unit once.
func OfTRES(list string) []Gres {
	var all []Gres
	typed := map[string]int64{}
	for item := range strings.SplitSeq(list, ",") {
		if !strings.HasPrefix(item, "gres/") {
			continue
		}
		if g, err := parseItem(item, ""); err == nil {
			all = append(all, g)
			if g.Model != "" {
				typed[g.Name] += g.Count
			}
		}
	}
	for i, g := range all {
		if g.Model == "" {
			all[i].Count = max(0, g.Count-typed[g.Name])
		}
	}
	return all
}

func CountGPUs(list []Gres) (count int64) {
	for _, g := range list {
		if g.IsGPU() {
			count = min(cluster.MaxTasks, count+g.Count)
		}
	}
	return count
}

var licenseSpellings = strings.NewReplacer(";", ",", "*", ":", "=", ":")

// ParseLicenses reads matlab:2,ansys@server. An older form has * for the colon.
func ParseLicenses(list string) ([]Gres, error) {
	var all []Gres
	for _, item := range values.List(licenseSpellings.Replace(list)) {
		name, countText, counted := strings.Cut(item, ":")
		if !counted {
			countText = "1"
		}
		count, err := values.ParseCount(countText)
		if err != nil || name == "" {
			return nil, errors.New("expected NAME[:COUNT], such as matlab:2")
		}
		all = append(all, Gres{Name: name, Count: count})
	}
	return all, nil
}

// Format writes what Parse reads.
func Format(list []Gres) string {
	items := make([]string, len(list))
	for i, g := range list {
		items[i] = strings.TrimSuffix(g.Name+":"+g.Model, ":") + ":" + strconv.FormatInt(g.Count, 10)
	}
	return strings.Join(items, ",")
}
