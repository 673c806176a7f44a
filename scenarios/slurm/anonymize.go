package slurm

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/whypend/whypend/scenarios/source"
)

// Anonymize rewrites a capture as text that holds only the fields that are
// read, with users, groups, accounts and job names replaced consistently.
// Paths, comments and addresses are never read, so they are gone. The names of
// nodes, partitions, features and licences stay, as do those of QOS and
// reservations that are not named after a user or an account.
func Anonymize(folder source.Folder) (source.Folder, error) {
	c, err := parseCapture(folder)
	if err != nil {
		return nil, err
	}
	var history []*record
	historyText, hasHistory := folder.Find(historyFile)
	if hasHistory {
		if history, err = parseHistory(&historyText); err != nil {
			return nil, err
		}
	}
	records := history
	for _, list := range c.listings() {
		records = append(records, *list.records...)
	}
	a := aliases{given: map[[2]string]string{}, counts: map[string]int{}}
	for _, rec := range records {
		a.replaceNames(rec)
	}
	for _, rec := range records { // now that every name is known
		a.replaceDerivedNames(rec, "qos", "QOS", "QoS", "AllowQos", "DenyQos")
		a.replaceDerivedNames(rec, "reservation", "Reservation", "ReservationName")
		if reason := rec.get("Reason"); reason != "" {
			rec.set("Reason", a.scrub(withoutSignature(reason)))
		}
	}
	anonymous := c.files()
	if hasHistory {
		anonymous = append(anonymous, source.File{Name: historyFile, Text: formatHistory(history)})
	}
	return anonymous, nil
}

// aliases gives each name of a kind its replacement, numbered in the order met.
type aliases struct {
	given  map[[2]string]string // by kind and name
	counts map[string]int
}

func (a aliases) of(kind, name string) string {
	if name == "" || kind != "job" && (name == "root" || name == "ALL") {
		return name
	}
	key := [2]string{kind, name}
	if a.given[key] == "" {
		a.counts[kind]++
		a.given[key] = kind + strconv.Itoa(a.counts[kind])
	}
	return a.given[key]
}

func (a aliases) replaceNames(rec *record) {
	for i, key := range rec.layout.keys {
		var kind string
		switch key {
		case "UserId", "UserName", "User", "Users":
			kind = "user"
		case "Account", "Accounts", "DefAccount", "ParentAccount", "AllowAccounts", "DenyAccounts":
			kind = "account"
		case "Groups", "AllowGroups":
			kind = "group"
		case "ClusterName":
			kind = "cluster"
		case "JobName", "Name":
			if name := rec.get(key); name != "" {
				rec.values[i] = a.of("job", name)
			}
		}
		if kind == "" || rec.get(key) == "" {
			continue
		}
		names := commaList(rec.get(key))
		for n, name := range names {
			bare := strings.TrimPrefix(name, "-") // a reservation shuts out -NAME
			names[n] = name[:len(name)-len(bare)] + a.of(kind, withoutID(bare))
		}
		rec.set(key, strings.Join(names, ","))
	}
}

// within returns the alias of a user or account that a word is, or is made of.
func (a aliases) within(word string) string {
	for _, part := range append([]string{strings.TrimFunc(word, unicode.IsPunct)}, strings.FieldsFunc(word, unicode.IsPunct)...) {
		if alias := cmp.Or(a.given[[2]string{"user", part}], a.given[[2]string{"account", part}]); alias != "" {
			return alias
		}
	}
	return ""
}

// replaceDerivedNames replaces names such as ana_3, which Slurm gives a reservation for ana.
func (a aliases) replaceDerivedNames(rec *record, kind string, keys ...string) {
	for _, key := range keys {
		names := commaList(rec.get(key))
		for i, name := range names {
			if name = withoutID(name); name != usualQOS && a.within(name) != "" {
				names[i] = a.of(kind, name)
				rec.set(key, strings.Join(names, ","))
			}
		}
	}
}

// scrub keeps an administrator's words, less names, paths and addresses.
func (a aliases) scrub(text string) string {
	words := strings.Fields(text)
	for i, word := range words {
		if words[i] = cmp.Or(a.within(word), word); strings.ContainsAny(word, "@/") {
			words[i] = "(removed)"
		}
	}
	return strings.Join(words, " ")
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
		var out strings.Builder
		if len(*list.records) == 0 && list.file != accountingFile || list.records == &c.users {
			out.WriteString(list.layout.none + "\n")
		}
		for _, rec := range *list.records {
			rec.format(&out)
		}
		add(list.file, out.String())
	}
	if c.present[configFile] {
		add(configFile, "ClusterName = cluster1\n")
		for i, value := range c.config.values {
			if value != "" {
				add(configFile, fmt.Sprintf("%s = %s\n", c.config.layout.keys[i], value))
			}
		}
	}
	// JSON's own time stamp has no place in text, so the moment is written out.
	switch clock := c.clock(); {
	case c.now != 0 && !c.nowIsUnix:
		add(nowFile, time.Unix(c.now, 0).UTC().Format(stampLayout)+"\n")
	case c.now != 0 || c.lastUpdate != 0:
		add(nowFile, fmt.Sprintln(clock.epoch-clock.zone))
	}
	return folder
}

func formatHistory(rows []*record) []byte {
	columns := slices.DeleteFunc(historyLayout().keys, func(key string) bool { return len(rows) > 0 && !rows[0].has(key) })
	text := []byte(strings.Join(columns, "|") + "\n")
	for _, row := range rows {
		fields := make([]string, len(columns))
		for i, column := range columns {
			fields[i] = row.get(column)
		}
		text = append(text, strings.Join(fields, "|")+"\n"...)
	}
	return text
}
