// Package spool makes a stream readable at any offset, and more than once.
package spool

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"bgvfs/internal/parallel"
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

// StdinPath is the path of standard input.
const StdinPath = "/dev/stdin"

// IsStdin reports whether an argument stands for standard input.
func IsStdin(argument string) bool {
	return argument == "-" || argument == StdinPath || argument == "/dev/fd/0"
}

// PathOf returns a path by which this process can open a copy again.
func PathOf(copied *os.File) string { return fmt.Sprintf("/dev/fd/%d", copied.Fd()) }

// Drain returns a copy of all that a pipe or a device gives, which the caller closes. It returns as
// soon as ctx ends, although neither opening nor reading a pipe can be interrupted.
func Drain(ctx context.Context, argument string) (*os.File, error) {
	var copied *os.File
	err := parallel.Await(ctx, func() (err error) {
		if copied, err = copyPipe(argument); err != nil {
			return fmt.Errorf("%s: %w", argument, err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return copied, nil
}

// stdinCopy stays open, as standard input can be read only once and diff may ask for it twice.
var stdinCopy = sync.OnceValues(func() (*os.File, error) { return copyUnlessEmpty(os.Stdin) })

func copyPipe(argument string) (*os.File, error) {
	if IsStdin(argument) {
		shared, err := stdinCopy()
		if err != nil {
			return nil, err
		}
		return os.Open(PathOf(shared))
	}
	pipe, err := os.Open(argument)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer pipe.Close()
	return copyUnlessEmpty(pipe)
}

func copyUnlessEmpty(pipe *os.File) (*os.File, error) {
	file, size, err := Copy(pipe)
	if err == nil && size == 0 {
		file.Close()
		return nil, errors.New("it is empty")
	}
	return file, err
}
