package swf

import "slices"

// isPart reports whether a status marks one stretch of a job that was checkpointed or swapped out.
func isPart(status int64) bool { return status >= 2 && status <= 4 }

// joinParts leaves one line for each job that ran in parts: its line for the
// whole, or else its first part with the run time of them all.
func (l *logReader) joinParts() {
	if !slices.ContainsFunc(l.jobs, func(j job) bool { return j.part }) {
		return
	}
	hasWhole, firstPart := map[int64]bool{}, map[int64]int{}
	for _, j := range l.jobs {
		hasWhole[j.id] = hasWhole[j.id] || !j.part
	}
	kept := l.jobs[:0]
	for _, j := range l.jobs {
		first, begun := firstPart[j.id]
		switch {
		case !j.part:
			kept = append(kept, j)
		case hasWhole[j.id]:
		case begun:
			kept[first].runtime = min(max(0, kept[first].runtime)+max(0, j.runtime), maxExact)
		default:
			firstPart[j.id], kept = len(kept), append(kept, j)
		}
	}
	l.jobs = kept
}
