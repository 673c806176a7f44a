package scenarios

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/whypend/whypend/scenarios/source"
)

const maxNesting = 100

var errTooDeep = fmt.Errorf("nested more than %d levels deep", maxNesting)

// versionDirective is made a comment, since the library takes only %YAML 1.1. The
// versions differ in what scalars mean, and that is left to their keys here.
var versionDirective = regexp.MustCompile(`\A((?:\s*[#%].*\n)*?\s*)(%YAML[ \t]+1\.\d)`)

// parseYAML returns the document in text, with aliases and merges resolved.
// Scalars stay as they were written: their keys say what they mean.
func parseYAML(text []byte) (value, error) {
	var root yaml.Node
	if err := yaml.Load(versionDirective.ReplaceAll(text, []byte("$1#$2")), &root); err != nil {
		if load, ok := errors.AsType[*yaml.LoadError](err); ok {
			return value{}, syntaxError(load, text)
		}
		return value{}, err
	}
	walker := yamlWalker{budget: 100_000 + 8*len(text)}
	return walker.value(&root, 0)
}

func syntaxError(load *yaml.LoadError, text []byte) error {
	message := load.Message
	if strings.HasPrefix(message, "exceeded max depth") {
		return &lineError{load.Mark.Line, errTooDeep}
	}
	if load.ContextMsg != "" && load.ContextMark.Line > 0 {
		message += fmt.Sprintf(" (%s that begins on line %d)", load.ContextMsg, load.ContextMark.Line)
	}
	return &lineError{load.Mark.Line, errors.New("not valid YAML: " + message + pasteHint(text, load.Mark.Line))}
}

// pasteHint names what a web page or a chat has left at, or just above, a line with a syntax error.
func pasteHint(text []byte, failed int) string {
	for number, line := range (source.File{Text: text}).Lines() {
		switch {
		case number != failed && number != failed-1:
		case strings.HasPrefix(line, "```"):
			return "; remove the lines with ```"
		case strings.Contains(line, "\u00a0"):
			return fmt.Sprintf("; line %d has a no-break space, which must be a plain one", number)
		}
	}
	return ""
}

type yamlWalker struct {
	budget int // values left to make; only aliases can use it up
}

func (w *yamlWalker) value(node *yaml.Node, depth int) (value, error) {
	v := value{line: node.Line}
	if w.budget--; w.budget < 0 {
		return v, at(&v, errors.New("aliases expand to too many values"))
	}
	if depth > maxNesting {
		return v, at(&v, errTooDeep)
	}
	switch node.Kind {
	case yaml.DocumentNode:
		if len(node.Content) > 0 {
			return w.value(node.Content[0], depth)
		}
	case yaml.AliasNode:
		target, err := w.value(node.Alias, depth+1)
		target.line = node.Line
		return target, err
	case yaml.MappingNode:
		return w.mapping(node, depth)
	case yaml.SequenceNode:
		v.kind, v.items = listKind, make([]value, len(node.Content))
		for i, child := range node.Content {
			var err error
			if v.items[i], err = w.value(child, depth+1); err != nil {
				return v, err
			}
		}
	case yaml.ScalarNode:
		if node.Value != "" && node.ShortTag() != "!!null" {
			v.kind, v.text = textKind, node.Value
		}
	}
	return v, nil
}

func (w *yamlWalker) mapping(node *yaml.Node, depth int) (value, error) {
	v := value{kind: mapKind, line: node.Line, items: make([]value, 0, len(node.Content)/2)}
	var merged []value
	for i := 0; i+1 < len(node.Content); i += 2 {
		key := node.Content[i]
		entry, err := w.value(node.Content[i+1], depth+1)
		if err != nil {
			return v, err
		}
		entry.key, entry.line = key.Value, key.Line
		switch {
		case key.Kind != yaml.ScalarNode:
			return v, at(&entry, errors.New("expected a plain key"))
		case key.ShortTag() != "!!merge":
			v.items = append(v.items, entry)
		case entry.kind == listKind:
			merged = append(merged, entry.items...)
		default:
			merged = append(merged, entry)
		}
	}
	return v, v.merge(merged)
}

// merge adds the entries that v lacks, as YAML's << does.
func (v *value) merge(maps []value) error {
	if len(maps) == 0 {
		return nil
	}
	has := map[string]bool{}
	for _, entry := range v.items {
		has[entry.key] = true
	}
	for _, other := range maps {
		if other.kind != mapKind {
			return at(&other, other.expected("a map to merge"))
		}
		for _, entry := range other.items {
			if !has[entry.key] {
				has[entry.key] = true
				v.items = append(v.items, entry)
			}
		}
	}
	return nil
}
