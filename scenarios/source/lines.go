package source

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
	"strings"
)

const (
	blockBytes = 64 << 10
	// longestLine bounds the memory that a file on disk can take.
	longestLine = 256 << 20
)

// Lines yields each line, numbered from 1, without its CR or LF. A line that is
// kept holds on to the block of text around it. See Err for a file that is on disk.
func (f File) Lines() iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		if f.onDisk == nil {
			_ = scanLines(bytes.NewReader(f.Text), len(f.Text)+1, yield) // memory cannot fail to be read
			return
		}
		*f.onDisk = Stream(f.Name, func(in io.Reader) error {
			if err := scanLines(in, longestLine, yield); err != nil {
				return pathError(f.Name, err)
			}
			return nil
		})
	}
}

// Err says why Lines ended early, which it can only for a file that OpenFolder left on disk.
func (f File) Err() error {
	if f.onDisk == nil {
		return nil
	}
	return *f.onDisk
}

// scanLines makes one string of a block of lines, which is much cheaper than one for each line.
func scanLines(in io.Reader, longest int, yield func(int, string) bool) error {
	blocks := bufio.NewScanner(in)
	blocks.Buffer(make([]byte, min(blockBytes, longest)), longest)
	blocks.Split(wholeLines)
	for number := 0; blocks.Scan(); {
		block := blocks.Bytes()
		if number == 0 {
			block = withNewlines(block)
		}
		for rest := string(block); rest != ""; {
			line := rest
			if end := strings.IndexByte(rest, '\n'); end >= 0 {
				line, rest = rest[:end], rest[end+1:]
			} else {
				rest = ""
			}
			for line != "" && line[len(line)-1] == '\r' {
				line = line[:len(line)-1]
			}
			if number++; !yield(number, line) {
				return nil
			}
		}
	}
	if errors.Is(blocks.Err(), bufio.ErrTooLong) {
		return errors.New("a line is longer than the limit of 256 MB")
	}
	return blocks.Err()
}

// wholeLines is a bufio.SplitFunc that takes all the lines that have come.
func wholeLines(text []byte, atEnd bool) (length int, lines []byte, err error) {
	length = len(text)
	if !atEnd {
		length = bytes.LastIndexByte(text, '\n') + 1
	}
	if length == 0 {
		return 0, nil, nil
	}
	return length, text[:length], nil
}

// withNewlines mends a text whose lines all end in CR alone.
func withNewlines(text []byte) []byte {
	if bytes.Contains(text, []byte("\n")) || !bytes.Contains(text, []byte("\r")) {
		return text
	}
	return bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
}
