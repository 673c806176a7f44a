package slurm

import (
	"cmp"
	"slices"

	"github.com/whypend/whypend/cluster"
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
		user(withoutID(rec.name())).Account = rec.get("DefAccount")
	}
	for _, rec := range r.associations {
		name, of := withoutID(rec.get("UserName")), rec.get("Account")
		if name != "" {
			if join(name, of); rec.get("DefAssoc") == "Yes" {
				user(name).Account = of
			}
		} else if parent := withoutID(rec.get("ParentAccount")); parent != "" && parent != of {
			account(parent)
			account(of).Parent = parent
		}
	}
	// Slurm has accepted each listed job, whatever associations the capture shows.
	usualIsUsed := r.anyJob(func(job *record) bool { return job.get("QOS") == usualQOS })
	for _, job := range r.jobs {
		name := withoutID(job.get("UserId"))
		if name == "" || job.get("Account", "QOS") == "" {
			continue
		}
		if len(r.associations) > 0 && job.get("Account") != "" {
			join(name, job.get("Account"))
		}
		u := user(name)
		if u.Account = cmp.Or(u.Account, job.get("Account")); !usualIsUsed {
			u.QOS = cmp.Or(u.QOS, job.get("QOS"))
		}
	}
	if usualIsUsed || slices.ContainsFunc(r.qos, func(q *record) bool { return withoutID(q.name()) == usualQOS }) {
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
