package alloc_test

import (
	"fmt"
	"log"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/sched"
	"github.com/whypend/whypend/alloc/sim"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/resreq"
	"github.com/whypend/whypend/trace"
)

// Another program can describe a cluster, run a session and read the record of a decision.
func Example() {
	host := func(name string, gpus int64) cluster.Host {
		return cluster.Host{Name: name, Total: []cluster.Amount{{Resource: "slots", Value: 8}, {Resource: "gpu", Value: gpus}}}
	}
	setup := cluster.Setup{Hosts: []cluster.Host{host("n1", 1), host("n2", 1), host("n3", 4)}}
	req, _, err := resreq.Parse("rusage[gpu=2] span[hosts=1]", setup.Site())
	if err != nil {
		log.Fatal(err)
	}
	job := cluster.JobSpec{ID: 7, User: "ana", Time: 3600, Ask: cluster.Ask{MinSlots: 4, Req: req}}
	state, _, err := cluster.New(cluster.Description{Setup: setup, Jobs: []cluster.JobRecord{{JobSpec: job}}})
	if err != nil {
		log.Fatal(err)
	}

	control := &trace.Control{All: true, Deliver: func(record *trace.Record) {
		defer record.Release()
		for entry := range record.Entries() {
			if why := entry.Reason; why.Kind == trace.Short {
				fmt.Printf("%s: needs %d %s, has %d\n", entry.Hosts, why.Need, why.Resource, why.Free)
			}
		}
		fmt.Println("job", record.Job, "goes to", record.Outcome.Hosts)
	}}
	if err := sim.NewClock(state, alloc.Options{}).Step(sched.Observer{Control: control}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// n[1-2]: needs 2 gpu, has 1
	// job 7 goes to [n3]
}
