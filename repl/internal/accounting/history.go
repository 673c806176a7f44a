package accounting

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/whypend/whypend/alloc/pool"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/repl/internal/likely"
	"github.com/whypend/whypend/scenarios/live"
	"github.com/whypend/whypend/scenarios/slurm"
	"github.com/whypend/whypend/scenarios/source"
	"github.com/whypend/whypend/scenarios/swf"
)

// This file reads a site's whole history, from which likely starts are learned.

const (
	// sliceLength is how much history one query asks for, which spares the accounting database.
	sliceLength = 24 * 3600
	// LongestQuery is the most history that Query should be asked for. It bounds the number of queries.
	LongestQuery = 366 * sliceLength
)

// Proceed shows how far a command has come, and stops one that was interrupted.
func (r Reader) Proceed(done, total int) error {
	r.Task.Progress(int64(done), int64(total))
	if r.Task.Paused() {
		return pool.ErrPaused
	}
	return nil
}

// Query asks the live Slurm for the last so many seconds of its history, one slice after another.
func (r Reader) Query(length int64) (*likely.History, error) {
	r.Task.Stage("history")
	first, last := r.ReadAt()-length, r.ReadAt()
	history := likely.NewHistory(likely.NewSite(r.State), first, last)
	for from := first; from < last; from += sliceLength {
		if err := r.Proceed(int(from-first), int(length)); err != nil {
			return nil, err
		}
		until := min(from+sliceLength, last)
		folder, _, err := live.Capture(r.Context, []source.Command{slurm.PastJobsCommand(from, until)})
		if err != nil {
			return nil, err
		}
		file, _ := folder.Find(historyFile)
		err = r.scanPastJobs("sacct", bytes.NewReader(file.Text), func(job cluster.PastJob) {
			// A job is listed in every slice that it lived in. It counts in the one in which it became eligible.
			if (job.Eligible >= from || from == first) && job.Eligible < until {
				history.Add(job)
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return history, nil
}

// Stored returns all the history that a capture or a workload log holds.
func (r Reader) Stored() (*likely.History, error) {
	if scan := r.ownHistory(); scan != nil {
		return r.readHistory(scan, cluster.Forever)
	}
	if !strings.HasSuffix(strings.TrimSuffix(strings.ToLower(r.Source), ".gz"), ".swf") {
		return nil, errors.New("the source has no history; expected the live Slurm, a capture made with --history 28d, or a workload log")
	}
	file, err := source.ReadLog(r.Source)
	if err != nil {
		return nil, err
	}
	history := likely.NewHistory(likely.NewSite(r.State), 0, cluster.MaxTime)
	return history, swf.ScanPastJobs(file, history.Add)
}

// readHistory reads the last so many seconds of a capture's history.
func (r Reader) readHistory(scan func(add func(cluster.PastJob)) error, length int64) (*likely.History, error) {
	r.Task.Stage("history")
	history := likely.NewHistory(likely.NewSite(r.State), max(0, r.ReadAt()-length), r.ReadAt())
	return history, scan(history.Add)
}

// LessonsPath returns where learn keeps its lessons. Clusters may share a home
// folder, so each has a file of its own, named after a hash of its first host.
func (r Reader) LessonsPath() (string, error) {
	folder, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("there is no cache folder to learn into: %w", err)
	}
	var first string
	if hosts := r.State.Setup().Hosts; len(hosts) > 0 {
		first = hosts[0].Name
	}
	return filepath.Join(folder, "whypend", fmt.Sprintf("history-%08x", crc32.ChecksumIEEE([]byte(first)))), nil
}

// Lessons returns what a capture's own history teaches or, for the live Slurm, what learn
// last kept. It returns nil if there is neither, and never asks the accounting database.
func (r Reader) Lessons() (*likely.Lessons, error) {
	if scan := r.ownHistory(); scan != nil {
		history, err := r.readHistory(scan, likely.Window)
		if err != nil {
			return nil, err
		}
		return likely.Learn(history), nil
	}
	path, err := r.LessonsPath()
	if err != nil || !r.IsLive() {
		return nil, nil //nolint:nilerr // with no cache folder, nothing was learned
	}
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	lessons, err := likely.Read(bufio.NewReader(file), likely.NewSite(r.State))
	if err != nil {
		return nil, fmt.Errorf("%s: %w; run learn again", path, err)
	}
	return lessons, nil
}
