package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/units"
)

// Queues is the view of the queues. The first is the default.
type Queues struct {
	Queues []queueView `json:"queues"`

	words Words
}

type queueView struct {
	Name     string   `json:"name"`
	State    string   `json:"state"`
	Priority int64    `json:"priority"`
	Hosts    string   `json:"hosts"`
	MaxTime  *int64   `json:"max_time"`
	Running  int      `json:"running"`
	Pending  int      `json:"pending"`
	Rules    []string `json:"rules"`
}

// NewQueues returns the view of a state's queues.
func NewQueues(state *cluster.State) Queues {
	view := Queues{words: WordsFor(state)}
	for _, q := range state.Setup().Queues {
		row := queueView{Name: q.Name, State: "open", Priority: q.Priority, Hosts: q.Hosts, MaxTime: finite(q.MaxTime), Rules: view.words.queueRules(&q)}
		if q.Stopped {
			row.State = "stopped"
		}
		view.Queues = append(view.Queues, row)
	}
	for _, job := range state.Running() {
		if i := state.QueueIndex(job.Allocation.Queue); i >= 0 {
			view.Queues[i].Running++
		}
	}
	for waiting := range state.Queue() {
		for name := range strings.SplitSeq(state.Job(waiting.Ref).Spec.Queue, ",") {
			if i := state.QueueIndex(name); i >= 0 {
				view.Queues[i].Pending++
			}
		}
	}
	return view
}

func (w Words) queueRules(q *cluster.Queue) []string {
	rules := w.filters(q.Users, q.Accounts, nil, q.QOS)
	rule := func(applies bool, text string) {
		if applies {
			rules = append(rules, text)
		}
	}
	rule(q.MinHosts > 0, "at least "+Count(q.MinHosts, w.Say("{host}"))+" a job")
	rule(q.MaxHosts > 0, "at most "+Count(q.MaxHosts, w.Say("{host}"))+" a job")
	rule(q.Exclusive, w.Say("whole {hosts}"))
	rule(q.MaxMemPerCPU > 0, "at most "+units.Size(q.MaxMemPerCPU)+" a CPU")
	rule(q.Defaults.Time > 0, "default time "+lengthText(q.Defaults.Time))
	rule(q.Defaults.Req != nil, "default "+w.requirement(q.Defaults.Req))
	rule(q.Defaults.CPUsPerGPU > 0, "default "+Count(q.Defaults.CPUsPerGPU, "CPU")+" a GPU")
	rule(q.Defaults.MemPerGPU > 0, "default "+units.Size(q.Defaults.MemPerGPU)+" a GPU")
	return rules
}

// filters words each list of names that is not empty: "user ana,bo".
func (w Words) filters(users, accounts, queues, qos cluster.Names) (words []string) {
	for i, names := range []cluster.Names{users, accounts, queues, qos} {
		if len(names) > 0 {
			words = append(words, []string{"user ", "account ", w.Say("{queue} "), "QOS "}[i]+strings.Join(names, ","))
		}
	}
	return words
}

// Text prints a table, and under it each queue's other rules.
func (v Queues) Text(p *Printer) {
	table := NewTable(v.words.Say("{QUEUE}"), "STATE", ">PRIORITY", ">RUNNING", ">PENDING", ">MAX TIME", v.words.Say("{HOSTS}"))
	for i, q := range v.Queues {
		name, state, limit := q.Name, p.Plain(q.State), "unlimited"
		if i == 0 && len(v.Queues) > 1 {
			name += " (default)"
		}
		if q.State != "open" {
			state = p.Bad(q.State)
		}
		if q.MaxTime != nil {
			limit = lengthText(*q.MaxTime)
		}
		table.Add(name, state, q.Priority, q.Running, q.Pending, limit, cmp.Or(q.Hosts, "none"))
	}
	p.Table(table)
	if slices.ContainsFunc(v.Queues, func(q queueView) bool { return len(q.Rules) > 0 }) {
		p.Blank()
	}
	for _, q := range v.Queues {
		if len(q.Rules) > 0 {
			p.Paragraph(0, q.Name+": "+strings.Join(q.Rules, "; "))
		}
	}
}

// Limits is the view of the limits, with what is held under each.
type Limits struct {
	Limits []limitView `json:"limits"`

	words Words
	sizes map[string]bool // the resources whose amounts are bytes
}

type limitView struct {
	Name    string           `json:"name"`
	Per     []string         `json:"per"`
	Filters []string         `json:"filters"`
	Max     map[string]int64 `json:"max"`
	MaxTime *int64           `json:"max_time"`
	// The others are by resource too. Minutes are amounts times minutes.
	Min          map[string]int64 `json:"min,omitempty"`
	MaxMinutes   map[string]int64 `json:"max_minutes,omitempty"`
	Budget       map[string]int64 `json:"budget_minutes,omitempty"`
	MaxSubmitted *int             `json:"max_submitted,omitempty"`
	Uses         []limitUse       `json:"uses"`

	limit cluster.Limit
}

type limitUse struct {
	Subject  string `json:"subject"`
	Resource string `json:"resource"`
	Used     int64  `json:"used"`
	Max      int64  `json:"max"`
}

// NewLimits returns the view of a state's limits.
func NewLimits(state *cluster.State, uses []alloc.Use) Limits {
	view, byLimit := Limits{words: WordsFor(state), sizes: map[string]bool{}}, map[string][]limitUse{}
	for _, resource := range state.Setup().Resources {
		view.sizes[resource.Name] = resource.Size
	}
	for _, use := range uses {
		byLimit[use.Limit] = append(byLimit[use.Limit], limitUse{use.Subject, use.Resource, use.Used, use.Max})
	}
	for _, limit := range state.Setup().Limits {
		row := limitView{Name: limit.Name, Filters: ownWords().filters(limit.Users, limit.Accounts, limit.Queues, limit.QOS),
			Max: byResource(limit.Max), MaxTime: finite(limit.MaxTime), Min: byResource(limit.Min), MaxMinutes: byResource(limit.MaxMinutes),
			Budget: byResource(limit.Budget.Minutes), MaxSubmitted: limit.MaxSubmitted, Uses: byLimit[limit.Name], limit: limit}
		for i, name := range []string{"user", "account", "queue", "host", "job"} {
			if limit.Per&(cluster.PerUser<<i) != 0 {
				row.Per = append(row.Per, name)
			}
		}
		if limit.Hosts != "" {
			row.Filters = append(row.Filters, "hosts "+limit.Hosts)
		}
		view.Limits = append(view.Limits, row)
	}
	return view
}

func byResource(amounts []cluster.Amount) map[string]int64 {
	values := map[string]int64{}
	for _, a := range amounts {
		values[a.Resource] = a.Value
	}
	return values
}

// bounds words all that a limit bounds.
func (v Limits) bounds(limit *cluster.Limit) string {
	var most, least []string
	amount := func(a cluster.Amount) string {
		return v.words.resource(a.Resource) + " " + Amount(a.Value, v.sizes[a.Resource])
	}
	hours := func(a cluster.Amount) string {
		return v.words.resource(a.Resource) + " x hours " + Hours(a.Value, v.sizes[a.Resource])
	}
	for _, a := range limit.Max {
		most = append(most, amount(a))
	}
	if limit.MaxTime > 0 && limit.MaxTime < cluster.Forever {
		most = append(most, "a job's time "+lengthText(limit.MaxTime))
	}
	for _, a := range limit.MaxMinutes {
		most = append(most, hours(a)+" still to run")
	}
	for _, a := range limit.Budget.Minutes {
		most = append(most, hours(a)+" as a budget")
	}
	if limit.MaxSubmitted != nil {
		most = append(most, fmt.Sprint("submitted jobs ", *limit.MaxSubmitted))
	}
	for _, a := range limit.Min {
		least = append(least, amount(a))
	}
	phrases := []string{prefixed("at most ", strings.Join(most, ", ")), prefixed("at least ", strings.Join(least, ", "))}
	return cmp.Or(strings.Join(slices.DeleteFunc(phrases, func(s string) bool { return s == "" }), " and "), "no bound")
}

// Text prints each limit as a sentence, and under it who holds what.
func (v Limits) Text(p *Printer) {
	if len(v.Limits) == 0 {
		p.Line("There are no limits.")
	}
	for _, limit := range v.Limits {
		scope := "in all"
		if len(limit.Per) > 0 {
			scope = "per " + strings.Join(v.words.firstWords(limit.Per), " and ")
		}
		if len(limit.Filters) > 0 {
			scope += ", for " + strings.Join(v.words.firstWords(limit.Filters), ", ")
		}
		p.Line("%s: %s %s", p.Strong(limit.Name), v.bounds(&limit.limit), scope)
		table := NewTable("", "", ">", "")
		table.Indent = 2
		for _, use := range limit.Uses {
			size, note := v.sizes[use.Resource], p.Plain("")
			if use.Used >= use.Max {
				note = p.Warn("reached")
			}
			table.Add(cmp.Or(use.Subject, "in all"), v.words.resource(use.Resource), Amount(use.Used, size)+"/"+Amount(use.Max, size), note)
		}
		p.Table(table)
	}
}

// firstWords puts the first word of each phrase into the site's words: "queue gpu" becomes "partition gpu".
func (w Words) firstWords(phrases []string) (said []string) {
	for _, phrase := range phrases {
		if kind, _, _ := strings.Cut(phrase, " "); kind == "queue" || kind == "host" || kind == "hosts" {
			phrase = w.word(kind) + phrase[len(kind):]
		}
		said = append(said, phrase)
	}
	return said
}

// Reservations is the view of the reservations.
type Reservations struct {
	Reservations []reservationView `json:"reservations"`

	words Words
	epoch int64
}

type reservationView struct {
	Name     string   `json:"name"`
	State    string   `json:"state"`
	Hosts    string   `json:"hosts"`
	Start    int64    `json:"start"` // of the current or next window, else of the last
	End      *int64   `json:"end"`
	Every    *int64   `json:"every"`
	Users    []string `json:"users"`
	Accounts []string `json:"accounts"`
}

// NewReservations returns the view of a state's reservations.
func NewReservations(state *cluster.State) Reservations {
	view := Reservations{words: WordsFor(state), epoch: state.Setup().Origin.Epoch}
	for _, r := range state.Setup().Reservations {
		row := reservationView{Name: r.Name, State: "to come", Hosts: r.Hosts, Every: finite(r.Every), Users: r.Users, Accounts: r.Accounts}
		start, end := r.Next(state.Now())
		if start >= cluster.Forever {
			row.State, start, end = "over", r.Start, r.End
		} else if start <= state.Now() {
			row.State = "active"
		}
		if row.Start = start; end < cluster.Forever {
			row.End = &end
		}
		view.Reservations = append(view.Reservations, row)
	}
	return view
}

// Text prints a table.
func (v Reservations) Text(p *Printer) {
	if len(v.Reservations) == 0 {
		p.Line("There are no reservations.")
		return
	}
	table := NewTable("RESERVATION", "STATE", ">START", ">END", ">EVERY", v.words.Say("{HOSTS}"), "FOR")
	for _, r := range v.Reservations {
		every := ""
		if r.Every != nil {
			every = lengthText(*r.Every)
		}
		owners := strings.Join(v.words.filters(r.Users, r.Accounts, nil, nil), ", ")
		table.Add(r.Name, r.State, briefTime(&r.Start, v.epoch), cmp.Or(briefTime(r.End, v.epoch), "never"), every, r.Hosts, cmp.Or(owners, "maintenance"))
	}
	p.Table(table.WithoutEmptyColumns())
}
