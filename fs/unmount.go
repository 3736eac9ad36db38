package fs

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"bgvfs/fs/internal/mounts"
	"bgvfs/internal/flock"
)

// A session is a file that a daemon keeps locked until it has let go of
// everything. By then it holds the daemon's notes, for Unmount to read.
const sessionPrefix = "bgvfs-session-"

func newSession() (*os.File, error) {
	flock.SweepTemp(sessionPrefix)
	return flock.NewFile(mounts.Real(os.TempDir()), sessionPrefix)
}

func endSession(file *os.File, notes []string) {
	_, _ = file.WriteString(strings.Join(notes, "\n")) // they are in the log as well
	_ = os.Remove(file.Name())
	file.Close()
}

// Unmount ends a mount, also a dead one, and waits until its daemon has let go
// of the index. It returns what the daemon had to report. A lazy unmount
// detaches a busy mount, and does not wait.
func Unmount(point string, lazy bool) (notes []string, err error) {
	resolved := mounts.Real(point)
	if mounts.Points()[resolved] == "" {
		return nil, fmt.Errorf("%s is not a bgvfs mount", point)
	}
	session, sessionErr := os.Open(filepath.Join(resolved, sessionLink))
	if sessionErr == nil {
		defer session.Close()
	}
	err = mounts.Unmount(resolved, lazy || mounts.IsDead(resolved))
	// A reader that has just ended may hold the mount a moment longer.
	for try := 0; try < 20 && errors.Is(err, unix.EBUSY); try++ {
		time.Sleep(10 * time.Millisecond)
		err = mounts.Unmount(resolved, false)
	}
	switch {
	case errors.Is(err, unix.EBUSY):
		return nil, fmt.Errorf("%s is busy: leave it and close its files, or add --lazy", point)
	case err != nil:
		return nil, fmt.Errorf("cannot unmount %s: %w", point, err)
	case lazy || sessionErr != nil:
		return nil, nil
	}
	if err := flock.Share(session); err != nil {
		return nil, err
	}
	report, err := io.ReadAll(session)
	return strings.FieldsFunc(string(report), func(r rune) bool { return r == '\n' }), err
}
