package render

import (
	"strings"

	"github.com/whypend/whypend/scenarios"
)

// CommandHelp is what the manual says of a command.
type CommandHelp struct {
	Name    string     `json:"name"`
	Aliases []string   `json:"aliases"`
	Group   string     `json:"group"`
	Args    string     `json:"args"`
	Usage   string     `json:"usage"`
	Summary string     `json:"summary"`
	Detail  string     `json:"detail"`
	Example string     `json:"example"`
	Flags   []FlagHelp `json:"flags"`
}

// FlagHelp is what the manual says of a flag.
type FlagHelp struct {
	Usage   string `json:"usage"`
	Summary string `json:"summary"`
}

// Description returns the summary as a sentence, followed by the detail.
func (c CommandHelp) Description() string {
	text := strings.TrimSpace(strings.ToUpper(c.Summary[:1]) + c.Summary[1:] + ". " + c.Detail)
	if len(c.Aliases) > 0 {
		text += " Also spelt: " + strings.Join(c.Aliases, ", ") + "."
	}
	return text
}

// Overview is the view of all commands, a line each.
type Overview struct {
	Intro    string        `json:"-"`
	Commands []CommandHelp `json:"commands"`
	Flags    []FlagHelp    `json:"flags"`
	// Everyday, if it has any, is all that the text lists.
	Everyday []FlagHelp `json:"-"`
}

// Text prints the commands under their groups.
func (v Overview) Text(p *Printer) {
	if v.Intro != "" {
		p.prose(0, v.Intro)
		p.Blank()
	}
	if len(v.Everyday) > 0 {
		for _, use := range v.Everyday {
			p.definition(use.Usage, use.Summary)
		}
		p.Blank()
		p.Paragraph(0, `"help COMMAND" says more, and "help all" lists every command and flag.`)
		return
	}
	for i, c := range v.Commands {
		if i == 0 || c.Group != v.Commands[i-1].Group {
			p.Line("%s", p.Strong(c.Group))
		}
		p.definition(strings.TrimSpace(c.Name+" "+c.Args), c.Summary)
	}
	if len(v.Flags) > 0 {
		p.Line("%s", p.Strong("Flags"))
	}
	for _, flag := range v.Flags {
		p.definition(flag.Usage, flag.Summary)
	}
	p.Blank()
	p.Paragraph(0, `JOB is 7, an array 12, an element 12[3] or 12_3, a job's name, or last. "help COMMAND" says more.`)
}

// Help is the view of some commands in full.
type Help struct {
	Commands []CommandHelp `json:"commands"`
}

// Text prints each command.
func (v Help) Text(p *Printer) {
	for i, c := range v.Commands {
		if i > 0 {
			p.Blank()
		}
		p.Line("%s", p.Strong(c.Usage))
		p.prose(2, c.Description())
		for _, flag := range c.Flags {
			p.definition("  "+flag.Usage, flag.Summary)
		}
		if c.Example != "" {
			p.Line("  Example: %s", c.Example)
		}
	}
}

// Verbatim is text for another program, such as a manual page. It may be empty.
type Verbatim struct {
	Content string `json:"text,omitempty"`
}

// Text prints the lines, unwrapped.
func (v Verbatim) Text(p *Printer) {
	for line := range strings.Lines(v.Content) {
		p.Line("%s", strings.TrimSuffix(line, "\n"))
	}
}

// Examples is the view of the built-in scenarios.
type Examples struct {
	Examples []exampleView `json:"examples"`
}

type exampleView struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
}

// NewExamples returns the view of some examples.
func NewExamples(examples []scenarios.Example) (view Examples) {
	for _, example := range examples {
		view.Examples = append(view.Examples, exampleView(example))
	}
	return view
}

// Text prints a line for each.
func (v Examples) Text(p *Printer) {
	for _, example := range v.Examples {
		p.beside(p.Strong(example.Name), 16, example.Summary)
	}
	p.Line("To open one: load example:NAME")
}
