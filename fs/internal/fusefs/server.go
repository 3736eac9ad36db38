package fusefs

import (
	"cmp"
	"context"
	"errors"
	"log"
	"os"
	"runtime"
	"sync"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"

	"bgvfs/fs/internal/mounts"
)

// Site says where a mount goes, and who may use it.
type Site struct {
	Point      string
	Session    mounts.Session // may be empty
	AllowOther bool
}

// forKernel returns the options that both kinds of mount have, on an operating system.
func (p Site) forKernel(system string) *fuse.MountOptions {
	options := &fuse.MountOptions{
		FsName: cmp.Or(string(p.Session), mounts.Name), Name: mounts.Name, AllowOther: p.AllowOther, DirectMount: true,
		DisableXAttrs: true, DisableSplice: true, EnableSymlinkCaching: true, MaxBackground: 64, Logger: log.Default(),
	}
	if p.AllowOther {
		options.Options = append(options.Options, "default_permissions")
	}
	if system == "darwin" { // macFUSE ignores the timeouts of names, and would cache those that change
		options.Options = append(options.Options, "novncache")
	}
	return options
}

// Server is one mount, with its connection to the kernel.
type Server struct {
	site    Site
	options *fuse.MountOptions
	owner   fuse.Owner
	started time.Time
	kernel  *fuse.Server
	device  uint64 // tells this mount from a later one on the same point
	ended   chan struct{}

	// stopping is closed by Stop. It ends the context of every request.
	stopping chan struct{}
	// notifying is held for reading during each notification, so that Stop can wait for them.
	notifying sync.RWMutex
}

func newServer(site Site) *Server {
	return &Server{
		site: site, options: site.forKernel(runtime.GOOS), started: time.Now(),
		owner: fuse.Owner{Uid: uint32(os.Getuid()), Gid: uint32(os.Getgid())},
		ended: make(chan struct{}), stopping: make(chan struct{}),
	}
}

// serve mounts a file system, and serves it in the background.
func (s *Server) serve(system fuse.RawFileSystem) (err error) {
	if s.kernel, err = fuse.NewServer(system, s.site.Point, s.options); err != nil {
		return err
	}
	keepDeviceFromChildren()
	s.device = mounts.All()[s.site.Point].Device
	go func() {
		s.kernel.Serve()
		close(s.ended)
	}()
	if err := s.kernel.WaitMount(); err != nil {
		return errors.Join(err, s.kernel.Unmount())
	}
	return nil
}

// Wait returns once the mount has been unmounted and its last user has left, or when ctx ends.
func (s *Server) Wait(ctx context.Context) {
	select {
	case <-s.ended:
	case <-ctx.Done():
	}
}

// Detach takes the mount off its point, if it is still there. Those who are inside are served on.
func (s *Server) Detach() error {
	if mount, ok := mounts.All()[s.site.Point]; ok && mount.Device == s.device {
		return mounts.Unmount(mount.Point, true)
	}
	return nil
}

// Stop detaches the mount, and makes the requests that are waiting for slow work fail. It must be
// called once, before the process exits.
//
// A notification can wait in the kernel for a lock that a pending request holds, and no signal ends
// that wait. A process that exited then would never close its connection, and neither it nor its
// readers could be killed. So Stop waits for the notifications under way, and allows no more.
func (s *Server) Stop() error {
	err := s.Detach()
	close(s.stopping)
	s.notifying.Lock()
	s.notifying.Unlock() //nolint:staticcheck // only to wait for its holders
	select {
	case <-s.ended:
	case <-time.After(200 * time.Millisecond): // Whoever is still inside is cut off when the process exits.
	}
	return err
}

// notify calls send, unless the server is stopping. It drops the result, as a notification fails
// only if the kernel no longer has the node or the mount.
func (s *Server) notify(send func() fuse.Status) {
	s.notifying.RLock()
	defer s.notifying.RUnlock()
	if !isClosed(s.stopping) {
		send()
	}
}

// interruption is the reply to a request whose context has ended. It is not EINTR if the server is
// stopping, because callers would try again.
func (s *Server) interruption() fuse.Status {
	if isClosed(s.stopping) {
		return fuse.Status(syscall.ENOTCONN)
	}
	return fuse.EINTR
}

func (s *Server) attributes(inode uint64, mode uint32, size int64, modTime time.Time) fuse.Attr {
	attr := fuse.Attr{Ino: inode, Mode: mode, Size: uint64(size), Blocks: uint64(size+511) / 512, Nlink: 1, Owner: s.owner}
	attr.SetTimes(&modTime, &modTime, &modTime)
	return attr
}

func isClosed(event <-chan struct{}) bool {
	select {
	case <-event:
		return true
	default:
		return false
	}
}
