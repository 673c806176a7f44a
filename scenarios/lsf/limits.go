package lsf

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/cluster/resreq"
	"github.com/whypend/whypend/cluster/units"
	"github.com/whypend/whypend/scenarios/source"
)

// parseLimits returns the settings of each block of blimits -c.
func parseLimits(file source.File) ([][]setting, error) {
	var blocks [][]setting
	lines, open := outputLines(file), false
	for _, l := range lines {
		switch words := strings.ToLower(strings.Join(strings.Fields(l.text), " ")); {
		case words == "begin limit" && !open:
			blocks, open = append(blocks, nil), true
		case words == "end limit":
			open = false
		case open:
			s, ok := parseSetting(l.text)
			if !ok {
				return nil, file.Errorf(l.number, "expected KEY = VALUE or End Limit, as `blimits -c` prints; found %.40q", strings.TrimSpace(l.text))
			}
			if s.key != "DESCRIPTION" && s.key != "INELIGIBLE" && s.value != "-" && s.value != "" {
				blocks[len(blocks)-1] = append(blocks[len(blocks)-1], s)
			}
		}
	}
	if open {
		return nil, file.Errorf(lines[len(lines)-1].number, "expected End Limit; is the file cut short?")
	}
	if len(blocks) == 0 && len(lines) > 0 {
		return nil, wrongOutput(file, lines, "blimits -c", "Begin Limit")
	}
	return blocks, nil
}

func printLimits(out *bytes.Buffer, blocks [][]setting) {
	for _, block := range blocks {
		fmt.Fprintln(out, "Begin Limit")
		printSettings(out, block)
		fmt.Fprintln(out, "End Limit")
	}
}

// addLimit adds a limit, under another name if its own is taken.
func (r *reader) addLimit(limit cluster.Limit) {
	name := limit.Name
	for n := 2; slices.ContainsFunc(r.Limits, func(other cluster.Limit) bool { return other.Name == limit.Name }); n++ {
		limit.Name = fmt.Sprintf("%s-%d", name, n)
	}
	r.Limits = append(r.Limits, limit)
}

var perKeys = map[string]cluster.Per{
	"PER_USER": cluster.PerUser, "PER_QUEUE": cluster.PerQueue, "PER_HOST": cluster.PerHost, "PER_PROJECT": cluster.PerAccount,
}

// otherConsumers narrow a limit by what a capture does not show of a job.
var otherConsumers = []string{"APPS", "PER_APP", "LIC_PROJECTS", "PER_LIC_PROJECT"}

var resourceBound = regexp.MustCompile(`\[\s*([^\s,\]]+)\s*,\s*([^\s\]]+)\s*\]`)

func (r *reader) readLimits() {
	for _, block := range r.limits {
		limit := cluster.Limit{Name: cmp.Or(lookUp(block, "NAME"), "limit")}
		if !r.readLimit(&limit, block) {
			r.omit(fits, "limit %s is not modelled: it is for a set of hosts, an application or a group that is not listed", limit.Name)
		} else if len(limit.Max) > 0 {
			r.addLimit(limit)
		}
	}
}

// readLimit reports whether the model can say which jobs the limit covers.
func (r *reader) readLimit(limit *cluster.Limit, block []setting) bool {
	for _, s := range block {
		limit.Per |= perKeys[s.key]
		var unknown []string
		switch s.key {
		case "NAME":
		case "USERS", "PER_USER":
			limit.Users, unknown = r.userGroups.filter(s.value)
		case "QUEUES", "PER_QUEUE":
			limit.Queues, unknown = groups{}.filter(s.value)
		case "PROJECTS", "PER_PROJECT":
			limit.Accounts, unknown = groups{}.filter(s.value)
		case "HOSTS", "PER_HOST":
			if choice := r.hosts.choose(s.value); !choice.everyHost {
				if s.key == "HOSTS" && len(choice.names) > 1 || len(choice.names) == 0 || r.hosts.namesUnknownGroup(s.value) {
					return false
				}
				limit.Per, limit.Hosts = limit.Per|cluster.PerHost, hostlist.Fold(choice.names)
			}
		case "RESOURCE":
			for _, bound := range resourceBound.FindAllStringSubmatch(s.value, -1) {
				r.readBound(limit, setting{bound[1], bound[2]})
			}
		default:
			if slices.Contains(otherConsumers, s.key) {
				return false
			}
			r.readBound(limit, s)
		}
		if len(unknown) > 0 {
			return false
		}
	}
	return true
}

func (r *reader) readBound(limit *cluster.Limit, bound setting) {
	name := bound.key
	number, ok := parseDecimal(bound.value)
	value := int64(number)
	switch {
	case name == "SLOTS":
		name = cluster.SlotsName
	case name == "JOBS":
		name = cluster.LimitJobs
	case name == "MEM":
		size, err := units.ParseSize(bound.value, sizeUnit(r.LSF))
		name, value, ok = cluster.MemName, size, err == nil
	case strings.HasPrefix(name, "ngpus"):
		name = cluster.GPUName
	default:
		ok = ok && r.site.Kind(name) == resreq.SharedCount
	}
	if !ok {
		r.omit(fits, "these bounds are not modelled: %s", bound.key+" of limit "+limit.Name)
	} else if !slices.ContainsFunc(limit.Max, func(a cluster.Amount) bool { return a.Resource == name }) {
		limit.Max = append(limit.Max, cluster.Amount{Resource: name, Value: value})
	}
}
