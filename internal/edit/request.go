package edit

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Blanks separate the words of a line.
const Blanks = " \t"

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
	content, err := io.ReadAll(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return nil, err
	}
	lines := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(content))
	var requests []Request
	for i, line := range strings.Split(lines, "\n") {
		line = strings.TrimLeft(line, Blanks)
		if line == "" || line[0] == '#' {
			continue
		}
		where := fmt.Sprintf("line %d", i+1)
		request, err := parseLine(line)
		if err != nil {
			return nil, &Error{Where: where, Cause: err}
		}
		request.Where = where
		requests = append(requests, request)
	}
	if len(requests) == 0 {
		return nil, errors.New("there are no edits: write set PATH VALUE, drop PATH or keep PATH on each line")
	}
	return requests, nil
}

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
