package repl

import (
	"errors"
	"fmt"
	"time"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/units"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/render/why"
	"github.com/whypend/whypend/repl/internal/jobname"
	"github.com/whypend/whypend/repl/internal/snapshot"
)

// This file keeps a live snapshot fresh, and says after an answer what it was worked out from.

// askEvery is how long a snapshot of a live cluster counts as fresh. Unless the user says reload, no controller is asked more often.
const askEvery = time.Minute

// isQuestion reports whether a person, and not a script, is asking a question.
func (s *Shell) isQuestion(r request) bool {
	return s.depth == 0 && !r.json && !r.row.direct && r.row.group == groupExplain
}

// isStale reports whether the prompt holds an old snapshot of a live cluster, which the user has not changed.
func (s *Shell) isStale() bool {
	if !s.screen.prompts || s.depth > 0 || s.timeline == nil || !isLive(s.source) || min(time.Since(s.takenAt), time.Since(s.askedAt)) < askEvery {
		return false
	}
	return s.isAsRead()
}

// isAsRead reports whether nothing has been changed, submitted or run since the load.
func (l *loaded) isAsRead() bool {
	state := l.timeline.State()
	return state.AsRead() && state.Len() == l.jobsRead
}

// errNoOwnJob asks for a new snapshot: whoever asks about their jobs and has none has probably just submitted one.
const errNoOwnJob = shellError("the user has no pending job in their last snapshot")

// mayBeNewer reports whether an error is about a job that may have been submitted since a reused snapshot was taken.
func (l *loaded) mayBeNewer(err error) bool {
	if !l.reused || err == nil || !l.isAsRead() {
		return false
	}
	if errors.Is(err, errNoOwnJob) {
		return true
	}
	unknown, isID := errors.AsType[jobname.UnknownID](err)
	if _, isName := errors.AsType[jobname.UnknownName](err); !isID {
		return isName
	}
	for _, job := range l.timeline.State().Jobs() { // ids rise, so a newer job has a higher one than any here
		if job.Spec.ID > unknown.ID.Number {
			return false
		}
	}
	return true
}

// readAnew asks the scheduler, in place of a snapshot that was reused.
func (s *Shell) readAnew(with settings, warnings *[]string) error {
	if warnings != nil {
		*warnings = nil // they were the old snapshot's
	}
	_, err := s.perform(s.loadRequest(with, false, warnings))
	return err
}

// snapshotTime returns when the cluster was read from its scheduler, or zero if that is not known.
func (l *loaded) snapshotTime() time.Time {
	if isLive(l.source) {
		return l.takenAt
	}
	return snapshot.Time(l.timeline.State())
}

// refresh takes a new snapshot. If that fails, the old one serves, and its age is told.
func (s *Shell) refresh(r request) {
	s.askedAt = time.Now()
	var repeated []string // the user has seen these warnings
	if _, err := s.perform(s.loadRequest(r.settings, s.mayReuse, &repeated)); err != nil {
		s.say("warning: %v; the last snapshot is used", err)
	}
}

// sayAfterAnswer tells the age of a real cluster's snapshot. It only counts the warnings
// of reading that snapshot, since the answer has named those that bear on it.
func (s *Shell) sayAfterAnswer(r request, ofSource []string) {
	state := s.timeline.State()
	origin := state.Setup().Origin
	if origin.Scheduler == cluster.NoScheduler || s.loadOptions.Replay {
		s.sayWarnings(ofSource)
		return
	}
	if r.row.name == "doctor" {
		s.sayWarnings(why.BeyondGaps(state, s.caveats))
		ofSource = nil
	}
	var text string
	switch age := time.Since(s.takenAt); {
	case s.reused && !s.screen.prompts:
		text = fmt.Sprintf("From a snapshot that is %s old; -f %s takes a new one.", units.RoughDuration(int64(max(0, age.Seconds()))), s.source)
	case isLive(s.source) && age < askEvery && !s.reused:
		text = fmt.Sprintf("From the live %s, read just now.", map[string]string{liveSlurm: "Slurm", liveLSF: "LSF"}[s.source])
	case isLive(s.source):
		text = fmt.Sprintf("From a snapshot that is %s old; reload takes a new one.", units.RoughDuration(int64(age.Seconds())))
	case origin.Epoch == 0:
		text = "From a snapshot of unknown age."
	default:
		text = snapshotAge(origin.Epoch+state.Began(), time.Now())
	}
	if len(ofSource) > 0 {
		text += fmt.Sprintf(" For %s, say doctor.", render.Count(len(ofSource), "warning"))
	}
	s.say("%s", text)
}

// snapshotAge words when a capture was taken. That is by its site's wall clock, which is taken to be ours.
func snapshotAge(taken int64, now time.Time) string {
	_, offset := now.Zone()
	text := "From a snapshot of " + time.Unix(taken, 0).UTC().Format("2006-01-02 15:04")
	if age := now.Unix() + int64(offset) - taken; age >= 0 {
		text += ", " + units.RoughDuration(age) + " old"
	}
	return text + "."
}
