package live

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/source"
)

// standIns puts shell scripts of the given names first on PATH, and returns their folder.
func standIns(t *testing.T, scripts map[string]string) string {
	t.Helper()
	folder := t.TempDir()
	for name, script := range scripts {
		must(t, os.WriteFile(filepath.Join(folder, name), []byte("#!/bin/sh\n"+script+"\n"), 0o755))
	}
	t.Setenv("PATH", folder+":"+os.Getenv("PATH"))
	return folder
}

func twoCommands(secondFile string) []source.Command {
	return []source.Command{
		{File: "nodes.txt", Args: []string{"list-nodes"}, Weakens: "no host is known"},
		{File: secondFile, Args: []string{"list-limits", "-a"}, Optional: true, Weakens: "limits are not seen"},
	}
}

func text(folder source.Folder, name string) string {
	file, ok := folder.Find(name)
	if !ok {
		return "(no file)"
	}
	return string(file.Text)
}

func TestOneCommandInTrouble(t *testing.T) {
	for _, tc := range []struct{ name, script, text, failure string }{
		{"it works", "echo L $1", "L -a\n", ""},
		{"it works and grumbles", "echo L; echo 'warning: old config' >&2", "L\n", ""},
		{"it leaves a child behind", "echo L; sleep 60 &", "L\n", ""},
		{"it prints nothing", "echo", "(no file)", "it printed nothing"},
		{"it fails in silence", "exit 3", "(no file)", "exit status 3"},
		{"it fails half way", "echo L; echo 'Socket timed out' >&2; exit 1", "(no file)", "Socket timed out"},
		{"it complains on standard output", "echo 'Invalid entity'; exit 1", "(no file)", "Invalid entity"},
		{"it is denied with status 0", "echo 'Access/permission denied' >&2", "(no file)", "Access/permission denied"},
		{"its complaint moves the cursor", `printf 'no\033[2Jway' >&2; exit 1`, "(no file)", "no [2Jway"},
		{"it is slow", "trap '' TERM; sleep 60", "(no file)", "no answer in 4s; the scheduler may be busy or down"},
		{"it is not installed", "", "(no file)", "list-limits is not on PATH"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			scripts := map[string]string{"list-nodes": "echo N"}
			if tc.script != "" {
				scripts["list-limits"] = tc.script
			}
			standIns(t, scripts)
			folder, warnings, err := capture(t.Context(), twoCommands("limits.txt"), 4*time.Second)
			must(t, err)
			var want []string
			if tc.failure != "" {
				want = []string{"`list-limits -a` failed: " + tc.failure + "; without it, limits are not seen"}
			}
			if diff := cmp.Diff(want, warnings); diff != "" {
				t.Errorf("warnings (-want +got):\n%s", diff)
			}
			if nodes, limits := text(folder, "nodes.txt"), text(folder, "limits.txt"); nodes != "N\n" || limits != tc.text {
				t.Errorf("captured %q and %q, want the nodes and %q", nodes, limits, tc.text)
			}
		})
	}
}

func TestAQuietCommandMayListNothing(t *testing.T) {
	for _, script := range []string{"true", "echo 'No unfinished job found' >&2; exit 255"} {
		standIns(t, map[string]string{"list-nodes": "echo N", "list-limits": script})
		commands := twoCommands("limits.txt")
		commands[1].Quiet = true
		folder, warnings, err := Capture(t.Context(), commands)
		if limits := text(folder, "limits.txt"); err != nil || warnings != nil || limits != "" {
			t.Errorf("%s: captured %q, with %q and %v", script, limits, warnings, err)
		}
	}
}

func TestOptionalOutputAloneIsAnError(t *testing.T) {
	for _, tc := range []struct{ name, script, want string }{
		{"the controller is down", "echo 'Unable to contact' >&2; exit 1", "`list-nodes` failed: Unable to contact"},
		{"silence", "true", "`list-nodes` failed: it printed nothing"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			standIns(t, map[string]string{"list-nodes": tc.script, "list-limits": "echo L"})
			_, _, err := Capture(t.Context(), twoCommands("limits.txt"))
			if want := "cannot read the cluster: " + tc.want; fmt.Sprint(err) != want {
				t.Errorf("got %v, want %s", err, want)
			}
		})
	}
}

func TestAListingThatFailsIsNeverTakenToBeEmpty(t *testing.T) {
	for complaint, isError := range map[string]bool{"Socket timed out": true, "Access/permission denied": false} {
		standIns(t, map[string]string{"list-nodes": "echo N", "list-limits": "echo " + complaint + " >&2; exit 1"})
		commands := twoCommands("limits.txt")
		commands[1].Optional, commands[1].Deniable = false, true
		if _, warnings, err := Capture(t.Context(), commands); (err != nil) != isError || !strings.Contains(fmt.Sprint(warnings, err), complaint) {
			t.Errorf("%s gave %q, %v", complaint, warnings, err)
		}
	}
}

func TestOlderArgumentsAreTriedInTurn(t *testing.T) {
	standIns(t, map[string]string{"list": `case $1 in new) echo Invalid time specification >&2; exit 1;; esac; echo $1 $SCONTROL_LOCAL`})
	folder, _, err := Capture(t.Context(), []source.Command{{File: "list.txt", Args: []string{"list", "new"}, Older: [][]string{{"list", "old"}, {"list", "oldest"}}}})
	if got := text(folder, "list.txt"); err != nil || got != "old 1\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestCommandsRunOnceAndShareAFile(t *testing.T) {
	bin := standIns(t, map[string]string{
		"list-nodes":  `echo ran >> "$0.log"; sleep 0.2; printf first`,
		"list-limits": "echo second",
	})
	folder, _, err := Capture(t.Context(), twoCommands("nodes.txt"))
	must(t, err)
	log, err := os.ReadFile(filepath.Join(bin, "list-nodes.log"))
	must(t, err)
	if got := text(folder, "nodes.txt"); got != "first\nsecond\n" || string(log) != "ran\n" {
		t.Errorf("captured %q, and the log is %q", got, log)
	}
}

func TestNowIsInTheSchedulersTimeZone(t *testing.T) {
	standIns(t, map[string]string{"list-nodes": "echo N", "list-limits": "echo L"})
	t.Setenv("TZ", "XYZ-5")
	folder, _, err := Capture(t.Context(), twoCommands("limits.txt"))
	must(t, err)
	now, err := time.ParseInLocation("2006-01-02T15:04:05\n", text(folder, "now.txt"), time.FixedZone("XYZ", 5*3600))
	must(t, err)
	if time.Since(now).Abs() > time.Hour {
		t.Errorf("now.txt says %v", now)
	}
}

func TestFormatVariablesAreNeutral(t *testing.T) {
	standIns(t, map[string]string{"list-nodes": "env", "list-limits": "true"})
	want := map[string]string{
		"SLURM_TIME_FORMAT": "standard", "SLURM_BITSTR_LEN": "0", "LC_ALL": "C",
		"SLURM_CONF": "mine", "SLURM_CLUSTERS": "mine", "LSF_ENVDIR": "mine", "LSB_SHAREDIR": "mine",
		"SCONTROL_FUTURE": "", "SQUEUE_USERS": "", "SACCT_FORMAT": "", "SLURM_JSON": "",
		"LSB_BHOSTS_FORMAT": "", "LSB_DISPLAY_YEAR": "", "LSB_SHORT_HOSTLIST": "", "LSF_LSHOSTS_FORMAT": "",
	}
	for name := range want {
		t.Setenv(name, "mine")
	}
	folder, _, err := Capture(t.Context(), twoCommands("limits.txt"))
	must(t, err)
	seen := map[string]string{}
	for line := range strings.SplitSeq(text(folder, "nodes.txt"), "\n") {
		name, value, _ := strings.Cut(line, "=")
		seen[name] = value
	}
	for name, value := range want {
		if seen[name] != value {
			t.Errorf("the command saw %s=%q, want %q", name, seen[name], value)
		}
	}
}

func TestCancellingIsNoPartialCapture(t *testing.T) {
	standIns(t, map[string]string{"list-nodes": "echo N", "list-limits": "sleep 60"})
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if _, _, err := Capture(ctx, twoCommands("limits.txt")); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want the context's error", err)
	}
}

func TestDetect(t *testing.T) {
	for _, tc := range []struct {
		name     string
		programs map[string]string
		want     cluster.Scheduler
	}{
		{"neither", nil, cluster.NoScheduler},
		{"LSF", map[string]string{"bjobs": ""}, cluster.LSF},
		{"Slurm with its LSF wrappers", map[string]string{"scontrol": "", "bjobs": ""}, cluster.Slurm},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Setenv("PATH", standIns(t, tc.programs))
			if got := Detect(); got != tc.want {
				t.Errorf("got %v, want %v", got, tc.want)
			}
		})
	}
}
