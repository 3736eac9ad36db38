package inbox

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"bgvfs/fs/internal/library"
	"bgvfs/internal/durable"
)

const (
	spoolPrefix     = "spool-"
	pendingDir      = "pending"
	settledDir      = "settled"
	unencodedSuffix = ".unencoded"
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
	dir, err := os.MkdirTemp(work, spoolPrefix)
	if err != nil {
		return nil, err
	}
	s, err := lockSpool(out, dir)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(os.Mkdir(s.path("", true), 0o700), os.Mkdir(s.path("", false), 0o700)); err != nil {
		_, _ = s.clear()
		return nil, err
	}
	s.withReserve(func() {})
	return s, nil
}

// withReserve gives write a little room that is kept for when the disk is full.
func (s *spool) withReserve(write func()) {
	reserve := filepath.Join(s.dir, "reserve")
	_ = os.Remove(reserve)
	write()
	_ = os.WriteFile(reserve, make([]byte, 16<<10), 0o600) // as much as there is
}

func lockSpool(out, dir string) (*spool, error) {
	lock, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(lock.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		lock.Close()
		return nil, err
	}
	return &spool{out, dir, lock}, nil
}

func (s *spool) path(name string, pending bool) string {
	if pending {
		return filepath.Join(s.dir, pendingDir, name)
	}
	return filepath.Join(s.dir, settledDir, name)
}

// clear moves what is pending to the output directory, and removes the rest.
func (s *spool) clear() (kept []string, err error) {
	defer s.lock.Close()
	pending, err := os.ReadDir(s.path("", true))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range pending {
		if info, err := entry.Info(); err == nil && info.Size() == 0 {
			continue
		}
		name := entry.Name()
		path, err := durable.FreeName(filepath.Join(s.out, name[:min(len(name), longestName)]), unencodedSuffix,
			func(path string) error { return durable.RenameNew(s.path(name, true), path) })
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
	work := filepath.Join(in.dir, library.WorkDir)
	spools, _ := os.ReadDir(work) // there may be no such directory yet
	for _, entry := range spools {
		dir := filepath.Join(work, entry.Name())
		// One with no such directory may be new, and about to be locked.
		if _, statErr := os.Stat(filepath.Join(dir, pendingDir)); statErr != nil || !strings.HasPrefix(entry.Name(), spoolPrefix) {
			continue
		}
		if s, lockErr := lockSpool(in.dir, dir); lockErr == nil {
			_, clearErr := s.clear()
			err = errors.Join(err, clearErr)
		}
	}
	outputs, _ := os.ReadDir(in.dir)
	for _, entry := range outputs {
		if strings.HasSuffix(entry.Name(), unencodedSuffix) {
			unencoded = append(unencoded, filepath.Join(in.dir, entry.Name()))
		}
	}
	return unencoded, err
}
