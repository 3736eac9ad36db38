package fs

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/moby/sys/mountinfo"

	"bgvfs/fs/internal/mounts"
)

// clearPoint clears what a killed daemon has left at a mount point. It fails if a live mount is there.
func clearPoint(point string) error {
	mount, ok := mounts.Find(point)
	if !ok {
		return nil
	}
	if wasDead, err := mount.ClearIfDead(); wasDead {
		return err
	}
	return fmt.Errorf("%s is in use by another mount: run bgvfs unmount %s, or choose another directory", mount.Point, shellWord(mount.Point))
}

// checkPoint refuses a mount that cannot work, before any indexing.
func (m *Mounted) checkPoint(sources []string) error {
	if err := mounts.CheckFUSE(); err != nil {
		return err
	}
	for _, source := range sources {
		if mounts.Within(mounts.Real(source), m.point) {
			return fmt.Errorf("a mount on %s would hide its own source %s: choose another mount point", m.point, source)
		}
	}
	for _, needed := range [...]struct{ flag, path string }{{"--out", m.out}, {"--index", m.options.indexRoot()}} {
		if mounts.Within(needed.path, m.point) {
			return fmt.Errorf("a mount on %s would hide %s: choose another mount point, or another %s", m.point, needed.path, needed.flag)
		}
	}
	if info, err := os.Stat(m.out); err == nil && !info.IsDir() {
		return fmt.Errorf("%s is not a directory: give another --out", m.out)
	}
	return checkEmpty(m.point)
}

func checkEmpty(point string) error {
	dir, err := os.OpenFile(point, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err == nil {
		defer dir.Close()
		_, err = dir.Readdirnames(1)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case errors.Is(err, syscall.ENOTDIR):
		return fmt.Errorf("the mount point %s is not a directory: the last argument must be an empty or new one", point)
	case err == nil:
		return fmt.Errorf("the mount point %s is not empty: the last argument must be an empty or new directory", point)
	case !errors.Is(err, io.EOF):
		return fmt.Errorf("cannot use the mount point %s (%w): choose another", point, errors.Unwrap(err))
	}
	if mounted, _ := mountinfo.Mounted(point); mounted {
		return fmt.Errorf("%s is in use by another mount: unmount that, or choose another directory", point)
	}
	return nil
}

func (m *Mounted) makePoint() error {
	if _, err := os.Stat(m.point); err == nil {
		return checkEmpty(m.point) // again, as indexing may have taken long
	}
	for dir := m.point; isMissing(dir); dir = filepath.Dir(dir) {
		m.made = append(m.made, dir)
	}
	if err := os.MkdirAll(m.point, 0o755); err != nil {
		return fmt.Errorf("cannot make the mount point %s (%w): choose a place that you may write to", m.point, errors.Unwrap(err))
	}
	return nil
}

func isMissing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

func (m *Mounted) mountError(err error) error {
	cure := "the mount point must be yours; in a container, add --cap-add SYS_ADMIN; bgvfs ls, cat and query need no FUSE"
	if m.options.AllowOther {
		cure = "--allow-other needs user_allow_other in /etc/fuse.conf"
	}
	return fmt.Errorf("cannot mount on %s (%s): %s", m.point, strings.TrimSpace(err.Error()), cure)
}
