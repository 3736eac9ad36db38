package docdiff

import (
	"bufio"
	"context"
	"io"
	"unicode/utf8"

	"bgvfs/codec/ubjson"
	"bgvfs/internal/text/jq"
	"bgvfs/internal/text/plain"
	"bgvfs/internal/text/row"
)

const (
	maxValue = 120
	maxPath  = 1000
	// lead is how many bytes of two long strings are shown before their first difference.
	lead = 20
)

// Write writes a row for each path at which two documents differ, and reports whether there is one.
func Write(ctx context.Context, w io.Writer, a, b *ubjson.Document) (different bool, err error) {
	rootA, err := a.Root()
	if err != nil {
		return false, err
	}
	rootB, err := b.Root()
	if err != nil {
		return false, err
	}
	out := bufio.NewWriter(w)
	found := func(d Difference) error {
		different = true
		_, err := out.Write(d.AppendRow(out.AvailableBuffer(), d.kind()))
		return err
	}
	if err := (Comparison{A: a, B: b, Found: found}).Run(ctx, rootA, rootB); err != nil {
		return different, err
	}
	return different, out.Flush()
}

func (d Difference) kind() string {
	switch {
	case d.Old == "":
		return "added"
	case d.New == "":
		return "removed"
	}
	return "changed"
}

// AppendRow appends the difference as a row whose first field is kind.
func (d Difference) AppendRow(dst []byte, kind string) []byte {
	fields := []string{kind, d.Path, d.Old, d.New}
	if d.Shadowed {
		fields = append(fields, "key=shadowed")
	}
	return row.Append(dst, fields...)
}

// pathText returns a path that is cut when long, without copying all of a long path.
func pathText(path jq.Path) string {
	return plain.Cut(path[:min(len(path), maxPath+utf8.UTFMax)].String(), maxPath)
}

// appendString appends the start of a string as JSON, with enough bytes to fill
// maxValue.
func appendString(dst, text []byte) []byte {
	dst, _ = plain.AppendJSONString(dst, text[:min(len(text), maxValue+utf8.UTFMax)])
	return dst
}

// contrast returns two strings as JSON, cut so that their first difference is visible.
func contrast(a, b []byte) (before, after string) {
	common := 0
	for common < min(len(a), len(b)) && a[common] == b[common] {
		common++
	}
	start := 0
	prefix := ""
	if common > 2*lead && max(len(a), len(b)) > maxValue-2 {
		prefix = "..."
		start = common - lead
		for start < common && !utf8.RuneStart(a[start]) {
			start++
		}
	}
	show := func(text []byte) string { return plain.Cut(prefix+string(appendString(nil, text[start:])), maxValue) }
	return show(a), show(b)
}

func preview(c *ubjson.Cursor) (string, error) {
	s := stream{cursor: c}
	if err := s.advance(); err != nil {
		return "", err
	}
	return s.takeValue()
}

// takeValue reads the whole value that the stream is at, and returns the start of its
// JSON. It returns "" at the end of an array.
func (s *stream) takeValue() (string, error) {
	if s.token.Closes() {
		return "", nil
	}
	var text, open []byte
	for t := s.token; ; {
		if len(text) <= maxValue {
			text = appendToken(text, t, len(open) > 0 && open[len(open)-1] == '{')
		}
		if t.Opens() {
			open = append(open, t.Marker)
		} else if t.Closes() {
			open = open[:len(open)-1]
		}
		if len(open) == 0 {
			s.token = nil // its closer is not the end of the array around it
			return plain.Cut(string(text), maxValue), nil
		}
		var err error
		t, err = s.cursor.Next()
		if err != nil {
			return "", err
		}
	}
}

func appendToken(text []byte, t *ubjson.Token, inObject bool) []byte {
	if t.Closes() {
		return append(text, t.Marker)
	}
	if last := len(text) - 1; last >= 0 && text[last] != '[' && text[last] != '{' {
		text = append(text, ',')
	}
	if inObject {
		text = append(appendString(text, t.Key), ':')
	}
	switch {
	case t.Opens():
		return append(text, t.Marker)
	case isString(t):
		return appendString(text, t.Text)
	}
	return t.AppendText(text)
}
