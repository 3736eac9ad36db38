// Package mounts finds, inspects and ends bgvfs mounts from outside the daemon that serves
// them. A mount is dead if its daemon has gone: it stays in the kernel's table of mounts,
// but every request to it fails.
package mounts

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"
)

// Name is the source and the subtype of our mounts.
const Name = "bgvfs"

// Points returns the mount points of bgvfs, dead or alive, each with the device
// number of its mount.
func Points() map[string]string {
	points := map[string]string{}
	all, _ := mountinfo.GetMounts(nil) // with no table of mounts there are none of ours
	for _, m := range all {
		if m.FSType == "fuse."+Name || m.Source == Name {
			points[m.Mountpoint] = fmt.Sprint(m.Major, ":", m.Minor)
		}
	}
	return points
}

// Inside reports whether a path leads into a bgvfs mount.
func Inside(path string) bool {
	path = Real(path)
	for point := range Points() {
		if Within(path, point) {
			return true
		}
	}
	return false
}

// Real returns a path as the kernel names it: absolute, and without links. It
// need not exist, and may end at a dead mount.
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
	dir = Real(dir)
	path = filepath.Join(dir, name)
	if target, err := os.Readlink(path); err == nil && IsDead(path) {
		if !filepath.IsAbs(target) {
			target = filepath.Join(dir, target)
		}
		return Real(target)
	}
	return path
}

// Within reports whether path is dir, or lies under it. Both must be clean.
func Within(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && (rest == "" || rest[0] == '/' || dir == "/")
}

// IsDead reports whether a mount has lost its daemon.
func IsDead(point string) bool {
	err := unix.Statfs(point, new(unix.Statfs_t)) // unlike stat, never answered from a cache
	return errors.Is(err, unix.ENOTCONN) || errors.Is(err, unix.ECONNABORTED) || errors.Is(err, unix.ENXIO)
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
