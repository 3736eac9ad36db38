package fs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	iofs "io/fs"
	"log"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"

	"bgvfs/fs/internal/fusefs"
	"bgvfs/fs/internal/inbox"
	"bgvfs/fs/internal/library"
	"bgvfs/fs/internal/live"
	"bgvfs/fs/internal/locate"
	"bgvfs/fs/internal/mounts"
	"bgvfs/fs/internal/proc"
	"bgvfs/internal/defaults"
	"bgvfs/internal/durable"
	"bgvfs/internal/flock"
	"bgvfs/internal/latest"
	"bgvfs/internal/text/plain"
)

// MountOptions say what a mount does besides showing its sources.
type MountOptions struct {
	Options
	// Out is the directory for the inbox's outputs and for received dumps.
	// If it is empty, that is bgvfs-out in the working directory.
	Out string
	// Watch follows changes to the sources.
	Watch bool
	// Listen, if set, is the TCP address on which dumps are received.
	Listen string
	// AllowOther opens the mount and its outputs to other users, for reading.
	AllowOther bool
	// ReadOnly leaves out the inbox.
	ReadOnly bool
}

// Mounted is a mount that is being served. It logs to the standard logger.
type Mounted struct {
	options    MountOptions
	point, out string
	made       []string // the mount point and its parents, as far as we made them
	dumps      *Dumps
	inbox      *inbox.Inbox // nil if the mount has none
	listener   net.Listener
	followers  []io.Closer
	faults     latest.Lines

	session     mounts.Session // is empty if none could be made
	sessionLock *os.File
	treeServer  *fusefs.Server
	inboxServer *fusefs.Server // is nil if there is no inbox
}

// Mount indexes the sources and mounts them, making the mount point if need be.
// It returns when the tree is ready. [Mounted.Wait] must follow.
func Mount(ctx context.Context, sources []string, point string, options MountOptions) (*Mounted, error) {
	if err := clearPoint(point); err != nil {
		return nil, err
	}
	sweepLeftovers()
	m := &Mounted{options: options, point: mounts.Real(point), out: mounts.Real(cmp.Or(options.Out, defaults.Out)), faults: latest.Lines{Limit: keptFaults}}
	if err := m.start(ctx, sources); err != nil {
		return nil, errors.Join(err, m.clearUp())
	}
	return m, nil
}

func (m *Mounted) start(ctx context.Context, sources []string) (err error) {
	if err := m.checkPoint(sources); err != nil {
		return err
	}
	if m.options.Listen != "" {
		if m.listener, err = net.Listen("tcp", m.options.Listen); err != nil {
			return fmt.Errorf("%w; close IGV if it has the port, or give another --listen-addr", err)
		}
	}
	if m.dumps, err = m.options.open(ctx, library.Options{Sources: sources, Watched: m.options.Watch, Out: m.out}); err != nil {
		return err
	}
	if err := m.follow(); err != nil {
		return err
	}
	return m.serve(ctx)
}

// startSession makes the session, and mounts the inbox in it.
func (m *Mounted) startSession() (err error) {
	m.session, m.sessionLock, err = mounts.NewSession(m.options.AllowOther)
	if err != nil || m.options.ReadOnly {
		return err
	}
	in := inbox.New(m.out, m.access(), locate.EditPaths{Finder: m.dumps.finder(), Point: m.point})
	unencoded, err := in.Recover()
	if err != nil {
		m.options.warn("cannot clear up the inbox of an earlier mount: " + err.Error())
	}
	for _, path := range unencoded {
		m.options.warn(unencodedNote(path))
	}
	server, err := fusefs.MountInbox(m.site(m.session.InboxPoint()), in, m.root().paths(m.point))
	if err == nil {
		m.inbox = in
		m.inboxServer = server
	}
	return err
}

func (m *Mounted) site(point string) fusefs.Site {
	return fusefs.Site{Point: point, Session: m.session, AllowOther: m.options.AllowOther}
}

// hasOutputs reports whether the mount may write to its output directory.
func (o MountOptions) hasOutputs() bool { return !o.ReadOnly || o.Listen != "" }

func (m *Mounted) access() durable.Access {
	if m.options.AllowOther {
		return durable.Usual
	}
	return durable.Private
}

func unencodedNote(path string) string {
	return path + " was written to the inbox but never encoded"
}

func (m *Mounted) follow() error {
	if m.options.Watch {
		watcher, err := live.Watch(m.dumps.library, m.point)
		if err != nil {
			return err
		}
		m.followers = append(m.followers, watcher)
	}
	if m.listener != nil {
		m.followers = append(m.followers, live.Receive(m.listener, live.Options{
			Limits: live.DefaultLimits, Dir: m.out, Access: m.access(), Library: m.dumps.library, Failed: m.noteFault,
		}))
	}
	return nil
}

func (m *Mounted) serve(ctx context.Context) error {
	err := errors.Join(ctx.Err(), m.makePoint())
	if err != nil {
		return err
	}
	sessionErr := m.startSession()
	server, err := fusefs.MountTree(m.site(m.point), m.root(), m.noteFault)
	if err != nil {
		return m.mountError(err)
	}
	m.treeServer = server
	if sessionErr != nil { // The dumps can still be read.
		m.warnOfSession(sessionErr)
	}
	return nil
}

// warnOfSession says what the mount lacks after startSession has failed.
func (m *Mounted) warnOfSession(cause error) {
	loss := "this mount has no inbox, as TMPDIR cannot take one"
	if m.options.ReadOnly {
		loss = "bgvfs unmount will not be able to wait for this mount to end"
	}
	m.options.warn(fmt.Sprintf("%s (%s): set another TMPDIR", loss, strings.TrimSpace(cause.Error())))
}

// Wait serves until the mount is ended, by anyone or by ctx, and then clears up.
func (m *Mounted) Wait(ctx context.Context) error {
	m.treeServer.Wait(ctx)
	// The inbox goes with the tree, but a writer who is still inside may finish. If it cannot be
	// detached, clearUp tries again, and reports the failure.
	if m.inboxServer != nil && m.inboxServer.Detach() == nil {
		m.inboxServer.Wait(ctx)
	}
	return m.clearUp()
}

func (m *Mounted) clearUp() error {
	var errs []error
	for _, server := range []*fusefs.Server{m.treeServer, m.inboxServer} {
		if server != nil {
			errs = append(errs, server.Stop())
		}
	}
	for _, dir := range m.made {
		_ = syscall.Rmdir(dir) // it may be in use again
	}
	for _, follower := range slices.Backward(m.followers) {
		errs = append(errs, follower.Close())
	}
	if m.listener != nil {
		m.listener.Close()
	}
	var notes []string
	if m.inbox != nil {
		kept, err := m.inbox.Close()
		errs = append(errs, err)
		for _, path := range kept {
			note := plain.Printable(unencodedNote(path))
			log.Print(note)
			notes = append(notes, note)
		}
	}
	if m.dumps != nil {
		errs = append(errs, m.dumps.Close())
	}
	if m.session != "" {
		_ = m.session.LeaveNotes(notes) // they are in the log as well
		// TMPDIR may have been emptied. If anything is left, the next mount removes it.
		_ = m.session.End()
		m.sessionLock.Close()
	}
	return errors.Join(errs...)
}

// clearPoint clears what a killed daemon has left at a mount point. It fails if a live mount is there.
func clearPoint(point string) error {
	mount, ok := mounts.Find(point)
	if !ok {
		return nil
	}
	if wasDead, err := mount.ClearIfDead(); wasDead {
		return err
	}
	return fmt.Errorf("%s is in use by another mount: run bgvfs unmount %s, or choose another directory", mount.Point, shellWord(mount.Point))
}

// checkPoint refuses a mount that cannot work, before any indexing.
func (m *Mounted) checkPoint(sources []string) error {
	if err := mounts.CheckFUSE(); err != nil {
		return err
	}
	for _, source := range sources {
		if mounts.Within(mounts.Real(source), m.point) {
			return fmt.Errorf("a mount on %s would hide its own source %s: choose another mount point", m.point, source)
		}
	}
	for _, needed := range [...]struct{ flag, path string }{{"--out", m.out}, {"--index", m.options.indexRoot()}} {
		if mounts.Within(needed.path, m.point) {
			return fmt.Errorf("a mount on %s would hide %s: choose another mount point, or another %s", m.point, needed.path, needed.flag)
		}
	}
	if info, err := os.Stat(m.out); err == nil && !info.IsDir() {
		return fmt.Errorf("%s is not a directory: give another --out", m.out)
	}
	return checkEmpty(m.point)
}

func checkEmpty(point string) error {
	dir, err := os.OpenFile(point, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err == nil {
		defer dir.Close()
		_, err = dir.Readdirnames(1)
	}
	switch {
	case errors.Is(err, iofs.ErrNotExist):
		return nil
	case errors.Is(err, syscall.ENOTDIR):
		return fmt.Errorf("the mount point %s is not a directory: the last argument must be an empty or new one", point)
	case err == nil:
		return fmt.Errorf("the mount point %s is not empty: the last argument must be an empty or new directory", point)
	case !errors.Is(err, io.EOF):
		return fmt.Errorf("cannot use the mount point %s (%w): choose another", point, errors.Unwrap(err))
	}
	if mounted, _ := mountinfo.Mounted(point); mounted {
		return fmt.Errorf("%s is in use by another mount: unmount that, or choose another directory", point)
	}
	return nil
}

func (m *Mounted) makePoint() error {
	if _, err := os.Stat(m.point); err == nil {
		return checkEmpty(m.point) // again, as indexing may have taken long
	}
	for dir := m.point; isMissing(dir); dir = filepath.Dir(dir) {
		m.made = append(m.made, dir)
	}
	if err := os.MkdirAll(m.point, 0o755); err != nil {
		return fmt.Errorf("cannot make the mount point %s (%w): choose a place that you may write to", m.point, errors.Unwrap(err))
	}
	return nil
}

func isMissing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, iofs.ErrNotExist)
}

func (m *Mounted) mountError(err error) error {
	cure := "the mount point must be yours; in a container, add --cap-add SYS_ADMIN; bgvfs ls, cat and query need no FUSE"
	if m.options.AllowOther {
		cure = "--allow-other needs user_allow_other in /etc/fuse.conf"
	}
	return fmt.Errorf("cannot mount on %s (%s): %s", m.point, strings.TrimSpace(err.Error()), cure)
}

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
