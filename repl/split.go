package repl

import (
	"errors"
	"fmt"
	"strings"

	"mvdan.cc/sh/v3/shell"
	"mvdan.cc/sh/v3/syntax"
)

const (
	maxLine = 16 << 20
	// maxBrackets keeps the shell parser, which recurses at each, within its stack.
	maxBrackets = 10_000
)

// split cuts a line into commands at each ";", and those into words as a shell
// does, but expands nothing. There are no redirections, but bsub's "< FILE"
// becomes its last two words, and expect's "start<2h" is one word.
func split(line string) ([][]string, error) {
	if strings.Count(line, "(")+strings.Count(line, "{") > maxBrackets {
		return nil, fmt.Errorf("a line may have at most %d brackets", maxBrackets)
	}
	file, err := syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).Parse(strings.NewReader(line), "")
	if syntaxErr, ok := errors.AsType[syntax.ParseError](err); ok {
		if syntaxErr.Incomplete {
			return nil, fmt.Errorf("column %d: %s", syntaxErr.Pos.Col(), syntaxErr.Text)
		}
		return nil, fmt.Errorf("column %d: %s; %s", syntaxErr.Pos.Col(), syntaxErr.Text, quoteAdvice)
	}
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, quoteAdvice)
	}
	var commands [][]string
	for _, statement := range file.Stmts {
		words, err := wordsOf(line, statement)
		if err != nil {
			return nil, err
		}
		commands = append(commands, words)
	}
	return commands, nil
}

const quoteAdvice = "put quotes around a word that holds any of | & < > ( ) $"

func wordsOf(line string, statement *syntax.Stmt) ([]string, error) {
	errNoShell := errors.New("there are no pipes, redirections or variables here; " + quoteAdvice)
	simple, ok := statement.Cmd.(*syntax.CallExpr)
	if !ok || len(simple.Assigns) > 0 || statement.Background || statement.Negated {
		return nil, errNoShell
	}
	var texts []string
	text := func(word *syntax.Word) string { return line[word.Pos().Offset():word.End().Offset()] }
	for _, word := range simple.Args {
		texts = append(texts, text(word))
	}
	switch redirects := statement.Redirs; {
	case len(redirects) == 0:
	case texts[0] == "bsub" && len(redirects) == 1 && redirects[0].Op == syntax.RdrIn && redirects[0].N == nil:
		texts = append(texts, "'<'", text(redirects[0].Word))
	case texts[0] == "expect":
		from, end := statement.Pos().Offset(), max(simple.End().Offset(), redirects[len(redirects)-1].Word.End().Offset())
		escaped := ""
		for _, redirect := range redirects {
			escaped, from = escaped+line[from:redirect.OpPos.Offset()]+`\`, redirect.OpPos.Offset()
		}
		texts = []string{escaped + line[from:end]}
	default:
		return nil, errNoShell
	}
	words, err := shell.Split(strings.Join(texts, " "))
	if err != nil || len(words) == 0 {
		return nil, errNoShell
	}
	return words, nil
}

// join is the inverse of split, for one command.
func join(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if word != "" && strings.Trim(word, plainCharacters) == "" && (i > 0 || !syntax.IsKeyword(word) && !strings.Contains(word, "=")) {
			quoted[i] = word
			continue
		}
		quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return strings.Join(quoted, " ")
}

// plainCharacters need no quotes here, where nothing is expanded.
const plainCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%[]"
