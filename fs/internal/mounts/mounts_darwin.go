package mounts

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

const (
	// Uncached is the flag of open that keeps reads out of the page cache. No mount on macOS needs it.
	Uncached = 0

	detach = unix.MNT_FORCE
)

// helpers is empty, as users may end their own mounts.
var helpers []string

// CheckFUSE says what this machine lacks for a mount.
func CheckFUSE() error {
	if _, err := os.Stat("/Library/Filesystems/macfuse.fs"); err != nil {
		return errors.New("macFUSE is not installed: install it to mount; bgvfs ls, cat and query need no FUSE")
	}
	return nil
}
