package arg

import (
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/scenarios/source"
)

// Split cuts a line into commands at each ";", and those into words.
func Split(line string) (commands [][]string, err error) {
	words, err := source.Words(line)
	for err == nil && len(words) > 0 {
		end := slices.Index(words, source.Word{Text: ";", Bare: true})
		if end < 0 {
			end = len(words)
		}
		if end > 0 {
			commands, err = append(commands, source.Texts(words[:end])), refuseOperators(words[:end])
		}
		words = words[min(end+1, len(words)):]
	}
	if err != nil {
		return nil, err
	}
	return commands, nil
}

// refuseOperators catches what would be a pipe or a redirection in a shell.
// Only bsub's "< FILE" and expect's comparisons mean something here.
func refuseOperators(words []source.Word) error {
	for _, word := range words {
		redirects := strings.HasPrefix(word.Text, ">") || strings.HasPrefix(word.Text, "<") && words[0].Text != "bsub"
		if word.Bare && (strings.Trim(word.Text, "|&") == "" || redirects && words[0].Text != "expect") {
			return fmt.Errorf("there are no pipes, redirections or background jobs here; if %.20s is meant as text, put quotes around it", word.Text)
		}
	}
	return nil
}
