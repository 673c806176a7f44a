package cluster

import (
	"cmp"

	"github.com/whypend/whypend/cluster/internal/sharetree"
)

// A memberTree is the accounts and their members. It is immutable.
type memberTree struct {
	rules  *rules
	shape  *sharetree.Tree
	nodes  []treeNode
	leaves map[Owner]int32 // by an Owner with no QOS
	leafOf []int32         // by OwnerID
}

// A treeNode is a member, or with no user an account.
type treeNode struct {
	Owner
	priority int64
}

// topAccount is the account that Slurm puts above all others.
const topAccount = "root"

func newMemberTree(s *State) *memberTree {
	t := &memberTree{rules: s.rules, shape: sharetree.New(), nodes: make([]treeNode, 1), leaves: map[Owner]int32{}, leafOf: make([]int32, s.owners.Len())}
	accounts := map[string]int32{"": sharetree.Top}
	for i := range s.rules.Accounts {
		t.account(s.rules.Accounts[i].Name, accounts)
	}
	for _, member := range s.rules.Members {
		t.member(member, accounts)
	}
	for id := range t.leafOf {
		owner := s.owners.At(int32(id))
		t.leafOf[id] = t.member(Member{User: owner.User, Account: owner.Account}, accounts)
	}
	return t
}

func (r *ranking) knowsEveryOwner(s *State) bool {
	return r.tree != nil && r.tree.rules == s.rules && len(r.tree.leafOf) == s.owners.Len()
}

// memberTree returns a tree that has a leaf for every OwnerID. Between two
// calculations, an owner is new only by its QOS. It then shares a leaf that
// is there already, so the factors of the last calculation still fit the tree.
func (s *State) memberTree() *memberTree {
	if s.ranking.knowsEveryOwner(s) {
		return s.ranking.tree
	}
	return newMemberTree(s)
}

// account returns the node under which an account's members stand.
func (t *memberTree) account(name string, known map[string]int32) int32 {
	if node, found := known[name]; found {
		return node
	}
	account := cmp.Or(t.rules.accounts[name], &Account{})
	node := t.account(account.Parent, known)
	if account.ShareKind != ParentShares && (name != topAccount || account.Parent != "") {
		node = t.shape.AddAccount(node, sharesOf(account.ShareKind, account.Shares))
		t.nodes = append(t.nodes, treeNode{Owner: Owner{Account: name}})
	}
	known[name] = node
	return node
}

func (t *memberTree) member(m Member, accounts map[string]int32) int32 {
	key := Owner{User: m.User, Account: m.Account}
	if leaf, found := t.leaves[key]; found {
		return leaf
	}
	if m.User == "" && m.Account != "" { // the account's own usage
		return t.account(m.Account, accounts)
	}
	shares := cmp.Or(m.Shares, cmp.Or(t.rules.users[m.User], &User{}).Shares)
	t.leaves[key] = t.shape.AddUser(t.account(m.Account, accounts), sharesOf(m.ShareKind, shares))
	t.nodes = append(t.nodes, treeNode{key, m.Priority})
	return t.leaves[key]
}

func sharesOf(kind ShareKind, shares int64) int64 {
	switch kind {
	case ParentShares:
		return sharetree.AsParent
	case NoShares:
		return 0
	}
	return max(1, shares)
}
