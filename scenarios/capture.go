package scenarios

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whypend/whypend/scenarios/internal/lists"
	"github.com/whypend/whypend/scenarios/internal/pasted"
	"github.com/whypend/whypend/scenarios/lsf"
	"github.com/whypend/whypend/scenarios/slurm"
	"github.com/whypend/whypend/scenarios/source"
)

// ReadCapture returns the files of the capture at a path: a folder, an archive
// of one, or a file of Slurm's output. For any other source it returns none.
func ReadCapture(path string) (source.Folder, error) {
	if _, err := os.Stat(path); err != nil {
		return nil, nil //nolint:nilerr // an example, or a mistake that loading reports
	}
	folder, _, err := open(path, wanted{history: true, wholeText: true})
	return folder, err
}

func captureFiles() []string { return slices.Concat(slurm.Files(), lsf.Files()) }

// wanted says how to read the two files of a capture folder that can be huge.
type wanted struct {
	history   bool // read the past jobs, which are otherwise skipped
	wholeText bool // hold the list of jobs in memory, which is otherwise read from disk line by line
}

// open reads a path once, as it may be a pipe. It returns a capture, or else a file.
func open(path string, want wanted) (source.Folder, source.File, error) {
	info, err := os.Stat(path)
	if err != nil || strings.HasPrefix(path, examplePrefix) {
		file, err := readFile(path)
		return nil, file, err
	}
	if info.IsDir() {
		folder, err := openFolder(path, want)
		return folder, source.File{}, err
	}
	if extension(path) == ".swf" {
		file, err := source.ReadLog(path)
		return nil, file, err
	}
	files, isArchive, err := source.ReadAny(path)
	switch {
	case err != nil:
		return nil, source.File{}, err
	case isArchive:
		folder, err := captureIn(path, files)
		return folder, source.File{}, err
	case slices.Contains([]string{".yaml", ".yml"}, extension(path)), extension(path) == ".json" && !pasted.IsJSON(files[0].Text):
		return nil, files[0], nil
	}
	folder, err := pasted.Capture(path, files...)
	return folder, files[0], err
}

// extension returns a path's extension in lower case, looking past any .gz.
func extension(path string) string {
	return filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz"))
}

// isCapture reports whether a folder has a list of nodes or of jobs under its usual name.
func isCapture(folder source.Folder) bool {
	return slices.ContainsFunc([]string{"nodes.txt", "jobs.txt", "nodes.json", "jobs.json", "bhosts.txt"}, func(name string) bool {
		_, found := folder.Find(name)
		return found
	})
}

func openFolder(path string, want wanted) (source.Folder, error) {
	names := slices.DeleteFunc(captureFiles(), func(name string) bool { return !want.history && name == slurm.HistoryCommand(0).File })
	large := "jobs.txt"
	if want.wholeText {
		large = ""
	}
	folder, err := source.OpenFolder(path, names, large)
	if err != nil || isCapture(folder) {
		return folder, err
	}
	// A few files under other names may be Slurm's output. A home folder is not searched.
	const few, largest = 20, 256 << 20
	entries, _ := os.ReadDir(path) // it has just been read
	var files source.Folder
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && len(entries) <= few && info.Mode().IsRegular() && info.Size() <= largest {
			if file, err := source.Read(filepath.Join(path, entry.Name())); err == nil {
				files = append(files, file)
			}
		}
	}
	return pastedCapture(path, files)
}

// captureIn finds the capture in an archive: the outermost folder that is one.
func captureIn(path string, files source.Folder) (source.Folder, error) {
	byFolder := map[string]source.Folder{}
	for _, file := range files {
		byFolder[filepath.Dir(file.Name)] = append(byFolder[filepath.Dir(file.Name)], file)
	}
	var found []string
	for dir, folder := range byFolder {
		if isCapture(folder) {
			found = append(found, dir)
		}
	}
	if len(found) == 0 {
		return pastedCapture(path, files)
	}
	slices.Sort(found)
	outer := found[0]
	others := slices.DeleteFunc(found[1:], func(dir string) bool { return strings.HasPrefix(dir, outer+"/") })
	if len(others) > 0 {
		return nil, fmt.Errorf("%s: holds several captures (%s); unpack it, and name one", path, lists.SomeOf(append([]string{outer}, others...)))
	}
	var folder source.Folder
	for _, name := range captureFiles() {
		if file, found := byFolder[outer].Find(name); found {
			folder = append(folder, file)
		}
	}
	return folder, nil
}

func pastedCapture(path string, files source.Folder) (source.Folder, error) {
	folder, err := pasted.Capture(path, files...)
	if err == nil && folder == nil {
		err = fmt.Errorf("%s: not a capture folder; expected Slurm's nodes.txt or jobs.txt, or LSF's bhosts.txt", path)
	}
	return folder, err
}
