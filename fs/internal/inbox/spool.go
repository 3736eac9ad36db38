package inbox

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"bgvfs/fs/internal/library"
	"bgvfs/internal/durable"
	"bgvfs/internal/flock"
)

const (
	spoolPrefix     = "spool-"
	unencodedSuffix = ".unencoded"
)

// stage is the spool's sub-directory that a file is in. It says whether the file's bytes
// would be lost with the spool.
type stage string

const (
	pending stage = "pending" // its bytes are kept nowhere else
	settled stage = "settled" // they are in an output, or in a .rejected file
	removed stage = "removed" // no such directory: only open handles reach them
)

// spool is the directory in which one mount keeps the bytes of its inbox. It lies within
// the output directory, and is locked while the mount lives. After a crash, the next mount
// finds it unlocked, and saves the files that are pending.
type spool struct {
	out, dir string
	lock     *os.File
}

func newSpool(out string, access durable.Access) (*spool, error) {
	work := filepath.Join(out, library.WorkDir)
	if err := cmp.Or(access.MakeDir(out), durable.Private.MakeDir(work)); err != nil {
		return nil, err
	}
	lock, err := flock.NewDir(work, spoolPrefix)
	if err != nil {
		return nil, err
	}
	s := &spool{out, lock.Name(), lock}
	if err := errors.Join(os.Mkdir(s.path(pending, ""), 0o700), os.Mkdir(s.path(settled, ""), 0o700)); err != nil {
		return nil, errors.Join(err, os.RemoveAll(s.dir), lock.Close())
	}
	s.withReserve(func() {}) // makes the reserve
	return s, nil
}

// withReserve frees a small reserve file while write runs, so that an error can be
// recorded even on a full disk.
func (s *spool) withReserve(write func()) {
	reserve := filepath.Join(s.dir, "reserve")
	_ = os.Remove(reserve)
	write()
	_ = os.WriteFile(reserve, make([]byte, 16<<10), 0o600) // on a full disk, as much as fits
}

func (s *spool) path(p stage, name string) string { return filepath.Join(s.dir, string(p), name) }

// clear moves what is pending to the output directory, and removes the rest.
func (s *spool) clear() (kept []string, err error) {
	entries, err := os.ReadDir(s.path(pending, ""))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.Size() == 0 {
			continue
		}
		name := entry.Name()
		path, err := durable.FreeName(filepath.Join(s.out, name[:min(len(name), longestName)]), unencodedSuffix,
			func(path string) error { return durable.RenameNew(s.path(pending, name), path) })
		if err != nil {
			return kept, err
		}
		kept = append(kept, path)
	}
	return kept, os.RemoveAll(s.dir)
}

// Recover clears the spools of mounts that were killed. It returns the files in
// the output directory that any mount left unencoded.
func (in *Inbox) Recover() (unencoded []string, err error) {
	flock.Sweep(filepath.Join(in.dir, library.WorkDir), spoolPrefix, func(lock *os.File) {
		abandoned := spool{in.dir, lock.Name(), lock}
		_, clearErr := abandoned.clear()
		err = errors.Join(err, clearErr)
	})
	outputs, _ := os.ReadDir(in.dir)
	for _, entry := range outputs {
		if strings.HasSuffix(entry.Name(), unencodedSuffix) {
			unencoded = append(unencoded, filepath.Join(in.dir, entry.Name()))
		}
	}
	return unencoded, err
}
