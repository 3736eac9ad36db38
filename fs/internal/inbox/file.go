package inbox

import (
	"context"
	"os"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/semaphore"

	"bgvfs/internal/parallel"
)

// Info is what stat says of a file.
type Info struct {
	Size    int64
	Mode    uint32
	ModTime time.Time
}

// encodingState says whether a file's present bytes have been through the encoder.
type encodingState int

const (
	changed  encodingState = iota // they have not been encoded since the last write
	accepted                      // they were encoded, or there are none
	rejected                      // they are in NAME.rejected, until NAME is next encoded
)

// File is a file in the inbox. Its bytes are in the spool.
type File struct {
	Serial uint64
	inbox  *Inbox
	spool  *spool

	// mu guards the fields below and the spooled file. It is held while encoding.
	mu       turnLock
	name     string
	state    encodingState
	stage    stage
	writeErr error    // a write failed, so the bytes are not what the writer meant
	data     *os.File // open while handles > 0
	handles  int
	writers  int

	infoMu sync.Mutex // guards info, so that stat does not wait for an encoding
	info   Info
}

// Info returns the file's size, mode and time.
func (f *File) Info() Info {
	f.infoMu.Lock()
	defer f.infoMu.Unlock()
	return f.info
}

func (f *File) update(change func(*Info)) {
	f.infoMu.Lock()
	defer f.infoMu.Unlock()
	change(&f.info)
}

// ownerMayWrite is in the mode of every file. cp copies the read-only mode of a mounted file,
// and an editor would then refuse to save the copy.
const ownerMayWrite = 0o200

// SetMode sets the permission bits, but leaves the file writable.
func (f *File) SetMode(mode uint32) { f.update(func(i *Info) { i.Mode = mode | ownerMayWrite }) }

// SetModTime sets the time.
func (f *File) SetModTime(t time.Time) { f.update(func(i *Info) { i.ModTime = t }) }

// path returns where the bytes are. It needs f.mu.
func (f *File) path() string { return f.spool.path(f.stage, f.name) }

// move renames the spooled file to a stage and a name. It does nothing to a removed file.
// It needs f.mu.
func (f *File) move(to stage, name string) error {
	if f.stage == removed || to == f.stage && name == f.name {
		return nil
	}
	if err := os.Rename(f.path(), f.spool.path(to, name)); err != nil {
		return err
	}
	f.stage = to
	f.name = name
	return nil
}

// hold opens the spooled file, or counts one more user of it. The inbox may have more
// files than the process has descriptors, so a file is open only while it is used. It
// needs f.mu.
func (f *File) hold() error {
	if f.handles == 0 {
		if f.stage == removed {
			return syscall.ESTALE
		}
		data, err := os.OpenFile(f.path(), os.O_RDWR, 0)
		if err != nil {
			return err
		}
		f.data = data
	}
	f.handles++
	return nil
}

// letGo undoes hold. It needs f.mu.
func (f *File) letGo() {
	f.handles--
	if f.handles > 0 {
		return
	}
	f.data.Close()
	if f.stage == removed {
		f.inbox.unlist(f)
	}
}

// change marks the file as pending, and calls apply, which must leave the file with the
// given size. A failure is remembered, so that the incomplete content is not encoded. It
// needs f.mu.
func (f *File) change(size int64, apply func() error) error {
	if f.inbox.closed.Load() {
		return errClosed
	}
	f.state = changed
	err := f.move(pending, f.name)
	if err == nil {
		err = apply()
	}
	if err != nil {
		f.writeErr = err
		return err
	}
	if size == 0 { // the writer starts again
		f.writeErr = nil
	}
	f.update(func(i *Info) {
		i.Size = size
		i.ModTime = time.Now()
	})
	return nil
}

// Truncate sets the size. With no writer to close the file, it also encodes it.
func (f *File) Truncate(ctx context.Context, size int64) error {
	return f.mu.await(ctx, func() error { return f.truncate(size) })
}

// truncate needs f.mu.
func (f *File) truncate(size int64) error {
	if err := f.hold(); err != nil {
		return err
	}
	defer f.letGo()
	if err := f.change(size, func() error { return f.data.Truncate(size) }); err != nil {
		return err
	}
	if f.writers == 0 {
		_ = f.encodeIfChanged() // the size is set, and the result is on record
	}
	return nil
}

// encodeIfChanged encodes the file if it has been written since the last attempt. It needs
// f.mu.
func (f *File) encodeIfChanged() error {
	if f.state != changed || f.stage == removed {
		return nil
	}
	return f.encodeAs(f.name)
}

// Handle is an open File.
type Handle struct {
	file    *File
	data    *os.File
	writes  bool
	process uint32
	refusal error // the last Flush's result, repeated until the file changes; guarded by file.mu
}

// Open opens the file for a process.
func (f *File) Open(ctx context.Context, writes bool, process uint32) (*Handle, error) {
	if err := f.mu.lock(ctx); err != nil {
		return nil, err
	}
	defer f.mu.unlock()
	if err := f.hold(); err != nil {
		return nil, err
	}
	if writes {
		f.writers++
	}
	return &Handle{file: f, data: f.data, writes: writes, process: process}, nil
}

// ReadAt reads what was written.
func (h *Handle) ReadAt(p []byte, offset int64) (int, error) { return h.data.ReadAt(p, offset) }

// Write writes all of data at an offset.
func (h *Handle) Write(ctx context.Context, data []byte, offset int64) error {
	f := h.file
	if err := f.mu.lock(ctx); err != nil {
		return err
	}
	defer f.mu.unlock()
	return f.change(max(f.Info().Size, offset+int64(len(data))), func() error {
		_, err := h.data.WriteAt(data, offset)
		return err
	})
}

// Sync puts what was written on the disk.
func (h *Handle) Sync() error { return h.data.Sync() }

// IsWriterOf reports whether the process opened this handle, for writing.
func (h *Handle) IsWriterOf(process uint32) bool { return h.writes && process == h.process }

// Flush encodes the file if it has changed, and returns the result of the last attempt. It
// is called when the opener closes its last descriptor.
func (h *Handle) Flush(ctx context.Context) error {
	return h.file.mu.await(ctx, func() error {
		if h.file.state == changed {
			h.refusal = h.file.encodeIfChanged()
		}
		return h.refusal
	})
}

// Release closes the handle. If the last writer leaves changes that no Flush has encoded,
// Release encodes them. The kernel takes no result from a release, so a failure shows only
// in the records.
func (h *Handle) Release() {
	f := h.file
	_ = f.mu.lock(context.Background()) // No process waits for a release.
	defer f.mu.unlock()
	if h.writes {
		f.writers--
		// A release may come late, when the next writer is already under way.
		if f.writers == 0 {
			_ = f.encodeIfChanged()
		}
	}
	f.letGo()
}

// turnLock is the lock of a file. An encoding holds it for as long as that takes, so a process that
// is told to stop must be able to give up waiting.
type turnLock struct{ turn *semaphore.Weighted }

func newTurnLock() turnLock { return turnLock{semaphore.NewWeighted(1)} }

// lock takes the lock, unless ctx ends while it waits.
func (l turnLock) lock(ctx context.Context) error {
	if l.turn.TryAcquire(1) { // Acquire asks ctx for Done, at which a request starts a goroutine.
		return nil
	}
	return l.turn.Acquire(ctx, 1)
}

func (l turnLock) unlock() { l.turn.Release(1) }

// await calls encode under the lock. If ctx ends during the call, await returns at once, but the
// encoding runs to its end, so that what was written whole is not lost.
func (l turnLock) await(ctx context.Context, encode func() error) error {
	if err := l.lock(ctx); err != nil {
		return err
	}
	return parallel.Await(ctx, func() error {
		defer l.unlock()
		return encode()
	})
}
