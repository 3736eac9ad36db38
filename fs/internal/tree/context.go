package tree

import (
	"context"
	"io"
	"math"
)

// SlowDir is a Dir that may take long to answer, and stops when its reader has gone.
type SlowDir interface {
	Dir
	AtContext(ctx context.Context, position int) (Entry, error)
	LookupContext(ctx context.Context, name string) (Entry, error)
}

// At is dir.At, which ctx interrupts if the directory is slow.
func At(ctx context.Context, dir Dir, position int) (Entry, error) {
	if slow, ok := dir.(SlowDir); ok {
		return slow.AtContext(ctx, position)
	}
	return dir.At(position)
}

// Lookup is dir.Lookup, which ctx interrupts if the directory is slow.
func Lookup(ctx context.Context, dir Dir, name string) (Entry, error) {
	if slow, ok := dir.(SlowDir); ok {
		return slow.LookupContext(ctx, name)
	}
	return dir.Lookup(name)
}

// Lazy is Content that is made as it is asked for, and stops when its reader has gone.
type Lazy interface {
	Content
	SizeContext(ctx context.Context) (int64, error)
	ReadAtContext(ctx context.Context, p []byte, offset int64) (int, error)
}

// Size is content.Size, which ctx interrupts if the content is lazy.
func Size(ctx context.Context, content Content) (int64, error) {
	if lazy, ok := content.(Lazy); ok {
		return lazy.SizeContext(ctx)
	}
	return content.Size()
}

// ReadAt is from.ReadAt, which ctx interrupts if that is lazy content.
func ReadAt(ctx context.Context, from io.ReaderAt, p []byte, offset int64) (int, error) {
	if lazy, ok := from.(Lazy); ok {
		return lazy.ReadAtContext(ctx, p, offset)
	}
	return from.ReadAt(p, offset)
}

// Stream is Content that belongs to one open file, and works for it between reads.
type Stream interface {
	Content
	// Stop ends that work, when the file is closed.
	Stop()
}

// Reader returns all of content in order, for a reader whom ctx interrupts.
func Reader(ctx context.Context, content Content) io.Reader {
	return io.NewSectionReader(interruptible{ctx, content}, 0, math.MaxInt64)
}

type interruptible struct {
	ctx     context.Context
	content Content
}

func (r interruptible) ReadAt(p []byte, offset int64) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return ReadAt(r.ctx, r.content, p, offset)
}
