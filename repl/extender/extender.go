// Package extender asks a site's own program which hosts a job must not use.
//
// The program reads one JSON line and answers with one. Every answer is kept,
// so a replay or a forecast sees what the first decision saw.
package extender

import (
	"errors"
	"fmt"
	"hash/maphash"
	"sync"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/pool"
	"github.com/whypend/whypend/cluster"
)

var errClosed = errors.New("the extender is closed")

// An Extender is a running host filter. It is safe for concurrent use.
type Extender struct {
	program string
	seed    maphash.Seed

	// turn holds the process, or nil if it must be restarted. Whoever takes it
	// may ask. Unlike a wait for a mutex, a wait for it can be abandoned.
	turn   chan *process
	closed chan struct{}
	once   sync.Once

	mu      sync.RWMutex // never held while the program is asked
	answers map[question]answer
}

type question struct {
	job   alloc.FilteredJob
	hosts uint64 // a hash, since a list for each job would not fit in memory
}

type answer struct {
	rejected map[string]string
	err      error
}

// Start runs a program, which may be followed by arguments as a shell takes
// them. It and its children end with Close, or with this process, however that ends.
func Start(program string) (*Extender, error) {
	p, err := start(program)
	if err != nil {
		return nil, fmt.Errorf("extender %s: %w", program, err)
	}
	e := &Extender{
		program: program,
		seed:    maphash.MakeSeed(),
		turn:    make(chan *process, 1),
		closed:  make(chan struct{}),
		answers: map[question]answer{},
	}
	e.turn <- p
	return e, nil
}

// Close ends the program, even in the middle of a question. It may be called again.
func (e *Extender) Close() {
	e.once.Do(func() {
		close(e.closed)
		if p := <-e.turn; p != nil {
			p.hangUp()
			p.stop()
		}
	})
}

// Reject is RejectJob for a job of which little is known.
func (e *Extender) Reject(task *pool.Task, job cluster.JobID, user, queue, requirement string, hosts []string) (map[string]string, error) {
	return e.RejectJob(task, alloc.FilteredJob{ID: job, User: user, Queue: queue, Requirement: requirement, TimeLimit: cluster.Forever}, hosts)
}

// RejectJob returns the hosts that the program rejects for a job, each with its
// reason. The map is shared and read-only, and may name other hosts too.
//
// The program is asked once for the same arguments, and a failure is remembered
// like an answer. If task is abandoned first, it returns pool.ErrAbandoned
// and remembers nothing.
func (e *Extender) RejectJob(task *pool.Task, job alloc.FilteredJob, hosts []string) (map[string]string, error) {
	q := question{job: job, hosts: e.hash(hosts)}
	if a, ok := e.recall(q); ok {
		return a.rejected, a.err
	}

	var p *process
	select {
	case p = <-e.turn:
		defer func() { e.turn <- p }()
	case <-task.Abandoned():
		return nil, pool.ErrAbandoned
	case <-e.closed:
		return nil, errClosed
	}
	if a, ok := e.recall(q); ok { // the caller before us asked the same
		return a.rejected, a.err
	}
	select { // a select picks at random, so the one above may have taken the turn though these were ready
	case <-task.Abandoned():
		return nil, pool.ErrAbandoned
	case <-e.closed:
		return nil, errClosed
	default:
	}

	var a answer
	if p == nil {
		p, a.err = start(e.program)
	}
	if p != nil {
		a = e.ask(task, p, requestLine(job, hosts))
		if a.err != nil {
			p.stop() // what it says next might belong to this question
			p = nil
		}
	}
	if errors.Is(a.err, pool.ErrAbandoned) || errors.Is(a.err, errClosed) {
		return nil, a.err
	}
	if a.err != nil {
		a.err = fmt.Errorf("extender %s: %w", e.program, a.err)
	}
	e.remember(q, a)
	return a.rejected, a.err
}

func (e *Extender) ask(task *pool.Task, p *process, line []byte) answer {
	reply := make(chan answer, 1)
	go func() {
		rejected, err := p.exchange(line)
		reply <- answer{rejected, err}
	}()
	select {
	case a := <-reply:
		return a
	case <-task.Abandoned():
		return answer{err: pool.ErrAbandoned}
	case <-e.closed:
		return answer{err: errClosed}
	}
}

func (e *Extender) hash(hosts []string) uint64 {
	var h maphash.Hash
	h.SetSeed(e.seed)
	for _, host := range hosts {
		_, _ = h.WriteString(host) // a Hash never fails
		_ = h.WriteByte(0)
	}
	return h.Sum64()
}

func (e *Extender) recall(q question) (answer, bool) {
	e.mu.RLock()
	defer e.mu.RUnlock()
	a, ok := e.answers[q]
	return a, ok
}

func (e *Extender) remember(q question, a answer) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.answers[q] = a
}
