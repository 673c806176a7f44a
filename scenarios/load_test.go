package scenarios

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/source"
)

const twoHosts = "hosts:\n  - {name: \"n[1-2]\", slots: 8, mem: 64G}\n"

func tempFile(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func mustLoad(t testing.TB, source string, options Options) *cluster.State {
	t.Helper()
	state, _, err := Load(t.Context(), source, options)
	if err != nil {
		t.Fatal(err)
	}
	return state
}

func loadText(t testing.TB, text string) *cluster.State {
	t.Helper()
	return mustLoad(t, tempFile(t, "s.yaml", text), Options{})
}

func saved(state *cluster.State) string { return string(Marshal(state.Describe())) }

func TestSpellingsReadAlike(t *testing.T) {
	const clean = twoHosts + "jobs:\n  - {id: 1, user: ana, slots: 2, req: \"rusage[mem=4G]\", time: 1h, after: \"ok:7,ok:8\"}\n"
	want := saved(loadText(t, clean))
	for name, text := range map[string]string{
		"CRLF and BOM":  "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"pasted prompt": "[ana@login ~]$ cat lab.yaml\n" + clean,
		"padded name":   strings.Replace(clean, "ana", `" ana "`, 1),
		"letter case":   strings.NewReplacer("hosts", "Hosts", "slots", "SLOTS", "64G", "64 gib").Replace(clean),
		"quoted number": strings.Replace(clean, "slots: 8", `slots: "8"`, 1),
		"clock time":    strings.Replace(clean, "1h", "1:00:00", 1),
		"list":          strings.Replace(clean, `"ok:7,ok:8"`, `[ok:7, afterok:8]`, 1),
		"shorthand":     strings.Replace(clean, `req: "rusage[mem=4G]"`, "mem: 4G", 1),
		"no id":         strings.Replace(clean, "id: 1, ", "", 1),
		"merge":         strings.Replace(clean, `{name: "n[1-2]", slots: 8, mem: 64G}`, "&n {name: n1, slots: 8, mem: 64G}\n  - {<<: *n, name: n2}", 1),
		"JSON, jobs first": `{"jobs": [{"id": 1, "user": "an\u0061", "slots": 2.0, "req": "rusage[mem=4G]", "time": "1h", "after": "ok:7:8", "hold": null}],
			"hosts": [{"name": "n[1-2]", "slots": 8, "mem": "64G", "gpu": 0}], "limits": []}`,
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(want, saved(loadText(t, text))); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestSlurmsWordsForResourcesReadAsOurOwn(t *testing.T) {
	state, warnings, err := Load(t.Context(), tempFile(t, "s.yaml", `
policy: {weight_tres: {memory: 100}}
queues: [{name: q, billing: {cpu: 2}}]
limits: [{name: l, max: {cpu: 1, slots: 3}}]
`), Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"weight_tres: {mem: 100}", "billing: {slots: 2}", "max: {slots: 3}"} {
		if got := saved(state); !strings.Contains(got, want) {
			t.Errorf("no %s in\n%s", want, got)
		}
	}
	if want := "s.yaml:4: slots is given under two names"; !strings.Contains(strings.Join(warnings, "\n"), want) {
		t.Errorf("warnings are %q, want %s", warnings, want)
	}
}

func TestRefusals(t *testing.T) {
	withJob := func(keys string) string { return twoHosts + "jobs:\n  - {id: 1}\n  - {id: 2, " + keys + "}\n" }
	for _, tc := range []struct{ name, file, text, want string }{
		{"empty", "s.yaml", " \n", "s.yaml: the file is empty"},
		{"only comments", "s.yaml", "# nothing\n", "s.yaml"},
		{"not a map", "s.yaml", "- 1\n", "s.yaml:1: expected a scenario"},
		{"syntax", "s.yaml", "hosts:\n  - {name: n1\n", "not valid YAML"},
		{"JSON syntax", "s.json", "{\n\"hosts\": [\n{,}]}", "s.json:3: not valid JSON: invalid character"},
		{"a Markdown fence", "s.yaml", "```yaml\nversion: 1\n```\n", "remove the lines with ```"},
		{"a no-break space", "s.yaml", "version:\u00a01\nname: a\n", "line 1 has a no-break space"},
		{"YAML too deep to parse", "s.yaml", "hosts: " + strings.Repeat("[", 10001), "more than 100 levels"},
		{"JSON too deep to parse", "s.json", `{"hosts": ` + strings.Repeat("[", 10001), "more than 100 levels"},
		{"JSON line", "s.json", "{\"hosts\": [\n{\"name\": \"a\"}],\n\"jobs\": [\n{\"id\": 1,\n\"slot\": 1}]}", `s.json:5: job 1: unknown key "slot"; did you mean "slots"?`},
		{"later version", "s.yaml", "racks: 1\nversion: 2\n", "s.yaml:2: version: this whypend reads version 1"},
		{"misspelt resource", "s.yaml", "hosts:\n  - {name: n1, slot: 8}\n", `s.yaml:2: host n1: unknown key "slot"; did you mean "slots"?`},
		{"no name", "s.yaml", "hosts:\n  - {slots: 8}\n", `s.yaml:2: host: missing key "name"`},
		{"size without unit", "s.yaml", "hosts:\n  - name: n1\n    mem: 64\n", `s.yaml:3: host n1: mem: the size "64" needs a unit`},
		{"size and count", "s.yaml", "resources: [{name: tmp}]\nhosts:\n  - {name: a, tmp: 4}\n  - {name: b, tmp: 4G}\n", "s.yaml:4: host b: tmp: expected a count"},
		{"amount twice", "s.yaml", "hosts:\n  - {name: a, gpu: 1, gpu: 2}\n", `s.yaml:2: host a: key "gpu" is given twice`},
		{"host twice", "s.yaml", twoHosts + "  - {name: n2}\n", "s.yaml:3: "},
		{"too many hosts", "s.yaml", "hosts:\n  - {name: \"n[1-2000000]\"}\n", "more than the limit of 1000000 hosts"},
		{"misspelt choice", "s.yaml", "policy: {backfill: eazy}\n", `did you mean "easy"?`},
		{"misspelt bound", "s.yaml", "limits:\n  - {name: l, max: {gpus: 1}}\n", `s.yaml:2: limit l: max: unknown resource "gpus"; did you mean "gpu"?`},
		{"alias cycle", "s.yaml", "name: &a [*a]\n", "s.yaml:1: "},
		{"key twice", "s.yaml", withJob("time: 1h, time: 2h"), `s.yaml:5: job 2: key "time" is given twice`},
		{"id twice", "s.yaml", twoHosts + "jobs:\n  - {id: 1}\n  - {id: 1}\n", "s.yaml:5: "},
		{"unknown host", "s.yaml", withJob("running_on: n7"), "s.yaml:5: job 2: "},
		{"control character", "s.yaml", withJob(`user: "a\eb"`), `s.yaml:5: job 2: user: "a\x1bb" holds a control character`},
		{"bad requirement", "s.yaml", withJob(`req: "span[hosts=1"`), "s.yaml:5: job 2: req: "},
		{"time without unit", "s.yaml", withJob("time: 30"), "s.yaml:5: job 2: time: "},
		{"slots backwards", "s.yaml", withJob("slots: 8-2"), "expected at least 8"},
		{"too many elements", "s.yaml", withJob("array: 1-6000000"), "more than 5000000 jobs"},
		{"start of a pending job", "s.yaml", withJob("start: -1h"), "only a job with running_on"},
		{"bare dependency", "s.yaml", withJob("after: 1"), "as in ok:2"},
		{"two submit commands", "s.yaml", withJob("sbatch: -n1, bsub: -n 1"), "not both"},
		{"endless workload", "s.yaml", "workload:\n  rate: 1/h\n  mix: [{}]\n", "s.yaml:1: workload: expected count or duration"},
		{"bad rate", "s.yaml", "workload:\n  rate: 5\n  mix: [{}]\n", "s.yaml:2: workload: rate: expected a rate"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			_, _, err := Load(t.Context(), tempFile(t, tc.file, tc.text), Options{})
			if err == nil || !strings.Contains(err.Error(), tc.want) {
				t.Errorf("got %v, want %s", err, tc.want)
			}
		})
	}
}

func TestEachKindOfSourceFindsItsReader(t *testing.T) {
	folder := func(name, text string) string { return filepath.Dir(tempFile(t, name, text)) }
	for _, tc := range []struct {
		name, source string
		want         cluster.Scheduler
	}{
		{"Slurm", folder("nodes.txt", "NodeName=n1 CPUTot=8 RealMemory=1000 State=IDLE\n"), cluster.Slurm},
		{"LSF", folder("bhosts.txt", "HOST_NAME STATUS JL/U MAX NJOBS RUN SSUSP USUSP RSV\nn1 ok - 8 0 0 0 0 0\n"), cluster.LSF},
		{"SWF", tempFile(t, "log.SWF", "; MaxProcs: 8\n1 0 0 60 4 -1 -1 4 60 -1 1 1 1 1 1 -1 -1 -1\n"), cluster.NoScheduler},
	} {
		t.Run(tc.name, func(t *testing.T) {
			if setup := mustLoad(t, tc.source, Options{}).Setup(); setup.Origin.Scheduler != tc.want || len(setup.Hosts) == 0 {
				t.Errorf("scheduler %d with %d hosts", setup.Origin.Scheduler, len(setup.Hosts))
			}
			if _, _, err := Load(t.Context(), tc.source, Options{Replay: true}); err == nil {
				t.Error("a source with no history was replayed")
			}
		})
	}
}

func TestUnknownSourcesNameTheNearest(t *testing.T) {
	path := tempFile(t, "cluster.yaml", twoHosts)
	for source, want := range map[string]string{
		"example:dmeo": `did you mean "demo"?`,
		"demo":         `did you mean "example:demo"?`,
		strings.Replace(path, "cluster", "clustr", 1): fmt.Sprintf("did you mean %q?", path),
		t.TempDir(): "nodes.txt",
	} {
		if _, _, err := Load(t.Context(), source, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", source, err, want)
		}
	}
}

func TestExamplesLoadWithoutWarnings(t *testing.T) {
	for _, example := range Examples() {
		state, warnings, err := Load(t.Context(), examplePrefix+example.Name, Options{})
		if err != nil || len(warnings) > 0 {
			t.Errorf("%s: %v %q", example.Name, err, warnings)
		} else if state.Setup().Name != example.Name || !strings.HasSuffix(example.Summary, ".") {
			t.Errorf("%s is named %q and summed up as %q", example.Name, state.Setup().Name, example.Summary)
		}
	}
}

func TestEqualValuesAreShared(t *testing.T) {
	d := loadText(t, `
hosts:
  - {name: a, slots: 8, attrs: {ib: true}}
  - {name: b, slots: 4}
  - {name: c, slots: 8, attrs: {ib: true}}
jobs:
  - {req: "span[hosts=1]"}
  - {req: "span[hosts=1]"}
  - {user: ana, sbatch: "-N2 --mem=1G -t 10"}
  - {user: bo, sbatch: "--mem=1G -N2 -t 20", time: 1h}
`).Describe()
	a, c := d.Hosts[0], d.Hosts[2]
	if &a.Attrs[0] != &c.Attrs[0] || &a.Total[0] != &c.Total[0] {
		t.Error("equal hosts do not share their slices")
	}
	if d.Jobs[0].Req != d.Jobs[1].Req || d.Jobs[2].Req != d.Jobs[3].Req {
		t.Error("equal requirements are not one pointer")
	}
	if d.Jobs[2].Time != 600 || d.Jobs[3].Time != 3600 {
		t.Errorf("time limits %d and %d: a key should override sbatch", d.Jobs[2].Time, d.Jobs[3].Time)
	}
}

func TestWarningsAreFewAndPlaced(t *testing.T) {
	text := twoHosts + "jobs:\n"
	for i := range 4 * maxWarnings {
		text += fmt.Sprintf("  - {req: \"select[feature%d]\", slots: %d}\n", i/2, i+1)
	}
	_, warnings, err := Load(t.Context(), tempFile(t, "s.yaml", text), Options{})
	if err != nil {
		t.Fatal(err)
	}
	if len(warnings) != maxWarnings+1 || !strings.Contains(warnings[1], "s.yaml:6: ") || warnings[maxWarnings] != "and 100 more warnings" {
		t.Errorf("got %d warnings: %q", len(warnings), warnings)
	}
}

// fuzzReader checks that whatever is accepted is saved in a form that reads back the same.
func fuzzReader(f *testing.F, name string, style style) {
	for _, path := range []string{"testdata/version1.yaml", "example:demo", "example:cache", "example:sbatch"} {
		f.Add(style.document(encode(mustLoad(f, path, Options{}).Describe())))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		file, err := source.New(name, text)
		if err != nil {
			return
		}
		first, err := readScenario(file, nil, nil)
		if err != nil || len(first.Hosts)+len(first.Jobs) > 1000 {
			return
		}
		state, _, err := cluster.New(first.Description)
		if err != nil {
			return
		}
		printed := style.document(encode(state.Describe()))
		second, err := readScenario(source.File{Name: name, Text: printed}, nil, nil)
		if err != nil {
			t.Fatalf("%v in\n%s", err, printed)
		}
		if again := style.document(encode(second.Description)); !bytes.Equal(printed, again) {
			t.Fatal(cmp.Diff(string(printed), string(again)))
		}
	})
}

func FuzzYAML(f *testing.F) {
	study, _ := readExample("study")
	f.Add(study.Text)
	fuzzReader(f, "s.yaml", yamlStyle)
}

func FuzzJSON(f *testing.F) { fuzzReader(f, "s.json", jsonStyle) }
