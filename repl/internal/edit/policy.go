package edit

import (
	"errors"
	"fmt"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/repl/internal/arg"
	"github.com/whypend/whypend/scenarios"
)

// A PolicyKey is a key of set, with the values to offer for it.
type PolicyKey struct {
	Name   string
	Values []string
	More   string // what else it takes
}

// PolicyKeys returns the keys that help lists and Tab offers.
func PolicyKeys() []PolicyKey {
	return []PolicyKey{
		{Name: "order", Values: cluster.OrderNames()},
		{Name: "backfill", Values: cluster.BackfillNames()},
		{Name: "pick", Values: cluster.PickNames()},
		{Name: "preempt", Values: cluster.PreemptNames()},
		{Name: "keep", Values: cluster.KeepNames()},
		{Name: "depth", Values: []string{"all"}, More: ", or a number of promises"},
		{Name: "window", More: "a duration"},
		{Name: "half_life", More: "a duration"},
		{Name: "max_age", More: "a duration"},
		{Name: "weight_age", More: "points"},
		{Name: "weight_fairshare", More: "points"},
		{Name: "weight_size", More: "points"},
		{Name: "weight_partition", More: "points"},
		{Name: "weight_qos", More: "points"},
	}
}

// Set is the command set.
func Set(e *Edit) ([]cluster.Change, error) {
	key, value, paired := strings.Cut(e.Args[0], "=")
	if paired == (len(e.Args) == 2) {
		return nil, errors.New(`expected a key and a value, as in "set backfill conservative"`)
	}
	if !paired {
		value = e.Args[1]
	}
	change, err := scenarios.SetPolicy(e.State, arg.OwnPolicyKey(key), value)
	e.Done = fmt.Sprintf("Set %s to %s", key, value)
	return []cluster.Change{change}, err
}
