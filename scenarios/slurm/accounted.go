package slurm

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/source"
)

// This file finds one job in accounting, and the jobs that were around it.

func sacctCommand(args ...string) source.Command {
	args = append([]string{"sacct", "-a", "-X", "-P"}, args...)
	if clusters := os.Getenv("SLURM_CLUSTERS"); clusters != "" { // scontrol follows it, but sacct does not
		args = append(args, "-M", clusters)
	}
	return source.Command{File: historyFile, Args: args}
}

// AccountedCommand is the command that shows one job, however old, for FindAccounted.
func AccountedCommand(id cluster.JobID) source.Command {
	name := strconv.FormatInt(id.Number, 10)
	if id.Element != cluster.NoElement {
		name += fmt.Sprint("_", id.Element)
	}
	return sacctCommand("-j", name, "-o", "JobIDRaw,JobID,User,Partition,State,Submit,Eligible,Start,End,AllocTRES,NodeList,JobName")
}

// MomentsCommands are the commands whose output HistoryAt needs: the cluster less its jobs,
// and the jobs that waited or ran at some moments of the site's wall clock.
func MomentsCommands(moments []int64) []source.Command {
	commands := slices.DeleteFunc(Commands(), func(c source.Command) bool {
		return !slices.Contains([]string{nodesFile, partitionsFile, licensesFile, configFile, accountingFile}, c.File)
	})
	stamp := func(at int64) string { return time.Unix(at, 0).UTC().Format(stampLayout) }
	for _, at := range moments {
		commands = append(commands, sacctCommand("-S", stamp(at), "-E", stamp(at+1), "-o", historyFields+",Constraints"))
	}
	return commands
}

// eachAccounted passes on each job of sacct's output with its line, and returns the heading.
func eachAccounted(file *source.File, visit func(job cluster.AccountedJob, line string)) (heading string, err error) {
	table := sacctTable{file: file}
	var rows *pastJobReader
	for number, line := range file.Lines() {
		fields, err := table.split(number, line)
		if err != nil {
			return "", err
		}
		if fields == nil {
			continue
		}
		if rows == nil {
			rows = newPastJobReader(&table)
		}
		past, _ := rows.read(fields)
		field := func(names ...string) string { return rows.field(table.column(names...)) }
		own, err := cluster.ParseJobID(field("JobIDRaw", "JobID"))
		if err != nil { // a step, or a second heading
			continue
		}
		submit := rows.parse(parsePastMoment, table.column("Submit"), field("Submit"))
		if rows.err != nil {
			return "", file.Errorf(number, "%s=%.60q: %w", table.columns[rows.failed], fields[rows.failed], rows.err)
		}
		state, _, _ := strings.Cut(field("State"), " ") // CANCELLED by 1001
		job := cluster.AccountedJob{ID: own, Number: own.Number, Name: field("JobName"), User: past.User, Queue: past.Queue,
			State: cmp.Or(state, "COMPLETED"), Submit: submit, Eligible: past.Eligible, Start: past.Start, End: past.End}
		if id, err := cluster.ParseJobID(field("JobID")); err == nil {
			job.ID = id
		}
		if job.Started() {
			job.Hosts = field("NodeList")
		}
		visit(job, line)
	}
	return strings.Join(table.columns, "|"), table.checkHeading()
}

// FindAccounted returns a job from a capture's history. Of a whole array, that is the element which was the last to start.
func FindAccounted(folder source.Folder, id cluster.JobID) (record cluster.AccountedJob, found bool, err error) {
	file, hasHistory := folder.Find(historyFile)
	if !hasHistory {
		return record, false, nil
	}
	_, err = eachAccounted(&file, func(job cluster.AccountedJob, _ string) {
		matches := job.ID == id || id.Element == cluster.NoElement && (job.ID.Number == id.Number || job.Number == id.Number)
		if matches && (!record.Started() || job.Started() && job.Start >= record.Start) {
			record, found = job, true
		}
	})
	return record, found && err == nil, err
}

// HistoryAt is ReadHistory for only the jobs that waited or ran at some moments.
func HistoryAt(folder source.Folder, moments []int64) (cluster.Description, error) {
	file, _ := folder.Find(historyFile)
	var rows bytes.Buffer
	kept := map[int64]bool{}
	heading, err := eachAccounted(&file, func(job cluster.AccountedJob, line string) {
		if !kept[job.Number] && slices.ContainsFunc(moments, func(at int64) bool { return job.Submit <= at && at < job.End }) {
			kept[job.Number] = true
			rows.WriteString(strings.TrimSpace(line) + "\n")
		}
	})
	if err != nil {
		return cluster.Description{}, err
	}
	few := source.Folder{{Name: historyFile, Text: append([]byte(heading+"\n"), rows.Bytes()...)}}
	for _, name := range Files() {
		if other, found := folder.Find(name); found && !slices.Contains([]string{historyFile, jobsFile, jsonName(jobsFile)}, name) {
			few = append(few, other)
		}
	}
	description, _, err := ReadHistory(few)
	return description, err
}
