package transcript

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"github.com/whypend/whypend/render"
)

// A Report is the result of a Suite, and a view.
type Report struct {
	Passed  int    `json:"passed"`
	Failed  int    `json:"failed"` // the broken too
	Updated int    `json:"updated"`
	Cases   []Case `json:"tests"`
	// Annotate adds to the text the lines by which GitHub Actions marks a failure in its file.
	Annotate bool `json:"-"`
}

// A Case is the result of one transcript.
type Case struct {
	Name     string    `json:"file"`
	Status   status    `json:"status"`
	Failures []Failure `json:"failures"`
	Diff     string    `json:"diff"`

	refuted bool
}

// A Failure is a command that did not do as expected.
type Failure struct {
	Line    int    `json:"line"`
	Command string `json:"input"`
	Message string `json:"message"`
}

type status string

const (
	passed  status = "ok"
	failed  status = "failed"
	updated status = "updated"
	broken  status = "broken"
)

func newReport(cases []Case) Report {
	r := Report{Cases: cases}
	for _, c := range cases {
		switch c.Status {
		case passed:
			r.Passed++
		case updated:
			r.Updated++
		default:
			r.Failed++
		}
	}
	return r
}

// Err returns the fault of the first transcript that could not be run to its end.
func (r Report) Err() error {
	for _, c := range r.Cases {
		if c.Status == broken {
			last := c.Failures[len(c.Failures)-1]
			return fmt.Errorf("%s:%d: %s", c.Name, last.Line, last.Message)
		}
	}
	return nil
}

// Text prints a line for each file, and a diff for each that failed.
func (r Report) Text(p *render.Printer) {
	for _, c := range r.Cases {
		c.Text(p)
		if r.Annotate {
			c.annotate(p)
		}
	}
	counts := render.Count(r.Passed, "test") + " passed"
	if r.Updated > 0 {
		counts += fmt.Sprintf(", %d updated", r.Updated)
	}
	if r.Failed > 0 {
		p.Line("%s: %s, %d failed", p.Bad("FAIL"), counts, r.Failed)
	} else {
		p.Line("%s: %s", p.Good("PASS"), counts)
	}
}

// Text prints the case's status, and its failures and diff if it has any.
func (c Case) Text(p *render.Printer) {
	if len(c.Failures) == 0 {
		p.Line("%-9s %s", p.Good(string(c.Status)), c.Name)
		return
	}
	p.Line("%s %s", p.Bad("--- FAIL:"), c.Name)
	for _, f := range c.Failures {
		p.Line("    %s:%d: %s: %s", c.Name, f.Line, f.Command, f.Message)
	}
	for line := range strings.Lines(c.Diff) {
		paint := p.Plain
		switch line[0] {
		case '-':
			paint = p.Bad
		case '+':
			paint = p.Good
		case '@':
			paint = p.Dim
		}
		p.Line("    %s", paint(strings.TrimSuffix(line, "\n")))
	}
}

func (c Case) annotate(p *render.Printer) {
	message := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer(":", "%3A", ",", "%2C")
	for i, f := range c.Failures {
		text := f.Command + ": " + f.Message
		if i == 0 && c.Diff != "" {
			text += "\n" + c.Diff
		}
		p.Line("::error file=%s,line=%d::%s", property.Replace(message.Replace(c.Name)), f.Line, message.Replace(text))
	}
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr"`
	Failure *junitFailure `xml:"failure"`
	Error   *junitFailure `xml:"error"`
}

type junitFailure struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// JUnit writes the report as the XML that CI servers read.
func (r Report) JUnit(w io.Writer) error {
	suite := junitSuite{Name: "whypend", Tests: len(r.Cases)}
	for _, c := range r.Cases {
		entry := junitCase{Name: c.Name, Class: "whypend", File: c.Name}
		if len(c.Failures) > 0 {
			var text strings.Builder
			if err := render.Text(&text, render.Style{}, c); err != nil {
				return err
			}
			first := c.Failures[0]
			failure := &junitFailure{fmt.Sprintf("%s:%d: %s: %s", c.Name, first.Line, first.Command, first.Message), text.String()}
			if c.Status == broken {
				entry.Error, suite.Errors = failure, suite.Errors+1
			} else {
				entry.Failure, suite.Failures = failure, suite.Failures+1
			}
		}
		suite.Cases = append(suite.Cases, entry)
	}
	text, err := xml.MarshalIndent(struct {
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}{Suite: suite}, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	}
	return err
}
