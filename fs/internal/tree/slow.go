package tree

import "context"

// Slow is content that takes long to make, and stops when its reader has gone.
// A File returns it at once, and [File.Open] does the work.
type Slow func(ctx context.Context) (Content, error)

// Size implements Content, for a reader that cannot be interrupted.
func (s Slow) Size() (int64, error) {
	content, err := s(context.Background())
	if err != nil {
		return 0, err
	}
	return content.Size()
}

// ReadAt implements Content, for a reader that cannot be interrupted.
func (s Slow) ReadAt(p []byte, offset int64) (int, error) {
	content, err := s(context.Background())
	if err != nil {
		return 0, err
	}
	return content.ReadAt(p, offset)
}

// Open returns the file's content, and makes it if it is Slow.
func (f File) Open(ctx context.Context) (Content, error) {
	content, err := f()
	if slow, ok := content.(Slow); ok && err == nil {
		return slow(ctx)
	}
	return content, err
}

// Excuse stands in for Slow content that could not be made, and says why.
// Nobody keeps it: the next open tries again.
type Excuse struct{ Bytes }

// RenderedSlowly is [Rendered] for a file that may take long. render must return
// as soon as ctx ends, as it does if it goes through a cache's GetContext.
func RenderedSlowly(render func(context.Context) ([]byte, error)) File {
	slow := Slow(func(ctx context.Context) (Content, error) {
		data, err := render(ctx)
		return Bytes(data), err
	})
	return func() (Content, error) { return slow, nil }
}
