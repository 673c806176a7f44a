// Package sharetree turns the shares and usage of accounts and users into
// fair-share factors from 0 to 1, by Slurm's two algorithms. No product is added
// to anything without being rounded first, so every processor gets the same bits.
package sharetree

import (
	"cmp"
	"math"
	"slices"
)

// Nodes are numbered in the order in which they were added, after Top.
const (
	Top  int32 = 0
	None int32 = -1
)

// AsParent, in place of shares, gives a user the standing of the account.
const AsParent = -1

// A Tree is accounts and users. Usage is passed to it by node, with an account's including all below it.
type Tree struct {
	nodes []node
	users int
}

type node struct {
	parent      int32
	isUser      bool
	shares      int64
	childShares int64
	children    []int32
}

// New returns a tree that has only its top.
func New() *Tree { return &Tree{nodes: []node{{parent: None}}} }

// AddAccount returns a new node below another.
func (t *Tree) AddAccount(parent int32, shares int64) int32 {
	id := int32(len(t.nodes))
	t.nodes = append(t.nodes, node{parent: parent, shares: shares})
	above := &t.nodes[parent]
	above.children, above.childShares = append(above.children, id), above.childShares+max(0, shares)
	return id
}

// AddUser returns a new leaf.
func (t *Tree) AddUser(account int32, shares int64) int32 {
	id := t.AddAccount(account, shares)
	t.nodes[id].isUser = true
	t.users++
	return id
}

// Parent returns the node above another, or None.
func (t *Tree) Parent(id int32) int32 { return t.nodes[id].parent }

// Parts returns a node's part of its parent's shares and usage, and whether it has to compete for them.
func (t *Tree) Parts(id int32, usage []int64) (shares, used float64, competes bool) {
	n := &t.nodes[id]
	above := &t.nodes[n.parent]
	return part(n.shares, above.childShares), part(usage[id], usage[n.parent]), len(above.children) > 1 && n.shares != AsParent
}

func part(some, all int64) float64 {
	if some <= 0 {
		return 0
	}
	return float64(some) / float64(all)
}

// FairTree ranks the users. Siblings go in order of their level, which is shares over
// usage, and all of an account's users go before those of the next. Of n users
// the first gets n/n and the last 1/n; those that tie get the same.
func (t *Tree) FairTree(usage []int64) []float64 {
	w := walk{tree: t, usage: usage, factors: make([]float64, len(t.nodes)), rank: t.users, left: t.users}
	w.visit([]sibling{{id: Top}}, false)
	return w.factors
}

// A walk is FairTree's depth-first pass over the tree.
type walk struct {
	tree    *Tree
	usage   []int64
	factors []float64
	rank    int       // of the user who was ranked last
	left    int       // how many users have no rank yet
	stack   []sibling // the siblings at each depth, in one slice to save allocations
}

type sibling struct {
	level  float64
	id     int32
	isUser bool
}

func (w *walk) level(id int32) float64 {
	shares, used, _ := w.tree.Parts(id, w.usage)
	switch {
	case w.tree.nodes[id].shares == 0:
		return 0
	case used == 0 || w.tree.nodes[id].shares == AsParent:
		return math.Inf(1)
	}
	return shares / used
}

// visit ranks the users below some accounts that tie, as if they were one account.
// With tied, the first of them gets the same rank as the user before.
func (w *walk) visit(accounts []sibling, tied bool) {
	base := len(w.stack)
	for _, account := range accounts {
		for _, id := range w.tree.nodes[account.id].children {
			w.stack = append(w.stack, sibling{w.level(id), id, w.tree.nodes[id].isUser})
		}
	}
	siblings := w.stack[base:]
	slices.SortFunc(siblings, compareSiblings)
	for i := 0; i < len(siblings); {
		this, next := siblings[i], i+1
		if i > 0 {
			tied = siblings[i-1].level == this.level
		}
		if this.isUser {
			if !tied {
				w.rank = w.left
			}
			w.factors[this.id] = float64(w.rank) / float64(w.tree.users)
			w.left--
		} else {
			for next < len(siblings) && siblings[next].level == this.level {
				next++
			}
			w.visit(siblings[i:next], tied)
		}
		i = next
	}
	w.stack = w.stack[:base]
}

// compareSiblings puts the highest level first, and at one level the users.
func compareSiblings(a, b sibling) int {
	switch {
	case a.level != b.level || a.isUser == b.isUser:
		return cmp.Compare(b.level, a.level)
	case a.isUser:
		return -1
	}
	return 1
}

// Classic gives each user halved(usage / shares), both as parts of the whole
// cluster's. A user's usage is drawn towards the account's, by the user's part of its shares.
func (t *Tree) Classic(usage []int64, halved func(float64) float64) []float64 {
	shares, effective, factors := make([]float64, len(t.nodes)), make([]float64, len(t.nodes)), make([]float64, len(t.nodes))
	shares[Top], effective[Top] = 1, 1
	for id := 1; id < len(t.nodes); id++ {
		n := &t.nodes[id]
		own, used := part(n.shares, t.nodes[n.parent].childShares), part(usage[id], usage[Top])
		switch {
		case n.shares == AsParent:
			shares[id], effective[id] = shares[n.parent], effective[n.parent]
		case n.parent == Top:
			shares[id], effective[id] = own, used
		default:
			shares[id], effective[id] = shares[n.parent]*own, used+float64((effective[n.parent]-used)*own)
		}
		if n.isUser && shares[id] > 0 {
			factors[id] = halved(effective[id] / shares[id])
		}
	}
	return factors
}
