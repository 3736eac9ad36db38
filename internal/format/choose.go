package format

import (
	"bytes"
	"io"

	"bgvfs/codec"
	"bgvfs/index"
)

// This file decides whether a file is a dump, and of which format. The evidence
// that a file needs depends on how bgvfs came by it. A file that the user gave is
// always read as some format, so that an error can say what is wrong with it. A
// directory holds much besides dumps, so a file in a directory needs BGV's magic, a
// known extension, or --format. A member of a container may also be recognized by
// its content alone, as members are often saved with no extension.

// Origin says how bgvfs came by a file.
type Origin string

// The origins of a file.
const (
	Given       Origin = "named"  // named on the command line, or written by bgvfs
	InDirectory Origin = "found"  // found in a directory that was given
	InContainer Origin = "packed" // a member of an archive or of a packet capture, or a part of a saved model
	InInbox     Origin = "inbox"  // written to the inbox, where a name says what to make of the content
)

// Clues are all that decides a file's format, apart from its content.
type Clues struct {
	Origin Origin
	Name   string
	// Asked is the format that the user asked for, or nil. In the inbox it is the
	// format of the output, and decides only where the content does not.
	Asked *Format
	// HasNoDumps is set if the directory or container has turned out to hold no dumps.
	HasNoDumps bool
}

// Choose says how to index a file whose decompressed content starts with head. It
// returns [index.ErrNotDump] for a file that is to be passed over.
func (c Clues) Choose(head []byte) (index.Format, error) {
	kind := ContainerShownBy(head)
	if kind == nil && c.Asked == nil && (c.Origin == Given || c.HasNoDumps) {
		if chosen, ok := c.chooseBeside(head); ok {
			return chosen, nil
		}
	}
	byName := Suggested(c.Name)
	switch {
	case kind != nil && (c.Origin == Given || HasContainerExtension(c.Name)):
		return index.Format{Name: kind.Name, Container: kind}, nil
	case kind != nil: // such as a .jar file, which is a zip
	case c.Origin == Given:
		return c.tell(head).Format, nil
	case startsWrapped(head) && (c.Origin == InContainer || byName == wrapped):
		return tentative(wrapped.Format), nil // most pickles hold no model
	case byName == wrapped:
	case byName != nil && (byName.Name != JSON || byName == c.Asked):
		return c.tell(head).Format, nil
	case startsBGV(head):
		return Named(BGV).Format, nil
	case byName == nil && c.Asked != nil && c.Origin == InContainer:
		return tentative(c.Asked.Format), nil
	case byName == nil && c.Asked != nil && c.Asked.Name != JSON && c.Asked.Name != BGV:
		return c.Asked.Format, nil
	case c.Origin == InContainer:
		return chooseByContent(head)
	}
	return index.Format{}, index.ErrNotDump
}

// chooseByContent is Choose for a member whose name does not mark it as a dump.
func chooseByContent(head []byte) (index.Format, error) {
	switch shown := shownBy(head); {
	case shown == nil:
	case shown.Name == JSON && !bytes.Contains(head, []byte(`"learner"`)): // the first key of an XGBoost model
	case shown.Name == UBJSON && head[0] != '{' && head[0] != '[': // much plain text starts like a lone value
	case shown.Name == UBJSON:
		return tentative(guessedUBJSON.Format), nil
	default:
		return tentative(shown.Format), nil
	}
	return index.Format{}, index.ErrNotDump
}

// tentative returns f with a scan that reports any failure as [index.ErrNotDump].
// A wrong guess then passes over the file, and does not call it damaged.
func tentative(f index.Format) index.Format {
	if split := f.Split; split != nil {
		f.Split = func(r io.Reader, part func(io.Reader) error) ([][]byte, error) {
			notes, err := split(r, part)
			if err != nil {
				return nil, index.ErrNotDump
			}
			return notes, nil
		}
	}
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
