package slurm

import (
	"errors"
	"strings"

	"github.com/whypend/whypend/cluster"
)

// A dependency is a parsed --dependency, or a job record's Dependency.
type dependency struct {
	conditions []condition
	either     bool
	unmodelled []string
}

type condition struct {
	cluster.Condition
	status string // in a record from 20.02 on: unfulfilled or failed
}

func parseDependency(text string) (dependency, error) {
	malformed := errors.New("expected conditions such as afterok:12:13, afterany:12?afterany:13 or singleton")
	d := dependency{either: strings.Contains(text, "?")}
	for _, item := range commaList(strings.ReplaceAll(text, "?", ",")) {
		item, status, _ := strings.Cut(strings.TrimSuffix(item, ")"), "(")
		word, ids, hasKind := strings.Cut(item, ":")
		c := condition{status: status}
		switch strings.ToLower(word) {
		case "singleton":
			c.Kind = cluster.Singleton
			d.conditions = append(d.conditions, c)
			continue
		case "after":
			c.Kind = cluster.AfterStart
		case "afterok":
			c.Kind = cluster.AfterOK
		case "afternotok":
			c.Kind = cluster.AfterNotOK
		case "afterany", "afterburstbuffer":
			c.Kind = cluster.AfterAny
		case "aftercorr":
			c.Kind = cluster.AfterOK
			d.unmodelled = append(d.unmodelled, "aftercorr (each element is taken to wait for the whole array)")
		default:
			if hasKind {
				return dependency{}, malformed
			}
			c.Kind, ids = cluster.AfterAny, word
		}
		for id := range strings.SplitSeq(ids, ":") {
			id, delay, _ := strings.Cut(id, "+")
			if delay != "" && delay != "0" {
				d.unmodelled = append(d.unmodelled, "the delay in a dependency (+MINUTES)")
			}
			var err error
			if c.Job, err = cluster.ParseJobID(strings.TrimSuffix(id, "_*")); err != nil {
				return dependency{}, malformed
			}
			d.conditions = append(d.conditions, c)
		}
	}
	return d, nil
}

// model returns nil if there is nothing to wait for.
func (d dependency) model() *cluster.Dependency {
	if len(d.conditions) == 0 {
		return nil
	}
	after := &cluster.Dependency{Either: d.either && len(d.conditions) > 1}
	for _, c := range d.conditions {
		after.Conditions = append(after.Conditions, c.Condition)
	}
	return after
}
