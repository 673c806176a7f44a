package edit

import (
	"fmt"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/repl/internal/arg"
	"github.com/whypend/whypend/scenarios"
)

// Kinds names the kinds of item that commands can change. The index of a name is its cluster.Kind.
func Kinds() []string { return cluster.KindNames()[:cluster.KindResource+1] }

// ParseKind reads one of Kinds, or Slurm's word for it.
func ParseKind(word string) (cluster.Kind, error) {
	i, err := arg.Choose("kind", arg.OwnWord(word), Kinds())
	return cluster.Kind(i), err
}

// Add is the command add.
func Add(e *Edit) (changes []cluster.Change, err error) {
	kind, err := ParseKind(e.Args[0])
	if err != nil {
		return nil, err
	}
	pairs := e.ownKeys(e.Args[1:])
	if kind != cluster.KindJob && !strings.Contains(pairs[0], "=") {
		pairs[0] = "name=" + pairs[0] // the name may come first and bare, as it does in modify
	}
	e.Done = "Added " + kind.String()
	for _, pair := range pairs {
		if name, found := strings.CutPrefix(pair, "name="); found {
			e.Done += " " + name
		}
	}
	changes, e.Warnings, err = scenarios.Add(e.State, kind, e.User, pairs)
	if kind == cluster.KindHost {
		e.Done = addedHosts(render.WordsFor(e.State), changes)
	}
	return changes, err
}

// addedHosts says which hosts some changes add, and which queues they join.
func addedHosts(words render.Words, changes []cluster.Change) string {
	var hosts, queues []string
	for _, change := range changes {
		switch c := change.(type) {
		case cluster.PutHosts:
			for _, host := range c.Hosts {
				hosts = append(hosts, host.Name)
			}
		case cluster.PutQueue:
			queues = append(queues, c.Queue.Name)
		}
	}
	text := "Added " + words.Host + " " + hostlist.Fold(hosts)
	if len(queues) > 0 {
		text += " to " + words.Queue + " " + strings.Join(queues, ", ")
	}
	return text
}

// Modify is the command modify.
func Modify(e *Edit) (changes []cluster.Change, err error) {
	kind, err := ParseKind(e.Args[0])
	if err != nil {
		return nil, err
	}
	e.Done = fmt.Sprintf("Modified %s %s", kind, e.Args[1])
	changes, e.Warnings, err = scenarios.Modify(e.State, kind, e.Args[1], e.ownKeys(e.Args[2:]))
	return changes, err
}

// Remove is the command remove.
func Remove(e *Edit) ([]cluster.Change, error) {
	kind, err := ParseKind(e.Args[0])
	if err != nil {
		return nil, err
	}
	if kind == cluster.KindJob {
		e.Args = e.Args[1:]
		return Cancel(e)
	}
	e.Done = fmt.Sprintf("Removed %s %s", kind, e.Args[1])
	return []cluster.Change{cluster.Remove{Kind: kind, Name: e.Args[1]}}, nil
}

// ownKeys respells the keys of some KEY=VALUE pairs, but for those that name one of the cluster's own resources.
func (e *Edit) ownKeys(pairs []string) []string {
	spelt := make([]string, len(pairs))
	for i, pair := range pairs {
		key, value, isPair := strings.Cut(pair, "=")
		prefix := ""
		if bound, ok := strings.CutPrefix(key, "max."); ok {
			prefix, key = "max.", bound
		}
		spelt[i] = pair
		if isPair && e.State.Hardware().ResourceID(key) == cluster.NoResource {
			spelt[i] = prefix + arg.OwnWord(key) + "=" + value
		}
	}
	return spelt
}
