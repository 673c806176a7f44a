package lsf

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/cluster/resreq"
	"github.com/whypend/whypend/scenarios/internal/lists"
)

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
