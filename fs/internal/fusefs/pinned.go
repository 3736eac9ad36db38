package fusefs

import (
	"context"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"

	"bgvfs/fs/internal/tree"
)

// In an openless mount the kernel reads every file through its cache. So each lookup of a
// file that changes makes a new node, to which the content of that moment is pinned, and
// the kernel may not cache the name. Each open then looks the name up and gets fresh
// content, while earlier readers keep their own nodes and never see a mixture. The kernel
// forgets a node once the name has led to a newer one and its readers have gone.

// lookUpOpenless introduces a file of an openless mount, and pins its content if the
// content may differ next time.
func (f *fileSystem) lookUpOpenless(ctx context.Context, parent *node, child *tree.Entry, out *fuse.EntryOut) error {
	inode := childInode(parent.id, child)
	m, err := f.measureOrExcuse(ctx, inode, child)
	if err != nil {
		return err
	}
	if !mayChange(child, m.content) {
		return f.introduce(parent, child, m.size, out)
	}
	child.Inherit(parent.ModTime)
	var content tree.Content = struct{ tree.Content }{m.content} // a reader must not stop it
	release := func() { stop(m.content) }
	stream, isStream := m.content.(tree.Stream)
	if isStream && m.size == 0 {
		growing := newGrowingFile(stream)
		content = growing
		release = growing.close
	}
	open := func(context.Context) (tree.Content, error) { return content, nil }
	pinned := tree.Entry{Name: child.Name, File: open, ModTime: child.ModTime, Changing: true}
	if out.NodeId, err = f.nodes.pin(parent.id, inode, pinned, release); err != nil {
		return err
	}
	out.Attr = f.attributes(out.NodeId, modeOf(child), m.size, child.ModTime)
	return nil
}

func mayChange(entry *tree.Entry, content tree.Content) bool {
	_, failed := content.(tree.Excuse)
	return failed || entry.Changing
}

// measureOrExcuse measures a file, unless it has only just failed. One open can make two
// lookups, which would otherwise both wait for the same failure.
func (f *fileSystem) measureOrExcuse(ctx context.Context, inode uint64, file *tree.Entry) (measured, error) {
	last, failedBefore := f.excuses.find(inode)
	if failedBefore {
		f.excuses.forget(inode)
	}
	if failedBefore && time.Now().Before(last.goodTill) {
		return measured{int64(len(last.content.Bytes)), last.content}, nil
	}
	m, err := measure(ctx, file)
	f.excuses.note(inode, m.content, time.Now().Add(openFollows))
	return m, err
}
