package fs

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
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
	session, sessionErr := os.Open(string(mount.Session))
	defer session.Close()
	report, reportErr := os.Open(mount.Session.NotesPath())
	defer report.Close()
	err = unmountIfIdle(mount, lazy)
	// A reader that has just ended may hold the mount a moment longer.
	for try := 0; try < 20 && errors.Is(err, unix.EBUSY); try++ {
		time.Sleep(10 * time.Millisecond)
		err = unmountIfIdle(mount, lazy)
	}
	switch {
	case errors.Is(err, unix.EBUSY):
		return nil, fmt.Errorf("%s is busy: leave it and close its files, or add --lazy", point)
	case err != nil:
		return nil, fmt.Errorf("cannot unmount %s: %w", point, err)
	case lazy || sessionErr != nil || reportErr != nil:
		return nil, nil
	}
	if err := flock.Share(session); err != nil {
		return nil, err
	}
	text, err := io.ReadAll(report)
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' }), err
}

// sweepLeftovers removes what killed daemons have left in TMPDIR.
func sweepLeftovers() {
	mounts.SweepSessions()
	flock.SweepTemp(defaults.TemporaryIndexPrefix)
}

// unmountIfIdle unmounts a tree, or fails with EBUSY. The kernel does not count the users of the
// inbox, which is a mount of its own.
func unmountIfIdle(tree mounts.Mount, lazy bool) error {
	if !lazy && tree.Session != "" && proc.AnyUses(tree.Session.InboxPoint()) {
		return unix.EBUSY
	}
	return mounts.Unmount(tree.Point, lazy)
}
