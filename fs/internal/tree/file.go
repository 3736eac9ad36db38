package tree

import (
	"context"
	"io"
	"math"
)

// File opens a file's content. It returns fs.ErrNotExist itself, not wrapped,
// if there turns out to be no such file.
type File func() (Content, error)

// Content is what an open file holds. It does not change.
type Content interface {
	io.ReaderAt
	Size() (int64, error)
}

// MaxSmall is the most that is worth reading before it is asked for.
const MaxSmall = 8 << 20

// Small is content that its reader may be given at once.
type Small interface {
	// Lend gives all of it to use, unless that is not worth while. It is valid until use returns.
	Lend(use func(whole []byte))
}

// Bytes is content that is held whole.
type Bytes []byte

var _ Small = Bytes(nil)

// Lend implements Small.
func (b Bytes) Lend(use func([]byte)) {
	if len(b) <= MaxSmall {
		use(b)
	}
}

// Size implements Content.
func (b Bytes) Size() (int64, error) { return int64(len(b)), nil }

// ReadAt implements Content.
func (b Bytes) ReadAt(p []byte, offset int64) (int, error) {
	n := copy(p, b[min(offset, int64(len(b))):])
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

// Rendered returns a file that calls render each time it is opened.
func Rendered(render func() ([]byte, error)) File {
	return func() (Content, error) {
		data, err := render()
		return Bytes(data), err
	}
}

// Copy writes the file to w, without working out its size first.
func (f File) Copy(w io.Writer) error {
	content, err := f.Open(context.Background())
	if err == nil {
		_, err = io.Copy(w, io.NewSectionReader(content, 0, math.MaxInt64))
	}
	return err
}
