package source

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Folder is the files of a capture.
type Folder []File

// A Command is one read-only command of a capture.
type Command struct {
	File     string   // where its output is kept
	Args     []string // the program, then its arguments
	Optional bool     // its failure is only a warning
	Quiet    bool     // it may print nothing and yet have worked
	// Deniable says that a site may hide its output from users. Being denied is then only a warning.
	Deniable bool
	// Older are the Args for earlier releases, tried in turn while the program calls an argument invalid.
	Older   [][]string
	Weakens string // the answers that suffer without it
	// Then, if not nil, returns the commands that its output calls for.
	Then func(output File) []Command
}

// ReadFolder reads those of the named files that a folder has, in any letter
// case, packed by gzip or not. Each File's Name is its path.
func ReadFolder(path string, names []string) (Folder, error) { return OpenFolder(path, names, "") }

// OpenFolder is ReadFolder, except that it leaves the file named large on disk. That File has Lines, but no Text.
func OpenFolder(path string, names []string, large string) (Folder, error) {
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, pathError(path, err)
	}
	var folder Folder
	for _, name := range names {
		i := indexOfName(entries, name, fs.DirEntry.Name)
		if i < 0 {
			continue
		}
		filePath := filepath.Join(path, entries[i].Name())
		if name == large && canReadAgain(filePath) {
			folder = append(folder, File{Name: filePath, onDisk: new(error)})
			continue
		}
		file, err := Read(filePath)
		if err != nil {
			return nil, err
		}
		folder = append(folder, file)
	}
	return folder, nil
}

func canReadAgain(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Size() <= maxBytes
}

// Find returns the file with this base name, in any letter case.
func (f Folder) Find(name string) (File, bool) {
	i := indexOfName(f, name, func(file File) string { return filepath.Base(file.Name) })
	if i < 0 {
		return File{}, false
	}
	return f[i], true
}

// indexOfName prefers the exact spelling to one in another letter case, and that to the name that gzip gives.
func indexOfName[T any](items []T, name string, nameOf func(T) string) int {
	if i := slices.IndexFunc(items, func(item T) bool { return nameOf(item) == name }); i >= 0 {
		return i
	}
	if i := slices.IndexFunc(items, func(item T) bool { return strings.EqualFold(nameOf(item), name) }); i >= 0 {
		return i
	}
	return slices.IndexFunc(items, func(item T) bool { return strings.EqualFold(nameOf(item), name+".gz") })
}
