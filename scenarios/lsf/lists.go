package lsf

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/scenarios/internal/lists"
)

// groupPrefix begins the attribute that marks a host group's members. It keeps
// a group called gpu apart from the resource.
const groupPrefix = "group_"

// A listItem is one word of a list of hosts, users, queues or projects.
type listItem struct {
	name     string
	excluded bool // ~name
	group    bool // name/
	ranked   bool // name+2 or name!
}

var preference = regexp.MustCompile(`(\+\d*|!)$`)

func parseList(text string) []listItem {
	var items []listItem
	for word := range strings.FieldsSeq(text) {
		var item listItem
		word, item.excluded = strings.CutPrefix(strings.Trim(word, "()"), "~")
		bare := preference.ReplaceAllString(word, "")
		item.ranked = bare != word
		if item.name, item.group = strings.CutSuffix(bare, "/"); item.name != "" {
			items = append(items, item)
		}
	}
	return items
}

// plainList shortens the sentences that older releases print for "all".
func plainList(list string) string {
	if strings.HasPrefix(list, "all hosts") || strings.HasPrefix(list, "all users") {
		return "all"
	}
	return list
}

func (item listItem) isEveryone() bool { return item.name == "all" || item.name == "others" }

// A hostIndex finds hosts by their name or their group's.
type hostIndex struct {
	hosts   []cluster.Host
	byName  map[string]int
	byGroup map[string][]int
}

func indexHosts(hosts []cluster.Host) *hostIndex {
	index := &hostIndex{hosts: hosts, byName: make(map[string]int, len(hosts)), byGroup: map[string][]int{}}
	for i, host := range hosts {
		index.byName[host.Name] = i
		for _, attr := range host.Attrs {
			if group, ok := strings.CutPrefix(attr.Name, groupPrefix); ok {
				index.byGroup[group] = append(index.byGroup[group], i)
			}
		}
	}
	return index
}

// A hostChoice is what a list of hosts and groups comes to.
type hostChoice struct {
	everyHost bool
	names     []string // in the cluster's order
	unknown   []string
	ranked    bool
}

func (x *hostIndex) choose(list string) hostChoice {
	var choice hostChoice
	chosen, excluded := map[int]bool{}, map[int]bool{}
	named, everyone := false, false
	for _, item := range parseList(list) {
		choice.ranked = choice.ranked || item.ranked
		set := excluded
		if !item.excluded {
			set, named = chosen, true
			everyone = everyone || item.isEveryone()
		}
		members, known := x.find(item)
		if !known && !item.excluded && !item.isEveryone() && item.name != "none" {
			choice.unknown = lists.AppendNew(choice.unknown, item.name)
		}
		for _, i := range members {
			set[i] = true
		}
	}
	if everyone || !named {
		choice.everyHost = len(excluded) == 0
		for i := range x.hosts {
			chosen[i] = true
		}
	}
	for _, i := range slices.Sorted(maps.Keys(chosen)) {
		if !excluded[i] {
			choice.names = append(choice.names, x.hosts[i].Name)
		}
	}
	return choice
}

// find returns the hosts of a host's name, a group's, or a range such as n[1-4].
func (x *hostIndex) find(item listItem) (members []int, known bool) {
	if i, isHost := x.byName[item.name]; isHost && !item.group {
		return []int{i}, true
	}
	if members, isGroup := x.byGroup[item.name]; isGroup || item.group {
		return members, isGroup
	}
	names, _ := hostlist.Expand(item.name, cluster.MaxHosts) // what is no range is unknown
	for _, name := range names {
		if i, isHost := x.byName[name]; isHost {
			members = append(members, i)
		}
	}
	return members, len(members) > 0
}

func (x *hostIndex) namesUnknownGroup(list string) bool {
	return slices.ContainsFunc(parseList(list), func(item listItem) bool {
		_, known := x.byGroup[item.name]
		return item.group && !known
	})
}

// allowed returns the choice as a job's Hosts. That is empty only for every host, so
// a choice of no host is given names that match none.
func (c hostChoice) allowed() string {
	switch {
	case c.everyHost:
		return ""
	case len(c.names) > 0:
		return hostlist.Fold(c.names)
	case len(c.unknown) > 0:
		return strings.Join(c.unknown, ",")
	}
	return "none"
}

// groups holds the members of each user group, as bugroup lists them.
type groups map[string]string

// filter turns a list into a filter, with groups replaced by their members.
// It also returns the groups whose members are not known.
func (g groups) filter(list string) (names cluster.Names, unknown []string) {
	var admitted, excluded []string
	everyone := false
	expanded := map[listItem]bool{} // groups may contain each other
	var add func(list string, excluding bool)
	add = func(list string, excluding bool) {
		for _, item := range parseList(list) {
			item.excluded = item.excluded != excluding
			members, isGroup := g[item.name]
			visit := listItem{name: item.name, excluded: item.excluded}
			switch {
			case item.isEveryone():
				everyone = everyone || !item.excluded
			case isGroup && !expanded[visit]:
				expanded[visit] = true
				if members == "" && !item.excluded {
					admitted = append(admitted, item.name+"/") // matches no one; an empty filter would match everyone
				}
				add(members, item.excluded)
			case item.group && !isGroup:
				unknown = lists.AppendNew(unknown, item.name)
			case item.group:
			case item.excluded:
				excluded = append(excluded, "~"+item.name)
			default:
				admitted = append(admitted, item.name)
			}
		}
	}
	add(list, false)
	if everyone {
		admitted = nil
	}
	names = append(admitted, excluded...)
	slices.Sort(names)
	return slices.Compact(names), unknown
}
