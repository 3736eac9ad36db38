package fusefs

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"

	"bgvfs/fs/internal/tree"
)

// With no OPEN, the kernel reads every file through its cache. So each lookup of a file that changes
// makes a new node, to which the content of that moment is pinned, and the kernel may not cache the
// name. Each open then looks the name up and gets fresh content, while earlier readers keep their own
// nodes and never see a mixture.
//
// The kernel would keep the last node of each name until it is short of memory, and the node would keep
// its content and the dump behind that. So the name is invalidated soon after the lookup, and the kernel
// forgets the node when its readers have gone.

// openFollows is how soon after a lookup the file is taken to have been opened.
const openFollows = time.Second

// needsPin reports whether an entry is a file whose content may differ next time.
func needsPin(entry *tree.Entry, content tree.Content) bool {
	_, failed := content.(tree.Excuse)
	return failed || entry.File != nil && entry.Changing
}

// pin fills in the reply that tells the kernel of a new node for a file.
func (f *treeFS) pin(parent *node, child *tree.Entry, m tree.Measured, out *fuse.EntryOut) (err error) {
	child.Inherit(parent.ModTime)
	content := m.Content
	release := func() {}
	switch c := content.(type) {
	case tree.Excuse:
		content = c.Bytes
	case tree.Stream:
		content = &growingFile{stream: c}
		release = c.Stop
	}
	open := func(context.Context) (tree.Content, error) { return content, nil }
	pinned := tree.Entry{Name: child.Name, File: open, ModTime: child.ModTime, Changing: true}
	key := f.nodes.newPinKey(parent.id, child)
	if out.NodeId, err = f.nodes.pin(key, pinned, release); err != nil {
		return err
	}
	out.Attr = f.attributesOf(out.NodeId, child, m.Size)
	if !isGrowing(content) {
		out.SetAttrTimeout(forGood)
	}
	time.AfterFunc(openFollows, func() {
		f.invalidate(key.entryName(), func() bool { return f.nodes.has(key) })
	})
	return nil
}

// excuse is the result of a failed attempt to render a file.
type excuse struct {
	tree.Measured
	goodTill time.Time
}

// measureOrExcuse measures an entry, unless it is a file that has only just failed. One open can make
// two lookups, which would otherwise both wait for the same failure.
func (f *treeFS) measureOrExcuse(ctx context.Context, inode uint64, entry *tree.Entry) (tree.Measured, error) {
	key := taskKey{node: inode}
	if last, ok := f.excuses.take(key); ok && time.Now().Before(last.goodTill) {
		return last.Measured, nil
	}
	m, err := entry.Measure(ctx)
	if _, failed := m.Content.(tree.Excuse); failed {
		f.excuses.put(key, excuse{m, time.Now().Add(openFollows)}, reader{})
	}
	return m, err
}

// refuseExcuse fails if a node that is not pinned gives an excuse. The kernel has the size of the real
// content, and would keep the excuse for good.
func refuseExcuse(n *node, content tree.Content) error {
	if _, failed := content.(tree.Excuse); failed {
		return errors.New(n.Name + " could not be made a second time")
	}
	return nil
}

// growthStep is the most that a growingFile takes from its stream at a time.
const growthStep = 128 << 10

// growingFile shows a stream, which has no size, to a kernel that does not read past a file's size.
// The kernel asks for the size before each read, and the file then grows by the stream's next part if
// the last part has been read. The reader must open the file with O_DIRECT, so that each byte is asked
// for once and in order.
type growingFile struct {
	mu     sync.Mutex  // guards the fields below
	stream tree.Stream // nil once it has ended
	offset int64       // of the first unread byte
	unread bytes.Buffer
}

func isGrowing(content tree.Content) bool {
	_, ok := content.(*growingFile)
	return ok
}

// grow takes the stream's next part, if the last has been read. It needs g.mu.
func (g *growingFile) grow(ctx context.Context) error {
	if g.unread.Len() > 0 || g.stream == nil {
		return nil
	}
	g.unread.Grow(growthStep)
	part := g.unread.AvailableBuffer()[:growthStep]
	n, err := g.stream.ReadAt(ctx, part, g.offset)
	g.unread.Write(part[:n])
	if err == io.EOF { //nolint:errorlint // a wrapped io.EOF means that a source ended too early
		g.stream = nil
		return nil
	}
	return err
}

func (g *growingFile) Size(ctx context.Context) (int64, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	err := g.grow(ctx)
	return g.offset + int64(g.unread.Len()), err
}

func (g *growingFile) ReadAt(ctx context.Context, p []byte, offset int64) (int, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if offset != g.offset {
		return 0, syscall.ESPIPE
	}
	if err := g.grow(ctx); err != nil { // A kernel that has opened the file does not ask for its size.
		return 0, err
	}
	n, err := g.unread.Read(p)
	g.offset += int64(n)
	return n, err
}
