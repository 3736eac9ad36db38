package format

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"bgvfs/codec"
	"bgvfs/codec/ubjson"
	"bgvfs/index"
	"bgvfs/internal/graal/textlog"
	"bgvfs/internal/parallel"
)

// Input is content of a known format, which can be read any number of times,
// by one goroutine at a time.
type Input struct {
	Format string // BGV, UBJSON, MIX or JSON

	source io.ReaderAt
	size   int64
	// unwrap, if set, turns the decompressed source into the content.
	unwrap   func(io.Writer, io.Reader) error
	warnings []string
	damage   *codec.Damage   // why source ends early, if that is known
	readers  []io.ReadCloser // those that are open; each reads from the one before it
}

// ErrContainer is what [Inspect] returns for an archive or a packet capture. Only the index takes those apart.
var ErrContainer = errors.New("it is an archive or a packet capture")

// Inspect finds the format of content that may be compressed or pickled. It refuses empty
// content, and files that are known not to be dumps.
func Inspect(r io.ReaderAt, size int64, clues Clues) (*Input, error) {
	in := &Input{source: r, size: size}
	defer in.close()
	content, err := in.open()
	if err != nil {
		return nil, err
	}
	head, err := index.ReadHead(content)
	if len(head) == 0 { // the conversion meets any later fault again, and reports its offset
		return nil, cmp.Or(err, errors.New("it is empty"))
	}
	if clues.Origin == Given && ContainerShownBy(head) != nil {
		return nil, ErrContainer
	}
	if clues.Origin == Given && clues.Asked == nil && isText(head) && textlog.TraceKind.Recognises(clues.Name, head) && !Named(JSON).reads(head) {
		return nil, errors.New("it is Truffle's log, which holds no graphs to convert: mount it")
	}
	told := clues.tell(head)
	if told.refusal != nil {
		return nil, told.refusal
	}
	in.Format = told.Name
	if told == wrapped {
		return in, in.noteBoosters(io.MultiReader(bytes.NewReader(head), content))
	}
	return in, nil
}

// Indexed returns the input for a stream that the index holds. damage may be nil. A conversion
// repeats the warnings.
func Indexed(format string, r io.ReaderAt, size int64, damage *codec.Damage, warnings []string) (*Input, error) {
	in := &Input{Format: format, source: r, size: size, damage: damage, warnings: warnings}
	switch {
	case IsBeside(format):
		return nil, fmt.Errorf("a .%s file cannot be converted", format)
	case format == JSON && damage != nil:
		return nil, damage
	case format == JSON:
		// The index holds a mirror, whose numbers are not of the types that XGBoost reads. They
		// have the values of the original, so the mirror is turned into JSON again.
		in.unwrap = func(w io.Writer, _ io.Reader) error {
			return ubjson.ToJSON(w, func() (io.Reader, error) { return io.NewSectionReader(r, 0, size), nil })
		}
	}
	return in, nil
}

// Interruptible returns a reader whose reads fail once ctx is done.
func Interruptible(ctx context.Context, r io.ReaderAt) io.ReaderAt { return interruptible{ctx, r} }

type interruptible struct {
	ctx context.Context
	io.ReaderAt
}

func (r interruptible) ReadAt(p []byte, offset int64) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.ReaderAt.ReadAt(p, offset)
}

// Describes returns the binary format that the input is, or that its JSON stands for.
func (in *Input) Describes() string {
	if in.Format != JSON {
		return in.Format
	}
	for _, f := range table {
		if f.isExport != nil && in.passes(f.isExport) {
			return f.Name
		}
	}
	return UBJSON
}

// passes reports whether the content passes a test. A failure to read counts as false, and
// the conversion reports that failure later.
func (in *Input) passes(test func(io.Reader) bool) bool {
	defer in.close()
	content, err := in.open()
	return err == nil && test(content)
}

// open returns the decompressed content from its start, or the model if the content is a
// pickle. The reader that open returned earlier is closed.
func (in *Input) open() (io.Reader, error) {
	in.close()
	plain, err := index.Decompress(io.NewSectionReader(in.source, 0, in.size))
	if err != nil {
		return nil, err
	}
	in.readers = append(in.readers, plain)
	if in.unwrap != nil {
		in.readers = append(in.readers, parallel.Pipe(func(w io.Writer) error { return in.unwrap(w, plain) }))
	}
	return in.readers[len(in.readers)-1], nil
}

func (in *Input) close() {
	for _, reader := range slices.Backward(in.readers) {
		reader.Close()
	}
	in.readers = nil
}
