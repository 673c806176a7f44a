// Package source reads and writes whypend's files. It decodes their text, makes
// their FILE:LINE errors, and writes them whole or not at all.
package source

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxBytes     = 4 << 30
	trustedBytes = 64 << 20 // the most that is unpacked into memory before the whole size is known
	maxMessage   = 500
	gzipMagic    = "\x1f\x8b"
)

var errTooLarge = errors.New("larger than the limit of 4 GB unpacked")

// A File is text under the name by which the user knows it.
type File struct {
	Name string
	Text []byte // UTF-8, with no byte order mark

	// onDisk is not nil if there is no Text, and Lines reads the file each time.
	// It points to the error of the last reading.
	onDisk *error
}

// Read reads a file and decodes it as New does.
func Read(path string) (File, error) {
	raw, err := readBytes(path)
	if err != nil {
		return File{}, pathError(path, err)
	}
	return New(path, raw)
}

// ReadLog is Read for a long file of numbers. It leaves bytes that are no UTF-8
// as they are, since looking for them takes as long as reading the numbers.
func ReadLog(path string) (File, error) {
	raw, err := readBytes(path)
	if err != nil {
		return File{}, pathError(path, err)
	}
	return decode(path, raw, transform.Nop)
}

func readBytes(path string) ([]byte, error) {
	in, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = in.Close() }()
	info, err := in.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > maxBytes {
		return nil, errTooLarge
	}
	raw, err := readUpTo(in, info.Size(), maxBytes+1) // a pipe has no size
	if len(raw) > maxBytes {
		return nil, errTooLarge
	}
	return raw, err
}

func readUpTo(in io.Reader, expected, limit int64) ([]byte, error) {
	buffer := bytes.NewBuffer(make([]byte, 0, expected+bytes.MinRead))
	_, err := buffer.ReadFrom(io.LimitReader(in, limit))
	return buffer.Bytes(), err
}

// New decodes a file's bytes: UTF-8 or, after a byte order mark, UTF-16,
// either of which may be packed by gzip. Lines may end in CR alone, if all do.
func New(name string, raw []byte) (File, error) {
	return decode(name, raw, unicode.UTF8.NewDecoder())
}

// decode is New with a choice of decoder for text that has no byte order mark.
func decode(name string, raw []byte, unmarked transform.Transformer) (File, error) {
	var err error
	if bytes.HasPrefix(raw, []byte(gzipMagic)) {
		if raw, err = unpack(raw, trustedBytes, maxBytes); err != nil {
			return File{}, fmt.Errorf("%s: cannot unpack: %w", name, err)
		}
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(unmarked), raw)
	if err != nil {
		return File{}, pathError(name, err)
	}
	return File{Name: name, Text: withNewlines(text)}, nil
}

// unpack keeps no more than trusted bytes until it knows that the whole is
// within limit, so that refusing a small file that unpacks hugely takes little memory.
func unpack(packed []byte, trusted, limit int64) ([]byte, error) {
	in, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	const usualRatio = 8
	start, err := readUpTo(in, min(usualRatio*int64(len(packed)), trusted), trusted)
	if err != nil || int64(len(start)) < trusted {
		return start, err
	}
	rest, err := io.Copy(io.Discard, io.LimitReader(in, limit-trusted+1))
	if err != nil {
		return nil, err
	}
	if trusted+rest > limit {
		return nil, errTooLarge
	}
	if err := in.Reset(bytes.NewReader(packed)); err != nil {
		return nil, err
	}
	return readUpTo(in, trusted+rest, limit)
}

// Errorf returns the error "FILE:LINE: ...", or "FILE: ..." for line 0. A long
// message loses its middle, since its end often says what was expected.
func (f File) Errorf(line int, format string, args ...any) error {
	err := fmt.Errorf(format, args...)
	if message := err.Error(); len(message) > maxMessage {
		short := message[:maxMessage/2] + " ... " + message[len(message)-maxMessage/2:]
		err = errors.New(strings.ToValidUTF8(short, ""))
	}
	if line == 0 {
		return fmt.Errorf("%s: %w", f.Name, err)
	}
	return fmt.Errorf("%s:%d: %w", f.Name, line, err)
}

// pathError names the user's path in place of a system call and its argument,
// which may be a temporary file.
func pathError(path string, err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	} else if cause, ok := errors.AsType[*os.LinkError](err); ok {
		err = cause.Err
	}
	return fmt.Errorf("%s: %w", path, err)
}
