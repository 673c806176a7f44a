package slurm

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/slurm/internal/record"
	"github.com/whypend/whypend/scenarios/slurm/internal/values"
)

// Each of these keys of an association holds several values, with slashes between them.
const (
	sharesKey = "SharesRaw/Norm/Level/Factor"
	usageKey  = "UsageRaw/Norm/Efctv"
)

// sharesAsParent is how assoc_mgr shows FairShare=parent.
const sharesAsParent = math.MaxInt32

func sharesOf(association *record.Record) (int64, cluster.ShareKind) {
	text, _, _ := strings.Cut(association.Get(sharesKey), "/")
	switch shares := lenientCount(text, sharesAsParent); {
	case shares == sharesAsParent || strings.EqualFold(text, "parent"):
		return 0, cluster.ParentShares
	case text == "0":
		return 0, cluster.NoShares
	case shares > 1:
		return shares, cluster.OwnShares
	}
	return 0, cluster.OwnShares
}

func ownerOf(association *record.Record) cluster.Owner {
	return cluster.Owner{User: values.WithoutID(association.Get("UserName")), Account: association.Get("Account")}
}

// readShares reads the shares of accounts and their members. A user's associations
// for several partitions of one account are one member here.
func (r *reader) readShares() {
	accounts := make(map[string]*cluster.Account, len(r.out.Accounts))
	for i := range r.out.Accounts {
		accounts[r.out.Accounts[i].Name] = &r.out.Accounts[i]
	}
	seen := map[cluster.Owner]bool{}
	for _, rec := range r.associations {
		owner := ownerOf(rec)
		shares, kind := sharesOf(rec)
		if account := accounts[owner.Account]; owner.User == "" && account != nil {
			account.Shares, account.ShareKind = shares, kind
		}
		if owner.User == "" || seen[owner] {
			continue
		}
		seen[owner] = true
		member := cluster.Member{User: owner.User, Account: owner.Account, Shares: shares, ShareKind: kind, Priority: lenientCount(rec.Get("Priority"), cluster.MaxPoints)}
		if member.Priority >= values.NoValue32 {
			member.Priority = 0
		}
		// Under Fair Tree even a member with nothing special counts, as one of those who are ranked.
		if r.weightOf("FairShare") > 0 || member != (cluster.Member{User: owner.User, Account: owner.Account}) {
			r.out.Members = append(r.out.Members, member)
		}
	}
}

// readUsage reads what each member has used, and what an account has used besides, as its former members did.
func (r *reader) readUsage() {
	own, whole := map[cluster.Owner]int64{}, map[cluster.Owner]int64{}
	for _, rec := range r.associations {
		text, _, _ := strings.Cut(rec.Get(usageKey), "/")
		owner, used := ownerOf(rec), lenientCount(text, cluster.MaxTotal/cluster.MaxJobs*1000)
		above := cluster.Owner{Account: owner.Account}
		if owner.User == "" {
			above.Account = values.WithoutID(rec.Get("ParentAccount"))
		}
		own[owner], whole[owner] = own[owner]+used, used
		own[above] -= used
	}
	for _, owner := range slices.SortedFunc(maps.Keys(own), compareOwners) {
		// Sums are rounded, and are not all taken at one instant.
		if used := own[owner]; used > 0 && (owner.User != "" || used > 1000+whole[owner]/1000) {
			r.out.Usage = append(r.out.Usage, cluster.PastUsage{Account: owner.Account, User: owner.User, Amount: min(used, cluster.MaxTotal)})
		}
	}
}

func compareOwners(a, b cluster.Owner) int {
	return cmp.Or(cmp.Compare(a.Account, b.Account), cmp.Compare(a.User, b.User))
}

// knowsFairShare reports whether factors can be worked out anew: the whole tree is shown, and the algorithm is modelled.
func (r *reader) knowsFairShare() bool {
	rootListed := slices.ContainsFunc(r.associations, func(a *record.Record) bool { return ownerOf(a) == cluster.Owner{Account: "root"} && a.Has(usageKey) })
	dampened := r.out.Policy.Weights.Algorithm == cluster.ClassicShares && r.settingIsOn("FairShareDampeningFactor", "1")
	return rootListed && !dampened && !r.settingHas("PriorityFlags", "depth_oblivious")
}

// shareFactors returns the factors that Slurm itself last worked out, from the most exact source that has each.
func (r *reader) shareFactors() (factors []cluster.ShareFactor) {
	weights, known := &r.out.Policy.Weights, map[cluster.Owner]float64{}
	note := func(owner cluster.Owner, text string, scale float64) {
		if factor, err := strconv.ParseFloat(text, 64); err == nil && owner.User != "" && factor >= 0 && factor <= scale {
			known[owner] = factor / scale
		}
	}
	if weights.Algorithm == cluster.FixedShares { // two decimals are better than nothing, but worse than working it out
		for _, rec := range r.associations {
			shares := rec.Get(sharesKey)
			note(ownerOf(rec), shares[strings.LastIndexByte(shares, '/')+1:], 1)
		}
	}
	for _, row := range r.sprio {
		if row.Get("Account") != "" && row.Get("FairShare") != "0" {
			note(cluster.Owner{User: row.Get("User"), Account: row.Get("Account")}, row.Get("FairShare"), float64(weights.FairShare))
		}
	}
	for _, row := range r.sshare {
		note(cluster.Owner{User: row.Get("User"), Account: row.Get("Account")}, row.Get("FairShare"), 1)
	}
	for _, owner := range slices.SortedFunc(maps.Keys(known), compareOwners) {
		factors = append(factors, cluster.ShareFactor{User: owner.User, Account: owner.Account, Factor: known[owner]})
	}
	return factors
}

// readAccrualLimits reads the bounds on how many jobs gain age at once.
func (r *reader) readAccrualLimits() {
	if r.out.Policy.Weights.Age == 0 || !r.enforces("limits") {
		return
	}
	add := func(bound string, limit cluster.Limit) {
		if isSet(bound) {
			limit.Max = []cluster.Amount{{Resource: cluster.LimitJobs, Value: lenientCount(values.WithoutID(bound), cluster.MaxJobs)}}
			r.out.AccrualLimits = append(r.out.AccrualLimits, limit)
		}
	}
	for _, rec := range r.qos {
		qos := values.WithoutID(rec.Name())
		partitions := cluster.Names(namesOf(r.partitions, func(p *record.Record) bool { return p.Get("QoS") == qos }))
		for _, kind := range []struct {
			key string
			per cluster.Per
		}{{"GrpJobsAccrue", cluster.PerAll}, {"MaxJobsAccruePU", cluster.PerUser}, {"MaxJobsAccruePA", cluster.PerAccount}} {
			name := qos + "/" + kind.key
			add(rec.Get(kind.key), cluster.Limit{Name: name, Per: kind.per, QOS: cluster.Names{qos}})
			if len(partitions) > 0 {
				add(rec.Get(kind.key), cluster.Limit{Name: name + "/partition", Per: kind.per, Queues: partitions})
			}
		}
	}
	// Members inherit MaxJobsAccrue, so those of an account that have the same share one limit.
	type inherited struct{ account, bound string }
	shared := map[inherited]int{}
	for _, rec := range r.associations {
		owner := ownerOf(rec)
		limit := cluster.Limit{Name: owner.Account + "/GrpJobsAccrue", Accounts: cluster.Names{owner.Account}}
		if owner.User != "" {
			limit.Name, limit.Users = owner.Account+"/"+owner.User+"/GrpJobsAccrue", cluster.Names{owner.User}
		}
		add(rec.Get("GrpJobsAccrue"), limit)
		key := inherited{owner.Account, values.WithoutID(rec.Get("MaxJobsAccrue"))}
		if owner.User == "" || !isSet(key.bound) {
			continue
		}
		if _, known := shared[key]; !known {
			shared[key] = len(r.out.AccrualLimits)
			add(key.bound, cluster.Limit{Name: owner.Account + "/MaxJobsAccrue/" + key.bound, Per: cluster.PerUser | cluster.PerAccount, Accounts: limit.Accounts})
		}
		members := &r.out.AccrualLimits[shared[key]].Users
		*members = append(*members, owner.User)
	}
}
