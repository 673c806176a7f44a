package shard

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/whypend/whypend/alloc/study"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func header(sweep string, index int) Header {
	return Header{sweep, Part{index, 5}, study.Grid{Seeds: make([]uint64, 10)}}
}

func third(row int) study.Row {
	r := study.Row{Row: row}
	r.MeanWait = float64(row) / 3
	return r
}

func write(t *testing.T, out string, h Header, rows ...int) {
	t.Helper()
	j, err := Open(out, h)
	must(t, err)
	for _, row := range rows {
		must(t, j.Add(third(row)))
	}
	must(t, j.Close())
}

func refused(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func TestResumeAndMerge(t *testing.T) {
	out := filepath.Join(t.TempDir(), "w[1].csv")
	_, _, err := Merge(out)
	refused(t, err, "no shard has begun")

	write(t, out, header("a", 2), 1, 6)
	write(t, out, header("a", 4), 3, 8)
	killed := header("a", 4).Path(out)
	info, err := os.Stat(killed)
	must(t, err)
	must(t, os.Truncate(killed, info.Size()-9))
	_, _, err = Merge(out)
	refused(t, err, "7 of 10 rows are lacking; of 5 shards, these are missing or unfinished: 1,3-5")

	_, err = Open(out, header("b", 4))
	refused(t, err, "is from a sweep of other settings")
	for _, index := range []int{1, 3, 5} {
		write(t, out, header("a", index), index+4, index-1)
	}
	write(t, out, header("a", 4), 8)
	_, rows, err := Merge(out)
	must(t, err)
	for i := range 10 {
		if rows[i] != third(i) {
			t.Errorf("row %d is %+v", i, rows[i])
		}
	}

	write(t, out, Header{"b", Part{1, 1}, study.Grid{}})
	_, _, err = Merge(out)
	refused(t, err, "are from sweeps of different settings")
}

func TestArrayScriptKeepsWordsWhole(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "it's $HOME")
	must(t, os.Mkdir(dir, 0o700))
	var script strings.Builder
	must(t, Array{Shards: 4, Dir: dir, Program: "printf", Flags: []string{"%s|", "a b"}, Commands: []string{"set user `id`", `sweep 'x={1,$2}' "q"`}}.Write(&script))
	task := exec.Command("sh", "-c", script.String())
	task.Env = append(os.Environ(), "SLURM_ARRAY_TASK_ID=3", "SLURM_CPUS_PER_TASK=2")
	got, err := task.CombinedOutput()
	if want := "a b|--workers|2|-c|set user `id`; sweep 'x={1,$2}' \"q\" --shard 3/4|"; err != nil || string(got) != want {
		t.Errorf("got %s (%v), want %s", got, err, want)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(`{"sweep":"a","shard":1,"of":2,"axes":[{"name":"x","values":["1","2"]}]}` + "\n" + `{"row":1,"jobs":3}` + "\n"))
	f.Fuzz(func(t *testing.T, text []byte) {
		rows := map[int]study.Row{}
		h, err := parse("shard", text, rows)
		if err != nil {
			return
		}
		if all, err := h.complete(rows); (err == nil) != (len(rows) == h.Len()) {
			t.Errorf("%d of %d rows gave %d and %v", len(rows), h.Len(), len(all), err)
		}
	})
}
