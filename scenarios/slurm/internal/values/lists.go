package values

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/whypend/whypend/cluster"
)

// List splits at commas and leaves out empty items.
func List(text string) []string {
	if text == "" {
		return nil
	}
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' })
}

// First returns the first item of a list with commas.
func First(list string) string {
	name, _, _ := strings.Cut(list, ",")
	return name
}

// Lookup finds one item of a list such as cpu=4,mem=8G,gres/gpu=1.
func Lookup(list, name string) string {
	for item := range strings.SplitSeq(list, ",") {
		if key, value, _ := strings.Cut(item, "="); key == name {
			return value
		}
	}
	return ""
}

// WithoutID strips the number from ana(1001), and the use from a limit such as 8(3).
func WithoutID(text string) string {
	name, _, _ := strings.Cut(text, "(")
	return name
}

// ParseArray reads indexes such as 1-9:2,20%4, and returns them in order with the throttle.
func ParseArray(text string) (elements []int32, throttle int, err error) {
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
		first, last, ok := ParseRange(item)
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

// ParseRange reads N or N-M.
func ParseRange(text string) (first, last int64, ok bool) {
	low, high, isRange := strings.Cut(text, "-")
	if !isRange {
		high = low
	}
	first, lowErr := ParseCount(low)
	last, highErr := ParseCount(high)
	return first, last, lowErr == nil && highErr == nil && first <= last && last <= cluster.MaxTasks
}

// CountIndexes counts a list such as 0-7,16. It passes over what is cut off.
func CountIndexes(list string) (count int64) {
	for item := range strings.SplitSeq(list, ",") {
		if first, last, ok := ParseRange(item); ok {
			count += last - first + 1
		}
	}
	return count
}
