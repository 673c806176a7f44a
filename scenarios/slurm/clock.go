package slurm

import (
	"cmp"
	"path/filepath"
	"strings"
	"time"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/slurm/internal/record"
	"github.com/whypend/whypend/scenarios/slurm/internal/values"
	"github.com/whypend/whypend/scenarios/source"
)

// A clock converts the moments in records to seconds from time 0.
type clock struct {
	epoch int64 // time 0 on the site's wall clock
	zone  int64 // the wall clock's lead over Unix time
}

// clock finds the moment of the capture: now.txt, or else the latest that a record shows to have passed.
func (c *capture) clock() clock {
	var latest int64
	var latestIsUnix bool
	see := func(stamp string, later int64) {
		if at, isUnix, ok := values.ParseStamp(stamp); ok && at+later > latest {
			latest, latestIsUnix = at+later, isUnix
		}
	}
	for _, job := range c.jobs {
		see(job.Get("SubmitTime"), 0)
		if c.now != 0 && latest != 0 && c.nowIsUnix == latestIsUnix {
			break // now.txt is on the records' clock
		}
		see(job.Get("LastSchedEval"), 0)
		see(job.Get("SuspendTime"), 0)
		if ran, _ := runTime(job); isRunning(job) {
			see(job.Get("StartTime"), ran%cluster.Forever)
		}
	}
	if latest == 0 {
		for _, node := range c.nodes {
			for _, key := range []string{"BootTime", "SlurmdStartTime", "LastBusyTime"} {
				see(node.Get(key), 0)
			}
		}
	}
	if c.lastUpdate > latest && (latest == 0 || latestIsUnix) {
		latest, latestIsUnix = c.lastUpdate, true
	}
	// Where now.txt and the records use different clocks, the gap between them is the time zone.
	const zoneStep, widestZone = 15 * time.Minute, 14 * time.Hour
	gap := (time.Duration(c.now-latest) * time.Second).Round(zoneStep)
	switch {
	case c.now == 0 || latest == 0 || c.nowIsUnix == latestIsUnix || gap.Abs() > widestZone:
		return clock{epoch: cmp.Or(c.now, latest)}
	case latestIsUnix:
		return clock{epoch: c.now, zone: int64(gap.Seconds())}
	}
	return clock{epoch: c.now - int64(gap.Seconds()), zone: -int64(gap.Seconds())}
}

// since converts a moment.
func (c clock) since(stamp string) (seconds int64, ok bool) {
	at, isUnix, ok := values.ParseStamp(stamp)
	if !ok && stamp != "" && c.epoch != 0 {
		at, ok = values.ParseRelativeStamp(stamp, c.epoch)
	} else if isUnix {
		at += c.zone
	}
	if !ok {
		return 0, false
	}
	return at - c.epoch, true
}

func (c *capture) parseNow(file source.File) error {
	for _, line := range file.Lines() {
		line = strings.TrimSpace(line)
		if now, isUnix, ok := values.ParseStamp(line); ok {
			c.now, c.nowIsUnix = now, isUnix
			return nil
		}
		if t, err := time.Parse(time.UnixDate, line); err == nil {
			c.now, _, _ = values.ParseStamp(t.Format(values.StampLayout))
			return nil
		}
	}
	return file.Errorf(0, "expected the time of the capture, such as 2030-01-20T12:00:00")
}

// moment reads a time of a record, in seconds from time 0.
func (r *reader) moment(rec *record.Record, key string) (int64, bool) {
	stamp := rec.Get(key)
	if stamp == "" {
		return 0, false
	}
	at, ok := r.clock.since(stamp)
	if !ok && stamp != "0" {
		r.gap("some times in %s cannot be read; capture with SLURM_TIME_FORMAT=standard", filepath.Base(rec.File.Name))
	}
	return at, ok
}
