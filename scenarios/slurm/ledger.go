package slurm

import (
	"cmp"
	"slices"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/internal/lists"
)

// A ledger shares out what a node says is in use among the jobs that are
// listed on it. The two lists are not taken at one instant, and jobs can be
// hidden, so the node's own figure counts. Jobs get no more than that, unless they
// started after the node was listed (see admit). What they leave is in use by no listed job.
type ledger []ledgerEntry

type ledgerEntry struct {
	resource, partOf string
	total            int64
	left             int64 // for jobs to claim
	idle             int64 // what the node says is not in use
	stated           bool  // the node says how much is in use; else left began as the total
}

func (l ledger) find(resource string) *ledgerEntry {
	for i := range l {
		if l[i].resource == resource {
			return &l[i]
		}
	}
	return nil
}

// open adds to a resource's total.
func (l *ledger) open(resource, partOf string, total int64) {
	if l.find(resource) == nil {
		*l = append(*l, ledgerEntry{resource: resource, partOf: partOf})
	}
	entry := l.find(resource)
	entry.total = min(entry.total, cluster.MaxTotal-total) + total
	entry.left = entry.total
}

// use adds to what the node says is in use.
func (l ledger) use(resource string, amount int64) {
	entry := l.find(resource)
	if entry == nil {
		return
	}
	if !entry.stated {
		entry.stated, entry.left = true, 0
	}
	entry.left = min(entry.left, cluster.MaxTotal-amount) + amount
	entry.idle = max(0, entry.total-entry.left)
}

// admit makes room for a job that started after the node was listed: it
// counts as in use whatever more the job needs, as far as the node has it.
func (l ledger) admit(resource string, amount int64) {
	if entry := l.find(resource); entry != nil && entry.stated {
		more := max(0, min(amount-entry.left, entry.idle))
		entry.left, entry.idle = entry.left+more, entry.idle-more
	}
}

// share lets a job claim CPUs that other jobs hold too, which the node counts only once.
func (l ledger) share(resource string, amount int64) {
	if entry := l.find(resource); entry != nil {
		entry.left = max(entry.left, min(amount, entry.total-entry.idle))
	}
}

func (l ledger) left(resource string) int64 {
	if entry := l.find(resource); entry != nil {
		return entry.left
	}
	return 0
}

// claim adds up to an amount of a resource to what a job holds. If the resource
// has parts, as gpu has gpu.a100, the job gets as many of those: the wanted one first, then any.
func (l ledger) claim(holds []cluster.Amount, whole, wantedPart string, amount int64) []cluster.Amount {
	take := func(entry *ledgerEntry, amount int64) int64 {
		if entry == nil || min(amount, entry.left) <= 0 {
			return 0
		}
		amount = min(amount, entry.left)
		entry.left -= amount
		holds = lists.AddAmount(holds, entry.resource, amount)
		return amount
	}
	amount = take(l.find(whole), amount)
	if wantedPart != whole {
		amount -= take(l.find(wantedPart), amount)
	}
	for i := range l {
		if l[i].partOf == whole {
			amount -= take(&l[i], amount)
		}
	}
	return holds
}

// unlisted claims all that is in use and that no job has claimed.
func (l ledger) unlisted() []cluster.Amount {
	var amounts []cluster.Amount
	for _, entry := range l {
		if entry.stated && entry.partOf != "" {
			amounts = l.claim(amounts, entry.partOf, entry.resource, entry.left)
		}
	}
	for i := range l {
		if l[i].stated && l[i].partOf == "" {
			amounts = l.claim(amounts, l[i].resource, "", l[i].left)
		}
	}
	return amounts
}

// spread splits a total as evenly as each place's room allows.
func spread(total int64, room []int64) []int64 {
	order := make([]int, len(room))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(room[a], room[b]) })
	parts := make([]int64, len(room))
	for done, i := range order {
		parts[i] = min(room[i], total/int64(len(room)-done))
		total -= parts[i]
	}
	return parts
}
