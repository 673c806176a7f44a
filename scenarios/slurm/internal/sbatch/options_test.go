package sbatch

import (
	"os"
	"slices"
	"strings"
	"testing"
)

func TestEveryOptionIsDocumented(t *testing.T) {
	manual, err := os.ReadFile("../../../../docs/slurm.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, o := range slices.Concat(modelledOptions(), unmodelledOptions()) {
		if !strings.Contains(string(manual), "`--"+o.name+"`") {
			t.Errorf("docs/slurm.md does not name --%s", o.name)
		}
	}
}
