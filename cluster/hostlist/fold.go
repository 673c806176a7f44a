package hostlist

import "strings"

// A Run is names from First to Last, each of which Follows the one before.
type Run struct{ First, Last string }

// A splitName is a name's last number, and the text before and after it. digits is empty if it has no number.
type splitName struct{ prefix, digits, suffix string }

func split(name string) splitName {
	end := len(name)
	for end > 0 && !isDigit(name[end-1]) {
		end--
	}
	start := end
	for start > 0 && isDigit(name[start-1]) {
		start--
	}
	if end-start > maxDigits {
		return splitName{suffix: name}
	}
	return splitName{name[:start], name[start:end], name[end:]}
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// sharesBrackets reports whether two names differ at most in their last numbers.
func (a splitName) sharesBrackets(b splitName) bool {
	return a.digits != "" && b.digits != "" && a.prefix == b.prefix && a.suffix == b.suffix
}

// Follows reports whether b comes next in a's range, as n10 does after n09 or n9.
func Follows(a, b string) bool {
	before, after := split(a), split(b)
	if !before.sharesBrackets(after) {
		return false
	}
	n, _ := parseNumber(before.digits)
	var buffer [maxDigits + 1]byte
	return string(appendPadded(buffer[:0], n+1, len(before.digits))) == after.digits
}

// Fold returns a list that expands to names, in the order given.
func Fold(names []string) string {
	var runs []Run
	for _, name := range names {
		runs = appendRun(runs, Run{name, name})
	}
	return format(runs)
}

// FoldRuns is Fold for a caller that has kept only the ends of each run.
func FoldRuns(runs []Run) string {
	var joined []Run
	for _, run := range runs {
		joined = appendRun(joined, run)
	}
	return format(joined)
}

func appendRun(runs []Run, run Run) []Run {
	if last := len(runs) - 1; last >= 0 && Follows(runs[last].Last, run.First) {
		runs[last].Last = run.Last
		return runs
	}
	return append(runs, run)
}

func format(runs []Run) string {
	var list strings.Builder
	for len(runs) > 0 {
		first, count := split(runs[0].First), 1
		for count < len(runs) && first.sharesBrackets(split(runs[count].First)) {
			count++
		}
		if list.Len() > 0 {
			list.WriteByte(',')
		}
		if count == 1 && runs[0].First == runs[0].Last {
			list.WriteString(runs[0].First)
		} else {
			list.WriteString(first.prefix)
			writeRanges(&list, runs[:count])
			list.WriteString(first.suffix)
		}
		runs = runs[count:]
	}
	return list.String()
}

func writeRanges(list *strings.Builder, runs []Run) {
	separator := byte('[')
	for _, run := range runs {
		list.WriteByte(separator)
		list.WriteString(split(run.First).digits)
		if run.Last != run.First {
			list.WriteByte('-')
			list.WriteString(split(run.Last).digits)
		}
		separator = ','
	}
	list.WriteByte(']')
}
