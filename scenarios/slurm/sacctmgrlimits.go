package slurm

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
)

// A limitEditor sets the bounds of sacctmgr's records on a copy of the cluster's limits.
type limitEditor struct {
	*editor
	limits []cluster.Limit
}

// cleared is the value that takes a bound away.
const cleared = -1

// anyTRES is the resource of a key whose value lists resources.
const anyTRES = ""

func (l *limitEditor) editKeys(rec dbRecord) (editKeys []editKey) {
	for _, row := range []struct {
		keys string
		kind boundKind
	}{
		{"GrpJobs", boundKind{cluster.PerAll, cluster.LimitJobs, mostHeld}},
		{"GrpTRES", boundKind{cluster.PerAll, anyTRES, mostHeld}},
		{"GrpTRESMins", boundKind{cluster.PerAll, anyTRES, minutesSpent}},
		{"GrpTRESRunMins", boundKind{cluster.PerAll, anyTRES, minutesToRun}},
		{"GrpWall", boundKind{cluster.PerAll, cluster.LimitJobs, minutesSpent}},
		{"GrpSubmitJobs", boundKind{cluster.PerAll, cluster.LimitJobs, mostSubmitted}},
		{"MaxJobs MaxJobsPerUser MaxJobsPU", boundKind{cluster.PerUser, cluster.LimitJobs, mostHeld}},
		{"MaxJobsPerAccount MaxJobsPA", boundKind{cluster.PerAccount, cluster.LimitJobs, mostHeld}},
		{"MaxSubmitJobs MaxSubmitJobsPerUser", boundKind{cluster.PerUser, cluster.LimitJobs, mostSubmitted}},
		{"MaxTRESPerUser MaxTRESPU", boundKind{cluster.PerUser, anyTRES, mostHeld}},
		{"MaxTRESPerAccount MaxTRESPA", boundKind{cluster.PerAccount, anyTRES, mostHeld}},
		{"MaxTRES MaxTRESPerJob", boundKind{cluster.PerJob, anyTRES, mostHeld}},
		{"MaxTRESPerNode", boundKind{perJobAndNode, anyTRES, mostHeld}},
		{"MinTRES MinTRESPerJob", boundKind{cluster.PerJob, anyTRES, leastHeld}},
		{"MaxTRESMins MaxTRESMinsPerJob", boundKind{cluster.PerJob, anyTRES, minutesToRun}},
		{"MaxTRESRunMinsPerUser", boundKind{cluster.PerUser, anyTRES, minutesToRun}},
		{"MaxTRESRunMinsPerAccount", boundKind{cluster.PerAccount, anyTRES, minutesToRun}},
		{"MaxWall MaxWallDurationPerJob", boundKind{cluster.PerJob, wallTime, mostHeld}},
	} {
		for key := range strings.FieldsSeq(row.keys) {
			editKeys = append(editKeys, editKey{key, func(value string) error {
				bounds, err := l.parseBounds(row.kind, value)
				for _, b := range bounds {
					l.set(rec, b)
				}
				return err
			}})
		}
	}
	return editKeys
}

func (l *limitEditor) parseBounds(kind boundKind, text string) (bounds []bound, err error) {
	items := []string{text}
	if kind.resource == anyTRES {
		items = commaList(text)
	}
	for _, item := range items {
		b := bound{boundKind: kind, value: cleared}
		if kind.resource == anyTRES {
			tres, amount, found := strings.Cut(item, "=")
			if !found {
				return nil, errors.New("expected amounts such as cpu=64,gres/gpu=8")
			}
			if b.resource, found = l.site.resourceOfTRES(strings.ToLower(tres)); !found {
				return nil, fmt.Errorf("this cluster has no %.40q; expected cpu, mem, node, billing, gres/NAME or license/NAME", tres)
			}
			item = amount
		}
		switch {
		case item == "-1":
		case b.resource == wallTime || b.resource == cluster.LimitJobs && b.measure == minutesSpent:
			b.value, err = parseDuration(item)
			b.value = ceilDiv(b.value, minute)
		case b.resource == cluster.MemName:
			b.value, err = parseMemory(item)
		default:
			b.value, err = parseCount(item)
		}
		if err != nil {
			return nil, err
		}
		bounds = append(bounds, b)
	}
	return bounds, nil
}

// set changes a bound in the limits that have it, or else adds a limit for it.
func (l *limitEditor) set(rec dbRecord, b bound) {
	switch {
	case rec.Kind == cluster.SourceUser && b.per == cluster.PerAll:
		if rec.Kind = cluster.SourceUserGroup; b.measure != minutesSpent {
			b.per = cluster.PerUser
		}
	case rec.Kind == cluster.SourceAccount && b.per != cluster.PerAll:
		rec.Kind = cluster.SourceUser // an account's other bounds are those of each of its users
	}
	found := false
	for i := range l.limits {
		limit := &l.limits[i]
		if limit.Source != rec.LimitSource || limit.Per != b.per || !hasBound(limit, b.boundKind) ||
			rec.user != "" && !limit.Users.Admits(rec.user) || rec.partition != "" && !slices.Contains(limit.Queues, rec.partition) {
			continue
		}
		if found = true; rec.user != "" && !slices.Equal(limit.Users, cluster.Names{rec.user}) {
			limit = l.splitOff(i, rec.user)
		}
		putBound(limit, b)
	}
	if !found && b.value != cleared {
		putBound(l.add(rec, b), b)
	}
}

// splitOff gives a user their own copy of a limit that they share with others.
func (l *limitEditor) splitOff(i int, user string) *cluster.Limit {
	shared, own := &l.limits[i], l.limits[i]
	if slices.Contains(shared.Users, user) {
		shared.Users = slices.DeleteFunc(slices.Clone(shared.Users), func(name string) bool { return name == user })
	} else {
		shared.Users = append(slices.Clip(shared.Users), "~"+user)
	}
	own.Users = cluster.Names{user}
	return l.appendAs(own, "user-"+user)
}

func (l *limitEditor) appendAs(limit cluster.Limit, name string) *cluster.Limit {
	taken := map[string]bool{}
	for _, other := range l.limits {
		taken[other.Name] = true
	}
	limit.Name = uniqueName(taken, name)
	l.limits = append(l.limits, limit)
	return &l.limits[len(l.limits)-1]
}

func (l *limitEditor) add(rec dbRecord, b bound) *cluster.Limit {
	limit, name := cluster.Limit{Per: b.per, Source: rec.LimitSource, Queues: commaList(rec.partition)}, "account-"+rec.Name+"-"+perName(b.per)
	switch {
	case rec.Kind == cluster.SourceQOS:
		limit.QOS, name = cluster.Names{rec.Name}, "qos-"+rec.Name+"-"+perName(b.per)
		// The QOS of a partition binds all its jobs, which the QOS's other limits show.
		ofPartition := func(other cluster.Limit) bool {
			return other.Source == rec.LimitSource && !slices.Contains(other.QOS, rec.Name)
		}
		if i := slices.IndexFunc(l.limits, ofPartition); i >= 0 {
			limit.QOS, limit.Queues = nil, l.limits[i].Queues
		}
	case rec.user != "":
		limit.Users, name = cluster.Names{rec.user}, "user-"+rec.user
		fallthrough
	default:
		limit.Accounts = commaList(rec.Name)
	}
	if b.measure == minutesSpent {
		limit.Budget.At = l.state.Now()
		l.warn("what has been spent of the new budget is not known, and is taken to be nothing")
	}
	for _, other := range l.limits {
		if (other.Source.Kind == cluster.SourceQOS) != (rec.Kind == cluster.SourceQOS) && other.Source.Kind != cluster.NoSource && other.Per == b.per && hasBound(&other, b.boundKind) {
			l.warn("limit %s bounds the same; where both cover a job, Slurm applies only that of the QOS, and whypend both", other.Name)
			break
		}
	}
	return l.appendAs(limit, name)
}

// amountsOf returns the list of a limit that holds a measure's bounds.
func amountsOf(limit *cluster.Limit, m measure) *[]cluster.Amount {
	switch m {
	case leastHeld:
		return &limit.Min
	case minutesToRun:
		return &limit.MaxMinutes
	case minutesSpent:
		return &limit.Budget.Minutes
	}
	return &limit.Max
}

// hasBound reports whether a limit has a bound on a kind's resource and measure.
func hasBound(limit *cluster.Limit, kind boundKind) bool {
	switch {
	case kind.resource == wallTime:
		return limit.MaxTime > 0
	case kind.measure == mostSubmitted:
		return limit.MaxSubmitted != nil
	}
	return slices.ContainsFunc(*amountsOf(limit, kind.measure), func(a cluster.Amount) bool { return a.Resource == kind.resource })
}

// putBound sets or clears one bound, and writes to none of the limit's slices.
func putBound(limit *cluster.Limit, b bound) {
	switch {
	case b.resource == wallTime && b.value == cleared:
		limit.MaxTime = 0
	case b.resource == wallTime:
		limit.MaxTime = min(max(1, times(b.value, minute)), cluster.MaxTime)
	case b.measure == mostSubmitted && b.value == cleared:
		limit.MaxSubmitted = nil
	case b.measure == mostSubmitted:
		limit.MaxSubmitted = new(int(min(b.value, cluster.MaxTasks)))
	default:
		amounts := amountsOf(limit, b.measure)
		*amounts = slices.Clone(*amounts)
		switch at := slices.IndexFunc(*amounts, func(a cluster.Amount) bool { return a.Resource == b.resource }); {
		case at < 0:
			*amounts = append(*amounts, cluster.Amount{Resource: b.resource, Value: b.value})
		case b.value == cleared:
			*amounts = slices.Delete(*amounts, at, at+1)
		default:
			(*amounts)[at].Value = b.value
		}
	}
}

// finish turns the limits that differ from the cluster's into changes.
func (l *limitEditor) finish() {
	old := l.site.setup.Limits
	for i, limit := range l.limits {
		switch {
		case i < len(old) && reflect.DeepEqual(limit, old[i]):
		case len(limit.Max)+len(limit.Min)+len(limit.MaxMinutes)+len(limit.Budget.Minutes) > 0 || limit.MaxTime > 0 || limit.MaxSubmitted != nil:
			l.change(cluster.PutLimit{Limit: limit})
		case i < len(old):
			l.change(cluster.Remove{Kind: cluster.KindLimit, Name: limit.Name})
		}
	}
}
