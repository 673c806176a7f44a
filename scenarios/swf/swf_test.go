package swf_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/source"
	"github.com/whypend/whypend/scenarios/swf"
)

func line(id, submit, runtime, allocated, requested, estimate int) string {
	return fmt.Sprintf("%5d %8d 30 %6d %4d 12.50 -1 %4d %6d -1 0 12 -1 -1 3 -1 -1 -1\n", id, submit, runtime, allocated, requested, estimate)
}

func logFile(text string) source.File { return source.File{Name: "a.swf", Text: []byte(text)} }

func TestJobs(t *testing.T) {
	for _, tc := range []struct {
		name, log string
		jobs      []string
		warnings  []string
	}{
		{"what was requested counts", line(1, 5, 60, 2, 4, 100), []string{"1 u12 at 5: 4 slots, 60 of 100"}, nil},
		{"else what was used", line(1, 5, 60, 2, -1, 0), []string{"1 u12 at 5: 2 slots, 60 of 60"}, nil},
		{"an overrun ends at the limit", line(1, 0, 200, 1, 1, 100), []string{"1 u12 at 0: 1 slots, 100 of 100"}, nil},
		{"by submit time, then id", line(1, 9, 1, 1, 1, 1) + line(10, 3, 1, 1, 1, 1) + line(9, 3, 1, 1, 1, 1),
			[]string{"9 u12 at 3: 1 slots, 1 of 1", "10 u12 at 3: 1 slots, 1 of 1", "1 u12 at 9: 1 slots, 1 of 1"}, nil},
		{"tabs, CRLF, comments and a whole fraction", "\r\n  ; note\r\n7\t0 1e3 60.00 1 -1 -1 1 90 -1 1 -1 -1 -1 -1 -1 -1 -1 \r\n",
			[]string{"7 unknown at 0: 1 slots, 60 of 90"}, nil},
		{"skipped jobs are counted by reason",
			line(1, 0, 0, 1, 1, 1) + line(2, 0, -1, 1, 1, 1) + line(3, 0, 1, -1, 0, 1) + line(4, -1, 1, 1, 1, 1) + line(5, 0, 1, 1, 9, 1) + line(1, 0, 1, 8, 8, 1),
			[]string{"1 u12 at 0: 8 slots, 1 of 1"},
			[]string{
				"a.swf:2: skipped 2 jobs with no run time; this is the first",
				"a.swf:4: skipped 1 job with no processors",
				"a.swf:5: skipped 1 job with no submit time",
				"a.swf:6: skipped 1 job with more than the machine's 8 processors",
			}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			d, warnings, err := swf.Read(logFile("; MaxProcs: 8\n" + tc.log))
			if err != nil {
				t.Fatal(err)
			}
			var jobs []string
			for _, j := range d.Jobs {
				jobs = append(jobs, fmt.Sprintf("%d %s at %d: %d slots, %d of %d", j.ID, j.User, j.Submit, j.MaxSlots, j.Runtime, j.Time))
			}
			if diff := cmp.Diff(tc.jobs, jobs) + cmp.Diff(tc.warnings, warnings); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestMachine(t *testing.T) {
	for _, tc := range []struct{ name, header, want string }{
		{"nodes that divide the size", "; MaxNodes: 4 (of 6)\n; MaxProcs: 32\n", "n1..n4 of 8"},
		{"nodes that do not", "; MaxNodes: 5\n; MaxProcs: 12\n", "n01..n12 of 1"},
		{"nodes alone", "; MaxProcs: -1\n; MaxNodes: 6\n", "n1..n6 of 1"},
		{"the first of two, in any case", " ;maxprocs:4\n; MaxProcs: 9\n", "n1..n4 of 1"},
		{"a note is no header", "; Note: MaxProcs: 9 at first\n; MaxProcs: 4\n", "n1..n4 of 1"},
		{"the widest job that is not skipped", line(2, 0, 0, 50, 50, 1), "n1..n3 of 1"},
		{"a pasted prompt", "$ cat a.swf\n; MaxProcs: 4\n", "n1..n4 of 1"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			d, _, err := swf.Read(logFile(tc.header + line(1, 0, 1, 3, 3, 1)))
			if err != nil {
				t.Fatal(err)
			}
			last := d.Hosts[len(d.Hosts)-1]
			if got := fmt.Sprintf("%s..%s of %d", d.Hosts[0].Name, last.Name, last.Total[0].Value); got != tc.want {
				t.Errorf("hosts are %s, want %s", got, tc.want)
			}
			if want := (cluster.Policy{Order: cluster.OrderFCFS, Depth: cluster.DepthAll}); d.Policy != want || d.Name != "a" {
				t.Errorf("policy %+v and name %q, want %+v and a", d.Policy, d.Name, want)
			}
		})
	}
}

func TestErrors(t *testing.T) {
	good := line(1, 0, 77, 1, 1, 1)
	for _, tc := range []struct{ name, log, want string }{
		{"empty", "", "a.swf: no job to simulate"},
		{"cut short", good + "2 0 0 5", "a.swf:2: expected a job's 18 fields, found 4"},
		{"two lines in one", strings.TrimSpace(good) + good, "a.swf:1: expected a job's 18 fields, found 36"},
		{"a word", strings.Replace(good, "12.50", "n/a", 1), `a.swf:1: field 6 is "n/a"; expected a number`},
		{"a time too large to keep", strings.Replace(good, "77", "1e30", 1), `a.swf:1: field 4 is "1e30"; expected a whole number`},
		{"overflow", strings.Replace(good, "77", strings.Repeat("9", 30), 1), "a.swf:1: field 4"},
		{"a repeated id", good + line(2, 0, 1, 1, 1, 1) + good, "a.swf:3: job 1 is also on line 1"},
		{"an unknown id", line(-1, 0, 1, 1, 1, 1), "a.swf:1: the job number is -1"},
		{"the far future", line(1, 1<<41, 1, 1, 1, 1), "a.swf:1: job 1 has a time past the limit"},
		{"too many hosts", "; MaxProcs: 2000000\n", "a.swf:1: 2000000 hosts are more than the limit"},
		{"too many processors", "; MaxNodes: 1\n; MaxProcs: 99999999999\n", "a.swf:2: 99999999999 processors"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			if _, _, err := swf.Read(logFile(tc.log)); err == nil || !strings.HasPrefix(err.Error(), tc.want) {
				t.Errorf("error is %v, want %s", err, tc.want)
			}
		})
	}
}

func FuzzRead(f *testing.F) {
	f.Add("; MaxProcs: 8\n; MaxNodes: 2\n" + line(2, 5, 60, 2, 4, 100) + line(1, 5, 600, 2, -1, 100))
	f.Add(line(1, 0, 1, 3, 3, 1))
	f.Fuzz(func(t *testing.T, text string) {
		d, _, err := swf.Read(logFile(text))
		if err != nil {
			return
		}
		size := len(d.Hosts) * int(d.Hosts[0].Total[0].Value)
		for i, j := range d.Jobs {
			if j.MinSlots < 1 || j.MinSlots > size || j.Runtime < 1 || j.Runtime > j.Time || j.Submit < max(0, d.Jobs[max(i-1, 0)].Submit) {
				t.Errorf("on %d processors, job %d is %+v", size, i, j)
			}
		}
	})
}

func BenchmarkRead(b *testing.B) {
	var log strings.Builder
	log.WriteString("; MaxProcs: 512\n")
	for i := range 77_000 {
		log.WriteString(line(i+1, i*300, 1+i%9000, 1+i%64, -1, 9000))
	}
	file := logFile(log.String())
	b.ReportAllocs()
	for b.Loop() {
		if _, _, err := swf.Read(file); err != nil {
			b.Fatal(err)
		}
	}
}

func TestTheHeaderDatesTheLog(t *testing.T) {
	for header, want := range map[string]int64{
		"": 0,
		"; UnixStartTime: 835823160\n; TimeZoneString: US/Eastern\n; TimeZone: -18000\n": 835823160 - 18000,
		"; UnixStartTime: 835823160\n; TimeZone: 99999999999999999999\n":                 835823160,
		"; UnixStartTime: -1\n; TimeZone: 3600\n":                                        0,
	} {
		d, _, err := swf.Read(source.File{Name: "a.swf", Text: []byte(header + "1 5 0 60 1 -1 -1 1 60 -1 1 1 1 1 1 1 -1 -1\n")})
		if err != nil || d.Origin.Epoch != want || d.Jobs[0].Submit != 5 {
			t.Errorf("%q gives the epoch %d and %v, want %d", header, d.Origin.Epoch, err, want)
		}
	}
}
