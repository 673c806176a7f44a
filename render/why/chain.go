package why

import (
	"fmt"
	"slices"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render/internal/phrase"
	"github.com/whypend/whypend/render/why/internal/wording"
	"github.com/whypend/whypend/scenarios/source"
)

// This file words the other jobs that a job is tied to: those that it depends on, down to the one that really waits, and the rest of its array.

func (c pendingCase) dependency() string {
	chain := c.answer.Chain
	first, last := chain[0], chain[len(chain)-1]
	waits := "it waits for " + phrase.Awaited(c.Words().Job(first.Condition.Job), first.Condition.Kind.String())
	if after := c.job.Spec.After; after.Either && len(after.Conditions) > 1 {
		waits += fmt.Sprintf(" (or for %d other %s)", len(after.Conditions)-1, wording.ForCount(len(after.Conditions)-1, "job", "jobs"))
	}
	switch {
	case last.Cycle:
		return waits + ", and the dependencies form a cycle"
	case len(chain) > 1:
		return fmt.Sprintf("%s, and through it for job %s, which %s", waits, c.Words().Job(last.Condition.Job), c.standing(last))
	}
	return waits + ", and that job " + c.standing(last)
}

// standing completes "the job that it depends on ...".
func (c pendingCase) standing(link explain.Link) string {
	if link.Job == cluster.NoJob {
		return "is not known"
	}
	switch job := c.State.Job(link.Job); {
	case !job.Ended() && job.Spec.Fails && link.Condition.Kind == cluster.AfterOK:
		return "is set to fail"
	case !job.Ended() && !job.Spec.Fails && link.Condition.Kind == cluster.AfterNotOK && link.Cause != explain.Held:
		return "is taken to succeed"
	case job.State == cluster.Pending:
		return c.CausePhrase(link.Cause)
	case job.State == cluster.Future:
		return "has not been submitted yet"
	case job.State == cluster.Running:
		return "runs " + c.Until(link.Job, job.End)
	case job.State == cluster.Suspended:
		return "is suspended"
	case job.State == cluster.Completing:
		return "is still completing"
	default:
		return ending(job)
	}
}

// ending completes "the job ...", of one that has ended.
func ending(job *cluster.Job) string {
	switch {
	case job.State == cluster.Cancelled:
		return "was cancelled"
	case job.Spec.Fails:
		return "has failed"
	}
	return "has succeeded"
}

// chain lists the steps of a longer dependency in the order in which they run,
// then says what holds up the job that really waits, and how the job's array stands.
func (c pendingCase) chain() (sentences []string) {
	const shown = 6
	chain := c.answer.Chain
	if len(chain) > 1 && !chain[len(chain)-1].Cycle {
		var steps []string
		for _, link := range slices.Backward(chain) {
			if link.Job == cluster.NoJob {
				steps = append(steps, c.Words().Job(link.Condition.Job))
			} else if link.Condition.Job == c.State.Job(link.Job).ID() {
				steps = append(steps, c.Titled(link.Job))
			} else { // a whole array
				steps = append(steps, c.Words().Job(link.Condition.Job)+wording.QuotedName(c.State.Job(link.Job).Spec.Name))
			}
		}
		if len(steps) > shown {
			steps = slices.Concat(steps[:shown/2], []string{fmt.Sprintf("%d more", len(steps)-shown)}, steps[len(steps)-shown/2:])
		}
		order := "They run in this order: "
		for _, step := range steps {
			order += step + ", then "
		}
		sentences = append(sentences, order+"this job.")
	}
	if root := c.answer.Root; root != nil {
		sentences = append(sentences, newPendingCase(c.State, root).asRoot()...)
	}
	return append(sentences, c.array()...)
}

// asRoot says what holds up this job, for the answer about another that depends on it.
func (c pendingCase) asRoot() []string {
	var why string
	switch {
	case c.verdict.Leads:
		why = c.SchedulerName() + " says that " + c.verdict.Reason.Meaning
	case c.verdict.Outlook == explain.UnknownOutlook:
		why = c.verdict.Doubts[0]
	case c.job.Spec.Refused():
		why = c.notes().Refused[0]
	default:
		why = c.summary()
	}
	return []string{
		wording.Sentence(fmt.Sprintf("job %s is the one that really waits: %s", c.Titled(c.answer.Job), why)),
		"For what would help it: " + source.Join("why", c.ID(c.answer.Job)),
	}
}

// array says how the rest of the job's array stands.
func (c pendingCase) array() []string {
	var running, pending int
	for ref := range c.State.Elements(cluster.WholeJob(c.job.Spec.ID)) {
		if job := c.State.Job(ref); job.OnHosts() {
			running++
		} else if job.Waits() {
			pending++
		}
	}
	if pending < 2 || c.job.Spec.User == "" {
		return nil
	}
	return []string{c.Say("Its array has %d {elements} pending and %d running. For when the last should end: %s",
		pending, running, source.Join("why", "-u", c.job.Spec.User))}
}
