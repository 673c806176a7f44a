package cluster

import (
	"errors"
	"slices"
)

// An Account is a group that jobs are charged to.
type Account struct {
	Name, Parent string
	Shares       int64 // 0 means 1
	Users        Names // who may charge jobs to it
	ShareKind    ShareKind
}

// A User holds what the cluster knows of someone. Users need not be declared.
type User struct {
	Name         string
	Account, QOS string // for a job that names none
	Shares       int64  // 0 means 1
}

// A Member is a user in one account, as fair share sees them. Members need not be declared.
type Member struct {
	User, Account string
	Shares        int64 // 0 means the user's
	ShareKind     ShareKind
	Priority      int64 // for PriorityWeights.Assoc
}

// Account returns a declared account, or nil.
func (s *State) Account(name string) *Account { return s.rules.accounts[name] }

// User returns a declared user, or nil.
func (s *State) User(name string) *User { return s.rules.users[name] }

// Lineage returns an account and those above it, nearest first.
func (s *State) Lineage(account string) []string {
	lineage := []string{account}
	for a := s.rules.accounts[account]; a != nil && a.Parent != ""; a = s.rules.accounts[a.Parent] {
		lineage = append(lineage, a.Parent)
	}
	return lineage
}

// AccountsOf returns the accounts that list a user as a member.
func (s *Setup) AccountsOf(user string) (accounts []string) {
	for i := range s.Accounts {
		if slices.Contains(s.Accounts[i].Users, user) {
			accounts = append(accounts, s.Accounts[i].Name)
		}
	}
	return accounts
}

func (r *rules) checkAccounts() error {
	for i := range r.Accounts {
		r.accounts[r.Accounts[i].Name] = &r.Accounts[i]
	}
	return checkEach(KindAccount, r.Accounts, accountName, func(a *Account) error {
		for steps := 0; a != nil; steps++ {
			if steps > len(r.Accounts) {
				return errors.New("its parents form a cycle")
			}
			a = r.accounts[a.Parent]
		}
		return nil
	})
}

func (r *rules) checkUsers() error {
	return checkEach(KindUser, r.Users, func(u *User) string { return u.Name }, func(u *User) error {
		r.users[u.Name] = u
		return nil
	})
}
