package pool

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// observe dumps and inspects the pool until the returned function is called.
func observe(t *testing.T, p *Pool) (stop func()) {
	var stopped atomic.Bool
	var observer sync.WaitGroup
	observer.Go(func() {
		for round := 0; !stopped.Load(); round++ {
			for _, s := range p.Dump().Submitters {
				if s.Queued > queueLength {
					t.Errorf("an injection queue holds %d tasks", s.Queued)
				}
			}
			for _, work := range p.Inspect() {
				if work.Stage == "" {
					t.Errorf("work without a stage: %+v", work)
				}
			}
			if round%100 == 0 {
				p.Stacks()
			}
			time.Sleep(100 * time.Microsecond)
		}
	})
	return func() {
		stopped.Store(true)
		observer.Wait()
	}
}

// spread forks ten ways until each element of runs has a task of its own.
func spread(task *Task, runs []atomic.Int32) error {
	if task.Paused() {
		return ErrPaused
	}
	if len(runs) == 1 {
		task.Job(int64(runs[0].Add(1)), -1)
		return nil
	}
	share := len(runs) / 10
	return task.Fork("spread", 10, func(child *Task, i int) error {
		return spread(child, runs[i*share:][:share])
	})
}

func TestAMillionNestedTasksRunOnceEach(t *testing.T) {
	const submitters, submissions, leaves = 4, 25, 10_000
	for _, workers := range []int{1, 2, 8} {
		t.Run(fmt.Sprint(workers, " workers"), func(t *testing.T) {
			p := New("test", workers)
			defer p.Close()
			defer observe(t, p)()
			runs := make([]atomic.Int32, submitters*submissions*leaves)
			var clients sync.WaitGroup
			for client := range submitters {
				s := submitter(t, p)
				clients.Go(func() {
					var handles []*Handle
					for i := range submissions {
						mine := runs[(client*submissions+i)*leaves:][:leaves]
						h, err := s.Submit("root", func(task *Task) error { return spread(task, mine) })
						if err != nil {
							t.Error(err)
							return
						}
						handles = append(handles, h)
					}
					for _, h := range handles {
						if err := h.Collect(); err != nil {
							t.Error(err)
						}
					}
				})
			}
			clients.Wait()
			for i := range runs {
				if n := runs[i].Load(); n != 1 {
					t.Fatalf("task %d ran %d times", i, n)
				}
			}
			for _, w := range p.Dump().Workers {
				if w.Top != w.Bottom {
					t.Errorf("an empty deque has top %d and bottom %d", w.Top, w.Bottom)
				}
			}
		})
	}
}

func TestCancellationAndShutdownAtRandomMoments(t *testing.T) {
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 0))
		p := New("test", 1<<random.IntN(4))
		stop := observe(t, p)
		var clients sync.WaitGroup
		for client := range uint64(3) {
			s := submitter(t, p)
			clients.Go(func() { disturb(t, s, rand.New(rand.NewPCG(seed, client+1))) })
		}
		if seed%2 == 0 {
			time.Sleep(time.Duration(random.IntN(3000)) * time.Microsecond)
			p.Close()
		}
		clients.Wait()
		p.Close()
		stop()
	}
}

// disturb submits tasks and interferes with them, until the pool closes.
func disturb(t *testing.T, s *Submitter, random *rand.Rand) {
	defer s.Close()
	for range 20 {
		runs := make([]atomic.Int32, 100)
		h, err := s.Submit("root", func(task *Task) error { return spread(task, runs) })
		if err != nil {
			if !errors.Is(err, errClosed) {
				t.Errorf("Submit: %v", err)
			}
			return
		}
		for range random.IntN(4) {
			runtime.Gosched()
		}
		[]func(){h.Pause, h.Abandon, h.Detach, func() {}}[random.IntN(4)]()
		err = h.Collect()
		if err != nil && !errors.Is(err, ErrPaused) && !errors.Is(err, ErrAbandoned) {
			t.Errorf("Collect: %v", err)
		}
		for i := range runs {
			if n := runs[i].Load(); n > 1 || n == 0 && err == nil {
				t.Errorf("a task ran %d times, and the result is %v", n, err)
			}
		}
	}
}

func BenchmarkSubmitToCollect(b *testing.B) {
	b.Run("pool", func(b *testing.B) {
		p := New("benchmark", 2)
		defer p.Close()
		s := submitter(b, p)
		for b.Loop() {
			h, err := s.Submit("nothing", func(*Task) error { return nil })
			if err != nil || h.Collect() != nil {
				b.Fatal("the task failed")
			}
		}
	})
	b.Run("channels", func(b *testing.B) {
		tasks := make(chan func(), queueLength)
		defer close(tasks)
		for range 2 {
			go func() {
				for task := range tasks {
					task()
				}
			}()
		}
		for b.Loop() {
			result := make(chan error, 1)
			tasks <- func() { result <- nil }
			<-result
		}
	})
}

func BenchmarkPublishJob(b *testing.B) {
	p := New("benchmark", 1)
	defer p.Close()
	_ = submit(b, submitter(b, p), "publish", func(task *Task) error {
		for i := range b.N {
			task.Job(int64(i), -1)
		}
		return nil
	}).Collect()
}
