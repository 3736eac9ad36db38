// Package flock marks temporary files and directories as in use, with flock(2). The kernel
// drops a lock when its file is closed or its process dies. [NewDir] returns
// what it makes already locked, so [Sweep] may take anything that it can lock for the
// leftover of a killed process.
package flock

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Mode says whether others may hold a lock too.
type Mode int

// The modes of a lock.
const (
	Shared    Mode = syscall.LOCK_SH
	Exclusive Mode = syscall.LOCK_EX
)

// ErrLocked says that another process holds the lock, or has just removed the file.
var ErrLocked = errors.New("another process is using it")

// Try opens and locks a path, without waiting.
func Try(path string, mode Mode) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a FIFO must not block us
	if err != nil {
		return nil, err
	}
	err = syscall.Flock(int(file.Fd()), int(mode)|syscall.LOCK_NB)
	// The last holder may have removed the path after we opened it, and the lock is then
	// worthless. os.SameFile is false if either stat has failed.
	held, _ := file.Stat()
	named, _ := os.Stat(path)
	if errors.Is(err, syscall.EWOULDBLOCK) || !os.SameFile(held, named) {
		err = ErrLocked
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// Share waits for a shared lock. An exclusive lock on file itself becomes shared.
func Share(file *os.File) error { return syscall.Flock(int(file.Fd()), int(Shared)) }

// IsLost reports whether an error means that another process came first, so
// that a new try may succeed.
func IsLost(err error) bool { return errors.Is(err, ErrLocked) || errors.Is(err, fs.ErrNotExist) }

// NewDir makes a private directory as os.MkdirTemp does, and locks it.
func NewDir(parent, prefix string) (*os.File, error) {
	for {
		path, err := os.MkdirTemp(parent, prefix)
		if err != nil {
			return nil, err
		}
		// Another process's sweep may come between the two steps.
		if dir, err := Try(path, Exclusive); !IsLost(err) {
			return dir, err
		}
	}
}

// Sweep calls clearUp for each directory that NewDir made
// with a prefix, and that nobody holds. It is locked during the call.
func Sweep(parent, prefix string, clearUp func(abandoned *os.File)) {
	entries, _ := os.ReadDir(parent) // there may be no such directory yet
	for _, entry := range entries {
		matches, _ := filepath.Match(prefix+"[0-9]*", entry.Name())
		if !matches || !entry.IsDir() {
			continue
		}
		if file, err := Try(filepath.Join(parent, entry.Name()), Exclusive); err == nil {
			clearUp(file)
			file.Close()
		}
	}
}

// IsOwn reports whether a file belongs to this user.
func IsOwn(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && int(info.Sys().(*syscall.Stat_t).Uid) == os.Getuid()
}

// SweepTemp removes what this user has abandoned in the temporary directory.
func SweepTemp(prefix string) {
	Sweep(os.TempDir(), prefix, func(abandoned *os.File) {
		if IsOwn(abandoned) {
			_ = os.RemoveAll(abandoned.Name()) // the next sweep tries again
		}
	})
}
