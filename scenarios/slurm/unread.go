package slurm

import (
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/internal/lists"
	"github.com/whypend/whypend/scenarios/slurm/internal/record"
	"github.com/whypend/whypend/scenarios/slurm/internal/values"
)

const unreadRecord = "its record cannot be read: "

// setAside keeps a job in the list with no more than its name. If it waits, it
// is kept out of the line. If it runs, it keeps what it holds, with no known end.
func setAside(job *cluster.JobRecord, why string) {
	notes := &cluster.Notes{Unread: why}
	if job.Notes != nil {
		notes.Reason, notes.Estimate = job.Notes.Reason, job.Notes.Estimate
	}
	job.Notes, job.Ask, job.After, job.Begin = notes, cluster.Ask{Queue: job.Queue}, nil, 0
	if job.Run == nil {
		job.Hold = !job.Cancelled
	} else if job.Time == 0 {
		job.Time = cluster.Forever
	}
}

// noteUnread names each record that could not be read, once.
func (r *reader) noteUnread() {
	const named = 5
	count := 0
	for _, list := range append(r.listings(), listing{records: &[]*record.Record{r.config}}) {
		for _, rec := range *list.records {
			if rec.Err == nil {
				continue
			}
			if count++; count <= named {
				r.gap("%s; %s", rec.Fault(), rec.Layout.Unread)
			}
		}
	}
	if count > named {
		r.gap("%d more records cannot be read", count-named)
	}
}

// recordOmissions lists what damaged, missing or unsettled records put in doubt.
func (r *reader) recordOmissions() []omission {
	isUnread := func(rec *record.Record) bool { return rec.Err != nil }
	var contested cluster.Names
	heldOn, heldLicenses := map[string]bool{}, []string{}
	for _, job := range r.out.Jobs {
		if job.Run == nil && !job.Cancelled && job.Notes != nil && strings.HasPrefix(job.Notes.Unread, unreadRecord) {
			contested = lists.AppendNew(contested, values.List(job.Queue)...)
		}
		if job.Run == nil || job.Run.Suspended == nil || !job.Hold {
			continue
		}
		for _, share := range job.Run.Hosts {
			heldOn[share.Host] = true
		}
		for _, held := range job.Run.Shared {
			heldLicenses = lists.AppendNew(heldLicenses, held.Resource)
		}
	}
	const suspended = "when a job that was suspended by hand will resume is not known"
	rules := slices.Concat(r.reservations, r.licenses, r.associations, r.qos, []*record.Record{r.config})
	rows := []omission{
		inQueues(contested, "a pending job of this partition cannot be read", mayStop),
		inQueues(r.partitionsOfNodes(isUnread), "a node of this partition cannot be read", movesRoom|cluster.AnswerNoHosts),
		inQueues(namesOf(r.partitions, isUnread), "some of the partition's record cannot be read", movesRoom|cluster.AnswerRefused|cluster.AnswerNoHosts),
		everyone(slices.ContainsFunc(rules, isUnread), "a reservation, a licence, a limit or a setting cannot be read", mayStop),
		inQueues(namesOf(r.partitions, func(p *record.Record) bool { return len(r.unlistedNodes(p)) > 0 }),
			"some of the partition's nodes are not listed", cluster.AnswerNoRoom|cluster.AnswerBehind|cluster.AnswerNoHosts),
		inQueues(r.partitionsOfNodes(func(node *record.Record) bool { return heldOn[node.Name()] }), suspended, cluster.AnswerNoRoom),
		onHosts(r.completing, "how long the node has been completing a job is not known"),
		onHosts(namesOf(r.nodes, func(node *record.Record) bool { return strings.Contains(node.Get("State"), "REBOOT") }),
			"the wait for a node to reboot is not modelled"),
		onHosts(namesOf(r.nodes, func(node *record.Record) bool { return strings.Contains(node.Get("State"), "BLOCKED") }),
			"that a job keeps a whole block of nodes (--exclusive=topo) is not modelled"),
		inQueues(namesOf(r.partitions, func(p *record.Record) bool {
			return p.Count("MaxCPUsPerSocket") > 0 || strings.Contains(strings.ToLower(p.Get("SelectTypeParameters")), "socket")
		}), "the partition's rules for sockets are not modelled", mayStop),
		{r.defaultIsUnknown(), cluster.Omission{What: "which partition is the default is not known", Doubts: anyWait | cluster.AnswerRefused | cluster.AnswerNoHosts,
			Queues: cluster.Names{r.out.Queues[0].Name}, Unsubmitted: true}},
	}
	for _, license := range heldLicenses {
		rows = append(rows, omission{true, cluster.Omission{What: suspended, Doubts: cluster.AnswerLimited, Resource: license}})
	}
	byQOS := namesOf(r.reservations, func(v *record.Record) bool { return v.Get("QOS", "AllowedPartitions") != "" })
	return append(rows, omission{len(byQOS) > 0, cluster.Omission{What: "which QOS and partitions the reservation admits is not modelled",
		Doubts: anyWait, Reservations: byQOS, Unsubmitted: true}})
}
