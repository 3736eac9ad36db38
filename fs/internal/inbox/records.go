package inbox

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"bgvfs/fs/internal/library"
	"bgvfs/internal/durable"
	"bgvfs/internal/text/plain"
)

// A record is a file beside the outputs that tells of a name: NAME.error,
// NAME.rejected or NAME.warning. A user may have a file of that name too, so each
// record has a stamp in stampDir, and only a file that matches its stamp is replaced or removed.
const stampDir = library.WorkDir + "/records"

func (in *Inbox) stampPath(record string) string {
	return filepath.Join(in.dir, stampDir, filepath.Base(record))
}

func stampOf(info fs.FileInfo) string { return fmt.Sprintln(info.Size(), info.ModTime().UnixNano()) }

// stamp notes that a record is the inbox's. If that fails, the record is merely never removed.
func (in *Inbox) stamp(record string) {
	info, err := os.Lstat(record)
	if err == nil && durable.Private.MakeDir(filepath.Join(in.dir, stampDir)) == nil {
		_ = os.WriteFile(in.stampPath(record), []byte(stampOf(info)), 0o600)
	}
}

// recordPath returns the path for a record, and whether an earlier record is there. The
// path is NAME.SUFFIX, or NAME.SUFFIX.2 and so on if the user has a file of that name.
func (in *Inbox) recordPath(name, suffix string) (path string, exists bool) {
	first := filepath.Join(in.dir, name+suffix)
	path = first
	for n := 2; ; n++ {
		info, err := os.Lstat(path)
		if err != nil {
			return path, false
		}
		stamp, err := os.ReadFile(in.stampPath(path))
		isUnstamped := errors.Is(err, fs.ErrNotExist) && path == first && suffix != warningSuffix
		if info.Mode().IsRegular() && (string(stamp) == stampOf(info) || isUnstamped && in.hasUnstampedError(name)) {
			return path, true
		}
		path = first + "." + strconv.Itoa(n)
	}
}

// hasUnstampedError reports whether NAME.error was written by the first release, which
// made no stamps. Such a file is one line that starts with the name.
func (in *Inbox) hasUnstampedError(name string) bool {
	path := filepath.Join(in.dir, name+errorSuffix)
	if _, err := os.Lstat(in.stampPath(path)); err == nil {
		return false
	}
	const longest = 1 << 20
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() > longest {
		return false
	}
	text, _ := os.ReadFile(path)
	return strings.HasPrefix(string(text), plain.Escape(name)+": ") && strings.Count(string(text), "\n") == 1
}

func (f *File) writeRecord(path string, write func(io.Writer) error) error {
	err := f.inbox.access.Replace(path, f.spool.dir, write)
	if err == nil {
		f.inbox.stamp(path)
	}
	return err
}

func linesAbout(name string, lines ...string) func(io.Writer) error {
	return func(w io.Writer) error {
		for _, line := range lines {
			if _, err := fmt.Fprintf(w, "%s: %s\n", plain.Escape(name), plain.Printable(line)); err != nil {
				return err
			}
		}
		return nil
	}
}

// removeRecords removes the records of an earlier attempt. NAME.error goes last, because
// an unstamped NAME.rejected is recognized by it.
func (in *Inbox) removeRecords(name string) {
	for _, suffix := range []string{warningSuffix, rejectedSuffix, errorSuffix} {
		if path, exists := in.recordPath(name, suffix); exists {
			_ = os.Remove(path)
			_ = os.Remove(in.stampPath(path))
		}
	}
}
