package rule

import (
	"strings"

	"github.com/bits-and-blooms/bitset"

	"github.com/whypend/whypend/alloc/internal/avail"
	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/cluster"
)

// A Trial is one job being judged in one of its queues. Rules has one Trial and
// uses it again for each job, so that a decision that fails allocates nothing.
type Trial struct {
	Job    cluster.Ref
	Spec   *cluster.JobSpec
	Queue  *request.InQueue
	QOS    string // the one of its several that it would run under
	Assume avail.Assume
	View   *avail.View
	Claims Claims
	// Filters narrow the hosts further, for this trial only.
	Filters []request.Filter
	// Read is what the rules that have taken room from the job have read. Jobs
	// that agree in that would have fared the same.
	Read request.Reads
	// Work adds up the work of all trials so far. Measuring a host is one unit.
	Work int64

	rules    *Rules
	state    *cluster.State
	hardware *cluster.Hardware

	limits       *limits        // those that the job counts on
	noCalendar   bool           // see UseCalendar
	clusterRules []*clusterRule // those that bear on it
	hostRules    []*hostRule
	shut         []shutHosts // during the window
	room         room
	side         int // the magnetic reservation that it is tried in, Outside or eitherSide
	sockets      sockets
	rows         rows
	details      []string // the Details of filters, so that a Refusal can name one by number
}

// Begin starts the trial of a job that would start now. Victims, if there are any, count as gone.
func (r *Rules) Begin(ref cluster.Ref, queue *request.InQueue, assume avail.Assume, victims *avail.Victims) *Trial {
	t, job := &r.trial, r.state.Job(ref)
	t.Job, t.Spec, t.Queue, t.Assume, t.Read = ref, job.Spec, queue, assume, 0
	t.Filters, t.Claims.Member, t.limits, t.noCalendar = t.Filters[:0], 0, nil, false
	r.view.Open(assume, queue.LeastTime(job.Spec), victims)
	r.view.ShareSlots(queue.Queue, &job.Spec.Ask)
	t.side = eitherSide
	if strings.Contains(job.Spec.QOS, ",") {
		t.chooseQOS(job)
	} else {
		t.useQOS(job, job.Spec.QOS, 0)
	}
	t.chooseHostRules()
	return t
}

// useQOS puts the job under a QOS, and finds the limits and the cluster rules that then bear on it.
func (t *Trial) useQOS(job *cluster.Job, qos string, choice int) {
	r := t.rules
	t.QOS = qos
	if !t.Assume.Has(avail.NoLimits) {
		t.limits = r.Usage.limitsUnder(job, t.Queue.QueueName, qos, choice)
	}
	t.clusterRules = t.clusterRules[:0]
	for i := range r.cluster {
		if rule := &r.cluster[i]; rule.bears(t) {
			t.clusterRules = append(t.clusterRules, rule)
		}
	}
}

func (t *Trial) chooseHostRules() {
	t.hostRules = t.hostRules[:0]
	for i := range t.rules.hosts {
		if rule := &t.rules.hosts[i]; rule.bears(t) && (!rule.calendar || !t.noCalendar) {
			t.hostRules = append(t.hostRules, rule)
		}
	}
	t.findShutHosts()
}

// StartAt moves the trial's window to another start.
func (t *Trial) StartAt(from int64) {
	t.View.StartAt(from)
	t.findShutHosts()
}

// UseCalendar says whether promises and reservations count.
func (t *Trial) UseCalendar(use bool) {
	t.noCalendar = !use
	t.View.CountBookings(use)
	t.chooseHostRules()
}

// shutHosts is hosts that one rule refuses for the whole window.
type shutHosts struct {
	hosts *bitset.BitSet
	rule  *hostRule
	index int32
}

func (t *Trial) findShutHosts() {
	t.shut = t.shut[:0]
	for _, rule := range t.hostRules {
		if rule.shuts != nil {
			t.room.rule = rule
			rule.shuts(t)
		}
	}
}

// shutHosts is what a rule's shuts calls to refuse a set of hosts. The index comes back in its refusals.
func (t *Trial) shutHosts(hosts *bitset.BitSet, index int) {
	t.shut = append(t.shut, shutHosts{hosts, t.room.rule, int32(index)})
}

func refuseIfShut(t *Trial, _ *request.Part, host cluster.HostID) {
	for i := range t.shut {
		if s := &t.shut[i]; s.rule == t.room.rule && s.hosts.Test(uint(host)) {
			t.room.refuse(int(s.index), 0, 0)
			return
		}
	}
}

// Selected returns the hosts that are up and pass a part's own filters.
func (t *Trial) Selected(p *request.Part) *bitset.BitSet {
	if t.View.AllUp() {
		return p.Selection.Matching
	}
	return p.Selection.Usable
}

// Filtered keeps those hosts of a word that pass the trial's filters.
func (t *Trial) Filtered(word int, hosts uint64) uint64 {
	for i := range t.Filters {
		hosts &= t.Filters[i].Hosts.Words()[word]
	}
	return hosts
}

// Unshut drops those hosts of a word that some rule refuses as a set, which saves measuring each.
func (t *Trial) Unshut(word int, hosts uint64) uint64 {
	for i := range t.shut {
		if shut := hosts & t.shut[i].hosts.Words()[word]; shut != 0 {
			hosts &^= shut
			t.Read |= t.shut[i].rule.reads
		}
	}
	return hosts
}

// KeptForOthers reports whether a promise or a reservation keeps a host from a part during the window.
func (t *Trial) KeptForOthers(p *request.Part, host cluster.HostID) bool {
	t.room.open(p.Floor, false)
	for _, rule := range t.hostRules {
		if rule.calendar {
			t.room.rule = rule
			rule.limit(t, p, host)
		}
	}
	return t.room.refused
}

// NextChange returns the next start at which a host's room may differ, or Forever.
func (t *Trial) NextChange(host cluster.HostID) int64 {
	next := cluster.Forever
	for _, rule := range t.hostRules {
		if rule.nextChange != nil {
			next = min(next, rule.nextChange(t, host))
		}
	}
	return next
}
