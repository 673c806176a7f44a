package slurm

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/nearest"
	"github.com/whypend/whypend/scenarios/internal/lists"
)

// An Edit is what a line of scontrol or sacctmgr would do to a cluster.
type Edit struct {
	Changes  []cluster.Change
	Warnings []string
	Done     string // as in "Updated job 7"
}

// A JobFinder returns the jobs and elements that a list of ids names.
type JobFinder func(ids string) ([]cluster.Ref, error)

// An editor reads one line of scontrol or sacctmgr.
type editor struct {
	Edit
	state *cluster.State
	site  *site
	find  JobFinder
}

func newEditor(state *cluster.State) *editor {
	return &editor{state: state, site: newSite(state.Setup())}
}

func (e *editor) change(changes ...cluster.Change) { e.Changes = append(e.Changes, changes...) }

func (e *editor) warn(format string, args ...any) {
	e.Warnings = lists.AppendNew(e.Warnings, fmt.Sprintf(format, args...))
}

// Scontrol reads the arguments of scontrol: hold, release, and the update,
// creation or deletion of a job, nodes, a partition or a reservation.
func Scontrol(state *cluster.State, args []string, find JobFinder) (Edit, error) {
	e := newEditor(state)
	e.find = find
	if len(args) < 2 {
		return Edit{}, errors.New("expected a line such as: scontrol update NodeName=gpu01 State=DRAIN")
	}
	verb, err := spelledOut("scontrol command", args[0], []string{"update", "create", "delete", "hold", "uhold", "release"})
	switch {
	case err != nil:
	case verb == "hold" || verb == "uhold" || verb == "release":
		err = e.hold(strings.Join(args[1:], ","), verb != "release")
	default:
		err = e.edit(verb, args[1:])
	}
	return e.Edit, err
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

// A pair is KEY=VALUE. In KEY+=VALUE and KEY-=VALUE the sign goes before the value.
type pair struct{ key, value string }

func parsePairs(words []string) ([]pair, error) {
	pairs := make([]pair, len(words))
	for i, word := range words {
		key, value, ok := strings.Cut(word, "=")
		bare := strings.TrimRight(key, "+-")
		if !ok || bare == "" {
			return nil, fmt.Errorf("expected KEY=VALUE, found %.60q", word)
		}
		pairs[i] = pair{bare, key[len(bare):] + value}
	}
	return pairs, nil
}

// spelledOut returns the name that a word stands for. Slurm's commands take any letter case, and a name's first letters.
func spelledOut(what, word string, names []string) (string, error) {
	var begun []string
	for _, name := range names {
		if strings.EqualFold(name, word) {
			return name, nil
		}
		if len(word) >= len("job") && strings.HasPrefix(strings.ToLower(name), strings.ToLower(word)) {
			begun = append(begun, name)
		}
	}
	if len(begun) == 1 {
		return begun[0], nil
	}
	hint := cmp.Or(nearest.Hint(word, names), "; whypend simulates: "+strings.Join(names, ", "))
	return "", fmt.Errorf("unknown %s %.40q%s", what, word, hint)
}

// An editKey is one key of a line, and what it does with its value.
type editKey struct {
	key string
	set func(value string) error
}

func applyPairs(noun string, pairs []pair, editKeys []editKey) error {
	keys := make([]string, len(editKeys))
	for i, s := range editKeys {
		keys[i] = s.key
	}
	for _, p := range pairs {
		key, err := spelledOut("key of a "+noun, p.key, keys)
		if err != nil {
			return err
		}
		if err := editKeys[slices.Index(keys, key)].set(p.value); err != nil {
			return fmt.Errorf("%s=%.60s: %w", key, p.value, err)
		}
	}
	return nil
}

func setText(field *string) func(string) error {
	return func(value string) error {
		*field = value
		return nil
	}
}

// setCount takes UNLIMITED for 0, which is no bound.
func setCount[T int | int64](field *T) func(string) error {
	return func(value string) (err error) {
		var n int64
		if !isUnlimited(value) {
			n, err = parseCount(value)
		}
		*field = T(min(n, cluster.MaxTasks))
		return err
	}
}

func setTimeLimit(field *int64) func(string) error {
	return func(value string) (err error) {
		*field, err = parseTimeLimit(value)
		return err
	}
}

// setMoment reads a time as --begin does.
func (e *editor) setMoment(field *int64) func(string) error {
	return func(value string) error {
		epoch := e.state.Setup().Origin.Epoch
		at, kind, err := parseBegin(value, epoch+e.state.Now())
		if err == nil && epoch == 0 && kind == beginOnDate {
			err = errors.New("this cluster has no calendar; expected a time such as now+2hours")
		}
		*field = at - epoch
		return err
	}
}

// knownName returns the cluster's spelling of a name.
func knownName(noun, name string, names []string) (string, error) {
	if slices.Contains(names, name) {
		return name, nil
	}
	if i := slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(name, other) }); i >= 0 {
		return names[i], nil
	}
	return "", fmt.Errorf("there is no %s %.40q%s", noun, name, nearest.Hint(name, names))
}

func itemNames[T any](items []T, name func(*T) string) []string {
	names := make([]string, len(items))
	for i := range items {
		names[i] = name(&items[i])
	}
	return names
}

func (e *editor) knownPartition(name string) (string, error) {
	return knownName("partition", name, itemNames(e.site.setup.Queues, func(q *cluster.Queue) string { return q.Name }))
}

func (e *editor) knownReservation(name string) (string, error) {
	return knownName("reservation", name, itemNames(e.site.setup.Reservations, func(r *cluster.Reservation) string { return r.Name }))
}
