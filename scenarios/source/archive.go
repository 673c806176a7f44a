package source

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
)

// ReadAny reads one file as Read does, or else the files in a tar or zip
// archive, each under the archive's path and its own.
func ReadAny(name string) (files Folder, isArchive bool, err error) {
	raw, err := readBytes(name)
	if err != nil {
		return nil, false, pathError(name, err)
	}
	switch {
	case bytes.HasPrefix(raw, []byte(gzipMagic)):
		raw, err = unpack(raw, trustedBytes, maxBytes)
	case bytes.HasPrefix(raw, []byte("BZh")):
		raw, err = readUpTo(bzip2.NewReader(bytes.NewReader(raw)), 0, maxBytes)
	case bytes.HasPrefix(raw, []byte("\xfd7zXZ")), bytes.HasPrefix(raw, []byte("\x28\xb5\x2f\xfd")), bytes.HasPrefix(raw, []byte("7z\xbc\xaf")):
		return nil, false, fmt.Errorf("%s: only gzip, bzip2 and zip are read; unpack this archive first, as with tar -xf", name)
	}
	archive := archive{name: name, room: maxBytes}
	const tarMagicAt = 257
	switch {
	case err != nil:
	case bytes.HasPrefix(raw, []byte("PK\x03\x04")):
		err = archive.readZip(raw)
	case len(raw) > tarMagicAt && bytes.HasPrefix(raw[tarMagicAt:], []byte("ustar")) && raw[tarMagicAt-1] == 0:
		err = archive.readTar(raw)
	default:
		file, err := New(name, raw)
		return Folder{file}, false, err
	}
	if err != nil {
		return nil, false, fmt.Errorf("%s: cannot unpack: %w", name, err)
	}
	return archive.files, true, nil
}

// An archive is read into memory, so the paths inside it are only names.
type archive struct {
	name  string
	files Folder
	room  int64 // the bytes that it may still unpack
}

func (a *archive) add(member string, size int64, in io.Reader) error {
	if strings.HasPrefix(path.Base(member), ".") { // such as the ._ files of macOS
		return nil
	}
	if a.room -= size; size < 0 || a.room < 0 {
		return errTooLarge
	}
	raw, err := readUpTo(in, min(size, trustedBytes), size+1)
	if err != nil {
		return err
	}
	file, err := New(a.name+path.Join("/", strings.ReplaceAll(member, `\`, "/")), raw)
	a.files, a.room = append(a.files, file), a.room-max(0, int64(len(file.Text))-size)
	return err
}

func (a *archive) readTar(raw []byte) error {
	in := tar.NewReader(bytes.NewReader(raw))
	for {
		header, err := in.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil && header.Typeflag == tar.TypeReg {
			err = a.add(header.Name, header.Size, in)
		}
		if err != nil {
			return err
		}
	}
}

func (a *archive) readZip(raw []byte) error {
	in, err := zip.NewReader(bytes.NewReader(raw), int64(len(raw)))
	if err != nil {
		return err
	}
	for _, member := range in.File {
		if !member.Mode().IsRegular() {
			continue
		}
		text, err := member.Open()
		if err != nil {
			return err
		}
		if err := errors.Join(a.add(member.Name, member.FileInfo().Size(), text), text.Close()); err != nil {
			return err
		}
	}
	return nil
}
