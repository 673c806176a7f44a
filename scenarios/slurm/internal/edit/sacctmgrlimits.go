package edit

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/slurm/internal/bound"
	"github.com/whypend/whypend/scenarios/slurm/internal/values"
)

// A limitEditor sets the bounds of sacctmgr's records on a copy of the cluster's limits.
type limitEditor struct {
	*editor
	limits []cluster.Limit
}

// anyTRES is the resource of a key whose value lists resources.
const anyTRES = ""

func (l *limitEditor) editKeys(rec dbRecord) (editKeys []editKey) {
	for _, row := range []struct {
		keys     string
		per      cluster.Per
		resource string
		measure  bound.Measure
	}{
		{"GrpJobs", cluster.PerAll, cluster.LimitJobs, bound.MostHeld},
		{"GrpTRES", cluster.PerAll, anyTRES, bound.MostHeld},
		{"GrpTRESMins", cluster.PerAll, anyTRES, bound.MinutesSpent},
		{"GrpTRESRunMins", cluster.PerAll, anyTRES, bound.MinutesToRun},
		{"GrpWall", cluster.PerAll, cluster.LimitJobs, bound.MinutesSpent},
		{"GrpSubmitJobs", cluster.PerAll, cluster.LimitJobs, bound.MostSubmitted},
		{"MaxJobs MaxJobsPerUser MaxJobsPU", cluster.PerUser, cluster.LimitJobs, bound.MostHeld},
		{"MaxJobsPerAccount MaxJobsPA", cluster.PerAccount, cluster.LimitJobs, bound.MostHeld},
		{"MaxSubmitJobs MaxSubmitJobsPerUser", cluster.PerUser, cluster.LimitJobs, bound.MostSubmitted},
		{"MaxTRESPerUser MaxTRESPU", cluster.PerUser, anyTRES, bound.MostHeld},
		{"MaxTRESPerAccount MaxTRESPA", cluster.PerAccount, anyTRES, bound.MostHeld},
		{"MaxTRES MaxTRESPerJob", cluster.PerJob, anyTRES, bound.MostHeld},
		{"MaxTRESPerNode", bound.PerJobAndNode, anyTRES, bound.MostHeld},
		{"MinTRES MinTRESPerJob", cluster.PerJob, anyTRES, bound.LeastHeld},
		{"MaxTRESMins MaxTRESMinsPerJob", cluster.PerJob, anyTRES, bound.MinutesToRun},
		{"MaxTRESRunMinsPerUser", cluster.PerUser, anyTRES, bound.MinutesToRun},
		{"MaxTRESRunMinsPerAccount", cluster.PerAccount, anyTRES, bound.MinutesToRun},
		{"MaxWall MaxWallDurationPerJob", cluster.PerJob, bound.WallTime, bound.MostHeld},
	} {
		for key := range strings.FieldsSeq(row.keys) {
			editKeys = append(editKeys, editKey{key, func(value string) error {
				bounds, err := l.parseBounds(bound.Kind{Per: row.per, Resource: row.resource, Measure: row.measure}, value)
				for _, b := range bounds {
					l.set(rec, b)
				}
				return err
			}})
		}
	}
	return editKeys
}

func (l *limitEditor) parseBounds(kind bound.Kind, text string) (bounds []bound.Bound, err error) {
	items := []string{text}
	if kind.Resource == anyTRES {
		items = values.List(text)
	}
	for _, item := range items {
		b := bound.Bound{Kind: kind, Value: bound.Cleared}
		if kind.Resource == anyTRES {
			tres, amount, found := strings.Cut(item, "=")
			if !found {
				return nil, errors.New("expected amounts such as cpu=64,gres/gpu=8")
			}
			if b.Resource, found = l.site.ResourceOfTRES(strings.ToLower(tres)); !found {
				return nil, fmt.Errorf("this cluster has no %.40q; expected cpu, mem, node, billing, gres/NAME or license/NAME", tres)
			}
			item = amount
		}
		switch {
		case item == "-1":
		case b.Resource == bound.WallTime || b.Resource == cluster.LimitJobs && b.Measure == bound.MinutesSpent:
			b.Value, err = values.ParseDuration(item)
			b.Value = values.CeilDiv(b.Value, values.Minute)
		case b.Resource == cluster.MemName:
			b.Value, err = values.ParseMemory(item)
		default:
			b.Value, err = values.ParseCount(item)
		}
		if err != nil {
			return nil, err
		}
		bounds = append(bounds, b)
	}
	return bounds, nil
}

// set changes a bound in the limits that have it, or else adds a limit for it.
func (l *limitEditor) set(rec dbRecord, b bound.Bound) {
	switch {
	case rec.Kind == cluster.SourceUser && b.Per == cluster.PerAll:
		if rec.Kind = cluster.SourceUserGroup; b.Measure != bound.MinutesSpent {
			b.Per = cluster.PerUser
		}
	case rec.Kind == cluster.SourceAccount && b.Per != cluster.PerAll:
		rec.Kind = cluster.SourceUser // an account's other bounds are those of each of its users
	}
	found := false
	for i := range l.limits {
		limit := &l.limits[i]
		if limit.Source != rec.LimitSource || limit.Per != b.Per || !bound.Has(limit, b.Kind) ||
			rec.user != "" && !limit.Users.Admits(rec.user) || rec.partition != "" && !slices.Contains(limit.Queues, rec.partition) {
			continue
		}
		if found = true; rec.user != "" && !slices.Equal(limit.Users, cluster.Names{rec.user}) {
			limit = l.splitOff(i, rec.user)
		}
		bound.Put(limit, b)
	}
	if !found && b.Value != bound.Cleared {
		bound.Put(l.add(rec, b), b)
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
	limit.Name = values.UniqueName(taken, name)
	l.limits = append(l.limits, limit)
	return &l.limits[len(l.limits)-1]
}

func (l *limitEditor) add(rec dbRecord, b bound.Bound) *cluster.Limit {
	limit, name := cluster.Limit{Per: b.Per, Source: rec.LimitSource, Queues: values.List(rec.partition)}, "account-"+rec.Name+"-"+bound.PerName(b.Per)
	switch {
	case rec.Kind == cluster.SourceQOS:
		limit.QOS, name = cluster.Names{rec.Name}, "qos-"+rec.Name+"-"+bound.PerName(b.Per)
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
		limit.Accounts = values.List(rec.Name)
	}
	if b.Measure == bound.MinutesSpent {
		limit.Budget.At = l.state.Now()
		l.warn("what has been spent of the new budget is not known, and is taken to be nothing")
	}
	for _, other := range l.limits {
		if (other.Source.Kind == cluster.SourceQOS) != (rec.Kind == cluster.SourceQOS) && other.Source.Kind != cluster.NoSource && other.Per == b.Per && bound.Has(&other, b.Kind) {
			l.warn("limit %s bounds the same; where both cover a job, Slurm applies only that of the QOS, and whypend both", other.Name)
			break
		}
	}
	return l.appendAs(limit, name)
}

// finish turns the limits that differ from the cluster's into changes.
func (l *limitEditor) finish() {
	old := l.site.Setup.Limits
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
