package index

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/zeebo/xxh3"
	"golang.org/x/sys/unix"

	"bgvfs/internal/defaults"
	"bgvfs/internal/flock"
)

// Each database lives in a directory of its own, its home, which processes lock with
// flock. A lasting home is named by a hash of the source arguments. It holds Badger's
// files in "db", the seal, and the arguments themselves in "sources".

const argumentsName = "sources"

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

// enterHome locks the home for a set of arguments. It takes an exclusive lock if no
// other process uses the home, and a shared lock otherwise.
func enterHome(root string, arguments []string, part string) (*home, error) {
	joined := strings.Join(slices.Sorted(slices.Values(arguments)), "\x00")
	identity := joined
	if part != "" {
		identity += "\x00\x00" + part
	}
	dir := filepath.Join(root, fmt.Sprintf("%016x", xxh3.HashString(identity)))
	// Another process's exclusive lock is worth a short wait: if its index is up to
	// date, it soon changes to a shared lock.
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
			_ = os.WriteFile(filepath.Join(dir, argumentsName), []byte(joined), 0o600)
			return h, nil
		}
		if !flock.IsLost(err) || time.Since(start) > patience {
			return nil, err
		}
	}
}

// newScratchHome makes a private home in TMPDIR, and removes those that dead processes
// left.
func newScratchHome() (*home, error) {
	flock.SweepTemp(defaults.TemporaryIndexPrefix)
	lock, err := flock.NewDir("", defaults.TemporaryIndexPrefix)
	if err != nil {
		return nil, err
	}
	return &home{lock.Name(), lock, flock.Exclusive}, nil
}

// share changes an exclusive lock to a shared one.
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

// Store is an index on disk.
type Store struct {
	Dir       string
	Arguments []string
	Bytes     int64
	LastUsed  time.Time
	InUse     bool
}

var homeName = regexp.MustCompile(`^[0-9a-f]{16}$`)

// Stores lists the indexes under a root, and nothing else that may be there.
// It also removes the temporary indexes that killed processes have left.
func Stores(root string) ([]Store, error) {
	flock.SweepTemp(defaults.TemporaryIndexPrefix)
	entries, err := os.ReadDir(root)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var stores []Store
	for _, entry := range entries {
		store := Store{Dir: filepath.Join(root, entry.Name())}
		path := filepath.Join(store.Dir, argumentsName)
		info, err := os.Stat(path)
		if err != nil || !homeName.MatchString(entry.Name()) {
			continue
		}
		joined, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		store.Arguments = strings.Split(string(joined), "\x00")
		store.LastUsed = info.ModTime()
		store.Bytes, _ = usage(store.Dir)
		h, err := lockHome(store.Dir, flock.Exclusive)
		store.InUse = errors.Is(err, flock.ErrLocked)
		if err == nil {
			h.lock.Close()
		}
		stores = append(stores, store)
	}
	return stores, nil
}

// Remove deletes the index, unless it is in use.
func (s Store) Remove() error {
	h, err := lockHome(s.Dir, flock.Exclusive)
	if err != nil {
		return err
	}
	return h.remove()
}
