package fusefs

import (
	"context"
	"io"

	"github.com/hanwen/go-fuse/v2/fuse"

	"bgvfs/fs/internal/tree"
	"bgvfs/internal/parallel"
)

// This file answers READDIR and READDIRPLUS. A listing takes several requests, each of which gives the
// offset at which the last one ended, and ends with an empty reply.
//
// With no OPENDIR, the kernel caches every listing that it has read to the end. For a directory that
// changes, the cached pages are therefore dropped just before the empty reply, and the next reader asks
// again. Each listing of such a directory has a snapshot, whose number is in its offsets. So readers
// that overlap each get one state of the directory, and the kernel cannot join their parts.

const (
	// dots is how many entries come before a directory's own: "." and "..".
	dots = 2
	// An offset has a position in its low bits, and above them the number of a snapshot, or 0.
	positionBits = 40
	// atEnd is the position after the last entry. A reader may ask for it again when the snapshot has gone.
	atEnd        = 1<<positionBits - 1
	maxSnapshots = 1<<(63-positionBits) - 1
	// smallestEntry is the least that an entry with its details takes in a reply.
	smallestEntry = 160
)

// listing is one reader's way through a directory. One request at a time has it.
type listing struct {
	node              // its Dir is a snapshot, if the directory makes those
	snapshot   uint64 // is the number for offsets
	isSnapshot bool
	start      int          // is the position at which the last request began
	lastFiles  []listedFile // are those whose details were in the last reply
}

// An adder adds an entry to a reply, if it fits. For READDIRPLUS it also returns the
// entry's details to fill in. If they are left empty, the kernel looks the name up when it
// needs them.
type adder func(fuse.DirEntry) (details *fuse.EntryOut, fits bool)

func briefAdder(out *fuse.DirEntryList) adder {
	return func(entry fuse.DirEntry) (*fuse.EntryOut, bool) { return nil, out.AddDirEntry(entry) }
}

func detailedAdder(out *fuse.DirEntryList) adder {
	return func(entry fuse.DirEntry) (*fuse.EntryOut, bool) {
		details := out.AddDirLookupEntry(entry)
		return details, details != nil
	}
}

func (f *treeFS) ReadDir(cancel <-chan struct{}, in *fuse.ReadIn, out *fuse.DirEntryList) fuse.Status {
	return f.list(cancel, in, briefAdder(out))
}

func (f *treeFS) ReadDirPlus(cancel <-chan struct{}, in *fuse.ReadIn, out *fuse.DirEntryList) fuse.Status {
	return f.list(cancel, in, detailedAdder(out))
}

func (f *treeFS) list(cancel <-chan struct{}, in *fuse.ReadIn, add adder) fuse.Status {
	requests := f.expiry.requestsIn(in.NodeId)
	requests.Add(1)
	defer requests.Add(-1)
	ctx := f.newRequest(in.Pid, cancel)
	defer ctx.end()
	key := taskKey{in.NodeId, in.Offset >> positionBits}
	l, resumed := f.listings.take(key)
	if resumed { // The kernel knows the files of a reply only by the time of its next request.
		f.storeAll(ctx, l.lastFiles)
		l.lastFiles = l.lastFiles[:0]
	}
	start := int(in.Offset & atEnd)
	if start == atEnd {
		f.endListing(key)
		return fuse.OK
	}
	if !resumed || start < l.start { // a snapshot cannot go back
		var err error
		if l, err = f.newListing(ctx, in.NodeId); err != nil {
			return f.status(err)
		}
	}
	l.start = start
	if err := l.reach(ctx, start+int(in.Size)/smallestEntry); err != nil {
		return f.status(err)
	}
	added, err := f.fill(ctx, l, add)
	if err != nil {
		return f.status(err)
	}
	key.snapshot = l.snapshot
	if added {
		f.listings.put(key, l, reader{in.Pid, f.nodes.inode(l.id)})
	} else {
		f.endListing(key)
	}
	return fuse.OK
}

// endListing is called before an empty reply.
func (f *treeFS) endListing(key taskKey) {
	if key.snapshot != 0 && !f.needsOpen {
		f.notify(func() fuse.Status { return f.kernel.InodeNotify(key.node, 0, 0) })
	}
}

func (f *treeFS) newListing(ctx context.Context, id uint64) (*listing, error) {
	n, err := f.nodes.resolve(ctx, id)
	l := &listing{node: n}
	if n.Changing {
		l.snapshot = 1 + f.snapshots.Add(1)%maxSnapshots
	}
	return l, err
}

// reach takes the snapshot of a directory that makes those, if the listing has none yet. It then asks
// for the entry at a position, so that a directory of search results finds all that one reply can hold.
// That runs on another goroutine, so that an interrupted caller is answered at once. The listing must
// not be used after an error, because that goroutine may still have it.
func (l *listing) reach(ctx context.Context, position int) error {
	if _, makesSnapshots := l.Dir.(tree.Snapshotter); !makesSnapshots && !l.isSnapshot {
		return nil
	}
	// A search also stops when ctx ends, but only after its current step.
	return parallel.Await(ctx, func() error {
		if !l.isSnapshot {
			l.Dir = tree.Snapshot(l.Dir)
			l.isSnapshot = true
		}
		_, _ = l.Dir.At(ctx, position) // fill meets any error again
		return nil
	})
}

// listed is an entry with the position in the listing that follows it.
type listed struct {
	tree.Entry
	next int
}

// from returns the first entry at or after a position that is not hidden.
func (l *listing) from(ctx context.Context, position int) (listed, error) {
	switch position {
	case 0:
		return listed{tree.Entry{Name: ".", Dir: l.Dir}, 1}, nil
	case 1:
		return listed{tree.Entry{Name: "..", Dir: l.Dir}, dots}, nil
	}
	for ; ; position++ {
		entry, err := l.Dir.At(ctx, position-dots)
		if err != nil || !entry.Hidden {
			return listed{entry, position + 1}, err
		}
	}
}

// fill adds as many entries as fit into a reply, and reports whether it added any. It looks one entry
// ahead, so that the last entry gets the offset of the end.
func (f *treeFS) fill(ctx context.Context, l *listing, add adder) (added bool, err error) {
	entry, err := l.from(ctx, l.start)
	for err == nil {
		var following listed
		following, err = l.from(ctx, entry.next)
		if err == io.EOF { //nolint:errorlint // a wrapped io.EOF means that a source ended too early
			entry.next = atEnd
		}
		if !f.addEntry(ctx, l, &entry, add) {
			return true, nil
		}
		added = true
		entry = following
	}
	// After some entries, the next request meets the error again.
	if added || err == io.EOF { //nolint:errorlint // see above
		return added, nil
	}
	return false, err
}

// addEntry adds an entry to a reply, and reports whether it fitted. It leaves out the
// details of an entry whose size is costly to find, or which a lookup must pin.
func (f *treeFS) addEntry(ctx context.Context, l *listing, item *listed, add adder) bool {
	entry := &item.Entry
	brief := fuse.DirEntry{Name: entry.Name, Mode: modeOf(entry), Off: l.snapshot<<positionBits | uint64(item.next)}
	isDot := true
	switch entry.Name {
	case ".":
		brief.Ino = f.nodes.inode(l.id)
	case "..":
		brief.Ino = f.nodes.inode(f.nodes.parent(l.id))
	default:
		brief.Ino = childInode(l.id, entry)
		isDot = false
	}
	details, fits := add(brief)
	if details == nil || isDot || entry.Costly || needsPin(entry, nil) {
		return fits
	}
	m, err := entry.Measure(ctx)
	if err != nil || needsPin(entry, m.Content) {
		return true // a lookup will report the error, or pin the file
	}
	if f.introduce(&l.node, entry, m.Size, details) != nil {
		return true
	}
	if entry.File != nil && !f.needsOpen {
		l.lastFiles = append(l.lastFiles, listedFile{details.NodeId, m.Content})
	}
	return true
}
