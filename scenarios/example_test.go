package scenarios_test

import (
	"context"
	"fmt"
	"log"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/units"
	"github.com/whypend/whypend/scenarios"
)

func ExampleLoad() {
	state, _, err := scenarios.Load(context.Background(), "example:demo", scenarios.Options{})
	if err != nil {
		log.Fatal(err)
	}
	job, err := state.FindOne(cluster.WholeJob(104))
	if err != nil {
		log.Fatal(err)
	}
	answer, err := explain.Why(state, job, alloc.Options{}, explain.Verdict)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(answer.Cause, units.Duration(answer.Start))
	// Output: fragmentation 3h10m
}
