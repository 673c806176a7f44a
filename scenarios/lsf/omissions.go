package lsf

import (
	"fmt"
	"strings"

	"github.com/whypend/whypend/cluster"
)

// fits is the answers that an unseen rule could overturn by stopping a job that has room.
const fits = cluster.AnswerReady | cluster.AnswerBehind

func (r *reader) noteMissingFiles() {
	for _, command := range fileCommands() {
		if r.has(command.File) {
			continue
		}
		state := "missing"
		if _, found := r.files[command.File]; found {
			state = "empty, not the output of " + command.Args[0]
		}
		f := r.warn(fmt.Sprintf("%s is %s: %s", command.File, state, command.Weakens))
		// Groups matter only where one is named, which is a gap of its own.
		f.weakens = command.File != hostGroupsFile && command.File != userGroupsFile
	}
}

// noteOmissions lists the capture's files, and says which answers the missing ones put in doubt.
func (r *reader) noteOmissions() {
	doubts := map[string]cluster.Answers{
		jobsFile:         fits | cluster.AnswerNoRoom | cluster.AnswerLimited,
		queuesFile:       fits | cluster.AnswerRefused,
		machinesFile:     fits | cluster.AnswerNoHosts,
		limitsFile:       fits,
		reservationsFile: fits,
	}
	for _, command := range fileCommands() {
		file := cluster.InputFile{Name: command.File, Missing: !r.has(command.File)}
		r.Origin.Files = append(r.Origin.Files, file)
		if file.Missing && doubts[file.Name] != 0 {
			r.Origin.Omissions = append(r.Origin.Omissions, cluster.Omission{What: "the capture has no " + file.Name, Doubts: doubts[file.Name]})
		}
	}
	for _, listed := range r.queues {
		r.noteQueueOmissions(listed)
	}
}

// noteQueueRules warns of each rule of a queue that is not modelled.
func (r *reader) noteQueueRules(listed listedQueue) {
	note := func(applies bool, what string) {
		if applies {
			r.gap(what+" is not modelled, in queue %s", listed.name)
		}
	}
	policies := lookUp(listed.fields, "SCHEDULING POLICIES")
	note(strings.Contains(policies, "FAIRSHARE"), "fairshare")
	note(strings.Contains(policies, "PREEMPT"), "preemption")
	note(strings.Contains(policies, "BACKFILL"), "slot reservation")
	note(strings.Contains(policies, "APS_PRIORITY"), "absolute priority")
	for _, rule := range queueRules {
		note(listed.has(rule), rule.what)
	}
	note(listed.cell["JL/P"] != "", "the slot limit for each processor")
	note(listed.loadThresholds, "a load threshold")
	note(listed.scaled, "scaling run limits by CPU factor")
	if listed.fields == nil {
		r.gap(queuesFile + " is not from `bqueues -l`: every queue has every host and user, and no run limit")
	}
}

// noteQueueOmissions says which answers those rules put in doubt, for the queue's jobs.
// Once a rule is modelled, delete its row.
func (r *reader) noteQueueOmissions(listed listedQueue) {
	policies := lookUp(listed.fields, "SCHEDULING POLICIES")
	for _, row := range []struct {
		applies bool
		rule    string
		doubts  cluster.Answers
	}{
		{strings.Contains(policies, "FAIRSHARE") || strings.Contains(policies, "APS_PRIORITY"), "the queue's order (fairshare or absolute priority)", cluster.AnswerBehind},
		{strings.Contains(policies, "PREEMPT") || listed.has(preemptionRule), "preemption", cluster.AnswerNoRoom | cluster.AnswerBehind},
		{listed.has(slotReservationRule), "slot reservation", fits},
		{listed.has(windowRule), "the queue's time window", fits},
		{listed.has(slotPoolRule) || listed.cell["JL/P"] != "", "a slot pool, or a slot limit for each processor,", fits},
		{listed.has(forwardingRule), "forwarding to other clusters", cluster.AnswerNoRoom | cluster.AnswerNoHosts},
		{listed.fields == nil, "what only `bqueues -l` shows of a queue", fits},
		{listed.loadThresholds, "the queue's load threshold", fits},
	} {
		if row.applies {
			r.Origin.Omissions = append(r.Origin.Omissions,
				cluster.Omission{What: row.rule + " is not modelled", Doubts: row.doubts, Queues: cluster.Names{listed.name}})
		}
	}
}
