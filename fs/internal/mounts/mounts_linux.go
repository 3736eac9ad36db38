package mounts

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

const (
	// Uncached is the flag of open that keeps reads out of the page cache.
	Uncached = unix.O_DIRECT

	detach = unix.MNT_DETACH

	withoutFUSE = "bgvfs ls, cat and query need no FUSE"
)

// helpers are the programs that mount for other users than root, in the order in which go-fuse tries them.
var helpers = []string{"fusermount3", "/bin/fusermount3", "fusermount", "/bin/fusermount"}

// CheckFUSE says what this machine lacks for a mount.
func CheckFUSE() error {
	device, err := os.OpenFile("/dev/fuse", os.O_RDWR, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return errors.New("there is no /dev/fuse: run modprobe fuse, or start the container with --device /dev/fuse --cap-add SYS_ADMIN; " + withoutFUSE)
	}
	if err != nil {
		return fmt.Errorf("cannot use /dev/fuse (%w): it must be readable and writable by you; %s", errors.Unwrap(err), withoutFUSE)
	}
	device.Close()
	if firstInstalled(helpers) == "" && os.Geteuid() != 0 {
		return errors.New("neither fusermount3 nor fusermount is on PATH: install fuse3 (apt install fuse3); " + withoutFUSE)
	}
	return nil
}
