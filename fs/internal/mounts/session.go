package mounts

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"bgvfs/fs/internal/proc"
	"bgvfs/internal/flock"
)

// A session is a directory in TMPDIR that a daemon keeps locked until it has let go of everything.
// Its name has the daemon's process id. It holds the point of the inbox's mount, and a file of the
// daemon's last notes. Its path is the source of the daemon's mounts, so other processes find it in
// the table of mounts, even when the daemon does not answer.
const (
	sessionPrefix = Name + "-mount-"
	inboxPoint    = "private"
	notesFile     = "notes"
)

// Session is the path of a session.
type Session string

// NewSession makes a session for this process, and locks it. Closing the lock after End tells
// those who wait for the session.
func NewSession(allowOther bool) (s Session, lock *os.File, err error) {
	lock, err = flock.NewDir(Real(os.TempDir()), fmt.Sprint(sessionPrefix, os.Getpid(), "-"))
	if err != nil {
		return "", nil, err
	}
	s = Session(lock.Name())
	err = errors.Join(os.Mkdir(s.InboxPoint(), 0o700), s.LeaveNotes(nil))
	if err == nil && allowOther {
		err = lock.Chmod(0o711)
	}
	if err != nil {
		return "", nil, errors.Join(err, s.End(), lock.Close())
	}
	return s, lock, nil
}

// sessionOf returns the session that a mount's source names, or "".
func sessionOf(source string) Session {
	if filepath.IsAbs(source) && strings.HasPrefix(filepath.Base(source), sessionPrefix) {
		return Session(source)
	}
	return ""
}

// InboxPoint returns where the inbox's mount goes.
func (s Session) InboxPoint() string { return filepath.Join(string(s), inboxPoint) }

func (s Session) notesPath() string { return filepath.Join(string(s), notesFile) }

// LeaveNotes gives lines to whoever waits in [Session.NotesAfter].
func (s Session) LeaveNotes(notes []string) error {
	return os.WriteFile(s.notesPath(), []byte(strings.Join(notes, "\n")), 0o600)
}

// NotesAfter calls unmount, waits until the daemon has let go of everything, and returns its notes.
// It does not wait if it cannot open the session, which may be another user's.
func (s Session) NotesAfter(unmount func() error) ([]string, error) {
	lock, err := os.Open(string(s))
	if err != nil {
		return nil, unmount()
	}
	defer lock.Close()
	notes, err := os.Open(s.notesPath()) // The daemon removes both before it lets go.
	if err != nil {
		return nil, unmount()
	}
	defer notes.Close()
	if err := unmount(); err != nil {
		return nil, err
	}
	if err := flock.Share(lock); err != nil {
		return nil, err
	}
	text, err := io.ReadAll(notes)
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' }), err
}

// End detaches the inbox's mount, if there is one, and removes the session. It removes only what it
// knows by name, so that it can never delete the files of an inbox.
func (s Session) End() error {
	if mount, ok := All()[s.InboxPoint()]; ok {
		if err := Unmount(mount.Point, true); err != nil {
			return err
		}
	}
	_ = os.Remove(s.InboxPoint()) // The removal of the session tells of any failure.
	_ = os.Remove(s.notesPath())
	return os.Remove(string(s))
}

// SweepSessions ends this user's sessions in TMPDIR whose daemons have been killed.
func SweepSessions() {
	flock.Sweep(Real(os.TempDir()), sessionPrefix, func(abandoned *os.File) {
		if flock.IsOwn(abandoned) {
			_ = Session(abandoned.Name()).End() // The next sweep tries again.
		}
	})
}

// daemon returns the process id in the session's name, or 0.
func (s Session) daemon() uint32 {
	digits, _, _ := strings.Cut(strings.TrimPrefix(filepath.Base(string(s)), sessionPrefix), "-")
	process, _ := strconv.ParseUint(digits, 10, 32)
	return uint32(process)
}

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
