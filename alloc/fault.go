package alloc

import (
	"github.com/whypend/whypend/alloc/pool"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// faults makes a decision go wrong on purpose, so that the error paths can be seen and tested.
type faults struct{ injected cluster.Fault }

// at fails the attempt if a certain fault is the injected one, and returns the error's text.
func (f faults) at(t *attempt, fault cluster.Fault) (text string, failed bool) {
	if f.injected != fault {
		return "", false
	}
	return f.fail(t), true
}

func (f faults) fail(t *attempt) string {
	text := "injected fault: " + f.injected.String()
	t.fail(text)
	return text
}

// stopDecision hangs or panics if that is the fault, and reports whether the decision is over.
func (f faults) stopDecision(t *attempt) bool {
	switch f.injected {
	case cluster.FaultHang:
		<-t.extender.task.Abandoned()
		t.result = Decision{Stop: Failed, Err: pool.ErrAbandoned}
		return true
	case cluster.FaultPanic:
		panic("injected fault in the decision for job " + t.state.Job(t.trial.Job).ID().String())
	}
	return false
}

// beforePlans fails the attempt if the fault is one that leaves a part with no plan.
func (f faults) beforePlans(t *attempt) (result trace.Result, text string, failed bool) {
	switch f.injected {
	case cluster.FaultDecline:
		return trace.Declined, f.fail(t), true
	case cluster.FaultGenerate:
		return trace.GeneratorFailed, f.fail(t), true
	}
	return trace.Met, "", false
}
