package cluster

import (
	"fmt"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/whypend/whypend/cluster/hostlist"
)

// setHardware installs changed hosts or resources. It fails if the running jobs no longer fit.
func (s *State) setHardware(setup Setup, hosts []Host, resources []Resource) error {
	hw, err := newHardware(hosts, resources)
	if err != nil {
		return err
	}
	s.hardware = hw
	if err := s.setRules(setup); err != nil {
		return err
	}
	s.resetFree()
	for _, job := range s.Running() {
		if err := s.checkRoom(job.Allocation); err != nil {
			return err
		}
	}
	for _, entry := range slices.Collect(s.Caches()) {
		if hw.hosts[entry.Host].State == hostRemoved || !hw.resources[entry.Resource].Cache {
			s.caches.Delete(entry)
			s.note(Note{Kind: NoteCached, Job: NoJob, Host: entry.Host, Resource: entry.Resource, Key: entry.Key, Units: -entry.Units})
		} else {
			s.evict(entry.Host, entry.Resource, NoJob)
		}
	}
	return nil
}

func (c PutHosts) apply(s *State) ([]string, error) {
	hosts := slices.Clone(s.hardware.hosts)
	drained, down := bitset.New(uint(len(hosts))), bitset.New(uint(len(hosts)))
	for _, host := range c.Hosts {
		id, known := s.hardware.hostIDs[host.Name]
		if !known {
			hosts = append(hosts, host)
			continue
		}
		drained.SetTo(uint(id), host.State == HostDrain && hosts[id].State != HostDrain)
		down.SetTo(uint(id), host.State == HostDown && hosts[id].State != HostDown)
		hosts[id] = host
	}
	warnings := append(s.requeueFrom(down), s.Warning("these jobs keep running on the drained hosts", s.jobsOn(drained))...)
	return warnings, s.setHardware(s.rules.Setup, hosts, s.hardware.resources)
}

func (s *State) removeHosts(list string) ([]string, error) {
	gone, err := s.hardware.HostSet(list)
	if err != nil {
		return nil, err
	}
	hosts := slices.Clone(s.hardware.hosts)
	for id := range gone.EachSet() {
		hosts[id] = Host{Name: hosts[id].Name, State: hostRemoved}
	}
	trim := func(list *string) {
		if set, _ := s.hardware.HostSet(*list); *list != AllHosts && set.IntersectionCardinality(gone) > 0 {
			*list = hostlist.Fold(s.hardware.Names(set.Difference(gone)))
		}
	}
	setup := s.rules.Setup
	setup.Queues, setup.Reservations, setup.Limits = slices.Clone(setup.Queues), slices.Clone(setup.Reservations), nil
	for i := range setup.Queues {
		trim(&setup.Queues[i].Hosts)
	}
	for i := range setup.Reservations {
		trim(&setup.Reservations[i].Hosts)
	}
	setup.Topology = setup.Topology.WithHostlists(trim)
	for _, limit := range s.rules.Limits {
		everywhere := limit.Hosts == ""
		// A limit that loses all its hosts is dropped, as an empty list would mean every host.
		if trim(&limit.Hosts); everywhere || limit.Hosts != "" {
			setup.Limits = append(setup.Limits, limit)
		}
	}
	return s.requeueFrom(gone), s.setHardware(setup, hosts, s.hardware.resources)
}

func (s *State) requeueFrom(hosts *bitset.BitSet) []string {
	refs := s.jobsOn(hosts)
	for _, ref := range refs {
		s.Requeue(ref, NoResource)
	}
	return s.Warning("these jobs lose their hosts and go back to the queue", refs)
}

func (c PutResource) apply(s *State) ([]string, error) {
	if old := s.hardware.ResourceID(c.Resource.Name); old != NoResource && s.hardware.resources[old].Shared != c.Resource.Shared {
		return nil, fmt.Errorf("resource %s cannot change between shared and per host; remove it and add it again", c.Resource.Name)
	}
	return nil, s.setHardware(s.rules.Setup, s.hardware.hosts, put(s.hardware.resources, resourceName, c.Resource))
}

func (s *State) removeResource(name string) error {
	if _, err := remove(KindResource, s.rules.Resources, resourceName, name); err != nil {
		return err
	}
	id := s.hardware.ResourceID(name)
	if id <= GPU {
		return fmt.Errorf("%s is built in, and cannot be removed", name)
	}
	named := func(a Amount) bool { return a.Resource == name }
	for _, job := range s.Jobs() {
		grows := slices.ContainsFunc(job.Spec.Grow, func(g Growth) bool { return slices.ContainsFunc(g.More, named) })
		if grows || job.OnHosts() && job.Allocation.Total(id) > 0 {
			return fmt.Errorf("job %s holds %s, or grows in it", job.ID(), name)
		}
	}
	hosts, resources := slices.Clone(s.hardware.hosts), slices.Clone(s.hardware.resources)
	for i := range hosts {
		hosts[i].Total = slices.DeleteFunc(slices.Clone(hosts[i].Total), named)
		hosts[i].Unlisted = slices.DeleteFunc(slices.Clone(hosts[i].Unlisted), named)
	}
	resources[id] = Resource{Shared: resources[id].Shared} // it keeps its index, which ended jobs still refer to
	return s.setHardware(s.rules.Setup, hosts, resources)
}
