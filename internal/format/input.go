package format

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"bgvfs/codec"
	"bgvfs/codec/ubjson"
	"bgvfs/index"
	"bgvfs/internal/graal/textlog"
	"bgvfs/internal/parallel"
	"bgvfs/internal/source/booster"
	"bgvfs/internal/source/pickle"
	"bgvfs/internal/source/rdata"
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
	head, err := io.ReadAll(io.LimitReader(content, index.HeadSize))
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

// Indexed returns the input for a stream that the index holds. damage may be nil.
func Indexed(format string, r io.ReaderAt, size int64, damage *codec.Damage) (*Input, error) {
	in := &Input{Format: format, source: r, size: size, damage: damage}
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

// wrapped is the format of a Python pickle or a file of R, which is read as the UBJSON of
// each XGBoost model in it.
var wrapped = &Format{Format: index.Format{Name: UBJSON, Split: unwrap, Scan: summarize(ubjson.Scan)}}

func startsWrapped(head []byte) bool { return pickle.Starts(head) || rdata.Starts(head) }

// unwrap is the Split of wrapped. It fails only if there is no model. A fault after the first
// model becomes a caveat, as the models before the fault are whole.
func unwrap(r io.Reader, part func(io.Reader) error) (caveats [][]string, err error) {
	visit := booster.Visitor(func(model io.Reader, isJSON bool) error {
		caveats = append(caveats, nil)
		if !isJSON {
			return part(model)
		}
		mirrored := parallel.Pipe(func(w io.Writer) error { return ubjson.MirrorJSON(w, model) })
		defer mirrored.Close()
		return part(mirrored)
	})
	var first [1]byte
	if _, err := io.ReadFull(r, first[:]); err != nil {
		return nil, err
	}
	r = io.MultiReader(strings.NewReader(string(first[:])), r)
	var stepsBefore [][]string
	errNoModel := pickle.ErrNoModel
	if first[0] == 'X' || first[0] == 'R' { // no pickle starts so
		errNoModel = rdata.ErrNoModel
		err = rdata.Walk(r, visit)
	} else {
		stepsBefore, err = pickle.Walk(r, visit)
	}
	if len(caveats) == 0 {
		return nil, cmp.Or(err, errNoModel)
	}
	for i, steps := range stepsBefore {
		if len(steps) > 0 {
			caveats[i] = append(caveats[i], fmt.Sprintf("a pipeline runs %s before the booster, so its features and thresholds are in transformed units", strings.Join(steps, ", ")))
		}
	}
	if err != nil {
		caveats[0] = append(caveats[0], err.Error()+"; any further boosters or steps of a pipeline are not shown")
	}
	return caveats, nil
}

func skipPart(io.Reader) error { return nil }

// writeFirstBooster writes the first model. A fault in that model is returned.
func writeFirstBooster(w io.Writer, r io.Reader) error {
	var copyErr error
	_, err := unwrap(r, func(model io.Reader) error {
		_, copyErr = io.Copy(w, model)
		return io.EOF // the rest is not needed
	})
	return cmp.Or(copyErr, err)
}

// noteBoosters checks that the input has a booster, and notes the warnings about the first.
// A conversion would report a missing booster as damage to a dump.
func (in *Input) noteBoosters(content io.Reader) error {
	caveats, err := unwrap(content, skipPart)
	if err != nil {
		return err
	}
	in.unwrap = writeFirstBooster
	if len(caveats) > 1 {
		in.warnings = []string{SeveralBoosters(len(caveats))}
	}
	in.warnings = append(in.warnings, caveats[0]...)
	return nil
}

// SeveralBoosters returns the warning for a command that uses only the first booster of a file.
func SeveralBoosters(count int) string {
	return fmt.Sprintf("the file holds %d boosters, and this is the first; FILE/1 names the second", count)
}
