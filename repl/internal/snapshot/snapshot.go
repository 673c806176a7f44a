// Package snapshot spares a live scheduler. It reads the snapshot that the site
// shares, or else the user's own last one, and asks the scheduler only if both are too old.
package snapshot

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/units"
	"github.com/whypend/whypend/repl/internal/config"
	"github.com/whypend/whypend/scenarios"
	"github.com/whypend/whypend/scenarios/live"
	"github.com/whypend/whypend/scenarios/lsf"
	"github.com/whypend/whypend/scenarios/slurm"
	"github.com/whypend/whypend/scenarios/source"
)

// How old each kind of snapshot may be, unless max_age says.
const (
	sharedMaxAge = 5 * time.Minute
	ownMaxAge    = 30 * time.Second
)

// A Snapshot is a live cluster as it was at some time.
type Snapshot struct {
	State    *cluster.State
	Warnings []string
	Taken    time.Time
	Reused   bool // the scheduler was not asked
	Shared   bool // it is the site's
}

// A Reader reads one live cluster.
type Reader struct {
	Scheduler string // "slurm" or "lsf"
	ListsOnly bool   // the question needs only the nodes, jobs and partitions
	Config    config.Config

	passedOver []string // why the site's snapshot was not used
}

// Reuse returns a snapshot that is young enough, if there is one.
func (r *Reader) Reuse(ctx context.Context) (Snapshot, bool) {
	if r.Config.Source != "" {
		s, err := open(ctx, r.Config.Source, r.maxAge(sharedMaxAge))
		if err == nil {
			s.Shared = true
			return s, true
		}
		// Under PrivateData, the site's snapshot is for administrators alone.
		if !errors.Is(err, fs.ErrPermission) && r.maxAge(sharedMaxAge) > 0 {
			r.passedOver = []string{fmt.Sprintf("the scheduler was asked, as the site's snapshot cannot be used: %v", err)}
		}
	}
	s, err := open(ctx, r.ownPath(), r.maxAge(ownMaxAge))
	s.Warnings = append(s.Warnings, r.passedOver...)
	return s, err == nil
}

func (r *Reader) maxAge(byDefault time.Duration) time.Duration {
	if r.Config.MaxAge != nil {
		return *r.Config.MaxAge
	}
	return byDefault
}

// open reads a capture that is young enough. It checks the file's date first, which spares reading
// an old one, and then the time in the capture, since a copy of an old one has a new date.
func open(ctx context.Context, path string, maxAge time.Duration) (s Snapshot, err error) {
	info, err := os.Stat(path)
	if err == nil && info.IsDir() {
		info, err = os.Stat(filepath.Join(path, "now.txt"))
	}
	if err != nil {
		return s, err
	}
	if err := checkAge(path, info.ModTime(), maxAge); err != nil {
		return s, err
	}
	if s.State, s.Warnings, err = scenarios.Load(ctx, path, scenarios.Options{}); err != nil {
		return s, err
	}
	// A user in another time zone reads the capture's time wrongly, and so is sent to the scheduler.
	s.Taken, s.Reused = Time(s.State), true
	return s, checkAge(path, s.Taken, maxAge)
}

func checkAge(path string, taken time.Time, maxAge time.Duration) error {
	if age := time.Since(taken); age >= maxAge || age < -time.Minute {
		return fmt.Errorf("%s is %s old", path, units.RoughDuration(int64(age.Seconds())))
	}
	return nil
}

// Time returns when a cluster was captured, or zero. The site's wall clock is taken to be ours.
func Time(state *cluster.State) time.Time {
	epoch := state.Setup().Origin.Epoch
	if epoch == 0 {
		return time.Time{}
	}
	t := time.Unix(epoch+state.Began(), 0).UTC()
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, time.Local)
}

// Ask takes a new snapshot, and keeps it for the user's next command.
func (r *Reader) Ask(ctx context.Context) (s Snapshot, err error) {
	commands := lsf.Commands()
	if r.Scheduler != "lsf" {
		commands = slurm.CommandsFor(r.ListsOnly)
	}
	folder, warnings, err := live.Capture(ctx, commands)
	if err != nil {
		return s, err
	}
	kept := make(chan struct{})
	go func() {
		defer close(kept)
		if path := r.ownPath(); path != "" && !r.ListsOnly && r.maxAge(ownMaxAge) > 0 && os.MkdirAll(filepath.Dir(path), 0o700) == nil {
			_ = source.WriteArchive(path, folder, 0o600) // a full home folder costs only another request
		}
	}()
	s.Taken = time.Now()
	s.State, s.Warnings, err = scenarios.LoadCapture(r.Scheduler, folder)
	if r.ListsOnly {
		s.Warnings = nil // they are about forecasts, and the files that were not asked for
	}
	s.Warnings = append(append(warnings, s.Warnings...), r.passedOver...)
	<-kept
	return s, err
}

// ownPath returns where the user's last snapshot is kept, or "". Clusters may share
// a home folder, so the name goes by all that chooses one: the machine, the program and its variables.
func (r *Reader) ownPath() string {
	folder, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	machine, _ := os.Hostname() // with none, the rest must do
	program, _ := exec.LookPath(map[string]string{"slurm": "scontrol", "lsf": "bjobs"}[r.Scheduler])
	key := fmt.Sprintln(machine, program, os.Getuid())
	for _, name := range []string{"SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_CLUSTERS", "LSF_ENVDIR", "TZ"} {
		key += fmt.Sprintln(os.Getenv(name))
	}
	return filepath.Join(folder, "whypend", fmt.Sprintf("snapshot-%08x.zip", crc32.ChecksumIEEE([]byte(key))))
}
