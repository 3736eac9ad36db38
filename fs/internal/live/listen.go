package live

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/net/netutil"

	"bgvfs/codec/bgv"
	"bgvfs/fs/internal/library"
	"bgvfs/internal/durable"
	"bgvfs/internal/guard"
	"bgvfs/internal/text/names"
	"bgvfs/internal/text/plain"
)

// This file receives dumps as IGV does. A connection carries plain BGV. Its first bytes
// are decoded only to name the file after the first group or graph, and the stream is then
// copied to that file unchanged.

// Limits bound what a Receiver takes.
type Limits struct {
	Connections               int // at once; more wait
	ConnectionBytes, AllBytes int64
}

// DefaultLimits are those that docs/reference/limits.md states.
var DefaultLimits = Limits{Connections: 256, ConnectionBytes: 16 << 30, AllBytes: 64 << 30}

// maxHead is how much of a stream is searched for a name.
const maxHead = 64 << 10

// Options say what a Receiver does with what it takes.
type Options struct {
	Limits
	Dir     string
	Access  durable.Access
	Library *library.Library
	Failed  func(error)
}

// Receiver stands in for IGV: it saves each connection as a dump, and mounts it.
type Receiver struct {
	Options
	listener net.Listener

	received atomic.Int64
	stop     context.CancelFunc
	running  sync.WaitGroup
}

// Receive starts a Receiver.
func Receive(listener net.Listener, options Options) *Receiver {
	ctx, stop := context.WithCancel(context.Background())
	r := &Receiver{Options: options, listener: netutil.LimitListener(listener, options.Connections), stop: stop}
	r.running.Go(func() { r.accept(ctx) })
	return r
}

func (r *Receiver) accept(ctx context.Context) {
	for {
		conn, err := r.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			r.Failed(err)
			time.Sleep(patience)
			continue
		}
		r.running.Go(func() {
			defer conn.Close()
			// When the mount ends, what has already been sent is still read.
			stop := context.AfterFunc(ctx, func() { _ = conn.SetReadDeadline(time.Now().Add(patience)) })
			defer stop()
			err := guard.Run(func() error { return r.save(conn) })
			if err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
				r.Failed(fmt.Errorf("the connection from %s: %w", conn.RemoteAddr(), err))
			}
		})
	}
}

func (r *Receiver) save(conn io.Reader) error {
	head, title, err := readHead(conn)
	if len(head) == 0 {
		return err
	}
	if !bytes.HasPrefix(head, []byte(bgv.Magic)) {
		return bgv.ErrNotBGV
	}
	if r.received.Load() >= r.AllBytes {
		return r.overLimit()
	}
	file, err := r.create(title)
	if err != nil {
		return err
	}
	r.Library.Expect(file.Name(), true)
	stopFollowing := r.follow(file.Name())
	_, err = io.Copy(&limitedWriter{r, file, 0}, io.MultiReader(bytes.NewReader(head), conn))
	stopFollowing()
	if errors.Is(err, os.ErrDeadlineExceeded) { // the mount is ending
		err = nil
	}
	// What did arrive is kept and mounted, so every step runs. The first error counts.
	err = cmp.Or(err, file.Sync(), file.Close(), durable.SyncDir(r.Dir), r.Library.Refresh(file.Name()))
	if err != nil {
		return fmt.Errorf("%s: %w", file.Name(), err)
	}
	return nil
}

// readHead reads until the title of the first group or graph can be decoded, the stream
// proves not to be BGV, or maxHead bytes have come.
func readHead(conn io.Reader) (head []byte, title string, err error) {
	head = make([]byte, 0, maxHead)
	for wantsMore := true; wantsMore && err == nil && len(head) < maxHead; {
		var n int
		n, err = conn.Read(head[len(head):maxHead])
		head = head[:len(head)+n]
		title, wantsMore = firstTitle(head)
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return head, title, err
}

func firstTitle(head []byte) (title string, wantsMore bool) {
	decoder := bgv.NewDecoder(bytes.NewReader(head))
	for {
		record, err := decoder.Next()
		switch {
		case err != nil:
			return "", bytes.HasPrefix([]byte(bgv.Magic), head[:min(len(head), len(bgv.Magic))])
		case record.Group != nil:
			return record.Group.Name, false
		case record.Graph != nil:
			return record.Graph.Title(), false
		}
	}
}

func (r *Receiver) create(title string) (file *os.File, err error) {
	if err := r.Access.MakeDir(r.Dir); err != nil {
		return nil, err
	}
	// The stem leaves room for a number and the extension within the length of a slug, so
	// the dump has the same name in the mount as on disk.
	stem := plain.Prefix(strings.Trim(names.Slug(title), "._-"), 88)
	if stem == "" {
		stem = "received"
	}
	_, err = durable.FreeName(filepath.Join(r.Dir, stem), ".bgv", func(path string) (err error) {
		file, err = r.Access.Create(path)
		return err
	})
	return file, err
}

// follow mounts the graphs of a file as they come, until stop is called.
func (r *Receiver) follow(path string) (stop func()) {
	done := make(chan struct{})
	r.running.Go(func() {
		tick := time.Tick(2 * patience)
		for {
			select {
			case <-tick:
				_ = r.Library.Refresh(path) // save refreshes once more, and reports that error
			case <-done:
				return
			}
		}
	})
	return func() { close(done) }
}

// limitedWriter writes a connection's file, and fails once the connection or the whole
// mount is over its limit.
type limitedWriter struct {
	*Receiver
	file    *os.File
	written int64
}

func (w *limitedWriter) Write(p []byte) (int, error) {
	w.written += int64(len(p))
	over := w.written > w.ConnectionBytes
	if !over {
		total := w.received.Add(int64(len(p)))
		over = total > w.AllBytes
	}
	if over {
		return 0, fmt.Errorf("cut short: %w", w.overLimit())
	}
	return w.file.Write(p)
}

func (r *Receiver) overLimit() error {
	return fmt.Errorf("over the limit of %s for a connection or %s for a mount",
		humanize.IBytes(uint64(r.ConnectionBytes)), humanize.IBytes(uint64(r.AllBytes)))
}

// Close ends all connections, and returns when they are saved.
func (r *Receiver) Close() error {
	err := r.listener.Close()
	r.stop()
	r.running.Wait()
	return err
}
