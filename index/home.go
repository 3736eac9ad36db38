package index

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/zeebo/xxh3"
	"golang.org/x/sys/unix"

	"bgvfs/internal/flock"
)

const (
	argumentsName = "sources"
	scratchPrefix = "bgvfs-index-"
)

// home is the locked directory of one database.
type home struct {
	dir  string
	lock *os.File
	mode flock.Mode // exclusive to change the database, shared to read it
}

func (h *home) dbDir() string { return filepath.Join(h.dir, "db") }

func lockHome(dir string, mode flock.Mode) (*home, error) {
	lock, err := flock.Try(dir, mode)
	if err != nil {
		return nil, err
	}
	return &home{dir, lock, mode}, nil
}

// enterHome locks the directory for a set of arguments: alone if it can, and
// else along with other readers.
func enterHome(root string, arguments []string) (*home, error) {
	listing := strings.Join(slices.Sorted(slices.Values(arguments)), "\x00")
	dir := filepath.Join(root, fmt.Sprintf("%016x", xxh3.HashString(listing)))
	// A process that merely checks a warm index soon shares it.
	const patience = time.Second
	for start := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return nil, err
		}
		h, err := lockHome(dir, flock.Exclusive)
		if errors.Is(err, flock.ErrLocked) {
			h, err = lockHome(dir, flock.Shared)
		}
		if err == nil {
			// Only Stores reads this file. Its time says when the index was last used.
			_ = os.WriteFile(filepath.Join(dir, argumentsName), []byte(listing), 0o600)
			return h, nil
		}
		if !flock.IsLost(err) || time.Since(start) > patience {
			return nil, err
		}
	}
}

// newScratchHome makes a private directory, and sweeps up those of dead processes.
func newScratchHome() (*home, error) {
	flock.SweepTemp(scratchPrefix)
	lock, err := flock.NewDir("", scratchPrefix)
	if err != nil {
		return nil, err
	}
	return &home{lock.Name(), lock, flock.Exclusive}, nil
}

func (h *home) share() error {
	h.mode = flock.Shared
	return flock.Share(h.lock)
}

func (h *home) wipe() error { return errors.Join(h.unseal(), os.RemoveAll(h.dbDir())) }

func (h *home) remove() error { return errors.Join(os.RemoveAll(h.dir), h.lock.Close()) }

// usage returns the bytes that a directory takes on disk, and how many files it has.
func usage(dir string) (bytes int64, files int) {
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		var st unix.Stat_t
		if err := unix.Lstat(path, &st); err == nil {
			bytes += st.Blocks * 512
			files++
		}
		return nil
	})
	return bytes, files
}
