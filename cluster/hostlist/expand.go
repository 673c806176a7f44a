// Package hostlist expands and folds lists of host names in Slurm's notation:
// gpu[01-04,07],login1. A name may hold several ranges, as in r[1-2]n[1-8].
package hostlist

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

const (
	maxCount   = math.MaxInt32 // counts stop here, so that callers can add them up
	maxName    = 255           // bytes, as in the DNS
	maxDigits  = 18            // of a number, so that it fits an int64
	separators = ", \t\r\n"
)

// A pattern is one item of a list: text and bracketed numbers in turn.
type pattern []part

type part struct {
	text   string
	ranges []numberRange // none in the last part
}

type numberRange struct {
	low, high int64
	width     int // zeros pad each number to this
}

// Count returns how many names a list holds, without expanding it. A count
// past 2^31-1 is given as that.
func Count(list string) (int, error) {
	var total int64
	err := eachPattern(list, func(p pattern) { total = min(total+p.count(), maxCount) })
	if err != nil {
		return 0, err
	}
	return int(total), nil
}

// Expand returns a list's names in order, repeats included. It refuses a list
// of more than limit names before it makes any.
func Expand(list string, limit int) ([]string, error) {
	if list != "" && len(list) <= maxName && limit > 0 && !strings.ContainsAny(list, "[]"+separators) {
		return []string{list}, nil
	}
	count, err := Count(list)
	if err != nil {
		return nil, err
	}
	if count > limit || count == maxCount {
		return nil, fmt.Errorf("hostlist %.60q names too many hosts; the limit is %d", list, limit)
	}
	names := make([]string, 0, count)
	err = eachPattern(list, func(p pattern) { names = p.expand(names, make([]byte, 0, 32)) })
	return names, err
}

// eachPattern visits the items of a list. A pattern is valid only during its visit.
func eachPattern(list string, visit func(pattern)) error {
	var p pattern
	for rest := list; ; {
		if rest = strings.TrimLeft(rest, separators); rest == "" {
			return nil
		}
		var err error
		if p, rest, err = cutPattern(p[:0], rest); err != nil {
			return fmt.Errorf("hostlist %.60q: %w", list, err)
		}
		visit(p)
	}
}

func cutPattern(p pattern, text string) (pattern, string, error) {
	for longest := 0; ; {
		end := strings.IndexAny(text, "[]"+separators)
		if end < 0 {
			end = len(text)
		}
		next := part{text: text[:end]}
		text = text[end:]
		if longest += end; longest > maxName {
			return nil, "", fmt.Errorf("a name is longer than %d bytes", maxName)
		}
		if strings.HasPrefix(text, "]") {
			return nil, "", errors.New(`"]" without "["`)
		}
		if !strings.HasPrefix(text, "[") {
			return append(p, next), text, nil
		}
		inside, after, closed := strings.Cut(text[1:], "]")
		if !closed {
			return nil, "", errors.New(`expected "]"`)
		}
		widest := 0
		for item := range strings.SplitSeq(inside, ",") {
			r, err := parseRange(item)
			if err != nil {
				return nil, "", err
			}
			next.ranges = append(next.ranges, r)
			widest = max(widest, r.width, len(strconv.FormatInt(r.high, 10)))
		}
		p, text, longest = append(p, next), after, longest+widest
	}
}

func parseRange(text string) (numberRange, error) {
	first, last, isRange := strings.Cut(text, "-")
	if !isRange {
		last = first
	}
	first = strings.TrimSpace(first)
	low, lowOK := parseNumber(first)
	high, highOK := parseNumber(strings.TrimSpace(last))
	if !lowOK || !highOK {
		return numberRange{}, fmt.Errorf("expected a number or a range like 01-16, found %.40q", text)
	}
	if high < low {
		return numberRange{}, fmt.Errorf("the range %.40q runs backwards", text)
	}
	return numberRange{low, high, len(first)}, nil
}

func parseNumber(digits string) (int64, bool) {
	if digits == "" || len(digits) > maxDigits {
		return 0, false
	}
	n, err := strconv.ParseUint(digits, 10, 63)
	return int64(n), err == nil
}

func (p pattern) count() int64 {
	product := int64(1)
	for _, part := range p[:len(p)-1] {
		var sum int64
		for _, r := range part.ranges {
			sum = min(sum+r.high-r.low+1, maxCount)
		}
		product = min(product*sum, maxCount)
	}
	return product
}

// expand appends the pattern's names, each after prefix.
func (p pattern) expand(names []string, prefix []byte) []string {
	prefix = append(prefix, p[0].text...)
	if len(p) == 1 {
		return append(names, string(prefix))
	}
	for _, r := range p[0].ranges {
		for n := r.low; n <= r.high; n++ {
			names = p[1:].expand(names, appendPadded(prefix, n, r.width))
		}
	}
	return names
}

func appendPadded(text []byte, n int64, width int) []byte {
	var buffer [maxDigits + 1]byte
	digits := strconv.AppendInt(buffer[:0], n, 10)
	for range width - len(digits) {
		text = append(text, '0')
	}
	return append(text, digits...)
}
