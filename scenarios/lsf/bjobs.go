package lsf

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
	"strings"

	"github.com/whypend/whypend/scenarios/source"
)

// A listedJob is a record of bjobs -json: a job, or one element of an array.
type listedJob struct {
	ID          string `json:"JOBID"`
	Index       string `json:"JOBINDEX,omitempty"`
	Name        string `json:"JOB_NAME,omitempty"`
	State       string `json:"STAT"`
	User        string `json:"USER,omitempty"`
	Queue       string `json:"QUEUE,omitempty"`
	Project     string `json:"PROJ_NAME,omitempty"`
	Priority    string `json:"JOB_PRIORITY,omitempty"`
	Reservation string `json:"RSVID,omitempty"`
	Dependency  string `json:"DEPENDENCY,omitempty"`
	Reason      string `json:"PEND_REASON,omitempty"`
	AskedHosts  string `json:"ASK_HOSTS,omitempty"`
	ExecHosts   string `json:"EXEC_HOST,omitempty"`
	Exclusive   string `json:"EXCLUSIVE,omitempty"`
	SubmitTime  string `json:"SUBMIT_TIME,omitempty"`
	StartTime   string `json:"START_TIME,omitempty"`
	BeginTime   string `json:"SPECIFIED_START_TIME,omitempty"`
	RunLimit    string `json:"RUNTIMELIMIT,omitempty"`
	MinTasks    string `json:"MIN_REQ_PROC,omitempty"`
	MaxTasks    string `json:"MAX_REQ_PROC,omitempty"`
	Combined    string `json:"COMBINED_RESREQ,omitempty"`
	Effective   string `json:"EFFECTIVE_RESREQ,omitempty"`
	Error       string `json:"ERROR,omitempty"` // in place of a job that has just gone
}

type jobList struct {
	Command string      `json:"COMMAND"`
	Records []listedJob `json:"RECORDS"`
}

var (
	jsonStart   = regexp.MustCompile(`(?m)^\s*\{`)
	elementName = regexp.MustCompile(`\[(\d+)\]$`)
)

func parseJobs(file source.File) ([]listedJob, error) {
	const command, mark = "bjobs -json -o ...", "RECORDS"
	start := jsonStart.FindIndex(file.Text)
	if start == nil {
		if lines := outputLines(file); len(lines) > 0 {
			return nil, wrongOutput(file, lines, command, mark)
		}
		return nil, nil
	}
	// A decoder stops at the end of the object, before any prompt.
	var list jobList
	if err := json.NewDecoder(bytes.NewReader(file.Text[start[0]:])).Decode(&list); err != nil {
		offset, problem := len(bytes.TrimRight(file.Text, " \r\n")), "is the file cut short?"
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			offset, problem = start[0]+int(syntax.Offset), syntax.Error()
		} else if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			offset, problem = start[0]+int(mismatch.Offset), mismatch.Field+" is of another type"
		}
		number := 1 + bytes.Count(file.Text[:min(offset, len(file.Text))], []byte("\n"))
		return nil, file.Errorf(number, "expected the JSON of `%s`; %s", command, problem)
	}
	if list.Command != "bjobs" && (list.Command != "" || list.Records == nil) {
		return nil, wrongOutput(file, outputLines(file), command, mark)
	}
	jobs := list.Records[:0]
	for i, job := range list.Records {
		if job.Error != "" {
			continue
		}
		if job.tidy(); !isDigits(job.ID) || job.State == "" {
			return nil, file.Errorf(0, "record %d: expected a number in JOBID, and a STAT", i+1)
		}
		jobs = append(jobs, job)
	}
	return jobs, nil
}

// tidy makes every absent value empty, and moves an element's [N] from its ID and Name to Index.
func (j *listedJob) tidy() {
	for _, field := range []*string{
		&j.ID, &j.Index, &j.Name, &j.State, &j.User, &j.Queue, &j.Project, &j.Priority, &j.Reservation, &j.Dependency, &j.Reason,
		&j.AskedHosts, &j.ExecHosts, &j.Exclusive, &j.SubmitTime, &j.StartTime, &j.BeginTime, &j.RunLimit,
		&j.MinTasks, &j.MaxTasks, &j.Combined, &j.Effective,
	} {
		if *field = strings.TrimSpace(*field); *field == "-" {
			*field = ""
		}
	}
	for _, field := range []*string{&j.ID, &j.Name} {
		if match := elementName.FindStringSubmatch(*field); match != nil && (j.Index == "" || j.Index == match[1]) {
			*field, j.Index = strings.TrimSuffix(*field, match[0]), match[1]
		}
	}
}

func printJobs(out *bytes.Buffer, jobs []listedJob) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(jobList{Command: "bjobs", Records: jobs})
}
