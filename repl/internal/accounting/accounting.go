// Package accounting reads what a source knows of past jobs. For the live Slurm
// it runs sacct. For a capture it reads the output of sacct that the capture holds.
package accounting

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whypend/whypend/alloc/pool"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios"
	"github.com/whypend/whypend/scenarios/slurm"
	"github.com/whypend/whypend/scenarios/source"
)

// historyFile is the file of a capture that holds its past jobs.
const historyFile = "sacct.txt"

// A Reader reads the past of one source, for one command.
type Reader struct {
	Context context.Context
	Task    *pool.Task     // may be nil
	Source  string         // as load takes it
	State   *cluster.State // that was loaded from it
	Warn    func(...string)
}

// IsLive reports whether the source is the Slurm whose commands are on PATH.
func (r Reader) IsLive() bool { return r.Source == "slurm" }

// ReadAt returns when the source was read, on the site's wall clock.
func (r Reader) ReadAt() int64 { return r.State.Setup().Origin.Epoch + r.State.Began() }

// HasOwnHistory reports whether the source is a capture that was made with --history.
func (r Reader) HasOwnHistory() bool { return r.ownHistory() != nil }

// ownHistory returns a function that reads a capture's own history, or nil if the source has none.
func (r Reader) ownHistory() func(add func(cluster.PastJob)) error {
	info, err := os.Stat(r.Source)
	if r.IsLive() || err != nil || r.State.Setup().Origin.Scheduler != cluster.Slurm {
		return nil
	}
	if info.Mode().IsRegular() { // an archive, which cannot be read in part
		folder, _ := scenarios.ReadCapture(r.Source) // it has been loaded once
		if file, found := folder.Find(historyFile); found {
			return func(add func(cluster.PastJob)) error {
				return r.scanPastJobs(file.Name, bytes.NewReader(file.Text), add)
			}
		}
		return nil
	}
	entries, _ := os.ReadDir(r.Source) // a pipe has none
	i := slices.IndexFunc(entries, func(entry os.DirEntry) bool { return strings.EqualFold(entry.Name(), historyFile) })
	if i < 0 {
		return nil
	}
	path := filepath.Join(r.Source, entries[i].Name())
	return func(add func(cluster.PastJob)) error {
		return source.Stream(path, func(in io.Reader) error { return r.scanPastJobs(path, in, add) })
	}
}

func (r Reader) scanPastJobs(name string, in io.Reader, add func(cluster.PastJob)) error {
	warning, err := slurm.ScanPastJobs(name, in, add)
	if warning != "" {
		r.Warn(warning)
	}
	return err
}
