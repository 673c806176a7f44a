package edit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/internal/lists"
	"github.com/whypend/whypend/scenarios/slurm/internal/values"
)

// Sacctmgr reads the arguments of sacctmgr modify: the limits, the shares or
// the priority of a QOS, an account or a user.
func Sacctmgr(state *cluster.State, args []string) (Result, error) {
	e := newEditor(state)
	args = slices.DeleteFunc(slices.Clone(args), func(word string) bool { return word == "-i" || word == "--immediate" })
	set := slices.IndexFunc(args, func(word string) bool { return strings.EqualFold(word, "set") })
	if set < 2 || set == len(args)-1 {
		return Result{}, errors.New("expected a line such as: sacctmgr modify qos normal set MaxTRESPerUser=gres/gpu=8")
	}
	if _, err := spelledOut("sacctmgr command", args[0], []string{"modify", "update"}); err != nil {
		return Result{}, err
	}
	where, values := args[2:set], args[set+1:]
	if at := slices.IndexFunc(values, isWhere); at >= 0 {
		where, values = slices.Concat(where, values[at:]), values[:at]
	}
	records, err := e.records(args[1], where)
	pairs, badPair := parsePairs(values)
	if err = cmp.Or(err, badPair); err != nil {
		return Result{}, err
	}
	limits := &limitEditor{editor: e, limits: slices.Clone(e.site.Setup.Limits)}
	for _, rec := range records {
		if err := applyPairs(cluster.SourceNames()[rec.Kind], pairs, slices.Concat(limits.editKeys(rec), e.shareKeys(rec))); err != nil {
			return Result{}, err
		}
	}
	limits.finish()
	return e.Result, nil
}

func isWhere(word string) bool { return strings.EqualFold(word, "where") }

// A dbRecord is a QOS, an account, or a user's association with an account.
type dbRecord struct {
	cluster.LimitSource
	user, partition string
}

// records returns those that the words before "set" name.
func (e *editor) records(kind string, where []string) (records []dbRecord, err error) {
	if kind, err = spelledOut("kind of record", kind, []string{"qos", "account", "user"}); err != nil {
		return nil, err
	}
	where = slices.DeleteFunc(slices.Clone(where), isWhere)
	if len(where) > 0 && !strings.Contains(where[0], "=") {
		where[0] = "Name=" + where[0]
	}
	pairs, err := parsePairs(where)
	var names, accounts, partition, ignored string
	editKeys := []editKey{{"Name", setText(&names)}, {"User", setText(&names)}, {"Account", setText(&accounts)}, {"Partition", setText(&partition)}, {"Cluster", setText(&ignored)}}
	if err = cmp.Or(err, applyPairs("condition", pairs, editKeys)); err != nil {
		return nil, err
	}
	if kind == "account" {
		names = cmp.Or(names, accounts)
	}
	if names == "" {
		return nil, errors.New(`expected a name before "set"`)
	}
	for _, name := range values.List(names) {
		switch kind {
		case "qos":
			name, err = e.knownQOS(name)
			records, e.Done = append(records, dbRecord{LimitSource: cluster.LimitSource{Kind: cluster.SourceQOS, Name: name}}), "Modified QOS "+names
		case "account":
			name, err = e.knownAccount(name)
			records, e.Done = append(records, dbRecord{LimitSource: cluster.LimitSource{Kind: cluster.SourceAccount, Name: name}}), "Modified account "+names
		default:
			var own []dbRecord
			own, err = e.associations(name, values.List(accounts), partition)
			records, e.Done = append(records, own...), "Modified user "+names
		}
		if err != nil {
			return nil, err
		}
	}
	return records, nil
}

// associations returns a user's records with some accounts, or with all of theirs.
func (e *editor) associations(user string, accounts []string, partition string) (records []dbRecord, err error) {
	users := itemNames(e.site.Setup.Users, func(u *cluster.User) string { return u.Name })
	own := e.site.Setup.AccountsOf(user)
	for _, job := range e.state.Jobs() {
		if job.Spec.User == user {
			users, own = lists.AppendNew(users, user), lists.AppendNew(own, job.Spec.Account)
		}
	}
	if _, err := knownName("user", user, users); err != nil && len(own) == 0 {
		return nil, err
	}
	if len(accounts) == 0 {
		accounts = own
	}
	for _, account := range accounts {
		if !slices.Contains(own, account) {
			if account, err = knownName("account of user "+user+" named", account, own); err != nil {
				return nil, err
			}
		}
		records = append(records, dbRecord{cluster.LimitSource{Kind: cluster.SourceUser, Name: account}, user, partition})
	}
	if len(records) == 0 {
		err = fmt.Errorf("no account of user %s is known", user)
	}
	return records, err
}

// shareKeys are the keys that bear on priority.
func (e *editor) shareKeys(rec dbRecord) []editKey {
	if rec.Kind == cluster.SourceQOS {
		return []editKey{{"Priority", func(value string) error {
			qos := *cmp.Or(e.site.Setup.FindQOS(rec.Name), &cluster.QOS{Name: rec.Name})
			err := setCount(&qos.Priority)(value)
			e.change(cluster.PutQOS{QOS: qos})
			return err
		}}}
	}
	setShares := func(value string) error {
		change := cluster.SetShares{Account: rec.Name, User: rec.user}
		if strings.EqualFold(value, "parent") {
			change.Kind = cluster.ParentShares
		} else if err := setCount(&change.Shares)(value); err != nil {
			return err
		} else if value == "0" {
			change.Kind = cluster.NoShares
		}
		e.change(change)
		return nil
	}
	return []editKey{{"Fairshare", setShares}, {"Shares", setShares}}
}
