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

// place is the spool's directory for a file.
type place string

const (
	pending place = "pending" // its bytes are kept nowhere else
	settled place = "settled" // they are in an output, or in a .rejected file
	removed place = "removed" // no such directory: only open handles reach them
)

// spool is where one mount keeps the bytes of its inbox, within the output
// directory. The place of a file says whether it would be lost with the spool,
// so the next mount can clear up after a crash. A lock shows that it is in use.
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

// withReserve gives write a little room that is kept for when the disk is full.
func (s *spool) withReserve(write func()) {
	reserve := filepath.Join(s.dir, "reserve")
	_ = os.Remove(reserve)
	write()
	_ = os.WriteFile(reserve, make([]byte, 16<<10), 0o600) // on a full disk, as much as fits
}

func (s *spool) path(p place, name string) string { return filepath.Join(s.dir, string(p), name) }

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
