// Package edit describes changes to a dump in the words of the mounted tree.
//
// The user writes a [Request], as a line of an edits file or as a flag. Its path may lead
// through any link. Whoever holds the tree turns it into an [Edit], whose path is the names
// below one dump. The packages bgvedit and ubjedit apply edits while they copy the dump.
package edit

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"bgvfs/internal/text/typed"
)

// Verb says what an edit does.
type Verb string

// The verbs, as the user spells them.
const (
	Set  Verb = "set"  // gives a file a new value
	Drop Verb = "drop" // removes a property, a graph, a group, a tree or a member
	Keep Verb = "keep" // removes all graphs or trees but those that are kept
)

// ParseVerb returns the verb that a word spells.
func ParseVerb(word string) (Verb, error) {
	verb := Verb(word)
	if verb != Set && verb != Drop && verb != Keep {
		return "", fmt.Errorf("%.40q is not set, drop or keep", word)
	}
	return verb, nil
}

// Edit is one change to a dump. Its path refers to the dump as it is before any edit.
type Edit struct {
	Verb Verb
	// Path holds the names below the dump's directory, as the tree spells them, with every
	// link followed. Only Set may name a last file that does not exist yet.
	Path []string
	// Value is the new content for Set, as the file would spell it, without the line's end.
	Value string
	// Where tells the user which edit is meant, such as "line 3" or "--drop 14".
	Where string
}

// Error is the reason why an edit cannot be made.
type Error struct {
	Where string // as in [Edit]
	Cause error
}

func (e *Error) Error() string { return e.Where + ": " + e.Cause.Error() }
func (e *Error) Unwrap() error { return e.Cause }

// Errorf returns an [Error] that names the edit.
func (e Edit) Errorf(format string, args ...any) error {
	return &Error{Where: e.Where, Cause: fmt.Errorf(format, args...)}
}

// Blanks separate the words of a line.
const Blanks = " \t"

const (
	maxEdits     = 1_000_000
	maxTextBytes = 64 << 20 // of all edits together
)

// Request is an edit as the user wrote it.
type Request struct {
	Verb Verb
	// Text is the path, and for Set also a separator and the value. A name may hold the
	// separator too, so only the tree can tell where the path ends.
	Text  string
	Where string // as in [Edit]
}

// Parse reads an edits file: a verb and its text on each line. It skips empty lines and
// lines that start with #. The file is UTF-8, or UTF-16 with a byte order mark.
func Parse(r io.Reader) ([]Request, error) {
	lines := lineReader{typed.NewLines(r)}
	var requests []Request
	textBytes := 0
	for !lines.IsLast {
		if err := lines.next(); err != nil {
			return nil, err
		}
		line := bytes.TrimLeft(lines.Text, Blanks)
		if len(line) == 0 || line[0] == '#' {
			continue
		}
		request, err := parseLine(string(line))
		textBytes += len(line)
		switch {
		case err != nil:
			return nil, lines.fault(err)
		case len(requests) == maxEdits:
			return nil, lines.fault(fmt.Errorf("there are more than %d edits", maxEdits))
		case textBytes > maxTextBytes:
			return nil, lines.fault(fmt.Errorf("the edits have more than %d MiB together", maxTextBytes>>20))
		}
		request.Where = lines.where()
		requests = append(requests, request)
	}
	if len(requests) == 0 {
		return nil, errors.New("there are no edits: write set PATH VALUE, drop PATH or keep PATH on each line")
	}
	return requests, nil
}

// lineReader names the line of each fault.
type lineReader struct{ *typed.Lines }

func (l lineReader) next() error {
	err := l.Next()
	if errors.Is(err, typed.ErrLongLine) {
		return l.fault(fmt.Errorf("it has more than %d MiB", typed.MaxLine>>20))
	}
	return err
}

func (l lineReader) where() string { return fmt.Sprintf("line %d", l.Number) }

func (l lineReader) fault(cause error) error { return &Error{Where: l.where(), Cause: cause} }

func parseLine(line string) (Request, error) {
	word := line
	if end := strings.IndexAny(line, Blanks); end >= 0 {
		word = line[:end]
	}
	verb, err := ParseVerb(word)
	if err != nil {
		return Request{}, err
	}
	text := strings.TrimLeft(line[len(word):], Blanks)
	if text == "" {
		return Request{}, fmt.Errorf("%s needs a path", verb)
	}
	return Request{Verb: verb, Text: text}, nil
}
