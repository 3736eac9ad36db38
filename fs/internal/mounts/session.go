package mounts

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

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
