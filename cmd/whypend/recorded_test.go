package main

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// Each folder in testdata/recorded is a capture of a real Slurm with emulated nodes, as is the manual's. Its outcomes.csv
// says how many seconds later each pending job really started, or never, and by how many percent the forecast may be off.
func eachRecording(t *testing.T, test func(t *testing.T, folder string)) {
	folders, _ := filepath.Glob("testdata/recorded/*")
	if len(folders) == 0 {
		t.Fatal("there are no recordings")
	}
	for _, folder := range append(folders, "../../docs/examples/site") {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			t.Parallel()
			test(t, folder)
		})
	}
}

// An answer has the fields of why, why all and doctor that these tests read.
type answer struct {
	Job, Outlook    string
	Start           *int64
	Jobs            []answer
	Agree, Compared int
	Fixes           []struct {
		Start      int64
		Commands   []string `json:"scheduler_commands"`
		SubmitWith string   `json:"submit_with"`
	}
}

// ask returns the answer to the last of some commands.
func ask(t *testing.T, source string, commands ...string) (a answer) {
	t.Helper()
	command := exec.Command("whypend", "-f", source, "--json", "-c", strings.Join(commands, "\n"))
	command.Env = append(os.Environ(), "WHYPEND_CONFIG="+os.DevNull) // the machine's never_suggest would change the fixes
	out, err := command.Output()
	if err == nil {
		out = bytes.TrimSpace(out)
		err = json.Unmarshal(out[bytes.LastIndexByte(out, '\n')+1:], &a)
	}
	if err != nil {
		t.Fatalf("%q: %v\n%s", commands, err, out)
	}
	return a
}

func byJob(all answer) map[string]answer {
	jobs := map[string]answer{}
	for _, job := range all.Jobs {
		jobs[job.Job] = job
	}
	return jobs
}

func TestAnswersFitWhatSlurmReallyDid(t *testing.T) {
	eachRecording(t, func(t *testing.T, folder string) {
		if doctor := ask(t, folder, "doctor"); doctor.Compared == 0 || doctor.Agree < doctor.Compared {
			t.Errorf("%d of %d causes fit Slurm's reasons", doctor.Agree, doctor.Compared)
		}
		text, err := os.ReadFile(filepath.Join(folder, "outcomes.csv"))
		rows, badCSV := csv.NewReader(bytes.NewReader(text)).ReadAll()
		if err != nil || badCSV != nil || len(rows) < 2 {
			t.Fatal(err, badCSV, rows)
		}
		forecast := byJob(ask(t, folder, "why all"))
		for _, row := range rows[1:] {
			got := forecast[row[0]]
			started, err := strconv.ParseInt(row[1], 10, 64)
			percent, _ := strconv.ParseInt(row[2], 10, 64)
			switch {
			case err != nil && got.Outlook != "never":
				t.Errorf("job %s never started, but its outlook is %q", row[0], got.Outlook)
			case err == nil && (got.Start == nil || max(*got.Start-started, started-*got.Start) > max(300, started*percent/100)):
				t.Errorf("job %s started after %d s, but the forecast is %+v", row[0], started, got)
			}
		}
	})
}

func TestEveryPrintedLineGivesItsStartWhenTypedBack(t *testing.T) {
	eachRecording(t, func(t *testing.T, folder string) {
		tried := 0
		for job := range byJob(ask(t, folder, "why all")) {
			for _, fix := range ask(t, folder, "why "+job).Fixes {
				if len(fix.Commands) == 0 || fix.SubmitWith != "" {
					continue
				}
				tried++
				if got := byJob(ask(t, folder, append(fix.Commands, "why all")...))[job]; got.Start == nil || *got.Start != fix.Start {
					t.Errorf("%q promises %d, but gives %+v", fix.Commands, fix.Start, got)
				}
			}
		}
		if tried == 0 {
			t.Error("no line was printed")
		}
	})
}
