package source

import (
	"bufio"
	"compress/gzip"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Stream gives read the text of a file that is too large to hold, decoded as ReadLog decodes it.
func Stream(path string, read func(io.Reader) error) error {
	file, err := os.Open(path)
	if err != nil {
		return pathError(path, err)
	}
	defer func() { _ = file.Close() }()
	buffered := bufio.NewReaderSize(file, blockBytes)
	var raw io.Reader = buffered
	if start, _ := buffered.Peek(len(gzipMagic)); string(start) == gzipMagic {
		if raw, err = gzip.NewReader(buffered); err != nil {
			return pathError(path, err)
		}
	}
	limited := &io.LimitedReader{R: raw, N: maxBytes + 1}
	err = read(transform.NewReader(limited, unicode.BOMOverride(transform.Nop)))
	if limited.N == 0 {
		return pathError(path, errTooLarge)
	}
	return err
}
