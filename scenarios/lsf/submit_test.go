package lsf

import (
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/source"
)

// siteSubmitter submits to the sample capture: sizes in GB, for each task, at 10:00 on 2 January 2026.
func siteSubmitter(t testing.TB, folder source.Folder) *Submitter {
	d, _ := mustRead(t, folder)
	state, _, err := cluster.New(d)
	if err != nil {
		t.Fatal(err)
	}
	return NewSubmitter(state.Setup(), state.Now(), state.JobsNamed)
}

func submit(t *testing.T, s *Submitter, line, script string) (cluster.JobRecord, []string, error) {
	t.Helper()
	words, err := source.Words(line)
	if err != nil {
		t.Fatal(err)
	}
	return s.Submit("ana", source.Texts(words), func(path string) (source.File, error) {
		if path != "job.sh" {
			return source.File{}, fs.ErrNotExist
		}
		return source.New(path, []byte(script))
	})
}

func TestSubmit(t *testing.T) {
	s := siteSubmitter(t, siteFolder(t))
	for _, tc := range []struct{ name, line, script, want, warning string }{
		{name: "a command keeps its own options", line: "-n 2,4 sort -n 9", want: "name=sort -n 9 slots=2-4"},
		{name: "values that touch", line: "-n8 -W1:30 -Pp -qbatch -sp5", want: "account=p queue=batch slots=8-8 time=5400 priority=5"},
		{name: "harmless options", line: "-oo a -eo b -Is -N -Jd text -env all -x -H -U r#1", want: "hold=true exclusive=true reservation=r#1", warning: "no exclusive jobs"},
		{name: "the site's unit and scope", line: "-R 'rusage[mem=2]' -R ssd", want: "req=select[ssd] rusage[mem=2G/task]"},
		{name: "whole hosts", line: "-nnodes 3", want: "slots=3-3 req=span[ptile=1] exclusive=true"},
		{name: "default GPUs", line: "-gpu -", want: "req=rusage[gpu=1/task]"},
		{name: "GPUs by task", line: "-gpu num=2/task:mps=no", want: "req=rusage[gpu=2/task]", warning: "-gpu mps=no is not modelled"},
		{name: "a GPU model", line: "-gpu gmodel=NV", want: "req=select[gpu_model==NV* || model==NV*] rusage[gpu=1/task]"},
		{name: "a limit is no request", line: "-q accel -M 4G!", want: "queue=accel", warning: "reserves no memory"},
		{name: "the queue reserves memory", line: "-M 4"},
		{name: "the queue that takes it reserves memory", line: "-q 'x batch' -M 4", want: "queue=batch"},
		{name: "several queues", line: "-q 'x batch'", want: "queue=batch"},
		{name: "a host group", line: "-m 'blades ~b2'", want: "hosts=b[1,3-4]"},
		{name: "a group named as a resource", line: "-m gpu", want: "hosts=acc1"},
		{name: "preferences", line: "-m 'b1+2 others'", warning: "preferences"},
		{name: "an unknown host", line: "-m far", want: "hosts=far", warning: "no host or host group is called far"},
		{name: "an array", line: "-J 'a[1-9:2,20,3]%4'", want: "elements=[1 3 5 7 9 20] throttle=4 name=a"},
		{name: "later today", line: "-b 11:00", want: "begin=3600"},
		{name: "tomorrow", line: "-b 9:00", want: "begin=82800"},
		{name: "next month", line: "-b 1:10:00", want: "begin=2592000"},
		{name: "a full date", line: "-b 2026:1:3:10:00", want: "begin=86400"},
		{name: "conditions", line: `-w '(10 && ended("polish")) && started(12[2])'`, want: "after=&{[{ok 10} {any 13} {start 12[2]}] false}"},
		{name: "either condition", line: "-w 'done(10)||exit(13)'", want: "after=&{[{ok 10} {notok 13}] true}"},
		{name: "an unknown job", line: "-w nothing", want: "after=&{[{ok 0}] false}", warning: "never met"},
		{name: "another condition", line: "-w 'numdone(12, > 1) && 10'", want: "after=&{[{ok 10}] false}", warning: "numdone"},
		{name: "-mig is not -m", line: "-mig 5", warning: "-mig 5 is not modelled"},
		{name: "an unknown option takes a word", line: "-novel word -n 2", want: "slots=2-2", warning: "-novel word is not modelled"},
		{name: "a script that is not there", line: "jbo.sh", want: "name=jbo.sh", warning: "taken as a command"},
		{
			name: "directives", line: "job.sh", warning: "bsub < job.sh", want: "name=a b slots=4-4 time=600 after=&{[{ok 13}] false}",
			script: "#!/bin/sh\r\n#BSUB -n 2 -J 'a b' # -x\r\n##BSUB -x\r\nrun\r\n  # BSUB -n4 -W 10 -w done(polish)\r\n",
		},
		{
			name: "the command line wins", line: "-n 3 -R fast '<' job.sh", script: "#BSUB -n 2 -R ssd -W 5",
			want: "slots=3-3 req=select[fast] time=300", warning: "replaces every -R",
		},
		{name: "an unquoted value", line: "'<job.sh'", script: "#BSUB -R ssd span[hosts=1]", want: "req=select[ssd]", warning: `job.sh:1: "span[hosts=1]" is no option`},
	} {
		t.Run(tc.name, func(t *testing.T) {
			job, warnings, err := submit(t, s, tc.line, tc.script)
			if err != nil {
				t.Fatal(err)
			}
			if got := jobLine(job); got != tc.want {
				t.Errorf("got  %s\nwant %s", got, tc.want)
			}
			if got := strings.Join(warnings, "\n"); !strings.Contains(got, tc.warning) || tc.warning == "" && got != "" {
				t.Errorf("warnings %q, want %q", got, tc.warning)
			}
		})
	}
}

func TestSubmitRefuses(t *testing.T) {
	s := siteSubmitter(t, siteFolder(t))
	for _, tc := range []struct{ line, script, want string }{
		{line: "-n", want: "-n needs a value"},
		{line: "-n 4,2", want: "expected MIN or MIN,MAX"},
		{line: "-W 1:2:3", want: "expected MINUTES or HOURS:MINUTES"},
		{line: "-J 'a[3-1]'", want: "expected an array"},
		{line: "-J 'a[1-2000000000]'", want: "at most 5000000 elements"},
		{line: "-b 2:30:10:00", want: "expected a time"},
		{line: "-gpu num=two", want: "expected num=N"},
		{line: "-w 'done(1) &&'", want: "expected conditions"},
		{line: "-n 3 -R '1*{ssd} + 1*{fast}'", want: "-R "},
		{line: "'<' other", want: "does not exist"},
		{line: "job.sh", script: "\n#BSUB -R select[", want: "job.sh:2: -R "},
		{line: "job.sh", script: "#BSUB -J 'open", want: "job.sh:1: expected a closing '"},
	} {
		t.Run(tc.line+tc.script, func(t *testing.T) {
			if _, _, err := submit(t, s, tc.line, tc.script); err == nil || !strings.Contains(err.Error(), tc.want) {
				t.Errorf("got %v, want %q", err, tc.want)
			}
		})
	}
}

func TestSubmitNotes(t *testing.T) {
	job, _, err := submit(t, siteSubmitter(t, siteFolder(t)), "-app big", "")
	if err != nil {
		t.Fatal(err)
	}
	want := []string{
		"queue batch: the cluster's default",
		"1 task: bsub's default",
		"time limit 1h: the default of queue batch",
		"rusage[mem=1G/task], under the job's own requirement: from queue batch",
	}
	if !slices.Equal(job.Notes.Defaults, want) || !slices.Equal(job.Notes.Unmodelled, []string{"-app big is not modelled"}) {
		t.Errorf("got %q and %q", job.Notes.Defaults, job.Notes.Unmodelled)
	}
}

func TestUnknownMemoryStopsNoJob(t *testing.T) {
	job, _, err := submit(t, siteSubmitter(t, edited(t, machinesFile, nil)), "-R 'select[mem>4] rusage[mem=4]'", "")
	if err != nil || job.Req != nil || len(job.Notes.Unmodelled) != 2 {
		t.Errorf("got %v, notes %v, error %v", job.Req, job.Notes, err)
	}
}

func TestABeginDateNeedsACalendar(t *testing.T) {
	s := NewSubmitter(&cluster.Setup{}, 0, nil)
	for line, want := range map[string]int64{"-b 11:00": 11 * 3600, "-b 3:11:00": 0, "-b 2026:1:3:11:00": 0} {
		job, warnings, err := submit(t, s, line, "")
		if err != nil || job.Begin != want || (len(warnings) > 0) != (want == 0) {
			t.Errorf("%s: begins at %d, with %q and %v; want %d", line, job.Begin, warnings, err, want)
		}
	}
}

func TestWithReplacesAnOptionHoweverItWasTyped(t *testing.T) {
	for _, tc := range []struct{ line, more, want string }{
		{"-q short -n 2 run -q", "-q long", "bsub -q long -n 2 run -q"},
		{"-qshort -n2 run", "-q long", "bsub -q long -n2 run"},
		{"-gpu - -n 2 -x < job.sh", "-n4", "bsub -n4 -gpu - -x < job.sh"},
		{"-x -- -run", "-n 4", "bsub -n 4 -x -- -run"},
	} {
		line, err := ParseCommandLine(strings.Fields(tc.line))
		if err == nil {
			line, err = line.With(strings.Fields(tc.more)...)
		}
		if got := strings.Join(line.Words(), " "); err != nil || got != tc.want {
			t.Errorf("%s with %s: got %s, %v; want %s", tc.line, tc.more, got, err, tc.want)
		}
	}
}

func FuzzSubmit(f *testing.F) {
	f.Add("-n 2,4 -W 1:00/Rome -R 'rusage[mem=4] span[ptile=2]' -M 4G -q \"a b\" -x")
	f.Add("-J a[1-9:2]%2 -b 1:2:3:4 -gpu num=1/task:gmodel=X -m 'b[1-2]+1 gpu/ ~b1' -nnodes 2")
	f.Add(`-w "done(1) && (ended('a*') || 3[*])" -novel x`)
	s := siteSubmitter(f, siteFolder(f))
	f.Fuzz(func(t *testing.T, options string) {
		script := source.File{Name: "job.sh", Text: []byte("#BSUB " + options)}
		job, _, err := s.Submit("ana", []string{"job.sh"}, func(string) (source.File, error) { return script, nil })
		if err == nil && (job.MinSlots > job.MaxSlots || job.Time < 0 || job.Time > cluster.MaxTime || job.Begin < 0) {
			t.Errorf("accepted as %s", jobLine(job))
		}
	})
}
