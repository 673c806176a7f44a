package edit

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
)

// Scontrol reads the arguments of scontrol: hold, release, and the update,
// creation or deletion of a job, nodes, a partition or a reservation.
func Scontrol(state *cluster.State, args []string, find JobFinder) (Result, error) {
	e := newEditor(state)
	e.find = find
	if len(args) < 2 {
		return Result{}, errors.New("expected a line such as: scontrol update NodeName=gpu01 State=DRAIN")
	}
	verb, err := spelledOut("scontrol command", args[0], []string{"update", "create", "delete", "hold", "uhold", "release"})
	switch {
	case err != nil:
	case verb == "hold" || verb == "uhold" || verb == "release":
		err = e.hold(strings.Join(args[1:], ","), verb != "release")
	default:
		err = e.edit(verb, args[1:])
	}
	return e.Result, err
}

// The kinds of record that scontrol edits, by the keys that name one.
const (
	jobKey         = "JobId"
	nodeKey        = "NodeName"
	partitionKey   = "PartitionName"
	reservationKey = "ReservationName"
)

func (e *editor) edit(verb string, words []string) error {
	kind, name, pairs, err := subjectOf(words)
	switch {
	case err != nil:
		return err
	case name == "" && (verb != "create" || kind != reservationKey):
		return fmt.Errorf("expected %s=NAME", kind)
	case verb == "delete" && len(pairs) > 0:
		return fmt.Errorf("unexpected %s after the name", pairs[0].key)
	case verb == "update" && len(pairs) == 0:
		return errors.New("expected at least one KEY=VALUE after the name")
	case kind == jobKey && verb == "update":
		return e.updateJobs(name, pairs)
	case kind == jobKey:
		return fmt.Errorf("scontrol cannot %s a job; sbatch and scancel do that", verb)
	case verb == "delete":
		removed := map[string]cluster.Kind{nodeKey: cluster.KindHost, partitionKey: cluster.KindQueue, reservationKey: cluster.KindReservation}[kind]
		e.change(cluster.Remove{Kind: removed, Name: name})
		e.Done = "Deleted " + strings.ToLower(strings.TrimSuffix(kind, "Name")) + " " + name
		return nil
	case kind == nodeKey && verb == "create":
		return errors.New("to add nodes, say add host like=NODE count=N")
	case kind == nodeKey:
		return e.updateNodes(name, pairs)
	case kind == partitionKey:
		return e.editPartition(name, pairs, verb == "create")
	}
	return e.editReservation(name, pairs, verb == "create")
}

// subjectOf finds the record that a line is about: "job 7", "JobId=7", or a bare "reservation" whose name may follow.
func subjectOf(words []string) (kind, name string, pairs []pair, err error) {
	kinds := []string{jobKey, nodeKey, partitionKey, reservationKey}
	if !strings.Contains(words[0], "=") {
		if kind, err = spelledOut("kind of record", words[0], kinds); err != nil {
			return "", "", nil, err
		}
		if words = words[1:]; len(words) > 0 && !strings.Contains(words[0], "=") {
			name, words = words[0], words[1:]
		}
		kinds = []string{kind}
	}
	if pairs, err = parsePairs(words); err != nil || name != "" {
		return kind, name, pairs, err
	}
	// A job's line may also name a partition, and a reservation's may name nodes, so the first such key counts.
	for i, p := range pairs {
		if found, err := spelledOut("", p.key, kinds); err == nil {
			return found, p.value, slices.Delete(pairs, i, i+1), nil
		}
	}
	if kind == "" {
		err = errors.New("expected JobId=, NodeName=, PartitionName= or ReservationName=")
	}
	return kind, "", pairs, err
}
