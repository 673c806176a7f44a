package cluster_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/whypend/whypend/cluster"
)

func slots(n int64) []cluster.Amount { return []cluster.Amount{{Resource: "slots", Value: n}} }

// small has job 1 running on n1, and jobs 2 and 3[1-2] pending.
func small() cluster.Description {
	job := func(id int64, tasks int) cluster.JobRecord {
		return cluster.JobRecord{JobSpec: cluster.JobSpec{ID: id, User: "ana", Time: 3600, Ask: cluster.Ask{MinSlots: tasks}}}
	}
	d := cluster.Description{Jobs: []cluster.JobRecord{job(1, 4), job(2, 2), job(3, 1)}}
	d.Hosts = []cluster.Host{{Name: "n1", Total: slots(4)}, {Name: "n2", Total: slots(4)}}
	d.Queues = []cluster.Queue{{Name: "low", Hosts: "n[1-2]"}, {Name: "high", Hosts: "n1", Priority: 1}}
	d.Jobs[0].Run = &cluster.RunRecord{Hosts: []cluster.HostShare{{Host: "n1"}}}
	d.Jobs[2].Elements, d.Jobs[2].Queue = []int32{1, 2}, "high"
	return d
}

func load(t *testing.T, d cluster.Description) *cluster.State {
	t.Helper()
	state, _, err := cluster.New(d)
	if err != nil {
		t.Fatal(err)
	}
	return state
}

// picture is the queue, and then the slots that are open.
func picture(state *cluster.State) string {
	var ids []string
	for waiting := range state.Queue() {
		ids = append(ids, state.Job(waiting.Ref).ID().String())
	}
	return fmt.Sprint(strings.Join(ids, " "), "; ", state.OpenSlots())
}

func TestNewNamesTheItemAtFault(t *testing.T) {
	for _, tc := range []struct {
		name  string
		spoil func(*cluster.Description)
		kind  cluster.Kind
		index int
		want  string
	}{
		{"a host twice", func(d *cluster.Description) { d.Hosts[1].Name = "n1" }, cluster.KindHost, 1, "host n1: there is already a host of that name"},
		{"a misspelt resource", func(d *cluster.Description) { d.Hosts[0].Total[0].Resource = "slot" }, cluster.KindHost, 0, `did you mean "slots"`},
		{"a total past the limit", func(d *cluster.Description) { d.Hosts[0].Total = slots(cluster.MaxTotal - 2) }, cluster.KindHost, 1, "2^62"},
		{"a queue's unknown host", func(d *cluster.Description) { d.Queues[1].Hosts = "n3" }, cluster.KindQueue, 1, `unknown host "n3"`},
		{"an id twice", func(d *cluster.Description) { d.Jobs[1].ID = 1 }, cluster.KindJob, 1, "already a job"},
		{"an array with a job's id", func(d *cluster.Description) { d.Jobs[2].ID = 2 }, cluster.KindJob, 2, "already a job"},
		{"over-commitment", func(d *cluster.Description) { d.Jobs[0].MinSlots = 5 }, cluster.KindJob, 0, "would hold 5 of slots, but it has 4"},
		{"a start to come", func(d *cluster.Description) { d.Jobs[0].Run.Start = 1 }, cluster.KindJob, 0, "in the future"},
		{"an account twice", func(d *cluster.Description) { d.Accounts = []cluster.Account{{Name: "a"}, {Name: "a"}} }, cluster.KindAccount, 1, "already an account"},
		{"accounts in a cycle", func(d *cluster.Description) {
			d.Accounts = []cluster.Account{{Name: "a", Parent: "b"}, {Name: "b", Parent: "a"}}
		}, cluster.KindAccount, 0, "cycle"},
		{"caches that spill into each other", func(d *cluster.Description) {
			d.Resources = []cluster.Resource{{Name: "a", Cache: true, Spill: "b"}, {Name: "b", Cache: true, Spill: "a"}}
		}, cluster.KindResource, 0, "spill back"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			d := small()
			tc.spoil(&d)
			_, _, err := cluster.New(d)
			item, ok := errors.AsType[*cluster.ItemError](err)
			if !ok || item.Kind != tc.kind || item.Index != tc.index || !strings.Contains(err.Error(), tc.want) {
				t.Errorf("got %v (%+v), want %q at %s %d", err, item, tc.want, tc.kind, tc.index)
			}
		})
	}
}

func TestAChangeAltersItsSnapshotAlone(t *testing.T) {
	urgent := small().Jobs[1].JobSpec
	urgent.Queue, urgent.Priority = "high", 9
	for _, tc := range []struct {
		name    string
		change  cluster.Change
		want    string
		warning string
	}{
		{"a new job takes the next id", cluster.AddJob{}, "3[1] 3[2] 2 4; 4", ""},
		{"a modified job moves in line", cluster.ModifyJob{Job: cluster.WholeJob(2), Spec: urgent}, "2 3[1] 3[2]; 4", ""},
		{"cancelling a running job frees its slots", cluster.CancelJob{Job: cluster.WholeJob(1)}, "3[1] 3[2] 2; 8", ""},
		{"cancelling an element leaves the rest", cluster.CancelJob{Job: cluster.JobID{Number: 3, Element: 1}}, "3[2] 2; 4", ""},
		{"another order sorts the queue anew", cluster.SetPolicy{Policy: cluster.Policy{Order: cluster.OrderFCFS}}, "2 3[1] 3[2]; 4", ""},
		{"a drain ends no job", cluster.PutHosts{Hosts: []cluster.Host{{Name: "n1", Total: slots(4), State: cluster.HostDrain}}}, "3[1] 3[2] 2; 4", "keep running"},
		{"a host that goes down requeues", cluster.PutHosts{Hosts: []cluster.Host{{Name: "n1", Total: slots(4), State: cluster.HostDown}}}, "3[1] 3[2] 1 2; 4", "back to the queue: 1"},
		{"a removed host leaves its queues", cluster.Remove{Kind: cluster.KindHost, Name: "n2"}, "3[1] 3[2] 2; 0", ""},
		{"a reservation names the jobs in its way", cluster.PutReservation{Reservation: cluster.Reservation{Name: "r", Hosts: "all", Start: 60, End: 120}}, "3[1] 3[2] 2; 4", "into reservation r: 1"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			original := load(t, small())
			before, changed := original.Describe(), original.Clone()
			warnings, err := changed.Apply(tc.change)
			if said := strings.Join(warnings, ""); err != nil || !strings.Contains(said, tc.warning) || tc.warning == "" && said != "" {
				t.Fatalf("got %q, %v; want the warning %q", warnings, err, tc.warning)
			}
			if got, again := picture(changed), picture(load(t, changed.Describe())); got != tc.want || again != tc.want {
				t.Errorf("got %q, and %q when described and loaded; want %q", got, again, tc.want)
			}
			if diff := cmp.Diff(before, original.Describe()); diff != "" || picture(original) != "3[1] 3[2] 2; 4" {
				t.Errorf("the original is now %q:\n%s", picture(original), diff)
			}
		})
	}
}

func TestChangesThatAreRefused(t *testing.T) {
	wider := small().Jobs[0].JobSpec
	wider.MinSlots = 2
	for want, change := range map[string]cluster.Change{
		"it is running":        cluster.ModifyJob{Job: cluster.WholeJob(1), Spec: wider},
		"is already running":   cluster.HoldJob{Job: cluster.WholeJob(1), Hold: true},
		"there is no job 3[7]": cluster.CancelJob{Job: cluster.JobID{Number: 3, Element: 7}},
		"but it has 2":         cluster.PutHosts{Hosts: []cluster.Host{{Name: "n1", Total: slots(2)}}},
		`did you mean "high"`:  cluster.Remove{Kind: cluster.KindQueue, Name: "hihg"},
		"is built in":          cluster.Remove{Kind: cluster.KindResource, Name: "mem"},
	} {
		if _, err := load(t, small()).Apply(change); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", change, err, want)
		}
	}
}

func TestParseJobID(t *testing.T) {
	for text, want := range map[string]string{"7": "7", "12[3]": "12[3]", "12_3": "12[3]", "": "", "-1": "", "7[": "", "7[]": "", "7_x": "", "7[1]_2": ""} {
		if id, err := cluster.ParseJobID(text); (err != nil) != (want == "") || err == nil && id.String() != want {
			t.Errorf("ParseJobID(%q) = %v, %v; want %q", text, id, err, want)
		}
	}
}

func TestNamesAdmit(t *testing.T) {
	for _, tc := range []struct {
		names cluster.Names
		want  []string
	}{
		{nil, []string{"ana", "bo", "cy"}},
		{cluster.Names{"ana", "bo"}, []string{"ana", "bo"}},
		{cluster.Names{"~bo"}, []string{"ana", "cy"}},
		{cluster.Names{"ana", "bo", "~bo"}, []string{"ana"}},
	} {
		got := slices.DeleteFunc([]string{"ana", "bo", "cy"}, func(name string) bool { return !tc.names.Admits(name) })
		if !slices.Equal(got, tc.want) {
			t.Errorf("%q admits %q, want %q", tc.names, got, tc.want)
		}
	}
}

func TestUsageHalvesEachHalfLife(t *testing.T) {
	const amount, halfLife = 1 << 30, 1000
	for _, elapsed := range []int64{0, 1, 500, 999, 1000, 2500, 100_000} {
		got, want := cluster.Policy{HalfLife: halfLife}.Decay(amount, elapsed), amount*math.Exp2(-float64(elapsed)/halfLife)
		if math.Abs(float64(got)-want) > 1+want/1e6 {
			t.Errorf("after %d s: got %d, want %.0f", elapsed, got, want)
		}
	}
}

func BenchmarkSnapshotOf100000HostsAndJobs(b *testing.B) {
	var d cluster.Description
	for i := range int64(100_000) {
		d.Hosts = append(d.Hosts, cluster.Host{Name: fmt.Sprint("n", i), Total: slots(8)})
		d.Jobs = append(d.Jobs, cluster.JobRecord{JobSpec: cluster.JobSpec{ID: i}})
	}
	state, _, err := cluster.New(d)
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		state.Clone()
	}
}
