package mounts

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"bgvfs/fs/internal/proc"
	"bgvfs/internal/flock"
)

// When a daemon is killed, the kernel closes its connections, and every request then fails. But one of
// the daemon's threads may be in a notification that waits for a pending request. That thread cannot
// exit, so the connections stay open, and every request waits for good. Only an abort ends that.

// exitTime is how long a dying daemon is given to close its files, before and after an abort.
const exitTime = time.Second

// ClearIfDead reports whether a tree's daemon has gone. If so, it removes the mount and the session.
func (m Mount) ClearIfDead() (wasDead bool, err error) {
	if m.Session != "" && proc.IsDying(m.Session.daemon()) && !m.Session.awaitUnlock() {
		err = m.abort()
	} else if !isDisconnected(m.Point) {
		return false, nil
	}
	if err == nil && All()[m.Point].Device == m.Device { // An abort may have unmounted it.
		err = Unmount(m.Point, true)
	}
	if err != nil {
		return true, fmt.Errorf("cannot clear the dead mount at %s: %w", m.Point, err)
	}
	if m.Session != "" && m.Session.awaitUnlock() {
		_ = m.Session.End() // It may be another user's, whose next mount removes it.
	}
	return true, nil
}

func isDisconnected(point string) bool {
	err := unix.Statfs(point, new(unix.Statfs_t)) // unlike stat, never answered from a cache
	return errors.Is(err, unix.ENOTCONN) || errors.Is(err, unix.ECONNABORTED) || errors.Is(err, unix.ENXIO)
}

// awaitUnlock reports whether the daemon lets go of the session within a short time.
func (s Session) awaitUnlock() bool {
	const pause = 10 * time.Millisecond
	for range exitTime / pause {
		lock, err := flock.Try(string(s), flock.Shared)
		lock.Close()
		if !errors.Is(err, flock.ErrLocked) {
			return true
		}
		time.Sleep(pause)
	}
	return false
}

// abort fails all requests of the mount, now and from now on. The file that does so is its owner's, but
// is there only if the control file system is mounted. A forced unmount does the same, for root only.
func (m Mount) abort() error {
	control := filepath.Join("/sys/fs/fuse/connections", fmt.Sprint(unix.Minor(m.Device)), "abort")
	if os.WriteFile(control, []byte("1"), 0) == nil {
		return nil
	}
	err := unix.Unmount(m.Point, unix.MNT_FORCE)
	if err != nil && !errors.Is(err, unix.EBUSY) { // The abort comes before the check for users.
		return fmt.Errorf("its daemon was killed but cannot exit, and %s cannot be written: run umount -f on it as root (%w)", control, err)
	}
	return nil
}
