package format

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"bgvfs/index"
	"bgvfs/internal/source/container"
	"bgvfs/internal/spool"
)

// This file takes the only dump out of a container, for a conversion. It walks all
// members, those of nested containers too, and copies the first dump to a temporary file.
// Further dumps are only named, for the error.

// ErrNoDumps is for a container of which no member is a dump.
var ErrNoDumps = errors.New("it holds no dumps: BGV, UBJSON, XGBoost models and MIX are taken, and others with --format")

// ErrSeveral returns the error for a container that holds the dumps at paths, when one
// dump was wanted.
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
		return nil, nil //nolint:nilerr // the caller meets the error again when it reads the content as a dump
	}
	defer plain.Close()
	kind := ContainerShownBy(head)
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

// unpackHead decompresses a stream and reads its first bytes. The reader named whole gives
// all of the content, those bytes included. The caller closes plain.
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

// extraction is the state of one call of OnlyDump.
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
	if m.LinkTo != "" { // its content has been visited under another name
		return nil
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
		return nil //nolint:nilerr // the member is no dump, and merely starts like compressed data
	}
	defer plain.Close()
	chosen, err := Clues{Origin: InContainer, Name: name, Asked: x.asked}.Choose(head)
	switch {
	case errors.Is(err, index.ErrNotDump):
		return nil
	case chosen.Container != nil:
		return x.walk(chosen.Container, x.budget.Meter(stream), name+"/")
	case startsWrapped(head):
		return x.takeWrapped(stream, name)
	case chosen.Mirror == nil:
		if _, err := chosen.Scan(bytes.NewReader(head), discard{}); errors.Is(err, index.ErrNotDump) {
			return nil
		}
	}
	return x.take(stream, name)
}

// takeWrapped takes a pickle or a file of R if it holds a model, which may be anywhere in it.
func (x *extraction) takeWrapped(stream io.Reader, name string) error {
	file, size, err := spool.Copy(x.budget.Meter(stream))
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := unwrap(io.NewSectionReader(file, 0, size), skipPart); err != nil {
		return nil //nolint:nilerr // a pickle with no model is passed over
	}
	return x.take(io.NewSectionReader(file, 0, size), name)
}

// take notes the name of a dump, and copies the dump if it is the first.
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
