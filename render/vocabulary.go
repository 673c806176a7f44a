package render

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/resreq"
	"github.com/whypend/whypend/cluster/units"
	"github.com/whypend/whypend/scenarios/source"
)

// Words are what a site calls things. Text for people takes these nouns from
// here; JSON fields, commands and scenario keys are the same everywhere.
type Words struct {
	Host, Queue, Slot, Session, Element string

	slurm bool // an array's element is 12_3, not 12[3], and a request is options of sbatch
}

// WordsFor returns the words of the scheduler that a cluster was read from.
func WordsFor(state *cluster.State) Words {
	if state.Setup().Origin.Scheduler == cluster.Slurm {
		return Words{Host: "node", Queue: "partition", Slot: "CPU", Session: "pass", Element: "task", slurm: true}
	}
	return ownWords()
}

// ownWords are those of scenarios, of traces and of LSF.
func ownWords() Words {
	return Words{Host: "host", Queue: "queue", Slot: "slot", Session: "session", Element: "element"}
}

// Say fills in a text's {host}, {queue}, {slot}, {session} and {element}. Each may
// be plural, and in capitals for a heading: {hosts}, {Host}, {HOSTS}. The text must
// be the program's own: a name from a cluster goes in as an argument of Sprintf.
func (w Words) Say(text string) string {
	var said strings.Builder
	for {
		before, rest, opened := strings.Cut(text, "{")
		key, after, closed := strings.Cut(rest, "}")
		if !opened || !closed {
			return said.String() + text
		}
		said.WriteString(before + w.word(key))
		text = after
	}
}

// Sprintf is fmt.Sprintf with the format passed through Say.
func (w Words) Sprintf(format string, args ...any) string { return fmt.Sprintf(w.Say(format), args...) }

// Errorf is fmt.Errorf with the format passed through Say.
func (w Words) Errorf(format string, args ...any) error { return fmt.Errorf(w.Say(format), args...) }

func (w Words) word(key string) string {
	singular, isPlural := strings.CutSuffix(strings.ToLower(key), "s")
	var word string
	switch singular {
	case "host":
		word = w.Host
	case "queue":
		word = w.Queue
	case "slot":
		word = w.Slot
	case "session":
		word = w.Session
	case "element":
		word = w.Element
	}
	if word == "" {
		return "{" + key + "}"
	}
	if isPlural {
		word = plural(word)
	}
	switch {
	case key == strings.ToUpper(key):
		return strings.ToUpper(word)
	case key != strings.ToLower(key):
		return strings.ToUpper(word[:1]) + word[1:]
	}
	return word
}

// JobNamed is Job for an id that is already spelt, as in a trace.Reason.
func (w Words) JobNamed(text string) string {
	if id, err := cluster.ParseJobID(text); err == nil {
		return w.Job(id)
	}
	return text
}

// Job spells a job's id as the site's own commands do.
func (w Words) Job(id cluster.JobID) string {
	if w.slurm && id.Element != cluster.NoElement {
		return fmt.Sprintf("%d_%d", id.Number, id.Element)
	}
	return id.String()
}

// Array spells some elements of an array, given as ranges such as "1-5,9".
func (w Words) Array(number int64, ranges string) string {
	if w.slurm {
		return fmt.Sprintf("%d_[%s]", number, ranges)
	}
	return fmt.Sprintf("%d[%s]", number, ranges)
}

// resource returns the name of a resource, or of what a limit bounds, for a list of amounts.
func (w Words) resource(name string) string {
	if name == cluster.SlotsName || name == cluster.LimitHosts {
		return w.word(name)
	}
	return name
}

// requirement spells a queue's default. Slurm's is only ever memory, for a node or for a CPU.
func (w Words) requirement(req *resreq.Requirement) string {
	if req == nil || !w.slurm {
		return req.String()
	}
	usage := req.Terms[0].Members[0].Usage
	if len(usage) != 1 || usage[0].Resource != cluster.MemName || req.String() != resreq.Of(resreq.Single{Usage: usage}).String() {
		return req.String()
	}
	switch amount := units.Size(usage[0].Amount); {
	case usage[0].All:
		return "--mem=0"
	case usage[0].Scope == resreq.PerHost:
		return "--mem=" + amount
	case usage[0].Scope == resreq.PerSlot:
		return "--mem-per-cpu=" + amount
	}
	return req.String()
}

// AsOptions returns what a job asks of the hosts as options of sbatch, or "" if those are not known.
// A change to the simulation may have outdated them.
func AsOptions(state *cluster.State, spec *cluster.JobSpec) string {
	if spec.Notes == nil || !state.AsRead() || state.Setup().Origin.Scheduler != cluster.Slurm {
		return ""
	}
	options := slices.Clone(spec.Notes.Options)
	for i, option := range options {
		name, value, _ := strings.Cut(option, "=")
		megabytes, err := strconv.Atoi(strings.TrimSuffix(value, "M"))
		if strings.HasPrefix(name, "--mem") && err == nil && megabytes > 0 && megabytes%1024 == 0 {
			options[i] = fmt.Sprintf("%s=%dG", name, megabytes/1024)
		}
	}
	return source.Join(options...)
}
