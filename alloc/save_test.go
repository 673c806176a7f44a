package alloc_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"testing"

	"github.com/whypend/whypend/scenarios"
)

var (
	worldsFolder = flag.String("worlds", "", "save random clusters in this folder, for .ci/same-bytes")
	worldsCount  = flag.Int("worlds-count", 20, "how many random clusters to save")
)

func TestARandomClusterHasTheSameFutureOnceSaved(t *testing.T) {
	folder := *worldsFolder
	if folder == "" {
		folder = t.TempDir()
	}
	for seed := range *worldsCount {
		state := load(t, dice{rand.New(rand.NewPCG(uint64(seed), 2)), t}.eitherWorld())
		path := filepath.Join(folder, fmt.Sprint("random-", seed, ".yaml"))
		if err := scenarios.Save(path, state.Describe()); err != nil {
			t.Fatal(err)
		}
		saved, _, err := scenarios.Load(t.Context(), path, scenarios.Options{})
		same(t, "after saving and loading "+path, runToEnd(t, state), runToEnd(t, must(saved, err)(t)))
	}
}
