package values

import (
	"errors"
	"strings"

	"github.com/whypend/whypend/cluster"
)

// A Dependency is a parsed --dependency, or a job record's Dependency.
type Dependency struct {
	Conditions []Condition
	Either     bool
	Unmodelled []string
}

// A Condition is one job that a dependency waits for.
type Condition struct {
	cluster.Condition
	Status string // in a record from 20.02 on: unfulfilled or failed
}

func ParseDependency(text string) (Dependency, error) {
	malformed := errors.New("expected conditions such as afterok:12:13, afterany:12?afterany:13 or singleton")
	d := Dependency{Either: strings.Contains(text, "?")}
	for _, item := range List(strings.ReplaceAll(text, "?", ",")) {
		item, status, _ := strings.Cut(strings.TrimSuffix(item, ")"), "(")
		word, ids, hasKind := strings.Cut(item, ":")
		c := Condition{Status: status}
		switch strings.ToLower(word) {
		case "singleton":
			c.Kind = cluster.Singleton
			d.Conditions = append(d.Conditions, c)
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
			d.Unmodelled = append(d.Unmodelled, "aftercorr (each element is taken to wait for the whole array)")
		default:
			if hasKind {
				return Dependency{}, malformed
			}
			c.Kind, ids = cluster.AfterAny, word
		}
		for id := range strings.SplitSeq(ids, ":") {
			id, delay, _ := strings.Cut(id, "+")
			if delay != "" && delay != "0" {
				d.Unmodelled = append(d.Unmodelled, "the delay in a dependency (+MINUTES)")
			}
			var err error
			if c.Job, err = cluster.ParseJobID(strings.TrimSuffix(id, "_*")); err != nil {
				return Dependency{}, malformed
			}
			d.Conditions = append(d.Conditions, c)
		}
	}
	return d, nil
}

// Model returns the dependency in the model's terms, or nil if there is nothing to wait for.
func (d Dependency) Model() *cluster.Dependency {
	if len(d.Conditions) == 0 {
		return nil
	}
	after := &cluster.Dependency{Either: d.Either && len(d.Conditions) > 1}
	for _, c := range d.Conditions {
		after.Conditions = append(after.Conditions, c.Condition)
	}
	return after
}
