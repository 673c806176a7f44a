package alloc

import (
	"github.com/whypend/whypend/alloc/pool"
	"github.com/whypend/whypend/cluster"
)

// A scenario can make a job's decision go wrong on purpose, so that the error paths can be seen and tested.

// failOnFault fails the attempt if a certain fault is the injected one, and returns the error's text.
func (t *attempt) failOnFault(fault cluster.Fault) (text string, failed bool) {
	if t.fault != fault {
		return "", false
	}
	return t.failInjected(), true
}

// failInjected fails the attempt with the injected fault, and returns the error's text.
func (t *attempt) failInjected() string {
	text := "injected fault: " + t.fault.String()
	t.fail(text)
	return text
}

// hangOrPanic does so if that is the injected fault, and reports whether the decision is over.
func (t *attempt) hangOrPanic() bool {
	switch t.fault {
	case cluster.FaultHang:
		<-t.extender.task.Abandoned()
		t.result = Decision{Stop: Failed, Err: pool.ErrAbandoned}
		return true
	case cluster.FaultPanic:
		panic("injected fault in the decision for job " + t.state.Job(t.trial.Job).ID().String())
	}
	return false
}
