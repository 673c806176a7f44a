package slurm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/scenarios/slurm/internal/alias"
	"github.com/whypend/whypend/scenarios/slurm/internal/record"
	"github.com/whypend/whypend/scenarios/slurm/internal/values"
	"github.com/whypend/whypend/scenarios/source"
)

// Anonymize rewrites a capture as text that holds only the fields that are
// read, with users, groups, accounts and job names replaced consistently.
// Paths, comments and addresses are never read, so they are gone. Other names
// stay, unless they have that of a user, a group or an account inside them.
func Anonymize(folder source.Folder) (source.Folder, error) {
	c, err := parseCapture(folder)
	if err != nil {
		return nil, err
	}
	var history []*record.Record
	var table *sacctTable
	historyText, hasHistory := folder.Find(historyFile)
	if hasHistory {
		if history, table, err = parseHistory(&historyText); err != nil {
			return nil, err
		}
	}
	var recent []*record.Record
	recentText, hasRecent := folder.Find(RecentFile)
	if hasRecent {
		if recent, err = record.Parse(recentLayout(), &recentText); err != nil {
			return nil, err
		}
	}
	records := slices.Concat(history, recent)
	for _, list := range c.listings() {
		records = append(records, *list.records...)
	}
	records = append(records, c.config)
	aliases := alias.New()
	for _, rec := range records {
		replacePeople(aliases, rec)
	}
	replaced := map[[2]string]string{} // by key and value, as most values recur
	for _, rec := range records {      // now that everyone is known
		replaceOtherNames(aliases, replaced, rec)
	}
	anonymous := c.files()
	if hasHistory {
		// A damaged row may have a name in any field, so it is dropped. The row that takes
		// its place cannot be read either, so that a reader of the copy is warned alike.
		text := record.FormatTable(historyLayout(), history) + strings.Repeat("0|(a damaged row, removed)\n", table.unread)
		anonymous = append(anonymous, source.File{Name: historyFile, Text: []byte(text)})
	}
	if hasRecent {
		anonymous = append(anonymous, source.File{Name: RecentFile, Text: []byte(record.FormatTable(recentLayout(), recent))})
	}
	return anonymous, nil
}

func replacePeople(aliases *alias.Table, rec *record.Record) {
	for _, key := range rec.Layout.Keys {
		var kind string
		switch key {
		case "UserId", "UserName", "User", "Users", "Owner":
			kind = "user"
		case "Account", "Accounts", "DefAccount", "ParentAccount", "AllowAccounts", "DenyAccounts":
			kind = "account"
		case "Groups", "AllowGroups":
			kind = "group"
		}
		if kind == "" || rec.Get(key) == "" {
			continue
		}
		names := values.List(rec.Get(key))
		for n, name := range names {
			bare := strings.TrimPrefix(name, "-") // a reservation shuts out -NAME
			names[n] = name[:len(name)-len(bare)] + aliases.Personal(kind, values.WithoutID(bare))
		}
		if key == "Owner" {
			names[0] += "()"
		}
		rec.Set(key, strings.Join(names, ","))
	}
}

func replaceOtherNames(aliases *alias.Table, replaced map[[2]string]string, rec *record.Record) {
	replace := func(key, value string) string {
		if _, done := replaced[[2]string{key, value}]; !done {
			replaced[[2]string{key, value}] = anonymousValue(aliases, key, value)
		}
		return replaced[[2]string{key, value}]
	}
	for _, key := range rec.Layout.Keys {
		switch value := rec.Get(key); {
		case value == "":
		case key == "Reason" && rec.Layout.Noun == "job":
			rec.Set(key, replace(jobReason, value))
		default:
			rec.Set(key, replace(key, value))
		}
	}
	for i, s := range rec.Shares {
		rec.Shares[i].Nodes, rec.Shares[i].Gres = replace("Nodes", s.Nodes), replace("Gres", s.Gres)
	}
}

// jobReason is passed as the key of a job's Reason. Slurm writes that, whereas a person writes a node's.
const jobReason = "a job's Reason"

// anonymousValue replaces the names in a value that is not a list of people.
func anonymousValue(aliases *alias.Table, key, value string) string {
	switch key {
	case "Switches": // a list of them, or a job's count and wait
		if strings.Contains(value, "@") {
			return value
		}
		return anonymousHosts(aliases, value)
	case "JobName", "Name":
		return aliases.Of("job", value)
	case "ClusterName", "FedActiveSiblings":
		names := values.List(value)
		for i, name := range names {
			names[i] = aliases.Of("cluster", name)
		}
		return strings.Join(names, ",")
	case "BurstBuffer":
		return "(removed)"
	case "Reason":
		return aliases.Prose(withoutSignature(value))
	case jobReason:
		return anonymousReason(aliases, value)
	case "NodeName", "Nodes", "NodeList", "ReqNodeList", "ExcNodeList", "SchedNodeList", "SwitchName", "BlockName", "AggregatedBlock", "Topology":
		return anonymousHosts(aliases, value)
	case "QOS", "QoS", "AllowQos", "DenyQos", "DefaultQOS", "Preempt":
		return aliases.Words("qos", value)
	case "Reservation", "ReservationName":
		return aliases.Words("reservation", value)
	case "Partition", "Partitions", "PartitionName", "AllowedPartitions":
		return aliases.Words("partition", value)
	case "Features", "AvailableFeatures", "ActiveFeatures", "Prefer", "BatchFeatures", "Constraints":
		return aliases.Words("feature", value)
	case "JobSubmitPlugins", "CliFilterPlugins":
		return aliases.Words("plugin", value)
	}
	if strings.Contains(strings.ToLower(key), "tres") || strings.HasPrefix(key, "License") || key == "Gres" || key == "GresUsed" {
		return aliases.Words("resource", value)
	}
	return value
}

// anonymousReason keeps Slurm's codes and its sentences about nodes, in which a user's name can be only by chance.
func anonymousReason(aliases *alias.Table, reason string) string {
	if code, nodes, found := strings.Cut(reason, "UnavailableNodes:"); found {
		return code + "UnavailableNodes:" + anonymousHosts(aliases, nodes)
	}
	if !strings.ContainsAny(reason, "_ :") || strings.HasPrefix(reason, "ReqNodeNotAvail") || strings.HasPrefix(reason, "Nodes") {
		return reason
	}
	return aliases.Prose(reason)
}

func anonymousHosts(aliases *alias.Table, list string) string {
	names, err := hostlist.Expand(list, cluster.MaxHosts)
	if err != nil || list == "ALL" {
		return aliases.Words("renamed", list)
	}
	changed := false
	for i, name := range names {
		names[i] = aliases.Name("renamed", name)
		changed = changed || names[i] != name
	}
	if !changed {
		return list
	}
	return hostlist.Fold(names)
}

// files writes what parseCapture reads.
func (c *capture) files() source.Folder {
	var folder source.Folder
	add := func(name, text string) {
		if last := len(folder) - 1; last >= 0 && folder[last].Name == name {
			folder[last].Text = append(folder[last].Text, text...)
			return
		}
		folder = append(folder, source.File{Name: name, Text: []byte(text)})
	}
	for _, list := range c.listings() {
		if !c.present[list.file] {
			continue
		}
		if list.layout.IsTable {
			add(list.file, record.FormatTable(list.layout, *list.records))
			continue
		}
		var out strings.Builder
		if len(*list.records) == 0 && list.file != accountingFile || list.records == &c.users {
			out.WriteString(list.layout.None + "\n")
		}
		for _, rec := range *list.records {
			rec.Write(&out)
		}
		add(list.file, out.String())
	}
	if c.present[configFile] {
		c.config.Set("ClusterName", cmp.Or(c.config.Get("ClusterName"), "cluster1"))
		for _, key := range c.config.Layout.Keys {
			if value := c.config.Raw(key); value != "" {
				add(configFile, fmt.Sprintf("%s = %s\n", key, value))
			}
		}
	}
	// JSON's own time stamp has no place in text, so the moment is written out.
	switch clock := c.clock(); {
	case c.now != 0 && !c.nowIsUnix:
		add(nowFile, values.FormatStamp(c.now)+"\n")
	case c.now != 0 || c.lastUpdate != 0:
		add(nowFile, fmt.Sprintln(clock.epoch-clock.zone))
	}
	return folder
}
