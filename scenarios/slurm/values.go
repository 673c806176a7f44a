package slurm

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/units"
)

const (
	megabyte = 1 << 20

	minute = 60
	hour   = 60 * minute
	day    = 24 * hour
)

// times multiplies two amounts, and saturates rather than overflow.
func times(a, b int64) int64 {
	if a != 0 && b > cluster.MaxTotal/a {
		return cluster.MaxTotal
	}
	return a * b
}

func ceilDiv(a, b int64) int64 { return (a + b - 1) / b }

// commaList splits at commas and leaves out empty items.
func commaList(text string) []string {
	if text == "" {
		return nil
	}
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' })
}

// parseDigits reads a plain number of up to 12 digits, as nearly all are, and is quicker than strconv.
func parseDigits(text string) (n int64, ok bool) {
	const most = 12
	for i := range len(text) {
		if text[i]-'0' > 9 {
			return 0, false
		}
		n = 10*n + int64(text[i]-'0')
	}
	return n, text != "" && len(text) <= most
}

// parseCount reads a whole number, which may end in K, M, G, T or P, all binary.
func parseCount(text string) (int64, error) {
	if n, plain := parseDigits(text); plain {
		return n, nil
	}
	digits, scale := text, int64(1)
	if unit := strings.ToUpper(strings.TrimLeft(text, "0123456789")); unit != "" {
		if power := strings.IndexByte("KMGTP", unit[0]); power >= 0 && (len(unit) == 1 || unit[1:] == "B") {
			digits, scale = text[:len(text)-len(unit)], 1<<(10*(power+1))
		}
	}
	n, err := strconv.ParseUint(digits, 10, 63)
	if err != nil {
		return 0, errors.New("expected a whole number")
	}
	return times(int64(n), scale), nil
}

// parseMemory reads a size that is in megabytes unless it says otherwise.
// Slurm counts whole megabytes, and rounds up.
func parseMemory(text string) (int64, error) {
	size, err := units.ParseSize(text, megabyte)
	if errors.Is(err, units.ErrTooLarge) {
		return 0, units.ErrTooLarge
	} else if err != nil {
		return 0, errors.New("expected a size such as 4000, 500M or 64G")
	}
	return ceilDiv(size, megabyte) * megabyte, nil
}

// isUnlimited reports whether a value is one of the ways to say that there is no bound.
func isUnlimited(text string) bool {
	// Digits sort before "A", so a number is spared the comparisons.
	return text == "-1" || text > "A" && (strings.EqualFold(text, "UNLIMITED") || strings.EqualFold(text, "INFINITE"))
}

// parseDuration reads M, M:S, H:M:S, D-H, D-H:M or D-H:M:S as seconds.
func parseDuration(text string) (int64, error) {
	if isUnlimited(text) {
		return cluster.Forever, nil
	}
	days, clock, hasDays := strings.Cut(text, "-")
	if !hasDays {
		days, clock = "0", text
	}
	parts := append(make([]string, 0, 4), days)
	for part := range strings.SplitSeq(clock, ":") {
		parts = append(parts, part)
	}
	scales := []int64{day, hour, minute, 1}
	if !hasDays && len(parts) < len(scales) {
		scales = []int64{day, minute, 1}
	}
	var seconds int64
	for i, part := range parts {
		n, err := strconv.ParseUint(part, 10, 40)
		if err != nil && errors.Is(err, strconv.ErrSyntax) || i >= len(scales) {
			return 0, errors.New("expected a time such as 30 (minutes), 4:00:00 or 2-12")
		}
		if seconds += int64(n) * scales[i]; err != nil || seconds > cluster.MaxTime-minute {
			return 0, errors.New("too long; the limit is 2^40 seconds")
		}
	}
	return seconds, nil
}

// parseTimeLimit reads a duration as Slurm keeps a limit: whole minutes, and none for 0.
func parseTimeLimit(text string) (int64, error) {
	seconds, err := parseDuration(text)
	if err != nil {
		return 0, err
	}
	if seconds == 0 || seconds == cluster.Forever {
		return cluster.Forever, nil
	}
	return ceilDiv(seconds, minute) * minute, nil
}

// parseArray reads indexes such as 1-9:2,20%4, and returns them in order with the throttle.
func parseArray(text string) (elements []int32, throttle int, err error) {
	malformed := errors.New("expected indexes such as 0-9, 1,3,5 or 1-99:2%4")
	list, most, throttled := strings.Cut(strings.ReplaceAll(strings.ReplaceAll(text, "[", ""), "]", ""), "%")
	if throttled {
		n, err := strconv.ParseUint(most, 10, 31)
		if err != nil {
			return nil, 0, malformed
		}
		throttle = int(n)
	}
	for item := range strings.SplitSeq(list, ",") {
		item, stepText, stepped := strings.Cut(item, ":")
		if !stepped {
			stepText = "1"
		}
		first, last, ok := parseRange(item)
		step, err := strconv.ParseInt(stepText, 10, 32)
		if !ok || err != nil || step < 1 {
			return nil, 0, malformed
		}
		if int64(len(elements))+(last-first)/step >= cluster.MaxJobs {
			return nil, 0, fmt.Errorf("an array may have at most %d elements", cluster.MaxJobs)
		}
		for i := first; i <= last; i += step {
			elements = append(elements, int32(i))
		}
	}
	slices.Sort(elements)
	return slices.Compact(elements), throttle, nil
}

// parseRange reads N or N-M.
func parseRange(text string) (first, last int64, ok bool) {
	low, high, isRange := strings.Cut(text, "-")
	if !isRange {
		high = low
	}
	first, lowErr := parseCount(low)
	last, highErr := parseCount(high)
	return first, last, lowErr == nil && highErr == nil && first <= last && last <= cluster.MaxTasks
}

// countIndexes counts a list such as 0-7,16. It passes over what is cut off.
func countIndexes(list string) (count int64) {
	for item := range strings.SplitSeq(list, ",") {
		if first, last, ok := parseRange(item); ok {
			count += last - first + 1
		}
	}
	return count
}

// tresValue finds one item of a list such as cpu=4,mem=8G,gres/gpu=1.
func tresValue(list, name string) string {
	for item := range strings.SplitSeq(list, ",") {
		if key, value, _ := strings.Cut(item, "="); key == name {
			return value
		}
	}
	return ""
}

// A gres is a count of one of Slurm's generic resources, or of a licence.
type gres struct {
	name, model string
	count       int64
	size        bool   // the count had a unit, as in scratch:2T
	unconsumed  bool   // no_consume: jobs need it but do not use it up
	remark      string // what stood in parentheses after it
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
	g := gres{name: parts[0], count: 1, remark: remark}
	if indexes, ok := strings.CutPrefix(remark, "IDX:"); ok {
		g.count = countIndexes(indexes)
	} else if count, ok := strings.CutPrefix(remark, "CNT:"); ok {
		if _, err := parseCount(count); err != nil {
			return gres{}, errors.New("expected CNT: and a whole number")
		}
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

var licenseSpellings = strings.NewReplacer(";", ",", "*", ":", "=", ":")

// parseLicenses reads matlab:2,ansys@server. An older form has * for the colon.
func parseLicenses(list string) ([]gres, error) {
	var all []gres
	for _, item := range commaList(licenseSpellings.Replace(list)) {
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
