package fusefs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"bgvfs/fs/internal/inbox"
	"bgvfs/fs/internal/library/librarytest"
	"bgvfs/fs/internal/locate"
	"bgvfs/fs/internal/mounts"
	"bgvfs/fs/internal/tree"
	"bgvfs/internal/durable"
	"bgvfs/testdata"
)

// fault is one step of a tree, and the error that this step gives.
type fault struct {
	step string
	err  error
}

// faultyDir has a large file, a link and many directories. One of its steps fails while it has a fault.
type faultyDir struct{ fault *atomic.Pointer[fault] }

const manyEntries = 3000

var largeText = bytes.Repeat([]byte("0123456"), 1<<17)

func (d faultyDir) failure(step string) error {
	if f := d.fault.Load(); f != nil && f.step == step {
		return f.err
	}
	return nil
}

func (d faultyDir) At(_ context.Context, position int) (tree.Entry, error) {
	entry := tree.Entry{Name: strconv.Itoa(position), Slot: position, Dir: tree.Fixed{}}
	switch position {
	case 0:
		entry = tree.Entry{Name: "file", Slot: position, File: d.open, Costly: true}
	case 1:
		entry = tree.Entry{Name: "link", Slot: position, Link: "file"}
	case manyEntries - 1:
		return entry, d.failure("last entry")
	case manyEntries:
		return tree.Entry{}, io.EOF
	}
	return entry, d.failure("entry")
}

func (d faultyDir) Lookup(ctx context.Context, name string) (tree.Entry, error) {
	if err := d.failure("lookup"); err != nil {
		return tree.Entry{}, err
	}
	return d.At(ctx, map[string]int{"file": 0, "link": 1}[name])
}

func (d faultyDir) open(context.Context) (tree.Content, error) { return d, d.failure("open") }

func (d faultyDir) Size(context.Context) (int64, error) {
	return int64(len(largeText)), d.failure("size")
}

func (d faultyDir) ReadAt(ctx context.Context, p []byte, offset int64) (int, error) {
	if err := d.failure("read"); err != nil {
		return 0, err
	}
	if err := d.failure("later read"); err != nil && offset+int64(len(p)) > int64(len(largeText)/2) {
		return len(p) / 2, err
	}
	return tree.Bytes(largeText).ReadAt(ctx, p, offset)
}

func lstat(path string) error {
	_, err := os.Lstat(path)
	return err
}

func readWhole(path string) error {
	got, err := os.ReadFile(path)
	if err == nil && !bytes.Equal(got, largeText) {
		return fmt.Errorf("read %d of %d bytes with no error", len(got), len(largeText))
	}
	return err
}

func listWhole(path string) error {
	got, err := os.ReadDir(path)
	if err == nil && len(got) != manyEntries {
		return fmt.Errorf("listed %d of %d entries with no error", len(got), manyEntries)
	}
	return err
}

func askForAttributes(path string) error {
	return unix.Statx(unix.AT_FDCWD, path, unix.AT_STATX_FORCE_SYNC, unix.STATX_SIZE, new(unix.Statx_t))
}

func readLink(path string) error {
	_, err := os.Readlink(path)
	return err
}

func TestEachRequestOfTheTreeGivesItsErrorAndLeavesNothingCached(t *testing.T) {
	requests := []struct {
		name, step, path string
		isKnown          bool // the kernel has looked the path up before the fault
		call             func(path string) error
	}{
		{"LOOKUP", "lookup", "file", false, lstat},
		{"LOOKUP", "open", "file", false, lstat},
		{"LOOKUP", "size", "file", false, lstat},
		{"GETATTR", "entry", "file", true, askForAttributes},
		{"GETATTR", "size", "file", true, askForAttributes},
		{"ACCESS", "entry", "file", true, func(path string) error { return unix.Access(path, unix.R_OK) }},
		{"READLINK", "entry", "link", true, readLink},
		{"OPEN or READ", "entry", "file", true, readWhole},
		{"READ", "open", "file", true, readWhole},
		{"READ", "read", "file", true, readWhole},
		{"READ", "later read", "file", true, readWhole},
		{"READDIRPLUS", "entry", ".", true, listWhole},
		{"READDIRPLUS", "last entry", ".", true, listWhole},
	}
	errnos := map[error]syscall.Errno{
		errors.New("damaged"):                    syscall.EIO,
		fmt.Errorf("cut: %w", io.EOF):            syscall.EIO,
		fmt.Errorf("source: %w", syscall.ENOENT): syscall.EIO,
		fmt.Errorf("a term: %w", fs.ErrInvalid):  syscall.EINVAL,
		fmt.Errorf("the dump: %w", tree.ErrGone): syscall.ENOENT,
	}
	inEachKindOfMount(t, func(t *testing.T, needsOpen bool) {
		for _, r := range requests {
			for cause, want := range errnos {
				t.Run(fmt.Sprintf("%s with %q from %s", r.name, cause, r.step), func(t *testing.T) {
					dir := faultyDir{new(atomic.Pointer[fault])}
					var reported atomic.Bool
					f := mountFailing(t, tree.Fixed{{Name: "dir", Dir: dir}}, needsOpen, func(error) { reported.Store(true) })
					path := filepath.Join(f.site.Point, "dir", r.path)
					if r.isKnown {
						testdata.Must(t, lstat(path))
					}
					dir.fault.Store(&fault{r.step, cause})
					if err := r.call(path); !errors.Is(err, want) {
						t.Errorf("got %v, want %v", err, want)
					}
					testdata.Same(t, "whether the cause was reported", reported.Load(), want == syscall.EIO)
					dir.fault.Store(nil)
					testdata.Must(t, r.call(path))
				})
			}
		}
	})
}

func TestAFileThatEndsShortOfItsSizeFails(t *testing.T) {
	inEachKindOfMount(t, func(t *testing.T, needsOpen bool) {
		for _, step := range []string{"open", "read", "later read"} {
			dir := faultyDir{new(atomic.Pointer[fault])}
			path := mountFailing(t, dir, needsOpen, func(error) {}).site.Point + "/file"
			testdata.Must(t, lstat(path))
			dir.fault.Store(&fault{step, io.EOF})
			if err := readWhole(path); !errors.Is(err, syscall.EIO) {
				t.Errorf("after an end in the step %q, got %v", step, err)
			}
		}
	})
}

// mountInbox returns the path of an inbox, whose edits name the files of a tree.
func mountInbox(t *testing.T, out string, root tree.Dir) (path string, in *inbox.Inbox) {
	t.Helper()
	t.Setenv("TMPDIR", t.TempDir())
	in = inbox.New(out, durable.Private, locate.EditPaths{Finder: locate.Finder{Library: librarytest.Open(t), Root: root}})
	point := mounts.Real(t.TempDir())
	server, err := MountInbox(Site{Point: point}, in, nil)
	keepMounted(t, server, err)
	return filepath.Join(point, InboxName), in
}

func TestEachRequestOfTheInboxGivesItsError(t *testing.T) {
	out := t.TempDir()
	dir, in := mountInbox(t, out, tree.Fixed{})
	t.Chdir(dir)
	want := func(request string, err error, errno syscall.Errno) {
		t.Helper()
		if !errors.Is(err, errno) {
			t.Errorf("%s got %v, want %v", request, err, errno)
		}
	}
	testdata.Must(t, os.WriteFile(out+"/mine.ubj", []byte("mine"), 0o600))
	testdata.Must(t, os.WriteFile("held", []byte("[1]"), 0o600))
	testdata.Must(t, os.WriteFile("bad", []byte("[1,"), 0o600))
	want("LOOKUP", lstat("missing"), syscall.ENOENT)
	want("ACCESS", unix.Access("held", unix.X_OK), syscall.EACCES)
	want("FLUSH", os.WriteFile("x.ubj", []byte("[1,"), 0o600), syscall.EINVAL)
	want("FLUSH", os.WriteFile("mine.ubj", []byte("[1]"), 0o600), syscall.EEXIST)
	want("RENAME", syscall.Rename("bad", "y.ubj"), syscall.EINVAL)
	want("RENAME", syscall.Rename("held", "../held"), syscall.EROFS)
	want("MKDIR", os.Mkdir("dir", 0o700), syscall.EPERM)
	want("SYMLINK", os.Symlink("held", "link"), syscall.EPERM)
	want("MKNOD", syscall.Mkfifo("fifo", 0o600), syscall.EPERM)
	want("CREATE", os.WriteFile("../x", nil, 0o600), syscall.EROFS)

	file, err := os.OpenFile("held", os.O_RDWR, 0)
	testdata.Must(t, err)
	defer file.Close()
	_, err = in.Close()
	testdata.Must(t, err)
	_, err = file.WriteString("x")
	want("WRITE", err, syscall.EROFS)
	want("SETATTR", file.Truncate(1), syscall.EROFS)
	want("CREATE", os.WriteFile("late", nil, 0o600), syscall.EROFS)
}
