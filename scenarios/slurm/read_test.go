package slurm

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/resreq"
	"github.com/whypend/whypend/scenarios/slurm/internal/values"
	"github.com/whypend/whypend/scenarios/source"
)

// A fileEdit changes a file of testdata/site. The text removed takes the file away.
type fileEdit func(name, text string) string

const removed = "\x00"

func replace(file, old, with string) fileEdit {
	return func(name, text string) string {
		if name != file {
			return text
		}
		if old == "" {
			return with
		}
		return strings.ReplaceAll(text, old, with)
	}
}

func siteFolder(t testing.TB, change fileEdit) source.Folder {
	t.Helper()
	folder, err := source.ReadFolder("testdata/site", Files())
	if err != nil {
		t.Fatal(err)
	}
	for i, file := range folder {
		if folder[i].Name = filepath.Base(file.Name); change != nil {
			folder[i].Text = []byte(change(folder[i].Name, string(file.Text)))
		}
	}
	return slices.DeleteFunc(folder, func(f source.File) bool { return string(f.Text) == removed })
}

// readFolder also checks that the model accepts what was read.
func readFolder(t testing.TB, folder source.Folder) (cluster.Description, []string) {
	t.Helper()
	d, warnings, err := Read(folder)
	if err == nil {
		_, _, err = cluster.New(d)
	}
	if err != nil {
		t.Fatal(err)
	}
	return d, warnings
}

func readSite(t testing.TB, change fileEdit) cluster.Description {
	t.Helper()
	d, _ := readFolder(t, siteFolder(t, change))
	return d
}

func describeAmounts(amounts []cluster.Amount) string {
	var items []string
	for _, a := range amounts {
		if a.Value >= values.Megabyte {
			a.Value /= values.Megabyte
		}
		items = append(items, fmt.Sprint(a.Resource, "=", a.Value))
	}
	return "(" + strings.Join(items, " ") + ")"
}

func describeJobs(d cluster.Description) []string {
	var lines []string
	for _, job := range d.Jobs {
		line := fmt.Sprint(job.ID, ":")
		if job.Elements != nil {
			line += fmt.Sprintf(" %v%%%d", job.Elements, job.Throttle)
		}
		switch {
		case job.Run == nil:
			line += " " + describeAsk(job.Ask)
		case job.Run.Ended:
			line += fmt.Sprint(" ended ", job.Run.End, " fails=", job.Fails)
		default:
			for _, share := range job.Run.Hosts {
				line += " " + share.Host + describeAmounts(share.Holds)
			}
			line += " " + describeAmounts(job.Run.Shared)
		}
		if job.After != nil {
			line += fmt.Sprint(" after ", job.After.Conditions)
		}
		if job.Hold {
			line += " held"
		}
		if job.Begin != 0 {
			line += fmt.Sprint(" begin ", job.Begin)
		}
		lines = append(lines, line)
	}
	return lines
}

func wantEqual[T any](t *testing.T, got, want T) {
	t.Helper()
	byText := cmp.Comparer(func(a, b *resreq.Requirement) bool { return a.String() == b.String() })
	if diff := cmp.Diff(want, got, byText); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestReadJobs(t *testing.T) {
	d := readSite(t, nil)
	wantEqual(t, describeJobs(d), []string{
		"10: c1(slots=8 mem=8000) c2(slots=2 mem=2000) (solver_host=2)",
		"11: g1(slots=8 mem=40000 gpu=2 gpu.1g.10gb=2) c1(slots=2 mem=2000) ()",
		"13: ended -120 fails=true",
		"14: ended -60 fails=false",
		"15: 1 rusage[mem=1000M/slot] span[hosts=1] after [{ok 13} {any 11}]",
		"16: [1 3 5 7 9]%2 1 rusage[mem=1000M/slot] span[hosts=1]",
		"17: 1-2 rusage[mem=1000M/slot] span[ptile=1:block=1] held",
		"18: 20 rusage[mem=1000M/slot] begin 3600",
		"19: 8 rusage[mem=40000M/host,gpu.a100=2/host] span[hosts=1]",
	})
	running, after, scan := d.Jobs[0], d.Jobs[4], d.Jobs[5]
	wantEqual(t, fmt.Sprint(running.Name, running.Submit, running.Run.Start, running.Time), fmt.Sprint("ferns, take 2", -2*values.Hour, -values.Hour, 4*values.Hour))
	wantEqual(t, *scan.Notes, cluster.Notes{Reason: "Resources", Estimate: new(int64(3 * values.Hour)), Options: []string{"--mem-per-cpu=1000M"}})
	if after.Req != scan.Req {
		t.Error("equal requirements are not shared")
	}
}

func TestReadSetup(t *testing.T) {
	d, warnings := readFolder(t, siteFolder(t, nil))
	var lines []string
	add := func(items ...any) { lines = append(lines, strings.TrimSpace(fmt.Sprintln(items...))) }
	for _, h := range d.Hosts {
		add(h.Name, describeAmounts(h.Total), describeAmounts(h.Unlisted), h.Threads, h.Weight, h.State, h.Reason)
	}
	for _, q := range d.Queues {
		add(q.Name, q.Hosts, q.Priority, q.MaxTime/values.Hour, q.Accounts, q.Defaults.Req)
	}
	for _, v := range d.Reservations {
		add(v.Name, v.Hosts, v.Start/values.Hour, v.End/values.Hour, v.Every/values.Hour, v.Users, v.Accounts)
	}
	for _, l := range d.Limits {
		add(l.Name, describeAmounts(l.Max), describeAmounts(l.Unlisted), l.MaxTime/values.Hour, l.Users, l.Accounts, l.Queues, l.QOS, l.ExemptQueues, l.ExemptQOS)
	}
	for _, a := range d.Accounts {
		add(a.Name, "under", a.Parent, a.Users)
	}
	add(d.Resources[len(d.Resources)-1].Unlisted, d.Policy.Backfill, d.Policy.Depth)
	wantEqual(t, lines, []string{
		"c1 (slots=16 mem=32000) (slots=2) 2 1 ok",
		"c2 (slots=16 mem=32000) () 2 1 drain ask marta: Weight=9 is wrong",
		"g1 (slots=32 mem=256000 gpu=6 gpu.a100=2 gpu.1g.10gb=4 scratch=2097152) () 0 10 ok",
		"cpu c[1-2] 1 168 [] rusage[mem=1000M/slot]",
		"gpu g1 5 24 [~botany] rusage[mem=2000M/slot]",
		"outage c[1-2],g1 24 30 0 [] []",
		"class c1 2 4 24 [~oskar] [botany]",
		"qos-normal-per-user (slots=24) () 0 [] [] [] [normal] [] []",
		"qos-normal-per-user-gpu (gpu=1) () 0 [] [] [] [normal] [gpu] []",
		"qos-normal-per-job () () 48 [] [] [] [normal] [] []",
		"qos-gpus-per-user (jobs=2 gpu=4 gpu.a100=2) () 0 [] [] [gpu] [] [] []",
		"account-sciences-group (slots=30) (slots=2) 0 [] [sciences] [] [] [] []",
		"user-marta (jobs=3) () 0 [marta] [botany] [] [] [gpu] [gpus]",
		"root under  [root]", "sciences under root [root]", "botany under sciences [marta]", "optics under sciences [oskar]",
		"1 conservative 300",
	})
	wantEqual(t, warnings, []string{"nodes that a partition names, but that are not listed, are left out (g2)",
		"some of what is in use belongs to no listed running job, and is taken never to come free (on c1)"})
}

func TestTheNodeHasTheLastWord(t *testing.T) {
	for _, tc := range []struct {
		name   string
		change fileEdit
		want   string
	}{
		{"a job that has ended since is trimmed", replace(nodesFile, "CPUAlloc=2 ", "CPUAlloc=0 LastBusyTime=2030-03-01T11:59:58 "), "10: c1(slots=8 mem=8000) c2(mem=2000) (solver_host=2)"},
		{"without -d a job fills what others leave", replace(jobsFile, "     Nodes=", "     Other="), "10: c1(slots=8 mem=8000) c2(slots=2 mem=2000) (solver_host=2)"},
	} {
		t.Run(tc.name, func(t *testing.T) { wantEqual(t, describeJobs(readSite(t, tc.change))[0], tc.want) })
	}
}

func TestPastedCapturesReadAlike(t *testing.T) {
	clean := readSite(t, nil)
	for name, change := range map[string]fileEdit{
		"CRLF":      func(_, text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"prompts":   func(_, text string) string { return "[me@login ~]$ scontrol show it\n\n" + text + "[me@login ~]$ \n" },
		"no indent": func(_, text string) string { return strings.ReplaceAll(text, "\n   ", "\n") },
		"indented":  func(_, text string) string { return "\t" + strings.ReplaceAll(text, "\n", "\n\t") },
		"one line": func(name, text string) string {
			text = strings.Replace(text, " TresPerNode=gres:gpu:9\nJobId=99", "", 1)
			return strings.ReplaceAll(text, "\n   ", " ")
		},
	} {
		t.Run(name, func(t *testing.T) { wantEqual(t, readSite(t, change), clean) })
	}
}

func TestBadFiles(t *testing.T) {
	cut := func(file, at string) fileEdit {
		return func(name, text string) string {
			if name == file {
				return text[:strings.LastIndex(text, at)]
			}
			return text
		}
	}
	for _, tc := range []struct {
		change fileEdit
		want   string
	}{
		{replace(nodesFile, "", "\n"), "nodes.txt: is empty; expected the output of `scontrol show nodes`"},
		{replace(jobsFile, "", "JOBID PARTITION NAME\n7 cpu x\n"), "jobs.txt:1: expected the output of `scontrol -d show jobs`"},
		{cut(nodesFile, "State="), "nodes.txt:26: node g1 has no State"},
		{cut(jobsFile, "MinCPUsNode"), "job 19 has no Licenses"},
		{replace(nodesFile, "RealMemory=", "RealMemory=many"), `nodes.txt:1: node c1: RealMemory="many`},
		{replace(configFile, "", "nonsense"), "config.txt: expected the output of `scontrol show config`"},
		{replace(accountingFile, "", "nonsense"), "assoc_mgr.txt:1: expected the output"},
		{replace(nowFile, "", "noon"), "now.txt: expected the time"},
	} {
		t.Run(tc.want, func(t *testing.T) {
			if _, _, err := Read(siteFolder(t, tc.change)); err == nil || !strings.Contains(err.Error(), tc.want) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestGaps(t *testing.T) {
	for want, change := range map[string]fileEdit{
		"has no assoc_mgr.txt":    replace(accountingFile, "", removed),
		"has no licenses.txt":     replace(licensesFile, "", removed),
		"PrivateData":             replace(configFile, "= none", "= jobs"),
		"no job preempts another": replace(configFile, "= OFF", "= REQUEUE\nPreemptType = preempt/qos"),
		"AllowGroups":             replace(partitionsFile, "AllowGroups=ALL", "AllowGroups=lab"),
		"energy":                  replace(accountingFile, "billing=N", "energy=90"),
		"is cut off":              replace(jobsFile, "1-9:2%2", "1,3,5..."),
		"SLURM_TIME_FORMAT":       replace(jobsFile, "SubmitTime=2030-03-01T10:00:00", "SubmitTime=the ides"),
	} {
		t.Run(want, func(t *testing.T) {
			d, warnings := readFolder(t, siteFolder(t, change))
			wantOneContaining(t, warnings, want)
			wantOneContaining(t, d.Origin.Gaps, want)
		})
	}
}

func TestHostState(t *testing.T) {
	for text, want := range map[string]cluster.HostState{
		"IDLE+CLOUD+POWERED_DOWN": cluster.HostOK, "MIXED+PLANNED": cluster.HostOK, "IDLE+NOT_RESPONDING+POWERING_UP": cluster.HostOK,
		"IDLE*": cluster.HostDown, "DOWN+DRAIN": cluster.HostDown, "FUTURE": cluster.HostDown, "idle+INVALID_REG": cluster.HostDrain,
	} {
		if got := hostState(text); got != want {
			t.Errorf("hostState(%q) = %v, want %v", text, got, want)
		}
	}
}

func TestRelativeTimes(t *testing.T) {
	noon := clock{epoch: readSite(t, nil).Origin.Epoch} // on a Friday
	for text, want := range map[string]int64{
		"14:24:00": 2*values.Hour + 24*values.Minute, "Tomorr 12:00": values.Day, "Ystday 12:00": -values.Day, "Mon 12:00": 3 * values.Day, "11 Mar 12:00": 10 * values.Day,
		fmt.Sprint(noon.epoch + 5): 5,
	} {
		if got, ok := noon.since(text); !ok || got != want {
			t.Errorf("since(%q) = %d, %v; want %d", text, got, ok, want)
		}
	}
}

const (
	oldNodesJSON = `{"nodes": [{"name": "n1", "state": "mixed", "state_flags": ["DRAIN"], "cpus": 8, "alloc_cpus": 6, "real_memory": 9000,
		"alloc_memory": 600, "features": "a,b", "gres": "gpu:t4:2", "gres_used": "gpu:t4:1(IDX:0)", "partitions": ["p"]}]}`
	oldJobsJSON = `{"jobs": [{"job_id": 1, "job_state": "RUNNING", "partition": "p", "nodes": "n1", "cpus": 6, "node_count": 1, "submit_time": 1900000000,
		"start_time": 1900000000, "time_limit": 60, "array_task_id": null, "array_job_id": 0, "gres_detail": ["gpu:t4:1(IDX:0)"],
		"job_resources": {"nodes": "n1", "allocated_nodes": {"0": {"memory": 600, "cpus": 6}}}},
		{"job_id": 2, "job_state": "PENDING", "partition": "p", "cpus": 4, "tasks": 4, "node_count": 2, "max_nodes": 2, "priority": 0, "array_job_id": 2,
		"array_task_string": "3-4", "array_max_tasks": 1, "memory_per_cpu": 100, "memory_per_node": null, "tres_per_node": "gpu:1"}]}`
	newNodesJSON = `{"nodes": [{"name": "n1", "state": ["MIXED", "DRAIN"], "cpus": 9, "effective_cpus": 8, "alloc_cpus": 6, "real_memory": 9500,
		"specialized_memory": 500, "alloc_memory": 600, "features": ["a", "b"], "gres": "gpu:t4:2(S:0)", "gres_used": "gpu:t4:1(IDX:0)", "partitions": ["p"]}]}`
	newJobsJSON = `$ scontrol show jobs --json
{"jobs": [{"job_id": 1, "job_state": ["RUNNING"], "partition": "p", "nodes": "n1", "cpus": {"set": true, "number": 6},
		"start_time": {"set": true, "number": 1900000000}, "time_limit": {"set": true, "infinite": false, "number": 60}, "gres_detail": ["gpu:t4:1(IDX:0)"],
		"job_resources": {"nodes": {"allocation": [{"name": "n1", "cpus": {"count": 6}, "memory": {"allocated": 600}}]}}},
		{"job_id": 2, "job_state": ["PENDING"], "partition": "p", "tasks": {"set": true, "number": 4}, "node_count": {"set": true, "number": 2},
		"max_nodes": {"set": true, "number": 2}, "priority": {"set": true, "number": 0}, "array_job_id": {"set": true, "number": 2},
		"array_task_string": "3-4%1", "tasks_per_core": {"set": false, "infinite": true, "number": 1}, "memory_per_cpu": {"set": true, "number": 100},
		"memory_per_node": {"set": false, "number": 7}, "tres_per_node": "gres/gpu:1"}]}`
	partitionsJSON = `{"partitions": [{"name": "p", "nodes": {"configured": "n[1-2]"}, "priority": {"tier": 3}, "partition": {"state": ["DOWN"]},
		"maximums": {"time": {"set": true, "number": 120}, "nodes": {"infinite": true}},
		"defaults": {"memory_per_cpu": -9223372036854775296, "partition_memory_per_cpu": {"set": true, "number": 512}}}]}`
)

func TestJSON(t *testing.T) {
	for name, files := range map[string][2]string{"21.08": {oldNodesJSON, oldJobsJSON}, "24.11": {newNodesJSON, newJobsJSON}} {
		t.Run(name, func(t *testing.T) {
			folder := source.Folder{{Name: "nodes.json", Text: []byte(files[0])}, {Name: "jobs.json", Text: []byte(files[1])},
				{Name: "partitions.json", Text: []byte(partitionsJSON)}}
			anonymous, err := Anonymize(folder)
			if err != nil {
				t.Fatal(err)
			}
			for _, folder := range []source.Folder{folder, anonymous} {
				d, _ := readFolder(t, folder)
				host, queue := d.Hosts[0], d.Queues[0]
				wantEqual(t, append(describeJobs(d),
					fmt.Sprintln(describeAmounts(host.Total), host.State, len(host.Attrs), d.Origin.Epoch, d.Jobs[0].Time),
					fmt.Sprintln(queue.Hosts, queue.Priority, queue.MaxTime, queue.Stopped, queue.Defaults.Req)), []string{
					"1: n1(slots=6 mem=600 gpu=1 gpu.t4=1) ()",
					"2: [3 4]%1 4 rusage[mem=100M/slot,gpu=1/host] span[hosts=2] held",
					"(slots=8 mem=9000 gpu=2 gpu.t4=2) drain 2 1900000000 3600\n",
					"n1 3 7200 true rusage[mem=512M/slot]\n",
				})
			}
		})
	}
	for _, text := range []string{"", oldNodesJSON[:40], oldJobsJSON, `{"nodes": 3}`, `{"nodes": [{}]}`} {
		_, _, err := Read(source.Folder{{Name: "nodes.json", Text: []byte(text)}})
		if err == nil || !strings.Contains(err.Error(), "nodes.json") || !strings.Contains(err.Error(), "scontrol show nodes --json") {
			t.Errorf("nodes.json of %q gave %v", text, err)
		}
	}
}

func TestHistory(t *testing.T) {
	d, warnings, err := ReadHistory(siteFolder(t, nil))
	if err == nil {
		_, _, err = cluster.New(d)
	}
	if err != nil {
		t.Fatal(err)
	}
	lines := describeJobs(d)
	for _, job := range d.Jobs {
		lines = append(lines, fmt.Sprint(job.Submit, *job.Notes.RealStart, job.Runtime, job.Time, job.Fails))
	}
	wantEqual(t, lines, []string{
		"3: 8 select[intel || amd] rusage[mem=1000M/slot] span[hosts=2]",
		"4: [7]%0 4 rusage[mem=20G/host,gpu.a100=1/host] span[hosts=1] begin 5400",
		"0 600 3600 7200 false",
		"3600 7200 30 3600 true",
	})
	wantOneContaining(t, warnings, "never started are left out of the replay (1)")
	if slices.ContainsFunc(d.Hosts, func(h cluster.Host) bool { return h.State != cluster.HostOK || h.Unlisted != nil }) {
		t.Errorf("hosts are not all up and empty: %v", d.Hosts)
	}
}

func TestAnonymize(t *testing.T) {
	namedAfterUser := replace(reservationsFile, "=class", "=marta_1")
	folder, err := Anonymize(siteFolder(t, namedAfterUser))
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range folder {
		for _, secret := range []string{"marta", "oskar", "botany", "optics", "sciences", "ferns", "/home", "example.org", "admin7", "hill", "staff", "1001"} {
			if strings.Contains(string(file.Text), secret) {
				t.Errorf("%s still has %q", file.Name, secret)
			}
		}
	}
	// With the names put back, it must be the capture that it came from.
	restore := strings.NewReplacer("user1", "marta", "user2", "oskar", "account1", "botany", "account2", "optics", "account3", "sciences",
		"ask user1", "ask marta:", "job1", "ferns, take 2", "job2", "pair", "job3", "broke", "job4", "fine", "job5", "after", "job6", "scan", "job7", "range",
		"job8", "guess", "job9", "untried", "reservation1", "marta_1")
	for i := range folder {
		folder[i].Text = []byte(restore.Replace(string(folder[i].Text)))
	}
	for _, read := range []func(source.Folder) (cluster.Description, []string, error){Read, ReadHistory} {
		want, _, _ := read(siteFolder(t, namedAfterUser))
		got, _, err := read(folder)
		if err != nil {
			t.Fatal(err)
		}
		wantEqual(t, got, want)
	}
}
