package render

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/whypend/whypend/cluster"
)

// Status is the view of a whole cluster in a few lines.
type Status struct {
	Name       string          `json:"name"`
	Time       int64           `json:"time"`
	TimeAt     Date            `json:"time_at,omitempty"`
	Session    int             `json:"session"`
	Hosts      int             `json:"hosts"`
	Running    int             `json:"running"`
	Pending    int             `json:"pending"`
	Future     int             `json:"future"`
	Done       int             `json:"done"`
	Cancelled  int             `json:"cancelled"`
	Suspended  int             `json:"suspended,omitempty"`
	Completing int             `json:"completing,omitempty"`
	Policy     policyView      `json:"policy"`
	Resources  []resourceUsage `json:"resources"`
	Gaps       []string        `json:"not_modelled"`
	Warnings   []string        `json:"warnings"`

	words       Words
	weights     string
	epoch, next int64
	due         bool
	hostStates  [cluster.HostDown + 1]int
}

type policyView struct {
	Order    string `json:"order"`
	Backfill string `json:"backfill"`
	Pick     string `json:"pick"`
	Preempt  string `json:"preempt"`
	Keep     string `json:"keep"`
	Depth    string `json:"depth"`
}

type resourceUsage struct {
	Name  string `json:"name"`
	Used  int64  `json:"used"`
	Total int64  `json:"total"`

	size bool
}

// NewStatus returns the status of a state, given the name and the warnings of its source.
func NewStatus(state *cluster.State, source string, warnings []string) Status {
	setup, hardware := state.Setup(), state.Hardware()
	policy := setup.Policy
	s := Status{
		Name: cmp.Or(setup.Name, source), Time: state.Now(), Session: state.Session(), Hosts: len(setup.Hosts),
		Running: state.Count(cluster.Running), Pending: state.Count(cluster.Pending), Future: state.Count(cluster.Future),
		Done: state.Count(cluster.Done), Cancelled: state.Count(cluster.Cancelled),
		Suspended: state.Count(cluster.Suspended), Completing: state.Count(cluster.Completing),
		Policy: policyView{policy.Order.String(), policy.Backfill.String(), policy.Pick.String(), policy.Preempt.String(),
			policy.Keep.String(), strconv.Itoa(cmp.Or(policy.Depth, cluster.DefaultDepth))},
		Gaps: setup.Origin.Gaps, Warnings: warnings, words: WordsFor(state), epoch: setup.Origin.Epoch, next: state.NextEvent(), due: state.Due(),
	}
	if policy.Depth == cluster.DepthAll {
		s.Policy.Depth = "all"
	}
	s.weights = weightsText(&policy)
	for i := range setup.Hosts {
		s.hostStates[setup.Hosts[i].State]++
	}
	for i, resource := range hardware.Resources() {
		id := cluster.ResourceID(i)
		if resource.Name == "" || hardware.Capacity(id) == 0 {
			continue
		}
		usage := resourceUsage{resource.Name, hardware.Capacity(id), hardware.Capacity(id), resource.Size}
		if resource.Shared {
			usage.Used -= state.SharedFree(id)
		} else {
			for host := range hardware.Present().EachSet() {
				usage.Used -= state.Free(id, cluster.HostID(host))
			}
		}
		s.Resources = append(s.Resources, usage)
	}
	return s
}

// weightsText lists the weights of multifactor priority that are not 0. The key weight_age is called age.
func weightsText(policy *cluster.Policy) string {
	if !policy.Multifactor() {
		return ""
	}
	var parts []string
	add := func(name string, weight int64) {
		if weight > 0 {
			parts = append(parts, fmt.Sprint(name, " ", weight))
		}
	}
	w := &policy.Weights
	add("age", w.Age)
	add("fairshare", w.FairShare)
	add("size", w.Size)
	add("partition", w.Queue)
	add("qos", w.QOS)
	add("assoc", w.Assoc)
	if w.TRES != nil {
		for _, weight := range *w.TRES {
			add("tres "+weight.Resource, int64(weight.PerUnit))
		}
	}
	return strings.Join(parts, ", ")
}

// jobCounts leaves out the rarer states while they are empty.
func (s Status) jobCounts() string {
	text := fmt.Sprintf("%d running, %d pending", s.Running, s.Pending)
	for i, n := range []int{s.Suspended, s.Completing, s.Future, s.Done, s.Cancelled} {
		if n > 0 {
			text += fmt.Sprintf(", %d %s", n, []string{"suspended", "completing", "to come", "done", "cancelled"}[i])
		}
	}
	return text
}

// Text prints the status.
func (s Status) Text(p *Printer) {
	next := "nothing more will happen"
	if s.due {
		next = s.words.Say("a {session} is due")
	} else if s.next < cluster.Forever {
		next = "the next event is at " + When(s.next, s.epoch)
	}
	p.Line("%s at %s, after %s; %s", p.Strong(s.Name), When(s.Time, s.epoch), Count(s.Session, s.words.Say("{session}")), next)
	hosts := strconv.Itoa(s.Hosts)
	for _, state := range []cluster.HostState{cluster.HostDrain, cluster.HostDown} {
		if n := s.hostStates[state]; n > 0 {
			hosts += fmt.Sprintf(", %d %s", n, state)
		}
	}
	var used []string
	for _, r := range s.Resources {
		used = append(used, fmt.Sprintf("%s %s/%s", s.words.resource(r.Name), Amount(r.Used, r.size), Amount(r.Total, r.size)))
	}
	p.fact(s.words.Say("{hosts}"), hosts)
	p.fact("in use", strings.Join(used, ", "))
	p.fact("jobs", s.jobCounts())
	p.fact("policy", fmt.Sprintf("order %s, backfill %s, pick %s, preempt %s, keep %s, depth %s",
		s.Policy.Order, s.Policy.Backfill, s.Policy.Pick, s.Policy.Preempt, s.Policy.Keep, s.Policy.Depth))
	p.fact("weights", s.weights)
	for _, gap := range s.Gaps {
		p.fact("left out", gap)
	}
}

// Loaded is the Status of a cluster that has just been read, in one line.
type Loaded struct{ Status }

// Text prints the line.
func (l Loaded) Text(p *Printer) {
	p.Paragraph(0, fmt.Sprintf("Loaded %s at %s: %s; jobs: %s.", l.Name, When(l.Time, l.epoch), Count(l.Hosts, l.words.Say("{host}")), l.jobCounts()))
}
