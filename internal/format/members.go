package format

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"bgvfs/codec"
	"bgvfs/index"
	"bgvfs/internal/container"
	"bgvfs/internal/pickle"
	"bgvfs/internal/spool"
)

// ErrNoDumps is for a container of which no member is a dump.
var ErrNoDumps = errors.New("it holds no dumps: BGV, UBJSON, XGBoost models and MIX are taken, and others with --format")

// OfContainer returns how a container is indexed, if head starts one.
func OfContainer(head []byte) (index.Format, bool) {
	kind := container.ShownBy(head)
	if kind == nil {
		return index.Format{}, false
	}
	return index.Format{Name: kind.Name, Container: true}, true
}

// OfMember says how a member of a container is indexed, or returns
// [index.ErrNotDump]. The format that the user asked for may be nil.
func OfMember(name string, head []byte, asked *Format) (index.Format, error) {
	if nested, ok := OfContainer(head); ok {
		if container.HasExtension(name) {
			return nested, nil
		}
		return index.Format{}, index.ErrNotDump
	}
	byName := Suggested(name)
	shown := shownBy(head)
	switch {
	case pickle.Starts(head):
		return tentative(pickled.Format), nil
	case byName == pickled:
		return index.Format{}, index.ErrNotDump
	case byName != nil && (byName.Name != JSON || byName == asked):
		return Tell(head, byName, Presumed).Format, nil
	case shown != nil && shown.Name == BGV:
		return shown.Format, nil
	case byName == nil && asked != nil:
		return tentative(asked.Format), nil
	case shown == nil, shown.Name == JSON && !bytes.Contains(head, []byte(`"learner"`)): // XGBoost's first key
		return index.Format{}, index.ErrNotDump
	case shown.Name == UBJSON && head[0] != '{' && head[0] != '[': // much text starts like a lone value
		return index.Format{}, index.ErrNotDump
	case shown.Name == UBJSON:
		return tentative(guessedUBJSON.Format), nil
	}
	return tentative(shown.Format), nil
}

// NamesPickle reports whether a file's name is that of a pickle.
func NamesPickle(name string) bool { return Suggested(name) == pickled }

// tentative is for content that no name vouches for: what the scan refuses is no dump.
func tentative(f index.Format) index.Format {
	scan := f.Scan
	f.Scan = func(r io.Reader, sink codec.Sink) ([]byte, error) {
		summary, err := scan(r, sink)
		if err != nil {
			return nil, index.ErrNotDump
		}
		return summary, nil
	}
	return f
}

// ErrSeveral says that one dump was wanted of a container that holds these.
func ErrSeveral(paths []string) error {
	const most = 5
	listing := strings.Join(paths[:min(most, len(paths))], ", ")
	if len(paths) > most {
		listing += ", ..."
	}
	return fmt.Errorf("it holds %d dumps (%s)", len(paths), listing)
}

// Extracted is a dump that was copied out of a container, to a file with no name.
type Extracted struct {
	*os.File
	Size   int64
	Member string // its name in the container
}

// OnlyDump returns the one dump in a container, decompressed, for the caller to
// close. It returns nil and no error if the content is no container. The format
// that the user asked for may be empty.
func OnlyDump(r io.ReaderAt, size int64, asked string) (*Extracted, error) {
	x := extraction{budget: container.NewBudget(size), asked: Named(asked)}
	plain, head, stream, err := unpackHead(io.NewSectionReader(r, 0, size))
	if err != nil {
		return nil, nil //nolint:nilerr // whoever reads it as a dump reports that
	}
	defer plain.Close()
	kind := container.ShownBy(head)
	if kind == nil {
		return nil, nil
	}
	err = x.walk(kind, stream, "")
	switch {
	case err == nil && len(x.names) == 1:
		return x.first, nil
	case err == nil && len(x.names) == 0:
		err = ErrNoDumps
	case err == nil:
		err = fmt.Errorf("%w: unpack the one that you want", ErrSeveral(x.names))
	}
	if x.first != nil {
		x.first.Close()
	}
	return nil, err
}

func unpackHead(packed io.Reader) (plain io.Closer, head []byte, whole io.Reader, err error) {
	stream, err := index.Decompress(packed)
	if err != nil {
		return nil, nil, nil, err
	}
	head, err = io.ReadAll(io.LimitReader(stream, index.HeadSize))
	if err != nil {
		return nil, nil, nil, errors.Join(err, stream.Close())
	}
	return stream, head, io.MultiReader(bytes.NewReader(head), stream), nil
}

// extraction is one call of OnlyDump.
type extraction struct {
	budget *container.Budget
	asked  *Format
	names  []string
	first  *Extracted
}

func (x *extraction) walk(kind *container.Kind, stream io.Reader, prefix string) error {
	content := container.Content{Stream: stream}
	if kind.Seeks {
		file, size, err := spool.Copy(stream)
		if err != nil {
			return err
		}
		defer file.Close()
		content = container.Content{Whole: io.NewSectionReader(file, 0, size)}
	}
	return kind.Walk(content, x.budget, func(m container.Member) error {
		if err := x.visit(m, prefix+m.Name); err != nil {
			return fmt.Errorf("%s: %w", m.Name, err)
		}
		return nil
	})
}

func (x *extraction) visit(m container.Member, name string) (err error) {
	if m.Err != nil {
		return m.Err
	}
	if m.Gzipped {
		if m.Content, err = index.Decompress(m.Content); err != nil {
			return err
		}
	}
	plain, head, stream, err := unpackHead(x.budget.Meter(m.Content))
	if err != nil && Suggested(name) != nil {
		return err
	}
	if err != nil {
		return nil //nolint:nilerr // it only starts like compressed data
	}
	defer plain.Close()
	chosen, err := OfMember(name, head, x.asked)
	switch {
	case errors.Is(err, index.ErrNotDump):
		return nil
	case chosen.Container:
		return x.walk(container.Named(chosen.Name), x.budget.Meter(stream), name+"/")
	case pickle.Starts(head):
		return x.takePickle(stream, name)
	case chosen.Mirror == nil:
		if _, err := chosen.Scan(bytes.NewReader(head), discard{}); errors.Is(err, index.ErrNotDump) {
			return nil
		}
	}
	return x.take(stream, name)
}

// takePickle takes a pickle if it holds a model, which may be anywhere in it.
func (x *extraction) takePickle(stream io.Reader, name string) error {
	file, size, err := spool.Copy(x.budget.Meter(stream))
	if err != nil {
		return err
	}
	defer file.Close()
	if _, _, err := pickle.NewReader(io.NewSectionReader(file, 0, size)).Next(); err != nil {
		return nil //nolint:nilerr // it is no dump
	}
	return x.take(io.NewSectionReader(file, 0, size), name)
}

func (x *extraction) take(stream io.Reader, name string) error {
	x.names = append(x.names, name)
	if len(x.names) > 1 {
		return nil
	}
	file, size, err := spool.Copy(x.budget.Meter(stream))
	if err == nil {
		x.first = &Extracted{file, size, name}
	}
	return err
}
