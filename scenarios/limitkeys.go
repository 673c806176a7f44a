package scenarios

import (
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/whypend/whypend/cluster"
)

var limitAmounts = amountRules{counts: cluster.LimitCounts()}.codec()

var limitKeys = newTable("limit", cluster.Limit{},
	field("name", "The limit's name.", nameCodec,
		func(l *cluster.Limit) *string { return &l.Name }).identity(),
	field("per", "For whom it is counted: all, or any of user, account, queue, host and job.", perCodec,
		func(l *cluster.Limit) *cluster.Per { return &l.Per }),
	field("user", "It covers only these users; ~NAME exempts one.", namesCodec,
		func(l *cluster.Limit) *cluster.Names { return &l.Users }),
	field("account", "It covers only these accounts and those below them.", namesCodec,
		func(l *cluster.Limit) *cluster.Names { return &l.Accounts }),
	field("queue", "It covers only these queues.", namesCodec,
		func(l *cluster.Limit) *cluster.Names { return &l.Queues }),
	field("qos", "It covers only these QOS names.", namesCodec,
		func(l *cluster.Limit) *cluster.Names { return &l.QOS }),
	field("hosts", "With per: host, the hosts that it holds on.", hostlistCodec,
		func(l *cluster.Limit) *string { return &l.Hosts }),
	key[cluster.Limit]{
		name: "max", doc: "The most of each resource, of jobs, of hosts, of billing, and of one job's time.",
		schema: limitAmounts.schema, read: readMax,
		write: func(w *writer, l *cluster.Limit) value {
			entries := limitAmounts.write(w, l.Max).items
			if bound := boundCodec.write(w, l.MaxTime); bound.kind != nullKind {
				entries = append(entries, bound.under("time"))
			}
			return collection(mapKind, entries)
		},
	},
	field("unlisted", "With per: all, amounts in use by no listed job, for ever.", limitAmounts,
		func(l *cluster.Limit) *[]cluster.Amount { return &l.Unlisted }),
	field("min", "The least that each job must hold.", limitAmounts,
		func(l *cluster.Limit) *[]cluster.Amount { return &l.Min }),
	field("max_minutes", "The most of each amount times the minutes that jobs have left to run.", limitAmounts,
		func(l *cluster.Limit) *[]cluster.Amount { return &l.MaxMinutes }),
	field("budget", "The minutes that jobs may use over time.", budgetKeys.record(),
		func(l *cluster.Limit) *cluster.Budget { return &l.Budget }),
	field("max_submitted", "sbatch refuses a job that would make more than this many pending and running.", optional(countCodec),
		func(l *cluster.Limit) **int { return &l.MaxSubmitted }),
	field("exempt_qos", "Jobs of these QOS count on it, but are not held to it.", namesCodec,
		func(l *cluster.Limit) *cluster.Names { return &l.ExemptQOS }),
	field("exempt_queues", "Jobs in these queues count on it, but are not held to it.", namesCodec,
		func(l *cluster.Limit) *cluster.Names { return &l.ExemptQueues }),
	field("source", "Where Slurm's database keeps it.", limitSourceKeys.record(),
		func(l *cluster.Limit) *cluster.LimitSource { return &l.Source }),
)

func readMax(r *reader, limit *cluster.Limit, v *value) error {
	limit.Max, limit.MaxTime = nil, 0
	if v.kind == nullKind {
		return nil
	}
	entries, err := v.entries()
	if err != nil {
		return err
	}
	amounts := value{kind: mapKind}
	for i := range entries {
		if entry := &entries[i]; entry.key != "time" {
			amounts.items = append(amounts.items, *entry)
		} else if limit.MaxTime, err = boundCodec.readOrZero(r, entry); err != nil {
			return within(entry, err)
		}
	}
	limit.Max, err = limitAmounts.read(r, &amounts)
	return err
}

// perNames names the bits of cluster.Per in order. The last, all, stands for no bit.
var perNames = []string{"user", "account", "queue", "host", "job", "all"}

var perCodec = joined(scalar("user, account, queue, host, job or all", func(_ *reader, text string) (per cluster.Per, err error) {
	for word := range strings.SplitSeq(text, ",") {
		bit, err := parseChoice(strings.TrimSpace(word), perNames)
		if err != nil {
			return 0, err
		}
		if perNames[bit] != "all" {
			per |= 1 << bit
		}
	}
	return per, nil
}, func(per cluster.Per) value {
	var names []string
	for bit, name := range perNames {
		if per&(1<<bit) != 0 {
			names = append(names, name)
		}
	}
	return textValue(strings.Join(names, ","))
})).describedBy(func() *jsonschema.Schema {
	return anyOf(choiceSchema(perNames), listSchema(choiceSchema(perNames)), &jsonschema.Schema{Type: "string", Pattern: ","})
})

var budgetKeys = newTable("budget", cluster.Budget{},
	field("minutes", "The most of each amount times the minutes that it is held.", limitAmounts,
		func(b *cluster.Budget) *[]cluster.Amount { return &b.Minutes }),
	field("spent", "What has been used of them.", limitAmounts,
		func(b *cluster.Budget) *[]cluster.Amount { return &b.Spent }),
	field("at", "When that was counted. Jobs are charged from then on. Default 0.", momentCodec,
		func(b *cluster.Budget) *int64 { return &b.At }),
	field("half_life", "How soon what is spent halves. Default: never.", boundCodec,
		func(b *cluster.Budget) *int64 { return &b.HalfLife }),
	field("resets", "When what is spent goes back to nothing. Default: never.", momentCodec,
		func(b *cluster.Budget) *int64 { return &b.Resets }),
	field("overdraws", "Any job may start while something is left.", flagCodec,
		func(b *cluster.Budget) *bool { return &b.Overdraws }),
)

var limitSourceKeys = newTable("source", cluster.LimitSource{},
	field("kind", "The kind of record.", choice[cluster.SourceKind](cluster.SourceNames()...),
		func(s *cluster.LimitSource) *cluster.SourceKind { return &s.Kind }),
	field("name", "The name of the QOS, or else of the account.", nameCodec,
		func(s *cluster.LimitSource) *string { return &s.Name }),
)
