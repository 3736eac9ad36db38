package index

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"bgvfs/internal/defaults"
	"bgvfs/internal/flock"
)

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
