// Package mounts finds, inspects and ends bgvfs mounts from outside the daemon that serves
// them. A daemon has a mount for its tree, and one for its inbox within its session
// (session.go). A mount is dead if its daemon has gone, though it stays in the kernel's
// table of mounts (dead.go).
package mounts

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"
)

// Name is the subtype of our mounts, and the source of one that has no session.
const Name = "bgvfs"

// Mount is a mount of bgvfs, dead or alive. It shows either a tree or an inbox.
type Mount struct {
	Point string
	// Device tells this mount from a later one on the same point.
	Device  uint64
	Session Session // may be empty
}

// Table has mounts by their points.
type Table map[string]Mount

// Holding returns the point of the mount that holds a path, and the way from there to the path. The
// point is "" if there is none. The path must be absolute and clean, and no link in it is followed.
func (t Table) Holding(path string) (point, within string) {
	for point := range t {
		if Within(path, point) {
			return point, strings.TrimPrefix(path[len(point):], "/")
		}
	}
	return "", ""
}

// All returns the mounts of bgvfs.
func All() Table {
	ours := Table{}
	all, _ := mountinfo.GetMounts(nil) // with no table of mounts there are none of ours
	for _, m := range all {
		session := sessionOf(m.Source)
		if m.FSType == "fuse."+Name || m.Source == Name || session != "" {
			ours[m.Mountpoint] = Mount{m.Mountpoint, unix.Mkdev(uint32(m.Major), uint32(m.Minor)), session}
		}
	}
	return ours
}

// Trees returns the mounts that show a tree.
func Trees() Table {
	trees := All()
	maps.DeleteFunc(trees, func(point string, m Mount) bool { return point == m.Session.InboxPoint() })
	return trees
}

// Find returns the tree's mount whose point a path names, also through links. It sends no request to
// that mount, whose daemon may never answer.
func Find(path string) (Mount, bool) {
	const mostLinks = 40
	trees := Trees()
	for range mostLinks {
		dir, name := filepath.Split(strings.TrimRight(path, "/"))
		if name == "" {
			break
		}
		dir = Real(cmp.Or(dir, "."))
		path = filepath.Join(dir, name)
		if mount, ok := trees[path]; ok {
			return mount, true
		}
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		path = target
		if !filepath.IsAbs(target) {
			path = dir + "/" + target
		}
	}
	return Mount{}, false
}

// Inside reports whether a path leads into the tree of a bgvfs mount.
func Inside(path string) bool {
	point, _ := Trees().Holding(Real(path))
	return point != ""
}

// Real returns a path as the kernel names it: absolute, and without links. It need not exist.
func Real(path string) string {
	if wd, err := os.Getwd(); err == nil && !filepath.IsAbs(path) {
		path = wd + "/" + path
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	dir, name := filepath.Split(strings.TrimRight(path, "/"))
	if dir == "" {
		return path
	}
	return filepath.Join(Real(dir), name)
}

// Within reports whether path is dir, or lies under it. Both must be clean.
func Within(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && (rest == "" || rest[0] == '/' || dir == "/")
}

// firstInstalled returns the path of the first of some programs that can be run, or "".
func firstInstalled(programs []string) string {
	for _, program := range programs {
		if path, err := exec.LookPath(program); err == nil {
			return path
		}
	}
	return ""
}

// Unmount ends a mount, or fails with EBUSY if it is in use. With lazy, the mount is
// detached at once, and ends when its last user has left. A user who may not call
// umount(2) goes through FUSE's helper program.
func Unmount(point string, lazy bool) error {
	flags := 0
	option := "-u"
	if lazy {
		flags = detach
		option = "-uz"
	}
	err := unix.Unmount(point, flags)
	helper := firstInstalled(helpers)
	if !errors.Is(err, unix.EPERM) || helper == "" {
		return err
	}
	cmd := exec.Command(helper, option, "--", point)
	cmd.Env = append(os.Environ(), "LC_ALL=C")
	complaint, err := cmd.CombinedOutput()
	switch {
	case err == nil:
		return nil
	case bytes.Contains(complaint, []byte("busy")):
		return unix.EBUSY
	}
	return fmt.Errorf("%s (%w)", bytes.TrimSpace(complaint), err)
}
