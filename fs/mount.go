package fs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"slices"
	"syscall"
	"time"

	"bgvfs/fs/internal/editpath"
	"bgvfs/fs/internal/fusefs"
	"bgvfs/fs/internal/inbox"
	"bgvfs/fs/internal/live"
	"bgvfs/fs/internal/mounts"
	"bgvfs/internal/defaults"
	"bgvfs/internal/durable"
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
	// ReadOnly leaves out the inbox. Without Watch and Listen, that makes reading many
	// small files about twice as fast.
	ReadOnly bool
}

// Mounted is a mount that is being served. It logs to the standard logger.
type Mounted struct {
	options    MountOptions
	point, out string
	device     string   // tells this mount from a later one on the same point
	made       []string // the mount point and its parents, as far as we made them
	dumps      *Dumps
	inbox      *inbox.Inbox // nil if the mount is read-only
	listener   net.Listener
	followers  []io.Closer
	session    *os.File // may be nil
	faults     latest.Lines
	ended      chan struct{}
}

// Mount indexes the sources and mounts them, making the mount point if need be.
// It returns when the tree is ready. [Mounted.Wait] must follow.
func Mount(ctx context.Context, sources []string, point string, options MountOptions) (*Mounted, error) {
	m := &Mounted{
		options: options, point: mounts.Real(point), out: mounts.Real(cmp.Or(options.Out, defaults.Out)),
		faults: latest.Lines{Limit: keptFaults}, ended: make(chan struct{}),
	}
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
	if m.dumps, err = open(ctx, sources, m.options.Options, m.options.Watch); err != nil {
		return err
	}
	if !m.options.ReadOnly {
		m.startInbox()
	}
	if m.session, err = newSession(); err != nil {
		m.options.warn("bgvfs unmount will not be able to wait for this mount to end: " + err.Error())
	}
	if err := m.follow(); err != nil {
		return err
	}
	return m.serve(ctx)
}

func (m *Mounted) startInbox() {
	m.inbox = inbox.New(m.out, m.access(), editpath.Resolver{Library: m.dumps.library, Root: m.dumps.views(), Point: m.point})
	unencoded, err := m.inbox.Recover()
	if err != nil {
		m.options.warn("cannot clear up the inbox of an earlier mount: " + err.Error())
	}
	for _, path := range unencoded {
		m.options.warn(unencodedNote(path))
	}
}

// followsSources reports whether dumps may come, grow and go by other ways than the inbox.
func (o MountOptions) followsSources() bool { return o.Watch || o.Listen != "" }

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
	server, err := fusefs.Mount(m.point, fusefs.Options{
		Root: m.root(), Inbox: m.inbox, AllowOther: m.options.AllowOther, Failed: m.noteFault,
		FixedListings: m.options.ReadOnly && !m.options.followsSources(),
	})
	if err != nil {
		return m.mountError(err)
	}
	m.device = mounts.Points()[m.point]
	go func() {
		server.Wait()
		close(m.ended)
	}()
	return nil
}

// Wait serves until the mount is ended, by anyone or by ctx, and then clears up.
func (m *Mounted) Wait(ctx context.Context) error {
	var err error
	select {
	case <-m.ended:
	case <-ctx.Done():
		// Whoever is still inside is cut off when the process exits.
		if mounts.Points()[m.point] == m.device { // after a lazy unmount, another may be there
			err = mounts.Unmount(m.point, true)
		}
		select {
		case <-m.ended:
		case <-time.After(200 * time.Millisecond):
		}
	}
	return errors.Join(err, m.clearUp())
}

func (m *Mounted) clearUp() error {
	for _, dir := range m.made {
		_ = syscall.Rmdir(dir) // it may be in use again
	}
	var errs []error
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
	if m.session != nil {
		endSession(m.session, notes)
	}
	return errors.Join(errs...)
}
