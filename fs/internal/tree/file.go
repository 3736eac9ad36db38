package tree

import (
	"context"
	"io"
	"math"
)

// File opens a file's content. It returns fs.ErrNotExist itself, not wrapped,
// if there turns out to be no such file.
type File func(ctx context.Context) (Content, error)

// Content is what an open file holds. It does not change while the file is open.
// Content may be rendered only when its size or its bytes are asked for.
type Content interface {
	Size(ctx context.Context) (int64, error)
	// ReadAt follows the rules of [io.ReaderAt].
	ReadAt(ctx context.Context, p []byte, offset int64) (int, error)
}

// MaxSmall is the size of the largest file that is lent whole.
const MaxSmall = 8 << 20

// Small is Content that can be taken whole by its first reader.
type Small interface {
	// Lend calls use with the whole content, or does nothing if the content is too
	// large or the kernel has it already. The bytes are valid until use returns.
	Lend(ctx context.Context, use func(whole []byte))
}

// Foreseen is Small content of a kind that is rendered ahead of a reader who goes in order. Its
// entry is Costly unless that reader is expected.
type Foreseen interface {
	// LendAhead is Lend for content that nobody has asked for yet, so it does not count as a read.
	LendAhead(ctx context.Context, use func(whole []byte))
}

// Stream is Content that belongs to a single open file, and works for it between reads.
type Stream interface {
	Content
	// Stop ends that work. It is called soon after the file is closed.
	Stop()
}

// Bytes is content that is held whole.
type Bytes []byte

var _ Small = Bytes(nil)

// Lend implements Small.
func (b Bytes) Lend(_ context.Context, use func([]byte)) {
	if len(b) <= MaxSmall {
		use(b)
	}
}

// Size implements Content.
func (b Bytes) Size(context.Context) (int64, error) { return int64(len(b)), nil }

// ReadAt implements Content.
func (b Bytes) ReadAt(_ context.Context, p []byte, offset int64) (int, error) {
	n := copy(p, b[min(offset, int64(len(b))):])
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

// Excuse is content that says why the real content could not be made. Neither the
// daemon nor the kernel keeps an Excuse, so the next open tries again.
type Excuse struct{ Bytes }

// Rendered returns a file that calls render each time it is opened.
func Rendered(render func(context.Context) ([]byte, error)) File {
	return func(ctx context.Context) (Content, error) {
		data, err := render(ctx)
		return Bytes(data), err
	}
}

// Copy writes the file to w, without working out its size first.
func (f File) Copy(ctx context.Context, w io.Writer) error {
	content, err := f(ctx)
	if err != nil {
		return err
	}
	_, err = io.Copy(w, Reader(ctx, content, math.MaxInt64))
	return err
}

// Reader returns a reader of the first size bytes of content. Its reads fail once ctx has ended.
func Reader(ctx context.Context, content Content, size int64) *io.SectionReader {
	return io.NewSectionReader(boundContent{ctx, content}, 0, size)
}

// boundContent is Content with a fixed context, which makes it an io.ReaderAt.
type boundContent struct {
	ctx     context.Context
	content Content
}

func (c boundContent) ReadAt(p []byte, offset int64) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.content.ReadAt(c.ctx, p, offset)
}
