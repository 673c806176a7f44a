package sbatch

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/whypend/whypend/scenarios/source"
)

// script returns the settings of each component in a job script's header.
func (p *argumentParser) script(file source.File) ([][]setting, error) {
	if strings.TrimSpace(string(file.Text)) == "" || slices.Contains(file.Text, 0) {
		return nil, file.Errorf(0, "is empty or not text; expected a job script")
	}
	if bytes.Contains(file.Text, []byte("\r\n")) {
		p.refused = append(p.refused, "its script has DOS line ends (CRLF), which dos2unix removes")
	}
	warned := map[string]bool{}
	warn := func(line int, trap string) {
		if !warned[trap] {
			warned[trap] = true
			p.warnings = append(p.warnings, file.Errorf(line, "%s", trap).Error())
		}
	}
	components := [][]setting{nil}
	inHeader := true
	for number, line := range file.Lines() {
		if number == 1 && !strings.HasPrefix(line, "#!") {
			p.refused = append(p.refused, "its script does not begin with #!, as in #!/bin/bash")
		}
		trimmed := strings.TrimSpace(line)
		directive, isDirective := strings.CutPrefix(line, "#SBATCH")
		switch {
		case isDirective && inHeader:
			var err error
			if components, err = p.directive(components, directive); err != nil {
				return nil, file.Errorf(number, "%v", err)
			}
		case isDirective:
			warn(number, "sbatch ignores this #SBATCH and any later one, as they come after the first command")
		case !inHeader:
		case strings.HasPrefix(trimmed, "#SBATCH"):
			warn(number, "sbatch ignores an indented #SBATCH")
		case strings.HasPrefix(line, "#PBS"), strings.HasPrefix(line, "#BSUB"):
			warn(number, "not modelled: #PBS and #BSUB lines, which sbatch also reads")
		case trimmed != "" && trimmed[0] != '#':
			inHeader = false
		}
	}
	return components, nil
}

// directive adds the options of one #SBATCH line to the last component.
func (p *argumentParser) directive(components [][]setting, line string) ([][]setting, error) {
	words, err := directiveWords(line)
	for err == nil && len(words) > 0 {
		var settings []setting
		settings, words, err = p.parse(words, startsComponent)
		last := len(components) - 1
		components[last] = append(components[last], settings...)
		if len(words) == 0 {
			break
		}
		if !startsComponent(words) {
			return nil, fmt.Errorf("expected an option after #SBATCH, found %.40q", words[0])
		}
		components, words = append(components, nil), words[1:]
	}
	return components, err
}

func startsComponent(words []string) bool {
	return strings.EqualFold(words[0], "hetjob") || strings.EqualFold(words[0], "packjob")
}

// directiveWords splits a line as sbatch does. It is not a shell's way: & | ( and $
// are plain text, and # starts a comment even inside a word.
func directiveWords(line string) ([]string, error) {
	var words []string
	var word strings.Builder
	var quote rune
	var inWord, escaped bool
	for _, r := range line + " " {
		switch {
		case escaped:
			word.WriteRune(r)
			escaped = false
		case r == '\\':
			escaped, inWord = true, true
		case quote != 0 && r == quote:
			quote = 0
		case quote != 0:
			word.WriteRune(r)
		case r == '"' || r == '\'':
			quote, inWord = r, true
		case r == '#' || unicode.IsSpace(r):
			if inWord {
				words, inWord = append(words, word.String()), false
				word.Reset()
			}
			if r == '#' {
				return words, nil
			}
		default:
			word.WriteRune(r)
			inWord = true
		}
	}
	if quote != 0 {
		return nil, fmt.Errorf("the quote %c is not closed", quote)
	}
	return words, nil
}
