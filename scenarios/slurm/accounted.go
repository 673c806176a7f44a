package slurm

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/cluster/resreq"
	"github.com/whypend/whypend/scenarios/slurm/internal/values"
	"github.com/whypend/whypend/scenarios/source"
)

// This file finds one job in accounting, and the jobs that were around it.

// AccountedCommand is the command that shows one job, however old, for FindAccounted.
func AccountedCommand(id cluster.JobID) source.Command {
	name := strconv.FormatInt(id.Number, 10)
	if id.Element != cluster.NoElement {
		name += fmt.Sprint("_", id.Element)
	}
	const fields = "JobIDRaw,JobID,User,Partition,State,Submit,Eligible,Start,End,AllocTRES,NodeList,JobName"
	return source.Command{File: historyFile, Args: sacctArgs("-a", "-X", "-P", "-j", name, "-o", fields)}
}

// MomentsCommands are the commands whose output HistoryAt needs: the cluster less its jobs,
// and the jobs that waited or ran at some moments of the site's wall clock.
func MomentsCommands(moments []int64) []source.Command {
	commands := slices.DeleteFunc(Commands(), func(c source.Command) bool {
		return !slices.Contains([]string{nodesFile, partitionsFile, licensesFile, configFile, accountingFile}, c.File)
	})
	for _, at := range moments {
		commands = append(commands, source.Command{File: historyFile, Args: sacctBetween(values.FormatStamp(at), values.FormatStamp(at+1), historyFields+",Constraints")})
	}
	return commands
}

// An accountedRow is a job, with the line that it was read from and the totals that it was given.
type accountedRow struct {
	cluster.AccountedJob
	line          string
	nodes, memory int64
}

// eachAccounted passes on each job of sacct's output. It returns the heading, and a warning if rows could not be read.
func eachAccounted(file *source.File, visit func(accountedRow)) (heading, warning string, err error) {
	table := sacctTable{file: file}
	var rows *pastJobReader
	for number, line := range file.Lines() {
		fields, err := table.split(number, line)
		if err != nil {
			return "", "", err
		}
		if fields == nil {
			continue
		}
		if rows == nil {
			rows = newPastJobReader(&table)
		}
		past, _ := rows.read(fields)
		field := func(names ...string) string { return rows.field(table.column(names...)) }
		name := field("JobIDRaw", "JobID")
		if isStepOrHeading(name) {
			continue
		}
		submit := rows.parse(parsePastMoment, table.column("Submit"), field("Submit"))
		own, err := cluster.ParseJobID(name)
		if err = cmp.Or(rows.fault(), err); err != nil {
			table.setAside(file.Errorf(number, "%w", err))
			continue
		}
		state, _, _ := strings.Cut(field("State"), " ") // CANCELLED by 1001
		job := cluster.AccountedJob{ID: own, Number: own.Number, Name: field("JobName"), User: past.User, Queue: past.Queue,
			State: cmp.Or(state, "STATE_UNKNOWN"), Submit: submit, Eligible: past.Eligible, Start: past.Start, End: past.End}
		if id, err := cluster.ParseJobID(field("JobID")); err == nil {
			job.ID = id
		}
		if job.Started() {
			job.Hosts = field("NodeList")
		}
		nodes, _ := strconv.ParseInt(values.Lookup(field("AllocTRES"), "node"), 10, 32) // 0 if it is not there
		visit(accountedRow{job, line, nodes, past.Mem})
	}
	warning, err = table.outcome()
	return strings.Join(table.columns, "|"), warning, err
}

// FindAccounted returns a job from a capture's history. Of a whole array, that is the element which was the last to start.
func FindAccounted(folder source.Folder, id cluster.JobID) (record cluster.AccountedJob, found bool, err error) {
	file, hasHistory := folder.Find(historyFile)
	if !hasHistory {
		return record, false, nil
	}
	_, warning, err := eachAccounted(&file, func(job accountedRow) {
		matches := job.ID == id || id.Element == cluster.NoElement && (job.ID.Number == id.Number || job.Number == id.Number)
		if matches && (!record.Started() || job.Started() && job.Start >= record.Start) {
			record, found = job.AccountedJob, true
		}
	})
	if err == nil && !found && warning != "" { // it may be the row that was looked for
		err = errors.New(warning)
	}
	return record, found && err == nil, err
}

// HistoryAt is ReadHistory for only the jobs that waited or ran at some moments of the subject's wait.
// The others are kept to the nodes that they had, where those are recorded.
func HistoryAt(folder source.Folder, subject int64, moments []int64) (description cluster.Description, warning string, err error) {
	file, _ := folder.Find(historyFile)
	var rows bytes.Buffer
	kept := map[int64]accountedRow{}
	heading, warning, err := eachAccounted(&file, func(job accountedRow) {
		_, repeated := kept[job.Number]
		if !repeated && slices.ContainsFunc(moments, func(at int64) bool { return job.Submit <= at && at < job.End }) {
			kept[job.Number] = job
			rows.WriteString(strings.TrimSpace(job.line) + "\n")
		}
	})
	if err != nil {
		return description, "", err
	}
	few := source.Folder{{Name: historyFile, Text: append([]byte(heading+"\n"), rows.Bytes()...)}}
	for _, name := range Files() {
		if other, found := folder.Find(name); found && !slices.Contains([]string{historyFile, jobsFile, jsonName(jobsFile)}, name) {
			few = append(few, other)
		}
	}
	description, _, err = ReadHistory(few)
	present := make(map[string]bool, len(description.Hosts))
	for _, host := range description.Hosts {
		present[host.Name] = true
	}
	for i := range description.Jobs {
		job := &description.Jobs[i]
		row := kept[job.ID]
		job.Req = row.withEvenMemory(job.Req)
		names, _ := hostlist.Expand(row.Hosts, cluster.MaxHosts) // none, if they are not recorded
		if job.ID != subject && len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return !present[name] }) {
			job.Hosts = row.Hosts
		}
	}
	return description, warning, err
}

// withEvenMemory asks for the same memory on each node, as --mem does. A replay ties
// memory to CPUs, which would let the job into gaps that were too small for it.
func (row accountedRow) withEvenMemory(req *resreq.Requirement) *resreq.Requirement {
	if row.nodes < 2 || req == nil {
		return req
	}
	return req.Map(func(single resreq.Single) resreq.Single {
		for i := range single.Usage {
			if usage := &single.Usage[i]; usage.Resource == cluster.MemName {
				usage.Amount, usage.Scope = row.memory/row.nodes/values.Megabyte*values.Megabyte, resreq.PerHost
			}
		}
		return single
	})
}
