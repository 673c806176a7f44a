package pool

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func submitter(t testing.TB, p *Pool) *Submitter {
	t.Helper()
	s, err := p.Submitter()
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func submit(t testing.TB, s *Submitter, stage string, run func(*Task) error) *Handle {
	t.Helper()
	h, err := s.Submit(stage, run)
	if err != nil {
		t.Fatal(err)
	}
	return h
}

func check[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(WorkerRow{}, "Goroutine"), cmpopts.EquateErrors()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// A lab is a pool on a fake clock, with a way to hang.
type lab struct {
	*Pool
	submitter *Submitter
	gate      chan struct{}
	release   func()
}

func inLab(t *testing.T, workers int, test func(*testing.T, *lab)) {
	synctest.Test(t, func(t *testing.T) {
		l := &lab{Pool: New("lab", workers), gate: make(chan struct{})}
		l.submitter, l.release = submitter(t, l.Pool), sync.OnceFunc(func() { close(l.gate) })
		defer l.release()
		defer l.Close() // first, so it must not wait for a hung task
		synctest.Wait()
		test(t, l)
	})
}

func (l *lab) hang(task *Task) error {
	task.Session(3)
	task.Job(4711, -1)
	<-l.gate
	return nil
}

func (l *lab) statuses() (statuses []string) {
	synctest.Wait()
	for _, w := range l.Dump().Workers {
		statuses = append(statuses, w.Status)
	}
	return statuses
}

func nothing(*Task) error { return nil }

func TestForkErrors(t *testing.T) {
	for _, tc := range []struct {
		name string
		n    int
		run  func(*Task, int) error
		want string
	}{
		{"no children", 0, nil, "<nil>"},
		{"the lowest index wins, though it ends last", 4, func(_ *Task, i int) error {
			time.Sleep(time.Duration(4-i) * time.Second)
			return fmt.Errorf("child %d", i)
		}, "child 0"},
		{"a panic", 2, func(*Task, int) error { panic("lost a host") }, "panic: lost a host"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			inLab(t, 4, func(t *testing.T, l *lab) {
				run := func(task *Task) error { return task.Fork("child", tc.n, tc.run) }
				check(t, "on the pool", fmt.Sprint(submit(t, l.submitter, "root", run).Collect()), tc.want)
				check(t, "inline", fmt.Sprint(run(nil)), tc.want)
			})
		})
	}
}

func TestBeside(t *testing.T) {
	for _, tc := range []struct {
		name    string
		workers int
		own     func() error
		took    time.Duration
		want    string
	}{
		{"on two workers the two overlap", 2, func() error { return nil }, time.Second, "child"},
		{"on one worker the child runs afterwards", 1, func() error { return nil }, 2 * time.Second, "child"},
		{"the caller's own error goes first", 2, func() error { return errors.New("own") }, time.Second, "own"},
		{"the child is joined after a panic", 1, func() error { panic("own") }, 2 * time.Second, "panic: own"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			inLab(t, tc.workers, func(t *testing.T, l *lab) {
				began := time.Now()
				handle := submit(t, l.submitter, "root", func(task *Task) error {
					own := func() error {
						time.Sleep(time.Second)
						return tc.own()
					}
					return task.Beside(own, "child", func(child *Task) error {
						time.Sleep(time.Second)
						child.Progress(3, 4)
						return errors.New("child")
					})
				})
				check(t, "the error", fmt.Sprint(handle.Collect()), tc.want)
				check(t, "the time on the test's own clock", time.Since(began), tc.took)
				done, total := handle.Progress()
				check(t, "the progress", [2]int64{done, total}, [2]int64{3, 4})
			})
		})
	}
}

func TestAPanicKeepsItsStackAndTheWorker(t *testing.T) {
	inLab(t, 1, func(t *testing.T, l *lab) {
		err := submit(t, l.submitter, "root", func(*Task) error { panic("lost a host") }).Collect()
		if p, ok := errors.AsType[*PanicError](err); !ok || !strings.Contains(p.Stack, "pool_test.go") {
			t.Errorf("got %#v, want a PanicError with the task's stack", err)
		}
		check(t, "the next task", submit(t, l.submitter, "next", nothing).Collect(), nil)
	})
}

func TestANilTaskIsNeverInterrupted(t *testing.T) {
	var task *Task
	task.Stage("scan")
	task.Session(1)
	task.Job(1, -1)
	task.Progress(1, 2)
	if task.Paused() || task.Abandoned() != nil {
		t.Error("a nil task can be interrupted")
	}
}

func TestEveryWorkerHelps(t *testing.T) {
	inLab(t, 8, func(t *testing.T, l *lab) {
		start := time.Now()
		// Child 0 leaves the root's worker waiting. Only if it helps with
		// child 1's children do all eight run at once.
		err := submit(t, l.submitter, "root", func(task *Task) error {
			return task.Fork("child", 2, func(child *Task, i int) error {
				time.Sleep(time.Duration(i+1) * time.Second)
				return child.Fork("grandchild", 8*i, func(*Task, int) error {
					time.Sleep(time.Second)
					return nil
				})
			})
		}).Collect()
		check(t, "result", err, nil)
		check(t, "time on the fake clock", time.Since(start), 3*time.Second)
	})
}

func TestDumpOfAFullQueue(t *testing.T) {
	inLab(t, 1, func(t *testing.T, l *lab) {
		check(t, "idle", l.Dump().Workers, []WorkerRow{{Status: "live", ParkState: "parked", Parked: true, InFlight: none}})
		submit(t, l.submitter, "fine", nothing)
		submit(t, l.submitter, "failed", func(*Task) error { return ErrPaused })
		submit(t, l.submitter, "stuck", l.hang).Done()
		synctest.Wait()
		for range queueLength {
			submit(t, l.submitter, "behind", nothing)
		}
		last := make(chan *Handle, 1)
		go func() { last <- submit(t, l.submitter, "blocked", nothing) }()
		synctest.Wait()

		d := l.Dump()
		check(t, "workers", d.Workers, []WorkerRow{{Status: "live", ParkState: "running", InFlight: 2}})
		check(t, "submitters", d.Submitters[:2], []SubmitterRow{
			{Status: "live", ResultCount: resultSlots, Queued: queueLength, Ready: true, FullWaiter: true},
			{Slot: 1, Status: "free"},
		})
		check(t, "tasks", d.Tasks[:4], []TaskRow{
			{Slot: 0, Status: "ok", Sequence: 1, Worker: 0, Waiter: none},
			{Slot: 1, Status: "error", Sequence: 2, Worker: 0, Waiter: none},
			{Slot: 2, Status: "running", Sequence: 3, Worker: 0, Waiter: 0},
			{Slot: 3, Status: "queued", Sequence: 4, Worker: none, Waiter: none},
		})
		check(t, "help", d.Help, true)
		check(t, "collect parks", d.CollectParks, 1)
		check(t, "submissions past the bound", len(last), 0)
		l.release()
		check(t, "the blocked task", (<-last).Collect(), nil)
	})
}

func TestSlotsRunOutAndComeBack(t *testing.T) {
	inLab(t, 1, func(t *testing.T, l *lab) {
		var h *Handle
		for range resultSlots {
			h = submit(t, l.submitter, "kept", nothing)
		}
		_, err := l.submitter.Submit("extra", nothing)
		check(t, "one task too many", err, error(errNoResultSlot))
		check(t, "Collect", h.Collect(), nil)
		submit(t, l.submitter, "extra", nothing)

		for range maxSubmitters - 1 {
			submitter(t, l.Pool)
		}
		_, err = l.Submitter()
		check(t, "one submitter too many", err, error(errNoSubmitter))
		l.submitter.Close()
		submitter(t, l.Pool)
	})
}

func TestInspectAndStacksShowAHang(t *testing.T) {
	inLab(t, 1, func(t *testing.T, l *lab) {
		submit(t, l.submitter, "why", func(task *Task) error {
			task.Session(2)
			time.Sleep(time.Second)
			return task.Fork("fix", 5, func(child *Task, _ int) error {
				child.Stage("extender")
				return l.hang(child)
			})
		})
		submit(t, l.submitter, "jobs", nothing)
		time.Sleep(3 * time.Second)
		check(t, "Inspect", l.Inspect(), []Work{
			{Stage: "why", State: Waiting, Count: 1, Session: 2, Millis: 3000},
			{Stage: "extender", State: Running, Count: 1, Session: 3, Job: 4711, Element: -1, Millis: 2000, Longest: true},
			{Stage: "fix", State: Queued, Count: 4, Worker: none, Session: 2},
			{Stage: "jobs", State: Queued, Count: 1, Worker: none},
		})
		check(t, "bottom", l.Dump().Workers[0].Bottom, 4)
		if s := l.Stacks()[0]; s.Work.Job != 4711 || !strings.Contains(s.Text, "(*lab).hang") {
			t.Errorf("the stack of %+v is\n%s", s.Work, s.Text)
		}
	})
}

func TestDetachFreesThePoolAndKeepsTheTask(t *testing.T) {
	inLab(t, 2, func(t *testing.T, l *lab) {
		stuck := submit(t, l.submitter, "why", func(task *Task) error {
			return task.Fork("fix", 10, func(child *Task, _ int) error { return l.hang(child) })
		})
		synctest.Wait()
		stuck.Detach()
		check(t, "while stuck", l.statuses(), []string{"detached", "detached", "live", "live"})
		check(t, "a later task", submit(t, l.submitter, "jobs", nothing).Collect(), nil)
		l.release()
		check(t, "the detached task", stuck.Collect(), nil)
		check(t, "afterwards", l.statuses(), []string{"live", "live"})
	})
}

func TestAbandonDoesNotWait(t *testing.T) {
	inLab(t, 1, func(t *testing.T, l *lab) {
		started := 0
		stuck := submit(t, l.submitter, "why", func(task *Task) error {
			return task.Fork("fix", 10, func(child *Task, _ int) error {
				started++
				<-child.Abandoned()
				check(t, "Paused", child.Paused(), true)
				return l.hang(child)
			})
		})
		synctest.Wait()
		stuck.Abandon()
		check(t, "result", stuck.Collect(), error(ErrAbandoned))
		check(t, "while stuck", l.statuses(), []string{"abandoned", "live"})
		check(t, "a later task", submit(t, l.submitter, "jobs", nothing).Collect(), nil)
		time.Sleep(2 * tick)
		check(t, "a timer runs for abandoned work", l.watching.Load(), false)
		l.release()
		check(t, "afterwards", l.statuses(), []string{"live"})
		check(t, "children started", started, 1)
	})
}

func TestPauseAndProgress(t *testing.T) {
	inLab(t, 2, func(t *testing.T, l *lab) {
		h := submit(t, l.submitter, "run", func(task *Task) error {
			task.Progress(3, 10)
			return task.Fork("part", 2, func(child *Task, _ int) error {
				for !child.Paused() {
					child.Progress(1, 1)
					time.Sleep(time.Second)
				}
				return ErrPaused
			})
		})
		time.Sleep(time.Minute)
		done, total := h.Progress()
		check(t, "progress", []int64{done, total}, []int64{3, 10})
		check(t, "stalls of a task that makes progress", len(h.Stalls()), 0)
		h.Pause()
		check(t, "result", h.Collect(), error(ErrPaused))
	})
}

func TestAStallIsReportedOnce(t *testing.T) {
	inLab(t, 2, func(t *testing.T, l *lab) {
		h := submit(t, l.submitter, "why", func(task *Task) error {
			return task.Fork("fix", 2, func(child *Task, i int) error {
				if i == 0 { // then the parent waits, which is no stall
					time.Sleep(time.Millisecond)
					return nil
				}
				for job := range int64(2) {
					child.Job(job+1, -1)
					time.Sleep(time.Minute)
				}
				return nil
			})
		})
		var jobs []int64
		for running := true; running; {
			select {
			case work := <-h.Stalls():
				jobs = append(jobs, work.Job)
				if quiet := work.Millis % 60_000; quiet < 10_000 || quiet > 11_000 {
					t.Errorf("reported after %d ms", quiet)
				}
			case <-h.Done():
				running = false
			}
		}
		check(t, "stalled jobs", jobs, []int64{1, 2})
		time.Sleep(2 * tick)
		check(t, "a timer runs in an idle pool", l.watching.Load(), false)
	})
}

func TestCloseAbandonsEverything(t *testing.T) {
	inLab(t, 1, func(t *testing.T, l *lab) {
		stuck := submit(t, l.submitter, "stuck", l.hang)
		queued := submit(t, l.submitter, "queued", func(*Task) error { panic("ran after Close") })
		synctest.Wait()
		l.Close()
		check(t, "the stuck task", stuck.Collect(), error(ErrAbandoned))
		check(t, "the queued task", queued.Collect(), error(ErrAbandoned))
		check(t, "shutdown", l.Dump().Shutdown, true)
		_, err := l.submitter.Submit("late", nothing)
		check(t, "Submit", err, error(errClosed))
		_, err = l.Submitter()
		check(t, "Submitter", err, error(errClosed))
	})
}

func TestPublishingDoesNotAllocate(t *testing.T) {
	inLab(t, 1, func(t *testing.T, l *lab) {
		var allocations float64
		err := submit(t, l.submitter, "run", func(task *Task) error {
			allocations = testing.AllocsPerRun(100, func() {
				task.Stage("order")
				task.Stage("scan")
				task.Session(1)
				task.Job(7, 2)
			})
			return nil
		}).Collect()
		check(t, "result", err, nil)
		check(t, "allocations", allocations, 0)
	})
}
