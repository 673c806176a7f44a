package extender

import (
	"encoding/json"
	"fmt"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/cluster"
)

type request struct {
	Job   requestJob `json:"job"`
	Hosts []string   `json:"hosts"`
}

type requestJob struct {
	ID      string        `json:"id"`
	User    string        `json:"user"`
	Queue   string        `json:"queue"`
	Name    string        `json:"name"`
	Account string        `json:"account"`
	QOS     string        `json:"qos"`
	Time    *int64        `json:"time"`
	Request requestTotals `json:"request"`
}

type requestTotals struct {
	Slots       int64  `json:"slots"`
	Mem         int64  `json:"mem"`
	GPU         int64  `json:"gpu"`
	Requirement string `json:"requirement"`
}

func requestLine(j alloc.FilteredJob, hosts []string) []byte {
	if hosts == nil {
		hosts = []string{} // a list, not null
	}
	job := requestJob{ID: j.ID.String(), User: j.User, Queue: j.Queue, Name: j.Name, Account: j.Account, QOS: j.QOS,
		Request: requestTotals{j.Slots, j.Mem, j.GPU, j.Requirement}}
	if j.TimeLimit < cluster.Forever {
		job.Time = &j.TimeLimit
	}
	line, _ := json.Marshal(request{Job: job, Hosts: hosts}) // strings cannot fail
	return append(line, '\n')
}

// parseAnswer reads {"reject": {HOST: REASON}}. An empty object rejects
// nothing, but one with only other keys is refused: it may be a misspelling.
func parseAnswer(line []byte) (map[string]string, error) {
	var fields map[string]json.RawMessage
	var rejected map[string]string
	err := json.Unmarshal(line, &fields)
	if err == nil && len(fields) > 0 {
		err = json.Unmarshal(fields["reject"], &rejected)
	}
	if err != nil || fields == nil {
		return nil, fmt.Errorf(`answered %.80q; expected {"reject": {"HOST": "REASON"}} on one line`, line)
	}
	for host, reason := range rejected {
		if reason == "" {
			rejected[host] = "no reason given"
		}
	}
	return rejected, nil
}
