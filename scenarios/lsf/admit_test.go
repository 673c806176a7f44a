package lsf

import (
	"strings"
	"testing"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/resreq"
)

func TestBsubChoosesAQueueAndRefusesAsLSFDoes(t *testing.T) {
	typed := func(name, kind string) cluster.Host {
		return cluster.Host{Name: name, Attrs: []cluster.Attr{{Name: "type", Value: resreq.TextValue(kind)}, {Name: "ib", Value: resreq.NumberValue(1)}}}
	}
	setup := &cluster.Setup{
		Origin: cluster.Origin{Scheduler: cluster.LSF}, LSF: cluster.LSFSettings{PerTask: true},
		Submit: cluster.SubmitRules{MaxArraySize: 10, DefaultQueues: []string{"short", "long"}},
		Hosts:  []cluster.Host{typed("h1", "X86_64"), typed("h2", "LINUXPPC64LE")},
		Queues: []cluster.Queue{{Name: "short", Hosts: "h1", MaxTime: 600, NoExclusive: true}, {Name: "long", Hosts: "h1"},
			{Name: "old", Hosts: "h1", Closed: true}, {Name: "mixed", Hosts: cluster.AllHosts}},
	}
	for _, tc := range []struct{ line, variable, queue, req, note string }{
		{line: "-W 5", queue: "short"},
		{line: "-W 60", queue: "long"},
		{line: "-x", queue: "long"},
		{line: "-W 5", variable: "old long", queue: "long"},
		{line: "-q short", variable: "long", queue: "short"},
		{line: "-q short -x", queue: "short", note: "no exclusive jobs"},
		{line: "-q old", queue: "old", note: "closed"},
		{line: "-J a[1-11]", queue: "short", note: "MAX_JOB_ARRAY_SIZE"},
		{line: "-q mixed", queue: "mixed", note: "type == local"},
		{line: "-q mixed -R ib", queue: "mixed", req: "select[ib]"},
		{line: "-gpu num=2", queue: "short", req: "gpu=2/task"},
		{line: "-gpu num=2/host:gmodel=K80-12G", queue: "short", req: "K80*", note: "12G"},
	} {
		s := NewSubmitter(setup, 0, nil)
		s.UseEnvironment(func(name string) (string, bool) { return map[string]string{queueVariable: tc.variable}[name], true })
		job, _, err := s.Submit("ana", strings.Fields(tc.line), nil)
		if err != nil {
			t.Fatal(tc.line, err)
		}
		notes := strings.Join(append(job.Notes.Refused, job.Notes.Unmodelled...), "; ")
		if job.Queue != tc.queue || !strings.Contains(job.Req.String(), tc.req) || !strings.Contains(notes, tc.note) || (notes == "") != (tc.note == "") {
			t.Errorf("%+v: got queue %s, %s and notes %q", tc, job.Queue, job.Req, notes)
		}
	}
}
