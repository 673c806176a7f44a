package scenarios

import (
	"cmp"
	"embed"
	"fmt"
	"strings"

	"github.com/whypend/whypend/cluster/nearest"
	"github.com/whypend/whypend/scenarios/source"
)

const examplePrefix = "example:"

//go:embed examples/*.yaml
var exampleFiles embed.FS

// An Example is a built-in scenario, loaded as example:NAME.
type Example struct {
	Name, Summary string
}

// Examples lists the built-in scenarios by name. The summary of each is the comment on its first line.
func Examples() []Example {
	var examples []Example
	for _, name := range exampleNames() {
		file, _ := readExample(name) // just listed
		firstLine, _, _ := strings.Cut(string(file.Text), "\n")
		examples = append(examples, Example{name, strings.TrimSpace(strings.TrimPrefix(firstLine, "#"))})
	}
	return examples
}

func exampleNames() []string {
	entries, _ := exampleFiles.ReadDir("examples") // embedded, so it is there
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = strings.TrimSuffix(entry.Name(), ".yaml")
	}
	return names
}

func readExample(name string) (source.File, error) {
	text, err := exampleFiles.ReadFile("examples/" + strings.ToLower(name) + ".yaml")
	if err != nil {
		hint := cmp.Or(nearest.Hint(name, exampleNames()), "; the examples are "+strings.Join(exampleNames(), ", "))
		return source.File{}, fmt.Errorf("unknown example %.60q%s", name, hint)
	}
	return source.File{Name: examplePrefix + name, Text: text}, nil
}
