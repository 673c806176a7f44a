package resreq

import (
	"reflect"
	"strings"
	"testing"
)

func testSite() Site {
	kinds := map[string]NameKind{
		"ib": Attribute, "model": Attribute, "rack": Attribute, "gen": Attribute, "avx-512": Attribute, "32gb": Attribute,
		"scratch": HostSize, "gpu.1g.10gb": HostCount, "matlab": SharedCount, "disk": SharedSize,
	}
	return Site{Kind: func(name string) NameKind { return kinds[name] }}
}

func mustParse(t *testing.T, text string) *Requirement {
	t.Helper()
	r, _, err := Parse(text, testSite())
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// A parseCase's warning is part of its only warning, or empty if it has none.
type parseCase struct{ name, text, canonical, warning string }

func parseCases() []parseCase {
	return []parseCase{
		{"blank", " ", "", ""},
		{"empty sections", "select[] rusage[] span[hosts=-1]", "", ""},
		{"a bare expression", "ib && hname!=n-01 && mem>4000 span [ hosts = 1 ]", "select[ib && hname!=n-01 && mem>4000] span[hosts=1]", ""},
		{"a leading product is no count", "2*slots>3", "select[2 * slots>3]", ""},
		{"comma and single equals", `select[model="a100",(ib)]`, "select[model==a100 && ib]", ""},
		{"needed parentheses stay", "!(ib||gen-(1-2)>0)&&((gpu))", "select[!(ib || gen - (1 - 2)>0) && gpu]", ""},
		{"a name to the right of ==", "slots==(maxslots)", "select[slots==(maxslots)]", ""},
		{"a prefix", "model==A100* span[hosts=1]", "select[model==A100*] span[hosts=1]", ""},
		{"odd names", "'32gb' && avx-512 && model=='it''s'", "select['32gb' && 'avx-512' && model=='it''s']", ""},
		{"an odd name without quotes", "32gb", "select[32gb]", "put it in quotes"},
		{"any type", "select[(ib) && (type == local)] order[r15s:pg]", "select[ib]", ""},
		{"an unknown name", "defined(ibb)", "select[defined(ibb)]", `no host has "ibb"`},
		{"load is dropped", "ib && r15s<0.5", "select[ib]", "r15s"},
		{"load decides an or", "ib || idle>5", "", "idle"},
		{"load under not", "!(ib || ut>0.5)", "select[!ib]", "ut"},
		{"load decides an and under not", "!(ib && swap<1)", "", "swap"},
		{"order", "order[slots:-mem:ngpus]", "order[slots:-mem:gpu]", ""},
		{"order by load", "order[ut:mem]", "order[mem]", "ut"},
		{"order by an attribute", "order[rack]", "", "rack"},
		{"order with !", "order[!-slots]", "order[-slots]", `"!"`},
		{"default units and scopes", "rusage[mem=4000:ngpus_physical=1.50,matlab=2.00,disk=1.5gb]",
			"rusage[mem=4000M/host,gpu=2/host,matlab=2/job,disk=1536M/job]", ""},
		{"Slurm's scopes", "rusage[mem=1G/unit,gpu.1g.10gb=2/any,scratch=0/slot,gpu=1/block]",
			"rusage[mem=1G/unit,gpu.1g.10gb=2/any,scratch=0/slot,gpu=1/block]", ""},
		{"all memory", "rusage[mem=all]", "rusage[mem=all/host]", ""},
		{"duration", "rusage[mem=1G:duration=(1h 2h):gpu=1]", "rusage[mem=1G/host,gpu=1/host]", "duration"},
		{"phases", "rusage[mem=(200 900 5)/task]", "rusage[mem=900M/task]", "phases"},
		{"load is not held", "rusage[tmp=5G]", "", "tmp"},
		{"cpu is LSF's other name for r1m", "rusage[cpu=1]", "", "r1m"},
		{"an unknown resource stays", "rusage[fpga=1]", "rusage[fpga=1/host]", "fpga"},
		{"a size of a count", "rusage[gpu=2G]", "rusage[gpu=2G/host]", "is a count"},
		{"a repeated resource", "rusage[mem=1,mem=2]", "rusage[mem=2M/host]", "twice"},
		{"or in rusage", "ib rusage[gpu=1 || matlab=1]", "{select[ib] rusage[gpu=1/host]} || {select[ib] rusage[matlab=1/job]}", ""},
		{"or between rusages", "rusage[gpu=1] || rusage[gpu=2] span[ptile=2]", "{rusage[gpu=1/host] span[ptile=2]} || {rusage[gpu=2/host] span[ptile=2]}", ""},
		{"span items combine", "span[block=4,hosts=2-3:ptile=8]", "span[hosts=2-3:ptile=8:block=4]", ""},
		{"stripe", "{span[stripe]} || {span[stripe=2]}", "{span[stripe]} || {span[stripe=2]}", ""},
		{"whole hosts by type", "span[ptile='!',HP:8,SGI:2]", "span[ptile='!']", "by host type"},
		{"ptile by type", "span[ptile=HP:8,SGI:2]", "", "by host type"},
		{"gtile", "span[ptile=2,gtile='!']", "span[ptile=2]", "gtile"},
		{"same and cu", "cu[type=rack:pref=config:maxcus=2] same[model:rack]", "same[model:rack] cu[type=rack:maxcus=2]", "pref"},
		{"cu without a type", "cu[maxcus=1]", "cu[type=cu:maxcus=1]", `no host has "cu"`},
		{"affinity", "affinity[core(1,exclusive=(socket,injob)):cpubind=core]", "", "affinity"},
		{"place", "place[cores:include=n[1-2],n7:queue='a b':exclude=n9:exclusive]", "place[queue='a b':include=n[1-2],n7:exclude=n9:exclusive:cores]", ""},
		{"compound", "1*{rusage[mem=60G]}+{span[ptile=4]} same[rack]", "1*{rusage[mem=60G/host]} + {span[ptile=4]} same[rack]", ""},
		{"one member", "4 * {}", "4*{}", ""},
		{"needless braces", "{{ib}} same[rack]", "select[ib] same[rack]", ""},
		{"alternatives", "{2*{ib} + 2*{}} || {gpu}@10", "{2*{select[ib]} + 2*{}} || {select[gpu]}", "@10"},
		{"or in a member", "1*{rusage[gpu=1||gpu=2]} + {}", "{1*{rusage[gpu=1/host]} + {}} || {1*{rusage[gpu=2/host]} + {}}", ""},
	}
}

func (tc parseCase) check(t *testing.T, r *Requirement, warnings []string, err error) {
	t.Helper()
	if err != nil || r.String() != tc.canonical || (r == nil) != (tc.canonical == "") {
		t.Errorf("got %q, %v; want %q", r, err, tc.canonical)
	}
	if len(warnings) != min(len(tc.warning), 1) || !strings.Contains(strings.Join(warnings, ""), tc.warning) {
		t.Errorf("warnings are %q, want %q", warnings, tc.warning)
	}
}

func TestParse(t *testing.T) {
	for _, tc := range parseCases() {
		t.Run(tc.name, func(t *testing.T) {
			r, warnings, err := Parse(tc.text, testSite())
			tc.check(t, r, warnings, err)
		})
	}
}

func TestSiteConventions(t *testing.T) {
	kinds := map[string]NameKind{"tmp": HostSize, "idle": Attribute, "matlab": SharedCount}
	site := Site{Unit: 1 << 30, PerTask: true, Kind: func(name string) NameKind { return kinds[name] }}
	r, warnings, err := Parse("idle && maxtmp>5 rusage[mem=4,tmp=1/host,matlab=1]", site)
	parseCase{canonical: "select[idle && maxtmp>5] rusage[mem=4G/task,tmp=1G/host,matlab=1/job]"}.check(t, r, warnings, err)
}

func TestParseAll(t *testing.T) {
	for _, tc := range []parseCase{
		{"none", "", "", ""},
		{"selects are joined", "ib || gpu;select[mem>1]", "select[(ib || gpu) && mem>1]", ""},
		{"lists are appended", "order[mem] same[rack] rusage[mem=1];order[gpu] same[gen] rusage[gpu=1]",
			"order[mem:gpu] rusage[mem=1M/host,gpu=1/host] same[rack:gen]", ""},
		{"an equal repeat is silent", "span[hosts=1] rusage[mem=1];span[hosts=1] rusage[mem=1M]", "rusage[mem=1M/host] span[hosts=1]", ""},
		{"the last span wins", "span[hosts=1];span[ptile=2]", "span[ptile=2]", "span"},
		{"the last cu wins", "cu[type=rack];cu[type=gen]", "cu[type=gen]", "cu"},
		{"every choice gets the rest", "rusage[mem=1];rusage[mem=2||gpu=1]", "{rusage[mem=2M/host]} || {rusage[mem=1M/host,gpu=1/host]}", "twice"},
		{"braces beside a blank", "2*{ib}; ", "2*{select[ib]}", ""},
	} {
		t.Run(tc.name, func(t *testing.T) {
			r, warnings, err := ParseAll(strings.Split(tc.text, ";"), testSite())
			tc.check(t, r, warnings, err)
		})
	}
	if _, _, err := ParseAll([]string{"ib", "2*{ib}"}, testSite()); err == nil || !strings.Contains(err.Error(), "the only one") {
		t.Errorf("braces beside another requirement: error is %v", err)
	}
}

func TestErrors(t *testing.T) {
	const many = 200_000
	for _, tc := range []struct{ name, text, want string }{
		{"unclosed", "span[hosts=1", `column 13: expected "]" to close span[, found the end`},
		{"a mistyped section", "ib rusag[mem=1]", `column 4: unknown section "rusag"; did you mean "rusage"?`},
		{"a mistyped key", "span[host=1]", `did you mean "hosts"?`},
		{"a mistyped scope", "rusage[mem=1/tsak]", `column 14: unknown scope "tsak"; did you mean "task"?`},
		{"a missing operand", "select[ib &&]", "column 13: expected a name"},
		{"a single ampersand", "select[ib & gpu]", "column 11"},
		{"columns count characters", "model=='é' ?", "column 12"},
		{"an open quote", "model=='a", "column 8: the quote is never closed"},
		{"a negative amount", "rusage[mem=-1]", "column 12: expected an amount"},
		{"a huge amount", "rusage[mem=9999999P]", "too large"},
		{"a huge count", "rusage[gpu=99999999999999999999]", "too large"},
		{"no tasks", "span[ptile=0]", "column 12: expected a number of tasks"},
		{"a backward range", "span[hosts=3-2]", "backwards"},
		{"a bad hostlist", "place[include=n[2-1]]", "backwards"},
		{"a first member with no count", "{ib} + 2*{ib}", "column 1: only the last member"},
		{"a middle member with no count", "1*{} + {} + 2*{}", "column 8: only the last member"},
		{"deep parentheses", strings.Repeat("(", many) + "ib" + strings.Repeat(")", many), "column 101: nesting stops at 100"},
		{"deep negation", strings.Repeat("!", many) + "ib", "nesting stops at 100"},
		{"deep braces", strings.Repeat("{", many), "column 3"},
		{"a long word", strings.Repeat("x", many) + "[]", "unknown section"},
		{"65 members", strings.Repeat("1*{} + ", 64) + "{}", "more than 64 members"},
		{"65 alternatives", strings.Repeat("{} || ", 64) + "{}", "more than 64 alternatives"},
		{"choices multiply", strings.Repeat("rusage[gpu=1||gpu=2]", 7), "more than 64 alternatives"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			_, _, err := Parse(tc.text, testSite())
			if err == nil || !strings.Contains(err.Error(), tc.want) || len(err.Error()) > 300 {
				t.Errorf("error is %.400v, want a short one with %q", err, tc.want)
			}
		})
	}
}

func TestLongChainsStayFlat(t *testing.T) {
	const length = 50_000
	for _, op := range []string{"&&", "||", "!=", "<", "-", "*"} {
		e := mustParse(t, strings.Repeat("gen"+op, length)+"gen").Terms[0].Members[0].Select
		if len(e.operands) != length+1 {
			t.Errorf("a chain of %s has %d operands, want %d", op, len(e.operands), length+1)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, tc := range parseCases() {
		f.Add(tc.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		r, _, err := Parse(text, testSite())
		if err != nil || r == nil {
			return
		}
		if again := mustParse(t, r.String()); !reflect.DeepEqual(again, r) {
			t.Errorf("%q prints as %q, which reads as %q", text, r, again)
		}
		r.Terms[0].Members[0].Select.Bind(0, testColumn)(0)
	})
}

func BenchmarkParse(b *testing.B) {
	site := testSite()
	b.ReportAllocs()
	for b.Loop() {
		if _, _, err := Parse("select[ib && model==a100] rusage[mem=15867M/host,gpu=2/host] span[ptile=8]", site); err != nil {
			b.Fatal(err)
		}
	}
}
