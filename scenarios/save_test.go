package scenarios

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/resreq"
	"github.com/whypend/whypend/scenarios/source"
)

// The sample of version 1 must load for ever, and is just what Save writes.
func TestVersion1Sample(t *testing.T) {
	want, err := os.ReadFile("testdata/version1.yaml")
	if err != nil {
		t.Fatal(err)
	}
	state := mustLoad(t, "testdata/version1.yaml", Options{})
	for _, name := range []string{"s.yaml", "s.json"} {
		path := filepath.Join(t.TempDir(), name)
		if err := Save(path, state.Describe()); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(string(want), saved(mustLoad(t, path, Options{}))); diff != "" {
			t.Errorf("through %s: %s", name, diff)
		}
	}
	if err := Save(filepath.Join(t.TempDir(), "s.txt"), state.Describe()); err == nil {
		t.Error("a name that says no format was accepted")
	}
}

func TestSaveCountsFromNow(t *testing.T) {
	element := func(index int32) job {
		return job{JobSpec: cluster.JobSpec{ID: 2, User: "bo", Submit: 7200, Begin: 9000}, Elements: []int32{index}}
	}
	d := cluster.Description{
		Now: 3600,
		Setup: cluster.Setup{
			Origin:       cluster.Origin{Epoch: 86400},
			Reservations: []cluster.Reservation{{Name: "r", Hosts: "n1", End: cluster.Forever}},
		},
		Usage:  []cluster.PastUsage{{User: "ana", Amount: 5, At: 60}},
		Caches: []cluster.CacheEntry{{Key: "k", Host: "n1", Resource: "mem", Units: 1024}},
		Jobs: []job{{
			JobSpec: cluster.JobSpec{ID: 1, User: "ana", Time: cluster.Forever, Notes: &cluster.Notes{Estimate: new(int64(3600))}},
			Run:     &cluster.RunRecord{Start: 600, Ended: true, End: 3600, Hosts: []cluster.HostShare{{Host: "n1"}, {Host: "n2"}}},
		}, element(1), element(2), element(3), {
			JobSpec: cluster.JobSpec{ID: 3, User: "cy"},
			Run:     &cluster.RunRecord{NoticeEnds: new(int64(3900)), Hosts: []cluster.HostShare{{Host: "n1"}}},
		}},
	}
	const want = `version: 1
origin: {epoch: "1970-01-02T01:00:00"}
reservations:
  - {name: r, hosts: n1, start: -1h}
usage:
  - {user: ana, slot_seconds: 5, at: -59m}
caches:
  - {key: k, host: n1, resource: mem, units: 1K, used: -1h}
jobs:
  - {id: 1, user: ana, time: unlimited, running_on: "n[1-2]", start: -50m, end: 0s, submit: -1h, notes: {estimate: 0s}}
  - {id: 2, user: bo, array: "1-3", begin: 1h30m, submit: 1h}
  - {id: 3, user: cy, running_on: n1, start: -1h, notice_ends: 5m}
`
	for range 2 { // the second time shows that d was left alone
		if diff := cmp.Diff(want, string(Marshal(d))); diff != "" {
			t.Fatal(diff)
		}
	}
}

// A filler gives every field of a description a random value, by reflection,
// so that a field added to the model without a key fails the round trip.
type filler struct {
	*rand.Rand
	serial int
}

func pick[T any](f *filler, choices ...T) T { return choices[f.IntN(len(choices))] }

func (f *filler) fill(v reflect.Value) {
	if special := f.special(v.Interface()); special != nil {
		v.Set(reflect.ValueOf(special))
		return
	}
	switch v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			if f.IntN(4) > 0 {
				f.fill(v.Field(i))
			}
		}
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		f.fill(v.Elem())
	case reflect.Slice:
		n := 1 + f.IntN(3)
		v.Set(reflect.MakeSlice(v.Type(), n, n))
		for i := range n {
			f.fill(v.Index(i))
		}
	case reflect.String:
		f.serial++
		v.SetString(fmt.Sprint(pick(f, "n", "~é", "#a:", `"q\`, "0", "😀"), f.serial))
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Uint8:
		v.SetUint(1)
	case reflect.Float64:
		v.SetFloat(f.Float64())
	default:
		v.SetInt(1 + f.Int64N(900))
	}
}

func (f *filler) special(example any) any {
	switch example.(type) {
	case cluster.Per:
		return cluster.Per(f.IntN(32))
	case []cluster.Amount:
		return []cluster.Amount{{Resource: "slots", Value: 1 + f.Int64N(3)}, {Resource: "mem", Value: 1 + f.Int64N(1<<40)}}[f.IntN(2):]
	case []cluster.Weight:
		return []cluster.Weight{{Resource: "mem", PerUnit: f.Float64()}}
	case []cluster.Attr:
		return []cluster.Attr{{Name: pick(f, "null", "a b", "7", "<<"), Value: pick(f, resreq.NumberValue(1), resreq.NumberValue(-2.5),
			resreq.SizeValue(0), resreq.SizeValue(3<<30), resreq.TextValue("true"), resreq.TextValue("8g"), resreq.TextValue("null"), resreq.TextValue(""))}}
	case []int32:
		return pick(f, []int32{0}, []int32{1, 2, 3, 7}, []int32{2, 4, 6, 7, 9})
	case *resreq.Requirement:
		req, _, _ := resreq.Parse("select[slots>1] rusage[mem=3G/task] span[ptile=2]", (&cluster.Setup{}).Site())
		return req
	case *cluster.Dependency:
		return &cluster.Dependency{Either: f.IntN(2) == 0, Conditions: []cluster.Condition{
			{Kind: cluster.AfterStart, Job: cluster.JobID{Number: 4, Element: 2}}, {Kind: cluster.Singleton}}}
	}
	return nil
}

// fillInEach fills a required field, which fill may have skipped, in each item of a list.
func (f *filler) fillInEach(list any, field string) {
	for _, item := range reflect.ValueOf(list).Seq2() {
		f.fill(item.FieldByName(field))
	}
}

// description returns a random description that keeps the model's rules between fields.
func (f *filler) description() (d cluster.Description) {
	f.fill(reflect.ValueOf(&d).Elem())
	named := func(name *string) { f.fill(reflect.ValueOf(name).Elem()) }
	for i := range d.Resources {
		r := &d.Resources[i]
		if named(&r.Name); !r.Shared {
			r.Total = 0
		}
	}
	for _, list := range []any{d.Hosts, d.Queues, d.Limits, d.Reservations, d.Accounts, d.Users, d.QOS, d.AccrualLimits, d.Topology.Switches, d.Topology.Blocks} {
		f.fillInEach(list, "Name")
	}
	f.fillInEach(d.Members, "User")
	if d.Ranked != nil {
		f.fillInEach(d.Ranked.Factors, "User")
	}
	for i := range d.Caches {
		c := &d.Caches[i]
		c.Key, c.Host, c.Resource, c.Units = "k", "h", "mem", c.Units+1
	}
	for i := range d.Jobs {
		j := &d.Jobs[i]
		j.ID, j.MinSlots, j.MaxSlots = int64(i), j.MinSlots+1, j.MinSlots+1+j.MaxSlots
		if j.Notes != nil {
			named(&j.Notes.Reason)
		}
		if j.Run == nil {
			continue
		}
		j.Submit = j.Run.Start - 1
		if !j.Run.Ended {
			j.Run.End = 0
		}
		for k := range j.Run.Hosts {
			named(&j.Run.Hosts[k].Host)
			if j.Run.Hosts[k].Holds == nil {
				j.Run.Hosts[k].Kept, j.Run.Hosts[k].Binding = 0, cluster.Binding{}
			}
		}
	}
	return d
}

func TestSaveLosesNothing(t *testing.T) {
	sameText := cmp.Comparer(func(a, b *resreq.Requirement) bool { return a.String() == b.String() })
	for seed := range uint64(300) {
		d := (&filler{Rand: rand.New(rand.NewPCG(seed, 1))}).description()
		for name, style := range map[string]style{"s.yaml": yamlStyle, "s.json": jsonStyle} {
			text := style.document(encode(d))
			got, err := readScenario(source.File{Name: name, Text: text}, nil, nil)
			if err != nil {
				t.Fatalf("seed %d: %v in\n%s", seed, err, text)
			}
			if diff := cmp.Diff(atTimeZero(d), got.Description, sameText, cmpopts.EquateEmpty()); diff != "" {
				t.Fatalf("seed %d: %s in\n%s", seed, diff, text)
			}
		}
		if err := validate(t, jsonStyle.document(encode(d))); err != nil {
			t.Fatalf("seed %d: the schema refuses what Save writes: %v", seed, err)
		}
	}
}

func TestSaveAJobOnManyScatteredHosts(t *testing.T) {
	var odd []string
	for i := 1; i < 1000; i += 2 {
		odd = append(odd, fmt.Sprint(i))
	}
	text := saved(loadText(t, `{hosts: [{name: "n[1-1000]", slots: 2}], jobs: [{slots: 1000, running_on: "n[`+strings.Join(odd, ",")+`]"}]}`))
	if again := saved(loadText(t, text)); again != text {
		t.Error(cmp.Diff(text, again))
	}
}
