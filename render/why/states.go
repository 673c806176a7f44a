package why

import (
	"fmt"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/units"
)

func hostsOf(job *cluster.Job) (hosts []cluster.HostID) {
	for _, share := range job.Allocation.Shares {
		hosts = append(hosts, share.Host)
	}
	return hosts
}

// interrupted returns the headline and the summary for a job that is suspended or completing.
func (t wording) interrupted(ref cluster.Ref) (headline, summary string) {
	word := t.completing
	if t.state.Job(ref).State == cluster.Suspended {
		word = t.suspended
	}
	headline, summary = word(ref)
	return sentence(headline), sentence(summary)
}

func (t wording) suspended(ref cluster.Ref) (headline, summary string) {
	job, now := t.state.Job(ref), t.state.Now()
	headline = fmt.Sprintf("%s is suspended%s, after running for %s", t.named(ref), t.on(hostsOf(job)), units.RoughDuration(job.Progress(now)))
	switch resumes := t.state.ResumeTime(ref); {
	case job.Spec.Hold && t.scheduler() == cluster.Slurm:
		return headline, "it keeps its memory, and waits for an administrator to run scontrol resume"
	case job.Spec.Hold:
		return headline, "it keeps its memory, and waits to be resumed by hand"
	case resumes < cluster.Forever:
		return headline, fmt.Sprintf("it keeps its memory, and resumes when the jobs that have its %s end: %s, if no others take their place",
			t.plural(cluster.SlotsName), t.at(resumes))
	}
	return headline, fmt.Sprintf("it keeps its memory, and resumes when its %s come free, at no known time", t.plural(cluster.SlotsName))
}

func (t wording) completing(ref cluster.Ref) (headline, summary string) {
	job := t.state.Job(ref)
	headline = fmt.Sprintf("%s ended at %s, and is completing%s", t.named(ref), t.clock(job.End), t.on(hostsOf(job)))
	if t.state.StuckCompleting(job) {
		return headline, "it is stuck, and no job starts there meanwhile; " + stuckAdvice
	}
	return headline, t.say("its {hosts} are clearing up after it, which usually takes seconds")
}

const stuckAdvice = "an administrator must end the process or the epilog that hangs, or restart the node"

// stuckHosts words those of some hosts that are stuck completing, if any are.
func (t wording) stuckHosts(hosts []cluster.HostID) (clauses []string) {
	var stuck []cluster.HostID
	for _, id := range hosts {
		if host := t.state.Hardware().Host(id); host.Completing && host.State == cluster.HostOK {
			stuck = append(stuck, id)
		}
	}
	if len(stuck) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%s %s stuck completing a job (%s)", t.hosts(stuck), forCount(len(stuck), "is", "are"), stuckAdvice)}
}
