package slurm

import (
	"cmp"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/internal/lists"
	"github.com/whypend/whypend/scenarios/slurm/internal/record"
	"github.com/whypend/whypend/scenarios/slurm/internal/values"
)

// usualQOS is the QOS that Slurm gives an association unless told otherwise.
const usualQOS = "normal"

// readPeople reads the accounts, their members, and each user's defaults.
func (r *reader) readPeople() {
	accounts, users := map[string]int{}, map[string]int{}
	account := func(name string) *cluster.Account {
		if _, known := accounts[name]; !known {
			accounts[name], r.out.Accounts = len(r.out.Accounts), append(r.out.Accounts, cluster.Account{Name: name})
		}
		return &r.out.Accounts[accounts[name]]
	}
	user := func(name string) *cluster.User {
		if _, known := users[name]; !known {
			users[name], r.out.Users = len(r.out.Users), append(r.out.Users, cluster.User{Name: name})
		}
		return &r.out.Users[users[name]]
	}
	members := map[[2]string]bool{}
	join := func(name, to string) {
		if a := account(to); !members[[2]string{name, to}] {
			members[[2]string{name, to}], a.Users = true, append(a.Users, name)
		}
	}

	for _, rec := range r.users {
		user(values.WithoutID(rec.Name())).Account = rec.Get("DefAccount")
	}
	for _, rec := range r.associations {
		name, of := values.WithoutID(rec.Get("UserName")), rec.Get("Account")
		if name != "" {
			if join(name, of); rec.Get("DefAssoc") == "Yes" {
				user(name).Account = of
			}
		} else if parent := values.WithoutID(rec.Get("ParentAccount")); parent != "" && parent != of {
			account(parent)
			account(of).Parent = parent
		}
	}
	for _, row := range r.associationRows {
		if name := row.Get("User"); name != "" && len(r.associations) > 0 {
			join(name, row.Get("Account"))
		}
	}
	// Slurm has accepted each listed job, whatever associations the capture shows.
	usualIsUsed := r.anyJob(func(job *record.Record) bool { return job.Get("QOS") == usualQOS })
	for job := range record.DifferingIn(r.jobs, "UserId", "Account", "QOS") {
		name := values.WithoutID(job.Get("UserId"))
		if name == "" || job.Get("Account", "QOS") == "" {
			continue
		}
		if len(r.associations) > 0 && job.Get("Account") != "" {
			join(name, job.Get("Account"))
		}
		u := user(name)
		if u.Account = cmp.Or(u.Account, job.Get("Account")); !usualIsUsed {
			u.QOS = cmp.Or(u.QOS, values.First(job.Get("QOS")))
		}
	}
	if usualIsUsed || slices.ContainsFunc(r.qos, func(q *record.Record) bool { return values.WithoutID(q.Name()) == usualQOS }) {
		for i := range r.out.Users {
			r.out.Users[i].QOS = cmp.Or(r.out.Users[i].QOS, usualQOS)
		}
	}
	enforced := r.enforces("associations") || r.enforces("limits") || r.enforces("qos")
	for i := range r.out.Accounts {
		if a := &r.out.Accounts[i]; !enforced {
			a.Users = nil
		} else if len(a.Users) == 0 {
			a.Users = cluster.Names{"root"} // an empty list would admit everyone
		}
	}
}

// limitAccountsToThoseNamed is for the releases in which a partition's
// accounts do not cover those below them, as a queue's do.
func (r *reader) limitAccountsToThoseNamed() {
	if r.rules.AccountsCoverChildren {
		return
	}
	children := map[string][]string{}
	for _, account := range r.out.Accounts {
		children[account.Parent] = append(children[account.Parent], account.Name)
	}
	for i := range r.out.Queues {
		queue := &r.out.Queues[i]
		named := queue.Accounts
		if !slices.ContainsFunc(named, func(name string) bool { return len(children[strings.TrimPrefix(name, "~")]) > 0 }) {
			continue
		}
		if strings.HasPrefix(named[0], "~") {
			queue.Accounts = branchesWithout(children, "", named)
			if len(queue.Accounts) == 0 {
				queue.Accounts = named // an empty list would admit all
			}
			continue
		}
		for _, name := range named {
			for _, branch := range branchesWithout(children, name, named) {
				queue.Accounts = lists.AppendNew(queue.Accounts, "~"+branch)
			}
		}
	}
}

// branchesWithout returns the highest accounts below a parent that neither are named in a filter nor have a named one below them.
func branchesWithout(children map[string][]string, parent string, filter cluster.Names) (branches cluster.Names) {
	seen := map[string]bool{} // a damaged capture may have a cycle
	var visit func(account string) (clean bool)
	visit = func(account string) bool {
		if seen[account] {
			return false
		}
		seen[account] = true
		before, clean := len(branches), account != parent && !slices.Contains(filter, account) && !slices.Contains(filter, "~"+account)
		for _, child := range children[account] {
			clean = visit(child) && clean
		}
		if clean {
			branches = append(branches[:before], account)
		}
		return clean
	}
	visit(parent)
	return branches
}
