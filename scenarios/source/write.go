package source

import (
	"archive/zip"
	"bufio"
	"compress/flate"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

const maxLinks = 40

// WriteFile replaces a file with all that write produces, or leaves it as it
// was. It follows a symbolic link and keeps the file's permissions. A device
// or a pipe, such as /dev/stdout, is written to and not replaced.
func WriteFile(path string, write func(io.Writer) error) error {
	save := replaceFile
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		save = writeInPlace
	}
	if err := save(path, write); err != nil {
		return pathError(path, err)
	}
	return nil
}

func replaceFile(path string, write func(io.Writer) error) error {
	target, err := followLinks(path)
	if err != nil {
		return err
	}
	return writeAtomically(target, write, renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
}

// writeAtomically writes a temporary file beside path, and then renames it.
func writeAtomically(path string, write func(io.Writer) error, permissions ...renameio.Option) error {
	out, err := renameio.NewPendingFile(path, append(permissions, renameio.WithTempDir(filepath.Dir(path)))...)
	if err != nil {
		return err
	}
	defer func() { _ = out.Cleanup() }()
	if err := writeBuffered(out, write); err != nil {
		return err
	}
	return out.CloseAtomicallyReplace()
}

func writeInPlace(path string, write func(io.Writer) error) error {
	out, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(writeBuffered(out, write), out.Close())
}

func writeBuffered(out io.Writer, write func(io.Writer) error) error {
	buffered := bufio.NewWriter(out)
	if err := write(buffered); err != nil {
		return err
	}
	return buffered.Flush()
}

// followLinks is filepath.EvalSymlinks for a path whose target may not exist yet.
func followLinks(path string) (string, error) {
	for range maxLinks {
		parent, name := filepath.Split(path)
		parent, err := filepath.EvalSymlinks(parent + ".")
		if err != nil {
			return "", err
		}
		path = filepath.Join(parent, name)
		target, err := os.Readlink(path)
		if err != nil {
			return path, nil
		}
		if path = target; !filepath.IsAbs(target) {
			path = parent + string(filepath.Separator) + target
		}
	}
	return "", errors.New("too many levels of symbolic links")
}

// WriteArchive replaces a file with a zip of some files, by their base names, whole or not at all.
func WriteArchive(path string, files []File, permissions fs.FileMode) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return pathError(path, errors.New("it is no plain file; name one such as snapshot.zip"))
	}
	write := func(out io.Writer) error { return writeZip(out, files) }
	if err := writeAtomically(path, write, renameio.WithStaticPermissions(permissions)); err != nil {
		return pathError(path, err)
	}
	return nil
}

func writeZip(out io.Writer, files []File) error {
	packed := zip.NewWriter(out)
	packed.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.BestSpeed) })
	for _, file := range files {
		member, err := packed.Create(filepath.Base(file.Name))
		if err == nil {
			_, err = member.Write(file.Text)
		}
		if err != nil {
			return err
		}
	}
	return packed.Close()
}

// WriteFolder makes a folder of files, by their base names, whole or not at
// all. The folder may exist if it is empty.
func WriteFolder(path string, files []File) error {
	if err := writeFolder(filepath.Clean(path), files); err != nil {
		return pathError(path, err)
	}
	return nil
}

func writeFolder(path string, files []File) error {
	entries, err := os.ReadDir(path)
	switch {
	case len(entries) > 0:
		return errors.New("the folder is not empty; name a new one")
	case err == nil: // filled where it stands, as it may be someone's working directory
		return fillFolder(path, files)
	case !errors.Is(err, fs.ErrNotExist):
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	target, err := followLinks(path)
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(filepath.Dir(target), ".whypend-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	staged := filepath.Join(scratch, "new") // unlike scratch, it gets the usual permissions
	if err := os.Mkdir(staged, 0o777); err != nil {
		return err
	}
	if err := fillFolder(staged, files); err != nil {
		return err
	}
	return os.Rename(staged, target)
}

// fillFolder writes files into an empty folder. None takes its name until all
// are written, and the folder is emptied again if one fails.
func fillFolder(path string, files []File) error {
	nameOf := func(file File) string { return filepath.Join(path, filepath.Base(file.Name)) }
	var pending []*renameio.PendingFile
	defer func() {
		for _, out := range pending {
			_ = out.Cleanup()
		}
	}()
	for _, file := range files {
		out, err := renameio.NewPendingFile(nameOf(file), renameio.WithTempDir(path), renameio.WithPermissions(0o666))
		if err != nil {
			return err
		}
		pending = append(pending, out)
		if _, err := out.Write(file.Text); err != nil {
			return err
		}
		if err := out.Sync(); err != nil {
			return err
		}
	}
	for i, out := range pending {
		if err := out.CloseAtomicallyReplace(); err != nil {
			for _, file := range files[:i] {
				_ = os.Remove(nameOf(file))
			}
			return err
		}
	}
	return nil
}
