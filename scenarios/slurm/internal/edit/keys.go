package edit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/nearest"
	"github.com/whypend/whypend/scenarios/slurm/internal/values"
)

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
		if !values.IsUnlimited(value) {
			n, err = values.ParseCount(value)
		}
		*field = T(min(n, cluster.MaxTasks))
		return err
	}
}

func setTimeLimit(field *int64) func(string) error {
	return func(value string) (err error) {
		*field, err = values.ParseTimeLimit(value)
		return err
	}
}

// setMoment reads a time as --begin does.
func (e *editor) setMoment(field *int64) func(string) error {
	return func(value string) error {
		epoch := e.state.Setup().Origin.Epoch
		at, kind, err := values.ParseBegin(value, epoch+e.state.Now())
		if err == nil && epoch == 0 && kind == values.BeginOnDate {
			err = errors.New("this cluster has no calendar; expected a time such as now+2hours")
		}
		*field = at - epoch
		return err
	}
}
