package repl

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"github.com/whypend/whypend/repl/internal/arg"
)

func TestCommandReferenceIsCurrent(t *testing.T) {
	const path, remake = "../docs/commands.md", "go test ./repl -run CommandReference -update"
	want := "# Commands\n\nThis page is made from the command table, by `" + remake + "`.\n" +
		"`help COMMAND` and `whypend man` say the same.\n\n" + manual(commands(), "##", func(title string) string { return title })
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	got, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := udiff.Unified(path, "the command table", string(got), want); diff != "" {
		t.Errorf("run %s:\n%s", remake, diff)
	}
}

func TestRowsAreWhole(t *testing.T) {
	table := commands()
	for i, row := range table {
		t.Run(row.name, func(t *testing.T) {
			if row.summary == "" || !slices.Contains(groups(), row.group) || (row.run == nil) == (row.changes == nil) {
				t.Error("it needs a summary, a group, and either run or changes")
			}
			if slices.ContainsFunc(table[:i], func(other command) bool { return other.name == row.name }) {
				t.Error("its name is taken")
			}
			examples, err := arg.Split(row.example)
			if err != nil {
				t.Fatal(err)
			}
			for _, words := range examples {
				if _, err := parse(table, words, settings{}, &startup{}); err != nil {
					t.Errorf("its example %q: %v", row.example, err)
				}
			}
		})
	}
}

func TestTheShortHelpNamesCommands(t *testing.T) {
	_, uses := everyday(true)
	for _, use := range uses {
		for line := range strings.SplitSeq(use.Usage, ", ") {
			if row, _ := lookUp(commands(), strings.Fields(line)); row == nil {
				t.Errorf("%q is no command", line)
			}
		}
	}
}
