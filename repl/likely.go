package repl

import (
	"bufio"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/render/why"
	"github.com/whypend/whypend/repl/internal/likely"
)

// learned is what is known of one cluster's history, so that a second question need not read it again.
type learned struct {
	source  string
	readAt  int64
	lessons *likely.Lessons // nil if there is no history
}

// isThisSlurm reports whether the source is the Slurm whose commands are on PATH.
func (c *call) isThisSlurm() bool { return c.source == liveSlurm }

// lessonsPath returns where learn keeps its lessons. Clusters may share a home
// folder, so each has a file of its own, named after a hash of its first host.
func (c *call) lessonsPath() (string, error) {
	folder, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("there is no cache folder to learn into: %w", err)
	}
	var first string
	if hosts := c.state.Setup().Hosts; len(hosts) > 0 {
		first = hosts[0].Name
	}
	return filepath.Join(folder, "whypend", fmt.Sprintf("history-%08x", crc32.ChecksumIEEE([]byte(first)))), nil
}

// lessons returns what the capture's history or the last learn teaches, or nil. It never asks
// the accounting database. History that cannot be read is a warning, since why can do without.
func (c *call) lessons() *likely.Lessons {
	if known := c.shell.learned.Load(); known != nil && known.source == c.source && known.readAt == c.readAt() {
		return known.lessons
	}
	lessons, err := c.readLessons()
	if err != nil {
		c.warn("there is no likely start: " + err.Error())
	}
	c.shell.learned.Store(&learned{c.source, c.readAt(), lessons})
	return lessons
}

func (c *call) readLessons() (*likely.Lessons, error) {
	if scan := c.ownHistory(); scan != nil {
		history, err := c.readHistory(scan, likely.Window)
		if err != nil {
			return nil, err
		}
		return likely.Learn(history), nil
	}
	path, err := c.lessonsPath()
	if err != nil || !c.isThisSlurm() {
		return nil, nil //nolint:nilerr // with no cache folder, nothing was learned
	}
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	lessons, err := likely.Read(bufio.NewReader(file), likely.NewSite(c.state))
	if err != nil {
		return nil, fmt.Errorf("%s: %w; run learn again", path, err)
	}
	return lessons, nil
}

// learnAhead reads the history on another core, if the queue is so deep that the forecast takes as long.
func (c *call) learnAhead() {
	const deepQueue = 5000
	if c.state.Count(cluster.Pending) < deepQueue || runtime.GOMAXPROCS(0) == 1 {
		return
	}
	learner, done := *c, make(chan []string, 1)
	learner.task, learner.state, learner.warnings, c.learning = nil, c.state.Clone(), nil, done
	go func() {
		learner.lessons()
		done <- learner.warnings
	}()
}

// withLikely adds likely starts to an answer of why.
func (c *call) withLikely(answer render.Result) render.Result {
	return why.WithLikely(c.state, answer, func(jobs []cluster.Ref) why.Likely {
		if c.learning != nil {
			c.warn(<-c.learning...)
			c.learning = nil
		}
		found, lessons := why.Likely{CanLearn: c.isThisSlurm()}, c.lessons()
		if lessons != nil {
			found.Starts, found.OneUser = lessons.Starts(c.state, jobs), lessons.OneUser
			found.Span, found.Age = max(1, lessons.Until-lessons.From), c.readAt()-lessons.Until
		}
		return found
	})
}
