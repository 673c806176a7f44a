package slurm

import (
	"errors"
	"strconv"
	"strings"
	"unicode"

	"github.com/whypend/whypend/cluster"
)

// A gres is a count of one of Slurm's generic resources, or of a licence.
type gres struct {
	name, model string
	count       int64
	size        bool // the count had a unit, as in scratch:2T
	unconsumed  bool // no_consume: jobs need it but do not use it up
}

func (g gres) isGPU() bool { return g.name == cluster.GPUName }

// whole is the resource that counts every model.
func (g gres) whole() string { return resourceName(g.name) }

// resource is the most specific resource: gpu.a100, or gpu.
func (g gres) resource() string {
	if g.model == "" {
		return g.whole()
	}
	return resourceName(g.name + "." + g.model)
}

// resourceName spells a name so that rusage can hold it.
func resourceName(name string) string {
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

// parseGres reads a list in any release's spelling: gpu, gpu:a100:4(S:0-1),
// gres:gpu:2, gres/gpu:a100=2, gpu(IDX:0,2-3), nic:fast(CNT:1).
func parseGres(list string) ([]gres, error) {
	var all []gres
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
		g, err := parseGresItem(item, remark)
		if err != nil {
			return nil, err
		}
		all = append(all, g)
	}
	return all, nil
}

func parseGresItem(item, remark string) (gres, error) {
	item = strings.TrimPrefix(strings.TrimPrefix(item, "gres:"), "gres/")
	parts := strings.Split(strings.ReplaceAll(item, "=", ":"), ":")
	g := gres{name: parts[0], count: 1}
	if indexes, ok := strings.CutPrefix(remark, "IDX:"); ok {
		g.count = countIndexes(indexes)
	} else if count, ok := strings.CutPrefix(remark, "CNT:"); ok {
		parts = append(parts, count)
	}
	parts = parts[1:]
	if last := len(parts) - 1; last >= 0 {
		if count, err := parseCount(parts[last]); err == nil {
			g.count, g.size = count, strings.Trim(parts[last], "0123456789") != ""
			parts = parts[:last]
		}
	}
	for _, part := range parts {
		switch {
		case part == "no_consume":
			g.unconsumed = true
		case g.model == "" && !strings.HasPrefix(part, "-"):
			g.model = part
		default:
			g.name = ""
		}
	}
	if g.name == "" {
		return gres{}, errors.New("expected NAME[:TYPE][:COUNT], such as gpu:2 or gpu:a100:2")
	}
	return g, nil
}

// gresOfTRES picks the generic resources out of a TRES list. Such a list gives
// the whole beside its models; the result counts each unit once.
func gresOfTRES(list string) []gres {
	var all []gres
	typed := map[string]int64{}
	for item := range strings.SplitSeq(list, ",") {
		if !strings.HasPrefix(item, "gres/") {
			continue
		}
		if g, err := parseGresItem(item, ""); err == nil {
			all = append(all, g)
			if g.model != "" {
				typed[g.name] += g.count
			}
		}
	}
	for i, g := range all {
		if g.model == "" {
			all[i].count = max(0, g.count-typed[g.name])
		}
	}
	return all
}

func countGPUs(list []gres) (count int64) {
	for _, g := range list {
		if g.isGPU() {
			count = min(cluster.MaxTasks, count+g.count)
		}
	}
	return count
}

// parseLicenses reads matlab:2,ansys@server. An older form has * for the colon.
func parseLicenses(list string) ([]gres, error) {
	var all []gres
	for _, item := range commaList(strings.NewReplacer(";", ",", "*", ":", "=", ":").Replace(list)) {
		name, countText, counted := strings.Cut(item, ":")
		if !counted {
			countText = "1"
		}
		count, err := parseCount(countText)
		if err != nil || name == "" {
			return nil, errors.New("expected NAME[:COUNT], such as matlab:2")
		}
		all = append(all, gres{name: name, count: count})
	}
	return all, nil
}

// formatGres writes what parseGres reads.
func formatGres(list []gres) string {
	items := make([]string, len(list))
	for i, g := range list {
		items[i] = strings.TrimSuffix(g.name+":"+g.model, ":") + ":" + strconv.FormatInt(g.count, 10)
	}
	return strings.Join(items, ",")
}
