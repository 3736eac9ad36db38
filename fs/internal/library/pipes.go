package library

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"

	"bgvfs/internal/parallel"
	"bgvfs/internal/spool"
)

// stdinPath is what standard input is shown as.
const stdinPath = "/dev/stdin"

// IsStdin reports whether a source argument stands for standard input.
func IsStdin(argument string) bool {
	return argument == "-" || argument == stdinPath || argument == "/dev/fd/0"
}

// stdinCopy stays open, as standard input can be read only once and diff may ask for it twice.
var stdinCopy = sync.OnceValues(func() (*os.File, error) {
	info, err := os.Stdin.Stat()
	if err == nil && info.Mode()&fs.ModeCharDevice != 0 {
		return nil, errors.New("nothing is piped in: pipe a dump into the command, or give its file")
	}
	return copyOf(os.Stdin)
})

func copyOf(pipe *os.File) (*os.File, error) {
	file, size, err := spool.Copy(pipe)
	if err == nil && size == 0 {
		file.Close()
		return nil, errors.New("it is empty")
	}
	return file, err
}

func copyPipe(argument string) (*os.File, error) {
	if IsStdin(argument) {
		return stdinCopy()
	}
	pipe, err := os.Open(argument)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer pipe.Close()
	return copyOf(pipe)
}

// drain reads a pipe to its end, and returns a path by which this process can open the copy.
func (l *Library) drain(ctx context.Context, argument string) (string, error) {
	var copied *os.File
	// Neither opening nor reading a pipe can be interrupted.
	err := parallel.Await(ctx, func() (err error) {
		copied, err = copyPipe(argument)
		if err != nil {
			return fmt.Errorf("%s: %w", argument, err)
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	if !IsStdin(argument) {
		l.copies = append(l.copies, copied)
	}
	return fmt.Sprintf("/dev/fd/%d", copied.Fd()), nil
}

func (l *Library) closeCopies() {
	for _, file := range l.copies {
		file.Close()
	}
}
