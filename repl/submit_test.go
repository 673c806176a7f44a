package repl

import (
	"strings"
	"testing"
)

func TestATranscriptHasNoEnvironment(t *testing.T) {
	t.Setenv("SBATCH_PARTITION", "gpu")
	reply := runnerIn("../cmd/whypend/testdata")("load why/slurm.yaml; sbatch -t 10")
	if !strings.Contains(reply.Output, "to partition cpu") || strings.Contains(reply.Output, "SBATCH") {
		t.Error(reply.Output)
	}
}
