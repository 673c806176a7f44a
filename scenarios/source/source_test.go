package source

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func pack(text string) []byte {
	var packed bytes.Buffer
	out := gzip.NewWriter(&packed)
	_, _ = io.WriteString(out, text) // a buffer takes everything
	_ = out.Close()
	return packed.Bytes()
}

func TestNewDecodes(t *testing.T) {
	for _, tc := range []struct{ name, raw string }{
		{"plain", "é\n\nb\n"},
		{"CRLF and no last newline", "é\r\n\r\nb"},
		{"CR alone", "é\r\rb\r"},
		{"a byte order mark", "\xef\xbb\xbfé\n\nb\n"},
		{"UTF-16", "\xff\xfe\xe9\x00\n\x00\n\x00b\x00"},
		{"gzip", string(pack("\xef\xbb\xbfé\n\nb\n"))},
	} {
		t.Run(tc.name, func(t *testing.T) {
			file, err := New("a", []byte(tc.raw))
			must(t, err)
			got := ""
			for number, line := range file.Lines() {
				got += fmt.Sprintf("%d:%s ", number, line)
			}
			if want := "1:é 2: 3:b "; got != want {
				t.Errorf("lines are %q, want %q", got, want)
			}
		})
	}
}

func TestUnpackKeepsToItsLimit(t *testing.T) {
	const trusted, limit = 10, 100
	for _, size := range []int{0, trusted - 1, trusted, trusted + 1, limit} {
		text := strings.Repeat("x", size)
		if got, err := unpack(pack(text), trusted, limit); err != nil || string(got) != text {
			t.Errorf("%d bytes unpack to %d, %v", size, len(got), err)
		}
	}
	if _, err := unpack(pack(strings.Repeat("x", limit+1)), trusted, limit); !errors.Is(err, errTooLarge) {
		t.Errorf("past the limit, the error is %v", err)
	}
}

func TestErrorsNameTheFile(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "none")
	_, readErr := Read(missing)
	_, cutErr := New("a.gz", pack("some text")[:15])
	for _, tc := range []struct {
		name string
		err  error
		want string
	}{
		{"a line", File{Name: "a"}.Errorf(3, "bad %d", 1), "a:3: bad 1"},
		{"no line", File{Name: "a"}.Errorf(0, "bad"), "a: bad"},
		{"a long message keeps its ends", File{Name: "a"}.Errorf(1, "x%sy", strings.Repeat("é", 1e5)),
			"a:1: x" + strings.Repeat("é", 124) + " ... " + strings.Repeat("é", 124) + "y"},
		{"a missing file", readErr, missing + ": no such file or directory"},
		{"a cut archive", cutErr, "a.gz: cannot unpack: unexpected EOF"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			if fmt.Sprint(tc.err) != tc.want {
				t.Errorf("error is %.600v, want %s", tc.err, tc.want)
			}
		})
	}
	if !errors.Is(readErr, fs.ErrNotExist) {
		t.Errorf("%v is not fs.ErrNotExist", readErr)
	}
}

func writes(text string, then error) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return errors.Join(err, then)
	}
}

// checkFolder compares a folder's entries, as NAME=TEXT, with want.
func checkFolder(t *testing.T, path, want string) {
	t.Helper()
	entries, err := os.ReadDir(path)
	must(t, err)
	var got []string
	for _, entry := range entries {
		text, err := os.ReadFile(filepath.Join(path, entry.Name()))
		must(t, err)
		got = append(got, fmt.Sprintf("%s=%.20s", entry.Name(), text))
	}
	if strings.Join(got, " ") != want {
		t.Errorf("the folder holds %q, want %s", got, want)
	}
}

func TestFailedWriteLeavesTheFile(t *testing.T) {
	dir := t.TempDir()
	must(t, WriteFile(filepath.Join(dir, "a"), writes("old", nil)))
	if err := WriteFile(filepath.Join(dir, "a"), writes(strings.Repeat("new", 1e4), io.ErrShortWrite)); !errors.Is(err, io.ErrShortWrite) {
		t.Errorf("error is %v", err)
	}
	checkFolder(t, dir, "a=old")
}

func TestWriteFollowsALinkAndKeepsPermissions(t *testing.T) {
	dir := t.TempDir()
	link, target := filepath.Join(dir, "link"), filepath.Join(dir, "target")
	must(t, os.Symlink("target", link))
	must(t, WriteFile(link, writes("old", nil)))
	must(t, os.Chmod(target, 0o600))
	must(t, WriteFile(link, writes("new", nil)))
	checkFolder(t, dir, "link=new target=new")
	info, err := os.Stat(target)
	must(t, err)
	if info.Mode() != 0o600 {
		t.Errorf("the mode is now %v", info.Mode())
	}
}

func TestFolders(t *testing.T) {
	files := []File{{Name: "from/NODES.TXT", Text: []byte("n")}, {Name: "notes.txt", Text: []byte("x")}}
	for name, dir := range map[string]string{"new": filepath.Join(t.TempDir(), "a", "b") + "/", "empty": t.TempDir()} {
		t.Run(name, func(t *testing.T) {
			if err := WriteFolder(dir, []File{files[0], {Name: strings.Repeat("long", 100)}}); err == nil {
				t.Error("an impossible name was written")
			}
			must(t, WriteFolder(dir, files))
			if err := WriteFolder(dir, []File{{Name: "other"}}); err == nil {
				t.Error("a folder that is not empty was written to")
			}
			checkFolder(t, dir, "NODES.TXT=n notes.txt=x")
			folder, err := ReadFolder(dir, []string{"jobs.txt", "nodes.txt"})
			must(t, err)
			if file, ok := folder.Find("nodes.txt"); !ok || string(file.Text) != "n" || len(folder) != 1 {
				t.Errorf("read %v", folder)
			}
		})
	}
}

func FuzzNew(f *testing.F) {
	f.Add([]byte("\xff\xfea\x00"))
	f.Add(pack("a\r\n"))
	f.Fuzz(func(t *testing.T, raw []byte) {
		if file, err := New("a", raw); err == nil && !utf8.Valid(file.Text) {
			t.Errorf("%q decodes to %q, which is not UTF-8", raw, file.Text)
		}
	})
}

func TestAFileLeftOnDiskHasTheSameLines(t *testing.T) {
	long := strings.Repeat("x", 3*blockBytes)
	for _, text := range []string{"", "a", "a\r\n\r\nb\n", "a\rb\r", "\ufeffa\n", "\xff\xfea\x00\n\x00b\x00", "a\n" + long + "\nb", strings.Repeat("line\n", blockBytes)} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "JOBS.txt"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		folder, err := OpenFolder(dir, []string{"jobs.txt"}, "jobs.txt")
		if err != nil || folder[0].Text != nil {
			t.Fatalf("got %d files and %v", len(folder), err)
		}
		whole, _ := New("whole", []byte(text))
		var got, want []string
		for line := range strings.Lines(string(whole.Text)) {
			want = append(want, strings.TrimRight(line, "\r\n"))
		}
		for _, line := range folder[0].Lines() {
			got = append(got, line)
		}
		if !slices.Equal(got, want) || folder[0].Err() != nil {
			t.Errorf("%.20q: got %d lines and %v, want %d", text, len(got), folder[0].Err(), len(want))
		}
		if err := os.RemoveAll(dir); err != nil {
			t.Fatal(err)
		}
		for range folder[0].Lines() {
			t.Error("a file that is gone has a line")
		}
		if folder[0].Err() == nil {
			t.Error("a file that is gone gives no error")
		}
	}
}
