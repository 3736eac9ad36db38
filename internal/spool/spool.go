// Package spool makes a stream readable at any offset, and more than once.
package spool

import (
	"errors"
	"fmt"
	"io"
	"os"
)

// maxBytes is the limit that docs/reference/limits.md states.
const maxBytes = 16 << 30

// Copy saves a stream in a temporary file, and returns the file and its size. The file is
// unlinked at once, so its space is freed however the process ends.
func Copy(stream io.Reader) (*os.File, int64, error) {
	file, err := os.CreateTemp("", "bgvfs-spool-")
	if err != nil {
		return nil, 0, fmt.Errorf("cannot keep a temporary copy in %s (%s): set TMPDIR", os.TempDir(), errors.Unwrap(err).Error())
	}
	var size int64
	err = os.Remove(file.Name())
	if err == nil {
		size, err = io.Copy(file, io.LimitReader(stream, maxBytes+1))
	}
	if size > maxBytes {
		err = fmt.Errorf("it is longer than the limit of %d GiB: save it to a file first", maxBytes>>30)
	}
	if err != nil {
		file.Close()
		return nil, 0, err
	}
	return file, size, nil
}
