package scenarios

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const slurmSite = "slurm/testdata/site"

func gzipped(t *testing.T, text []byte) []byte {
	t.Helper()
	var packed bytes.Buffer
	out := gzip.NewWriter(&packed)
	if _, err := out.Write(text); errors.Join(err, out.Close()) != nil {
		t.Fatal(err)
	}
	return packed.Bytes()
}

func TestACaptureLoadsHoweverItIsPacked(t *testing.T) {
	dir := t.TempDir()
	write := func(name string, text []byte) {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, text, 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	files, err := ReadCapture(slurmSite)
	if err != nil {
		t.Fatal(err)
	}
	var terminal []byte
	for _, file := range files {
		name := filepath.Base(file.Name)
		write("gzipped/"+name+".gz", gzipped(t, file.Text))
		if name != "sacct.txt" {
			write("renamed/my-"+name, file.Text)
			terminal = append(append(terminal, "[ana@login ~]$ scontrol show "+name+"\n"...), file.Text...)
		}
	}
	write("terminal.txt", terminal)
	write("indented.txt", []byte("Can you help?\r\n    "+strings.ReplaceAll(string(terminal), "\n", "\r\n    ")))
	var tarred, zipped bytes.Buffer
	tarOut, zipOut := tar.NewWriter(&tarred), zip.NewWriter(&zipped)
	if err := errors.Join(tarOut.AddFS(os.DirFS(slurmSite)), tarOut.Close(), zipOut.AddFS(os.DirFS(filepath.Dir(slurmSite))), zipOut.Close()); err != nil {
		t.Fatal(err)
	}
	write("ticket.tar.gz", gzipped(t, tarred.Bytes()))
	write("ticket.zip", zipped.Bytes())

	want := saved(mustLoad(t, slurmSite, Options{}))
	for _, name := range []string{"gzipped", "renamed", "terminal.txt", "indented.txt", "ticket.tar.gz", "ticket.zip"} {
		if got := saved(mustLoad(t, filepath.Join(dir, name), Options{})); got != want {
			t.Errorf("%s loads as\n%s", name, got)
		}
	}
}

func TestOutputThatIsNoCaptureSaysWhatToDo(t *testing.T) {
	for text, want := range map[string]string{
		"JOBID PARTITION NAME USER ST TIME NODES NODELIST(REASON)\n 7 cpu x ana PD 0:00 1 (Priority)\n": `7 "Priority". On the cluster, run`,
		"PARTITION AVAIL TIMELIMIT NODES STATE NODELIST\ncpu* up infinite 2 drain n[1-2]\n":             "n[1-2] (drain). On the cluster, run",
		"\xfd7zXZ\x00":  "unpack this archive first",
		"PK\x03\x04cut": "cannot unpack",
	} {
		if _, _, err := Load(t.Context(), tempFile(t, "output", text), Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v", text, err)
		}
	}
}
