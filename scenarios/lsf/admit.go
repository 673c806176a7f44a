package lsf

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/scenarios/internal/lists"
)

const (
	queueVariable   = "LSB_DEFAULTQUEUE"
	projectVariable = "LSB_DEFAULTPROJECT"
	esubVariable    = "LSB_ESUB_METHOD"
)

// UseEnvironment makes LSB_DEFAULTQUEUE and LSB_DEFAULTPROJECT count, as they
// do for the real bsub. It returns the names of the variables that are set.
func (s *Submitter) UseEnvironment(lookup func(name string) (string, bool)) (names []string) {
	s.environment = map[string]string{}
	for _, name := range []string{queueVariable, projectVariable, esubVariable} {
		if value, _ := lookup(name); strings.TrimSpace(value) != "" {
			s.environment[name], names = value, append(names, name)
		}
	}
	return names
}

// inherit returns a variable's value, and tells the user that it was used.
func (s *submission) inherit(name string) string {
	value := s.environment[name]
	if value != "" {
		note := fmt.Sprintf("%s=%.80s, from the environment", name, value)
		s.warnings, s.notes.Defaults = append(s.warnings, note), append(s.notes.Defaults, note)
	}
	return value
}

func (s *submission) refuse(format string, args ...any) {
	why := fmt.Sprintf(format, args...)
	s.notes.Refused = append(s.notes.Refused, why)
	s.warnings = append(s.warnings, "the real bsub refuses this job: "+why)
}

// admit fills in the queue and the project, and makes the checks that LSF makes of a new job.
func (s *submission) admit() {
	rules := s.setup.Submit
	if s.job.Account == "" {
		s.job.Account = cmp.Or(s.inherit(projectVariable), rules.DefaultAccount)
	}
	if method := s.environment[esubVariable]; method != "" {
		s.leaveOut("the esub %.40s of %s is not modelled", method, esubVariable)
	}
	s.chooseQueue()
	switch queue := s.queue(); {
	case queue.Closed:
		s.refuse("queue %s is closed to new jobs", queue.Name)
	case queue.NoExclusive && s.has("x"):
		s.refuse("queue %s takes no exclusive jobs (-x)", queue.Name)
	}
	if most := rules.MaxArraySize; most > 0 && len(s.job.Elements) > most {
		s.refuse("its array has %d elements, and the most allowed is %d (%s)", len(s.job.Elements), most, arraySizeParam)
	}
	s.checkHostType()
}

// chooseQueue chooses among the queues of -q, or else of the environment, or else of the site's default.
func (s *submission) chooseQueue() {
	candidates := s.queues
	if len(candidates) == 0 {
		candidates = strings.Fields(s.inherit(queueVariable))
	}
	if len(candidates) > 0 {
		s.job.Queue = s.firstThatTakes(candidates)
	} else if defaults := s.setup.Submit.DefaultQueues; len(defaults) > 0 {
		s.job.Queue = s.firstThatTakes(defaults)
		s.notes.Defaults = append(s.notes.Defaults, "queue "+s.job.Queue+": the first of the default queues that takes the job")
	}
}

// firstThatTakes returns the first queue that would take the job. If none would, it returns the first of all.
func (s *submission) firstThatTakes(queues []string) string {
	return queues[max(0, slices.IndexFunc(queues, s.takes))]
}

func (s *submission) takes(name string) bool {
	at := slices.IndexFunc(s.setup.Queues, func(q cluster.Queue) bool { return q.Name == name })
	if at < 0 {
		return false
	}
	queue := s.setup.Queues[at]
	tooWide := slices.ContainsFunc(s.setup.Limits, func(l cluster.Limit) bool {
		most := lists.AmountOf(l.Max, cluster.SlotsName)
		return l.Per == cluster.PerJob && l.Queues.Admits(name) && most > 0 && most < int64(s.job.MinSlots)
	})
	return !queue.Closed && !tooWide && queue.Users.Admits(s.job.User) && (!queue.NoExclusive || !s.has("x")) &&
		(queue.MaxTime == 0 || s.job.Time <= queue.MaxTime) && holdsAll(queue.Hosts, s.job.Hosts)
}

// holdsAll reports whether one hostlist has every host of another.
func holdsAll(list, asked string) bool {
	if list == cluster.AllHosts || asked == "" {
		return true
	}
	// Both were folded from names.
	members, _ := hostlist.Expand(list, cluster.MaxHosts)
	names, _ := hostlist.Expand(asked, cluster.MaxHosts)
	slices.Sort(members)
	return !slices.ContainsFunc(names, func(name string) bool {
		_, found := slices.BinarySearch(members, name)
		return !found
	})
}
