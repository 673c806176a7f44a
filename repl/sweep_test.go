package repl

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

const smallSweep = "load example:study; add limit name=g per=user max.gpu=8; " +
	"sweep load=1,1.5 'modify limit g max.gpu={2,4}' --seeds 1-2 --until 12h"

func TestShardsMergeToTheOneMachineResult(t *testing.T) {
	for _, extension := range []string{".csv", ".jsonl"} {
		dir := t.TempDir()
		mustRun(t, dir, smallSweep+" --out one"+extension)
		for _, i := range []int{3, 1, 2} {
			mustRun(t, dir, fmt.Sprintf("%s --out many%s --shard %d/3", smallSweep, extension, i))
		}
		mustRun(t, dir, "sweep merge many"+extension)
		for _, suffix := range []string{extension, ".means" + extension} {
			if one, many := readTestFile(t, dir, "one"+suffix), readTestFile(t, dir, "many"+suffix); one != many || strings.Count(one, "\n") < 4 {
				t.Errorf("one machine wrote\n%s\nand the shards\n%s", one, many)
			}
		}
	}
}

func TestASweepDoesNotRedoFinishedRows(t *testing.T) {
	dir := t.TempDir()
	mustRun(t, dir, smallSweep+" --out w.csv --shard 1/1")
	header, _, _ := strings.Cut(readTestFile(t, dir, "w.csv.shard-1-of-1"), "\n")
	killed := header + "\n" + `{"row":5,"jobs":987654}` + "\n" + `{"row":6,"jo`
	writeTestFile(t, filepath.Join(dir, "w.csv.shard-1-of-1"), killed)
	output := mustRun(t, dir, smallSweep+" --out w.csv")
	if rows := readTestFile(t, dir, "w.csv"); !strings.Contains(output, "8 runs, 1 of them kept") || !strings.Contains(rows, "1.5,2,2,987654,") {
		t.Errorf("%s\n%s", output, rows)
	}
}

func TestStudiesWritePages(t *testing.T) {
	dir := t.TempDir()
	mustRun(t, dir, smallSweep+" --warmup 1h --html one.html; compare 'set backfill none' --until 5h --html compare.html")
	mustRun(t, dir, smallSweep+" --out rows.csv --shard 1/1; sweep merge rows.csv --html merged.html")
	for name, want := range map[string]string{"one.html": "first 1h are left out", "compare.html": "stopped at 5h", "merged.html": "The mean wait is"} {
		if !strings.Contains(readTestFile(t, dir, name), want) {
			t.Errorf("%s lacks %q", name, want)
		}
	}
	if output := runnerIn(dir)(smallSweep + " --out rows.csv --shard 1/2 --html part.html").Output; !strings.Contains(output, "give it to sweep merge") {
		t.Error(output)
	}
}

func TestReportFilesKeepNamesAsText(t *testing.T) {
	dir := t.TempDir()
	mustRun(t, dir, `load example:demo; add job user=@ana 'name==SUM(1,2)<b>' time=1m; run for 2m; add job 'name==SUM(1,2)<b>'; report --csv jobs.csv --html page.html`)
	if rows := readTestFile(t, dir, "jobs.csv"); !strings.Contains(rows, "\n109,\"'=SUM(1,2)<b>\",'@ana,,gpu,done,0,0,60,0,,1,0,0,cpu03\n") {
		t.Error(rows)
	}
	page := readTestFile(t, dir, "page.html")
	for _, want := range []string{"=SUM(1,2)&lt;b&gt;", "Job 104 (ana", "<summary>trace</summary>"} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
}

func FuzzSweepArguments(f *testing.F) {
	for _, seed := range []string{"backfill=easy,none", "modify limit g max.gpu={2,4}", "{hold 1,hold 2}", "1-10,42"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var s sweep
		s.Seeds, _ = parseSeeds(text)
		if s.addSetting(text) != nil || s.Check() != nil {
			return
		}
		if values, _ := s.Point(s.Len() - 1); !strings.Contains(text, values[0]) {
			t.Errorf("%q gave the value %q", text, values[0])
		}
	})
}
