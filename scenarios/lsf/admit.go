package lsf

import (
	"cmp"
	"fmt"
	"github.com/whypend/whypend/cluster/hostlist"
	"regexp"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/resreq"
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

// inherit returns a variable's value, and says that it counts.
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
	case queue.NoExclusive && s.asksExclusive():
		s.refuse("queue %s takes no exclusive jobs (-x)", queue.Name)
	}
	if most := rules.MaxArraySize; most > 0 && len(s.job.Elements) > most {
		s.refuse("its array has %d elements, and the most allowed is %d (%s)", len(s.job.Elements), most, arraySizeParam)
	}
	s.checkHostType()
}

func (s *submission) asksExclusive() bool {
	_, given := s.last("x")
	return given
}

// chooseQueue takes the first of the named queues, or else of the default ones, that would take the job.
func (s *submission) chooseQueue() {
	candidates := s.queues
	if len(candidates) == 0 {
		candidates = strings.Fields(s.inherit(queueVariable))
	}
	if len(candidates) == 0 && len(s.setup.Submit.DefaultQueues) > 0 {
		candidates = s.setup.Submit.DefaultQueues
		defer func() {
			s.notes.Defaults = append(s.notes.Defaults, "queue "+s.job.Queue+": the first of the default queues that takes the job")
		}()
	}
	if len(candidates) > 0 {
		s.job.Queue = candidates[max(0, slices.IndexFunc(candidates, s.takes))]
	}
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
	return !queue.Closed && !tooWide && queue.Users.Admits(s.job.User) && (!queue.NoExclusive || !s.asksExclusive()) &&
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

var (
	localType = regexp.MustCompile(`\btype\s*==?\s*local\b`)
	anyType   = regexp.MustCompile(`\btype\s*==?\s*any\b`)
)

const localTypeNote = "type == local is not modelled: the hosts are of several types, and that of the submitting host is not known"

// checkHostType notes LSF's default, type == local, which holds unless the job selects by a text or a yes-or-no resource.
func (s *submission) checkHostType() {
	if s.setup.Origin.Scheduler != cluster.LSF || s.job.Hosts != "" || !severalTypes(s.setup.Hosts, s.queue().Hosts) {
		return
	}
	var text string
	for _, o := range s.options {
		if o.name == "R" {
			text += " " + o.value
		}
	}
	selects := anyType.MatchString(text)
	s.job.Req.Map(func(single resreq.Single) resreq.Single {
		selects = selects || slices.ContainsFunc(single.Select.Names(), func(name string) bool { return s.site.Kind(name) == resreq.Attribute })
		return single
	})
	if localType.MatchString(text) || !selects {
		s.leaveOut(localTypeNote)
	}
}

// severalTypes reports whether the hosts of a list differ in type. One that is down has none.
func severalTypes(hosts []cluster.Host, list string) bool {
	members, _ := hostlist.Expand(list, cluster.MaxHosts) // the cluster's own list
	slices.Sort(members)
	var types []resreq.Value
	for _, host := range hosts {
		_, member := slices.BinarySearch(members, host.Name)
		for _, attr := range host.Attrs {
			if attr.Name == "type" && host.State != cluster.HostDown && (member || list == cluster.AllHosts) {
				types = lists.AppendNew(types, attr.Value)
			}
		}
	}
	return len(types) > 1
}

// noteLocalTypes marks the waiting jobs for which type == local matters, once the queues are read.
func (r *reader) noteLocalTypes() {
	mixed := map[string]bool{}
	for _, queue := range r.Queues {
		mixed[queue.Name] = severalTypes(r.Hosts, queue.Hosts)
	}
	for _, job := range r.Jobs {
		if mixed[job.Queue] && job.Notes != nil && slices.ContainsFunc(job.Notes.Options, localType.MatchString) {
			job.Notes.Unmodelled = append(job.Notes.Unmodelled, localTypeNote)
			r.warn("the host type of job %s is not modelled; `job` has the details", fmt.Sprint(job.ID))
		}
	}
}
