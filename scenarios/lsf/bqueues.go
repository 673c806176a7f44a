package lsf

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/whypend/whypend/scenarios/source"
)

// A listedQueue is a block of bqueues -l, or a row of the one-line table.
type listedQueue struct {
	name                 string
	isDefault            bool
	row                            // PRIO, STATUS, slot limits and counts
	defaultTime, maxTime string    // minutes
	taskLimit            string    // [MIN [DEFAULT]] MAX
	fields               []setting // none in the one-line table
	scaled               bool      // its run limits depend on the CPU factor of a host
	loadThresholds       bool
}

var (
	queueCounts = []string{"MAX", "JL/U", "JL/H", "RUN", "SSUSP", "USUSP", "SUSP"}
	queueBlock  = layout{command: "bqueues -l", required: []string{"PRIO", "STATUS"}, optional: append([]string{"JL/P"}, queueCounts...)}
	queueTable  = layout{command: "bqueues -l", required: []string{"QUEUE_NAME", "PRIO", "STATUS"}, optional: queueBlock.optional}

	limitHeader = regexp.MustCompile(`^\s*([A-Z_]+LIMIT\s*)+$`)
	minutes     = regexp.MustCompile(`([\d.]+) min( of)?`)
	threshold   = regexp.MustCompile(`^\s*loadSched\s.*\d`)
)

// A queueRule is a rule that is not modelled. A queue has it if bqueues prints a
// "KEY: value" line with one of its keys, whatever the value.
type queueRule struct {
	what string
	keys []string
}

var (
	preemptionRule      = queueRule{"preemption", []string{"PREEMPTION"}}
	slotReservationRule = queueRule{"slot reservation", []string{"Maximum slot reservation time", "Maximum resource reservation time"}}
	windowRule          = queueRule{"a time window", []string{"RUN_WINDOW", "RUN_WINDOWS", "DISPATCH_WINDOW", "DISPATCH_WINDOWS"}}
	slotPoolRule        = queueRule{"a slot pool", []string{"SLOT_POOL"}}
	forwardingRule      = queueRule{"forwarding to other clusters", []string{"SEND_JOBS_TO"}}
	chunkRule           = queueRule{"job chunking", []string{"CHUNK_JOB_SIZE"}}

	queueRules = []queueRule{preemptionRule, slotReservationRule, windowRule, slotPoolRule, forwardingRule, chunkRule}
)

func (q *listedQueue) has(rule queueRule) bool {
	return slices.ContainsFunc(q.fields, func(field setting) bool { return slices.Contains(rule.keys, field.key) })
}

// queueFields are the keys whose values are read.
var queueFields = []string{"USERS", "HOSTS", "RES_REQ", "HOSTLIMIT_PER_JOB", "SCHEDULING POLICIES"}

func parseQueues(file source.File) ([]listedQueue, error) {
	lines := outputLines(file)
	startsBlock := func(l line) bool { return strings.HasPrefix(strings.TrimSpace(l.text), "QUEUE:") }
	start := slices.IndexFunc(lines, startsBlock)
	var queues []listedQueue
	if start < 0 {
		rows, err := queueTable.parse(file, lines)
		if err != nil {
			return nil, wrongOutput(file, lines, "bqueues -l", "lines like QUEUE: normal")
		}
		for _, r := range rows {
			queues = append(queues, listedQueue{name: r.cell["QUEUE_NAME"], row: r})
		}
		return queues, checkNumbers(file, rows, queueCounts...)
	}
	for lines = lines[start:]; len(lines) > 0; {
		end := 1 + slices.IndexFunc(lines[1:], startsBlock)
		if end == 0 {
			end = len(lines)
		}
		queue, err := parseQueue(file, lines[:end])
		if err != nil {
			return nil, err
		}
		queues, lines = append(queues, queue), lines[end:]
	}
	return queues, nil
}

func parseQueue(file source.File, lines []line) (listedQueue, error) {
	_, name, _ := strings.Cut(lines[0].text, ":")
	q := listedQueue{name: strings.TrimSpace(name)}
	cutShort := func(what string) error {
		return file.Errorf(lines[len(lines)-1].number, "queue %.40q: expected %s, as `bqueues -l` prints; is the file cut short?", q.name, what)
	}
	header := slices.IndexFunc(lines, queueBlock.isHeader)
	if header < 0 || header == len(lines)-1 {
		return q, cutShort("a row under PRIO and STATUS")
	}
	rows, err := queueBlock.parse(file, lines[header:header+2])
	if err != nil || len(rows) == 0 {
		return q, cutShort("a row under PRIO and STATUS")
	}
	q.row = rows[0]
	q.isDefault = slices.ContainsFunc(lines[:header], func(l line) bool {
		return strings.Contains(l.text, "This is the default queue") || strings.Contains(l.text, "This is one of the default queues")
	})
	inDefaults := false
	for i := header + 2; i < len(lines); i++ {
		text := lines[i].text
		key, value, _ := strings.Cut(strings.TrimSpace(text), ":")
		switch {
		case key == "DEFAULT LIMITS" || key == "MAXIMUM LIMITS":
			inDefaults = key == "DEFAULT LIMITS"
		case limitHeader.MatchString(text) && i+1 < len(lines):
			q.readLimits(strings.Fields(text), lines[i+1].text, inDefaults)
		case threshold.MatchString(text):
			q.loadThresholds = true
		case key == "HOSTLIMIT_PER_JOB" && strings.TrimSpace(value) == "" && i+1 < len(lines):
			q.fields = append(q.fields, setting{key, strings.TrimSpace(lines[i+1].text)})
		case slices.Contains(queueFields, key):
			q.fields = append(q.fields, setting{key, strings.TrimSpace(value)})
		case slices.ContainsFunc(queueRules, func(rule queueRule) bool { return slices.Contains(rule.keys, key) }):
			q.fields = append(q.fields, setting{key, "yes"})
		}
	}
	if lookUp(q.fields, "HOSTS") == "" {
		return q, cutShort("a HOSTS: line")
	}
	return q, checkNumbers(file, rows, queueCounts...)
}

// readLimits reads a line of limits' names and the line of values under it.
func (q *listedQueue) readLimits(names []string, values string, isDefault bool) {
	if len(names) == 1 && !isDefault && (names[0] == "TASKLIMIT" || names[0] == "PROCLIMIT") {
		q.taskLimit = strings.TrimSpace(values)
	}
	times := minutes.FindAllStringSubmatch(values, -1)
	position := slices.Index(names, "RUNLIMIT")
	if position < 0 || len(times) == 0 {
		return
	}
	limit := times[0]
	if slices.Contains(names[:position], "CPULIMIT") { // the only other limit in minutes
		limit = times[len(times)-1]
	}
	q.scaled = q.scaled || limit[2] != ""
	if isDefault {
		q.defaultTime = limit[1]
	} else {
		q.maxTime = limit[1]
	}
}

func printQueues(out *bytes.Buffer, queues []listedQueue) {
	if len(queues) == 0 || queues[0].fields == nil {
		var rows []row
		for _, q := range queues {
			rows = append(rows, q.row)
		}
		queueTable.print(out, rows)
		return
	}
	for _, q := range queues {
		fmt.Fprintf(out, "QUEUE: %s\n", q.name)
		if q.isDefault {
			fmt.Fprintln(out, "  -- This is the default queue.")
		}
		queueBlock.print(out, []row{q.row})
		unit := "min"
		if q.scaled {
			unit = "min of MODEL"
		}
		if q.defaultTime != "" {
			fmt.Fprintf(out, "DEFAULT LIMITS:\n RUNLIMIT\n %s %s\nMAXIMUM LIMITS:\n", q.defaultTime, unit)
		}
		if q.maxTime != "" {
			fmt.Fprintf(out, " RUNLIMIT\n %s %s\n", q.maxTime, unit)
		}
		if q.taskLimit != "" {
			fmt.Fprintf(out, " TASKLIMIT\n %s\n", q.taskLimit)
		}
		if q.loadThresholds {
			fmt.Fprintln(out, " loadSched 1")
		}
		for _, field := range q.fields {
			fmt.Fprintf(out, "%s: %s\n", field.key, field.value)
		}
		fmt.Fprintln(out)
	}
}
