package commands

import (
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
)

// sacctmgr returns the command that changes a limit in Slurm's database, or nil if the limit is not kept there.
// It names one resource, and sacctmgr leaves the limits on the others as they are.
func (f Fix) sacctmgr(s explain.Step) []string {
	limits := f.Before.Setup().Limits
	limit := &limits[slices.IndexFunc(limits, func(l cluster.Limit) bool { return l.Name == s.Subject })]
	var record []string
	switch source := limit.Source; source.Kind {
	case cluster.NoSource:
		return nil
	case cluster.SourceQOS:
		record = []string{"qos", source.Name}
	case cluster.SourceAccount:
		record = []string{"account", source.Name}
	default:
		record = []string{"user", f.spec().User, "account=" + source.Name}
		if len(limit.Queues) > 0 && !strings.HasPrefix(limit.Queues[0], "~") {
			record = append(record, "partition="+limit.Queues[0])
		}
	}
	return slices.Concat([]string{"sacctmgr", "modify"}, record, []string{"set", f.limitSetting(s, limit)})
}

func (f Fix) limitSetting(s explain.Step, limit *cluster.Limit) string {
	prefix, scope := "Max", ""
	switch {
	case limit.Per == cluster.PerAll || limit.Source.Kind == cluster.SourceUserGroup:
		prefix = "Grp"
	case limit.Per&cluster.PerHost != 0:
		scope = "PerNode"
	case limit.Per&cluster.PerJob != 0:
		scope = "PerJob"
	case limit.Source.Kind == cluster.SourceQOS && limit.Per == cluster.PerUser:
		scope = "PerUser"
	case limit.Source.Kind == cluster.SourceQOS:
		scope = "PerAccount"
	}
	switch {
	case s.Resource == "time":
		return "MaxWall=" + slurmTime(s.To)
	case s.Resource == cluster.LimitJobs && s.Action == explain.RaiseBudget:
		return "GrpWall=" + slurmTime(s.To*60)
	case s.Resource == cluster.LimitJobs:
		return fmt.Sprint(prefix, "Jobs", scope, "=", s.To)
	case s.Action == explain.LowerMinimum:
		return "MinTRESPerJob=" + f.tres(s)
	case s.Action == explain.RaiseBudget, s.Action == explain.RaiseMinutes && scope == "PerJob":
		return prefix + "TRESMins" + scope + "=" + f.tres(s)
	case s.Action == explain.RaiseMinutes:
		return prefix + "TRESRunMins" + scope + "=" + f.tres(s)
	}
	return prefix + "TRES" + scope + "=" + f.tres(s)
}

// tres spells a step's new amount as sacctmgr takes it: gres/gpu:a100=8.
func (f Fix) tres(s explain.Step) string {
	name := map[string]string{cluster.SlotsName: "cpu", cluster.MemName: "mem", cluster.LimitHosts: "node", cluster.LimitBilling: "billing"}[s.Resource]
	if hardware := f.Before.Hardware(); name == "" {
		name = "gres/" + strings.Replace(s.Resource, ".", ":", 1)
		if r := hardware.ResourceID(s.Resource); r != cluster.NoResource && hardware.Resources()[r].Shared {
			name = "license/" + f.newRestater().licenceNamed(s.Resource)
		}
	}
	amount := s.To
	switch {
	case s.Action == explain.LowerMinimum && amount == 0:
		amount = -1 // which clears it
	case s.Resource == cluster.MemName && s.Action == explain.LowerMinimum:
		amount /= megabyte
	case s.Resource == cluster.MemName:
		amount = (amount + megabyte - 1) / megabyte
	}
	return fmt.Sprint(name, "=", amount)
}
