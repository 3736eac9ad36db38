package fs

import (
	"errors"
	"fmt"
	"time"

	"golang.org/x/sys/unix"

	"bgvfs/fs/internal/mounts"
	"bgvfs/fs/internal/proc"
	"bgvfs/internal/defaults"
	"bgvfs/internal/flock"
)

// Unmount ends a mount, also a dead one, and waits until its daemon has let go
// of the index. It returns what the daemon had to report. A lazy unmount
// detaches a busy mount, and does not wait.
func Unmount(point string, lazy bool) (notes []string, err error) {
	mount, ok := mounts.Find(point)
	if !ok {
		return nil, fmt.Errorf("%s is not a bgvfs mount", point)
	}
	if wasDead, err := mount.ClearIfDead(); wasDead {
		sweepLeftovers()
		return nil, err
	}
	if lazy {
		err = mounts.Unmount(mount.Point, true)
	} else {
		notes, err = mount.Session.NotesAfter(func() error { return unmountIfIdle(mount) })
	}
	switch {
	case errors.Is(err, unix.EBUSY):
		return nil, fmt.Errorf("%s is busy: leave it and close its files, or add --lazy", point)
	case err != nil:
		return nil, fmt.Errorf("cannot unmount %s: %w", point, err)
	}
	return notes, nil
}

// sweepLeftovers removes what killed daemons have left in TMPDIR.
func sweepLeftovers() {
	mounts.SweepSessions()
	flock.SweepTemp(defaults.TemporaryIndexPrefix)
}

// unmountIfIdle unmounts a tree, or fails with EBUSY. It tries several times, because a reader that
// has just ended may hold the mount a moment longer.
func unmountIfIdle(tree mounts.Mount) error {
	for range 20 {
		// The kernel does not count the users of the inbox, which is a mount of its own.
		if tree.Session == "" || !proc.AnyUses(tree.Session.InboxPoint()) {
			if err := mounts.Unmount(tree.Point, false); !errors.Is(err, unix.EBUSY) {
				return err
			}
		}
		time.Sleep(10 * time.Millisecond)
	}
	return unix.EBUSY
}
