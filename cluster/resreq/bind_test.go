package resreq

import (
	"slices"
	"testing"
)

// testColumn describes one host.
func testColumn(name string) func(int) Value {
	value, ok := map[string]Value{
		"slots": NumberValue(4), "maxslots": NumberValue(16), "mem": SizeValue(8 << 30), "gpu": NumberValue(0),
		"ngpus": NumberValue(2), "hname": TextValue("n-01"), "ib": NumberValue(1), "gen": NumberValue(2),
		"model": TextValue("A100-80GB"), "cuda": TextValue("11.20"), "rack": TextValue("01"), "avx-512": NumberValue(1),
	}[name]
	if !ok {
		return nil
	}
	return func(int) Value { return value }
}

func TestSelect(t *testing.T) {
	for _, tc := range []struct {
		name, text string
		want       bool
	}{
		{"true", "ib && avx-512 && ib==true", true},
		{"not", "!ib", false},
		{"and binds tighter than or", "ib || gpu && gpu", true},
		{"products before sums", "1+2*3==7", true},
		{"left to right", "8-4-2==2 && 8/4/2==1", true},
		{"order before equality", "gpu==1<0", true},
		{"minus", "-gen==-2 && -gen<0", true},
		{"a bare size is in megabytes", "mem>=8192 && mem<8193", true},
		{"a size with a unit", "mem==8G && mem>7.9gb && mem/slots<=2G", true},
		{"totals", "ncpus==16 && ngpus==2", true},
		{"what is free", "ngpus_physical>0", false},
		{"a host's name", "hname==n-01 && hname!=n-02", true},
		{"text has a case", "model==a100-80gb", false},
		{"a prefix", "model==A100* && model!=H*", true},
		{"a prefix needs its star", "model==A100", false},
		{"a word is not a name", "gen==gen", false},
		{"unless in parentheses", "gen==(ngpus)", true},
		{"digits as text", "rack==01 && rack!=1", true},
		{"text in an order", "cuda>11.1", true},
		{"missing beside a number", "none==0 && none<1 && !none", true},
		{"missing beside text", "none!=x && !(none==x) && !(none=='')", true},
		{"defined", "defined(gpu) && !defined(none)", true},
		{"no type is not any", "type!=any", false},
		{"any, as a number", "(model==local)+1==2", true},
		{"division by zero", "slots/gpu>1", false},
		{"division by zero under not", "!(slots/gpu>1)", false},
		{"division by zero under !=", "slots/gpu!=x", false},
		{"a guarded division", "gpu==0 || slots/gpu>1", true},
	} {
		t.Run(tc.name, func(t *testing.T) {
			matches := mustParse(t, tc.text).Terms[0].Members[0].Select.Bind(0, testColumn)
			if got := matches(0); got != tc.want {
				t.Errorf("%s is %v", tc.text, got)
			}
			if allocations := testing.AllocsPerRun(10, func() { matches(0) }); allocations > 0 {
				t.Errorf("%s allocates %v times a host", tc.text, allocations)
			}
		})
	}
}

func TestSelectInGigabytes(t *testing.T) {
	if !mustParse(t, "mem==8 && mem==8192M").Terms[0].Members[0].Select.Bind(1<<30, testColumn)(0) {
		t.Error("8 is not 8G where the unit is a gigabyte")
	}
}

func TestBuiltExpressionsParseBack(t *testing.T) {
	e := And(nil, Or(Name("32gb"), Name("idle"), Name("ncpus")), And(Not(Equal("model", "a b")), HasPrefix("model", "")), Not(nil))
	want := "('32gb' || 'idle' || 'ncpus') && !(model=='a b') && model==''*"
	parsed := mustParse(t, want).Terms[0].Members[0].Select
	if e.String() != want || parsed.String() != want {
		t.Errorf("built %s and read %s, want %s", e, parsed, want)
	}
	if got := parsed.Names(); !slices.Equal(got, []string{"32gb", "idle", "ncpus", "model"}) {
		t.Errorf("Names = %q", got)
	}
	if got := e.Conjuncts(); len(got) != 3 {
		t.Errorf("Conjuncts = %q", got)
	}
}
