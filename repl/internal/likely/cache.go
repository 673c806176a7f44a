package likely

import (
	"encoding/gob"
	"errors"
	"io"
	"slices"
)

// cacheVersion changes with the layout below, and with the meaning of any input.
const cacheVersion = 1

// cached is Lessons as a file. Queues are its only names.
type cached struct {
	Summary Summary
	Queues  []string
	Cases   []pastCase
	Recent  []row
}

// Write writes the lessons for Read.
func (l *Lessons) Write(w io.Writer) error {
	c := cached{Summary: l.Summary, Cases: l.cases, Recent: l.recent}
	for _, q := range l.site.queues {
		c.Queues = append(c.Queues, q.name)
	}
	encoder := gob.NewEncoder(w)
	return errors.Join(encoder.Encode(cacheVersion), encoder.Encode(c))
}

// Read reads lessons for a site, less those of queues that it no longer has.
func Read(r io.Reader, site *Site) (*Lessons, error) {
	var version int
	var c cached
	decoder := gob.NewDecoder(r)
	if decoder.Decode(&version) == nil && version != cacheVersion {
		return nil, errors.New("it was written by another release")
	}
	if decoder.Decode(&c) != nil || slices.ContainsFunc(c.Recent, func(r row) bool { return r.Limit < 1 }) {
		return nil, errors.New("it is damaged")
	}
	renumber := func(queue *int32) (known bool) {
		if *queue >= 0 && int(*queue) < len(c.Queues) {
			*queue, known = site.byName[c.Queues[*queue]]
		}
		return known
	}
	l := &Lessons{Summary: c.Summary, site: site}
	for _, past := range c.Cases {
		if renumber(&past.Queue) {
			l.cases = append(l.cases, past)
		}
	}
	for _, job := range c.Recent {
		if renumber(&job.Queue) {
			l.recent = append(l.recent, job)
		}
	}
	return l, nil
}
