package lsf

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/source"
)

func siteFolder(t testing.TB) source.Folder {
	t.Helper()
	folder, err := source.ReadFolder("testdata/site", Files())
	if err != nil {
		t.Fatal(err)
	}
	return folder
}

// edited returns the sample capture with one file changed; nil removes the file.
func edited(t testing.TB, name string, edit func(string) string) source.Folder {
	var folder source.Folder
	for _, file := range siteFolder(t) {
		if !strings.HasSuffix(file.Name, "/"+name) && file.Name != name {
			folder = append(folder, file)
		} else if edit != nil {
			folder = append(folder, source.File{Name: name, Text: []byte(edit(string(file.Text)))})
		}
	}
	return folder
}

func replace(old, with string) func(string) string {
	return func(text string) string { return strings.Replace(text, old, with, 1) }
}

func become(text string) func(string) string { return func(string) string { return text } }

func cutAt(mark string) func(string) string {
	return func(text string) string { return text[:strings.LastIndex(text, mark)] }
}

func mustRead(t testing.TB, folder source.Folder) (cluster.Description, []string) {
	t.Helper()
	d, warnings, err := Read(folder)
	if err != nil {
		t.Fatal(err)
	}
	if _, _, err := cluster.New(d); err != nil {
		t.Fatal(err)
	}
	return d, warnings
}

// fields prints KEY=VALUE for each pair whose value is not the zero one.
func fields(pairs ...any) string {
	var words []string
	for pair := range slices.Chunk(pairs, 2) {
		if text := fmt.Sprint(pair[1]); !slices.Contains([]string{"", "0", "false", "[]", "<nil>", "0-0"}, text) {
			words = append(words, fmt.Sprintf("%s=%s", pair[0], text))
		}
	}
	return strings.Join(words, " ")
}

func jobLine(j cluster.JobRecord) string {
	return fields("job", j.ID, "elements", j.Elements, "throttle", j.Throttle, "name", j.Name, "account", j.Account, "queue", j.Queue,
		"slots", fmt.Sprintf("%d-%d", j.MinSlots, j.MaxSlots), "req", j.Req, "hosts", j.Hosts, "time", j.Time, "begin", j.Begin,
		"hold", j.Hold, "exclusive", j.Exclusive, "priority", j.Priority, "reservation", j.Reservation, "after", j.After)
}

// outline prints all of a description that decides anything.
func outline(d cluster.Description) string {
	lines := []string{fields("epoch", d.Origin.Epoch, "unit", d.LSF.Unit, "pertask", d.LSF.PerTask)}
	for _, r := range d.Resources {
		lines = append(lines, fields("resource", r.Name, "total", r.Total, "unlisted", r.Unlisted))
	}
	for _, h := range d.Hosts {
		lines = append(lines, fields("host", h.Name, "state", h.State, "total", h.Total, "unlisted", h.Unlisted, "over", h.Oversubscribed, "attrs", h.Attrs))
	}
	for _, q := range d.Queues {
		lines = append(lines, fields("queue", q.Name, "hosts", q.Hosts, "priority", q.Priority, "time", q.Defaults.Time, "maxtime", q.MaxTime,
			"maxhosts", q.MaxHosts, "users", q.Users, "stopped", q.Stopped, "req", q.Defaults.Req))
	}
	for _, l := range d.Limits {
		lines = append(lines, fields("limit", l.Name, "per", uint8(l.Per), "users", l.Users, "accounts", l.Accounts, "queues", l.Queues, "hosts", l.Hosts, "max", l.Max, "unlisted", l.Unlisted))
	}
	for _, r := range d.Reservations {
		lines = append(lines, fields("reservation", r.Name, "hosts", r.Hosts, "start", r.Start, "end", r.End, "users", r.Users))
	}
	for _, j := range d.Jobs {
		lines = append(lines, jobLine(j)+" "+fields("user", j.User, "submit", j.Submit))
		if j.Run != nil {
			var on []string
			for _, share := range j.Run.Hosts {
				on = append(on, fmt.Sprintf("{%s %d %v}", share.Host, share.Slots, share.Holds))
			}
			lines = append(lines, fields("start", j.Run.Start, "on", on, "shared", j.Run.Shared))
		}
	}
	return strings.Join(lines, "\n") + "\n"
}

func TestReadSite(t *testing.T) {
	d, warnings := mustRead(t, siteFolder(t))
	want, err := source.Read("testdata/site.golden")
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want.Text), outline(d)+strings.Join(warnings, "\n")+"\n"); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
	if polish, mount := d.Jobs[3], d.Jobs[4]; polish.Req == nil || polish.Req != mount.Req {
		t.Errorf("%s and %s do not share their requirement", polish.Name, mount.Name)
	}
}

func TestReadVariations(t *testing.T) {
	for _, tc := range []struct {
		name, file string
		edit       func(string) string
		want       string // in the outline or the warnings
	}{
		{"a full host that is only called closed", hostsFile, replace("ok               4    8      6", "closed 4 8 8"), "host=b1 state=ok"},
		{"a host with room that is only called closed", hostsFile, replace("ok   ", "closed"), "host=b1 state=drain"},
		{"closed_LIM is down", hostsFile, replace("closed_Busy", "closed_LIM"), "host=b3 state=down"},
		{"more jobs than slots", hostsFile, replace("4    8      6", "4 2 6"), "over=true"},
		{"no lshosts: features are not tested", machinesFile, nil, "name=polish account=telescope queue=batch slots=2-2 req=span[hosts=1]"},
		{"no lshosts: memory is not held", machinesFile, nil, "on=[{b1 3 [{slots 3}]}"},
		{"no bqueues", queuesFile, nil, "queue=batch hosts=all\n"},
		{"no bmgroup", hostGroupsFile, nil, "queue=accel hosts=all "},
		{"no bugroup", userGroupsFile, nil, "is open to everyone"},
		{"no now.txt: the newest job is now", nowFile, nil, "user=tycho submit=-1800"},
		{"an empty job list", jobsFile, become("No unfinished job found\n"), "host=b1 state=ok total=[{slots 8} {mem 34359738368}] unlisted=[{slots 6}]"},
		{"an empty file is named", jobsFile, become(""), "bjobs.json is empty"},
		{"no reservation", reservationsFile, become("No reservation found\n"), "the reservation of job 14, 15 is not modelled"},
		{"the one-line queue table", queuesFile, become("QUEUE_NAME PRIO STATUS MAX JL/U\nbatch 5 Closed:Active - 3\n"), "limit=batch-slots-per-user per=1 queues=[batch] max=[{slots 3}]"},
		{"a licence that is checked out", sharedFile, replace("3.0", "0.0"), "resource=solver total=3\n"},
		{"a failed job holds its dependant", jobsFile, replace(`"DONE"`, `"EXIT"`), "after=&{[{ok 10} {ok 11}] false}"},
		{"a name for each slot", jobsFile, replace("3*b1:2*b2", "b1:b1:b2:b1:b2"), "on=[{b1 3 "},
		{"a host that is not listed", jobsFile, replace("2*b2", "2*far"), "jobs run on far"},
		{"members hold their own amounts", jobsFile, replace("select[type == local] order[r15s:pg] rusage[mem=2.00:solver=2.00/job]", "3*{rusage[mem=1]} + 2*{span[hosts=1]}"), "{mem 3221225472}]} {b2 2 [{slots 2}]}]"},
		{"a requirement that cannot be read", jobsFile, replace("select[ssd] ", "select[ssd "), "part of the requirement of job 13"},
		{"a date that cannot be read", jobsFile, replace("Dec 31 22:00", "yesterday"), "SUBMIT_TIME of job 10"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			d, warnings := mustRead(t, edited(t, tc.file, tc.edit))
			if got := outline(d) + strings.Join(warnings, "\n"); !strings.Contains(got, tc.want) {
				t.Errorf("no %q in:\n%s", tc.want, got)
			}
		})
	}
}

func TestReadRefuses(t *testing.T) {
	for _, tc := range []struct {
		name, file string
		edit       func(string) string
		want       string
	}{
		{"no bhosts", hostsFile, nil, "needs bhosts.txt"},
		{"empty bhosts", hostsFile, become(""), "bhosts.txt: lists no host"},
		{"bhosts cut short", hostsFile, cutAt("12"), "bhosts.txt:6: expected a whole row"},
		{"names cut short", hostsFile, replace("b2", "b1"), "bhosts.txt:3: two hosts are called \"b1\"; without -w"},
		{"a word for a number", hostsFile, replace("12", "many"), "bhosts.txt:6: expected a whole number or - under MAX"},
		{"lshosts cut short", machinesFile, cutAt("fast"), "lshosts.txt:2: expected a whole row"},
		{"a bad size", machinesFile, replace("32G", "32Q"), "lshosts.txt:2: maxmem"},
		{"bqueues cut short", queuesFile, cutAt("USERS"), `queue "batch": expected a HOSTS: line`},
		{"blimits cut short", limitsFile, cutAt("End"), "blimits.txt:14: expected End Limit"},
		{"bjobs cut short", jobsFile, cutAt("align"), "bjobs.json:11: expected the JSON"},
		{"another program's JSON", jobsFile, become(`{"jobs": []}`), "bjobs.json:1: expected the output of `bjobs -json"},
		{"a bad unit", paramsFile, replace("=GB", "=lots"), "params.txt:4: expected a unit"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			if _, _, err := Read(edited(t, tc.file, tc.edit)); err == nil || !strings.Contains(err.Error(), tc.want) {
				t.Errorf("got %v, want %q", err, tc.want)
			}
		})
	}
	for _, name := range Files() {
		t.Run("another command's output in "+name, func(t *testing.T) {
			_, _, err := Read(edited(t, name, become("JOBID USER STAT\n7 ana RUN\n")))
			if want := name + ":1: expected the output of"; err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		})
	}
}

func TestPastedCaptureReadsClean(t *testing.T) {
	clean, cleanWarnings := mustRead(t, siteFolder(t))
	for _, prompt := range []string{"$", "[ana@login1 ~]$", "(base) ana@login1:~/work$", "login1>", "ana@mac ~ %"} {
		folder := siteFolder(t)
		for i, file := range folder {
			text := "\n" + prompt + " command -w\n" + strings.ReplaceAll(string(file.Text), "\n", " \n\n") + prompt + " "
			folder[i].Text = []byte(strings.ReplaceAll(text, "\n", "\r\n"))
		}
		pasted, warnings := mustRead(t, folder)
		if diff := cmp.Diff(outline(clean), outline(pasted)) + cmp.Diff(cleanWarnings, warnings); diff != "" {
			t.Errorf("prompt %q: -clean +pasted:\n%s", prompt, diff)
		}
	}
}

func TestAnonymize(t *testing.T) {
	folder, err := Anonymize(siteFolder(t))
	if err != nil {
		t.Fatal(err)
	}
	private := regexp.MustCompile(`rosalind|tycho|optics|telescope|grind|lens|polish|mount|align|example\.org`)
	for _, file := range folder {
		if word := private.Find(file.Text); word != nil {
			t.Errorf("%s still holds %q", file.Name, word)
		}
	}
	before, beforeWarnings := mustRead(t, siteFolder(t))
	after, afterWarnings := mustRead(t, folder)
	rename := strings.NewReplacer("tycho#1", "reservation1", "system#2", "reservation2", "tycho#3", "reservation3",
		"rosalind", "user2", "tycho", "user3", "telescope", "project2", "optics_share", "limit1", "blade_total", "limit2",
		"grind_a", "set1_job1", "lens scan", "job3", "polish", "job4", "mount", "job5", "align", "job6")
	want := rename.Replace(outline(before) + strings.Join(beforeWarnings, "\n"))
	if diff := cmp.Diff(want, outline(after)+strings.Join(afterWarnings, "\n")); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

// FuzzRead changes one file of a capture. Printing what was parsed loses no host or job.
func FuzzRead(f *testing.F) {
	site := siteFolder(f)
	for i, file := range site {
		f.Add(uint8(i), file.Text)
	}
	f.Fuzz(func(t *testing.T, which uint8, text []byte) {
		folder := slices.Clone(site)
		folder[int(which)%len(folder)].Text = bytes.ToValidUTF8(text, nil)
		d, _, err := Read(folder)
		if err != nil {
			return
		}
		_, _, _ = cluster.New(d) // it may refuse a name or an amount, but not panic
		printed, err := Anonymize(folder)
		if err != nil {
			t.Fatalf("read, but not anonymized: %v", err)
		}
		again, _, err := Read(printed)
		if err != nil {
			t.Fatalf("the anonymized capture cannot be read: %v", err)
		}
		if len(again.Hosts) != len(d.Hosts) || len(again.Jobs) != len(d.Jobs) {
			t.Fatalf("before:\n%s\nafter:\n%s", outline(d), outline(again))
		}
	})
}
