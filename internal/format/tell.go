package format

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"bgvfs/codec"
	"bgvfs/codec/bgv"
	"bgvfs/codec/ubjson"
	"bgvfs/index"
	"bgvfs/internal/pickle"
)

// Weight is how much a flag or a file's name counts against the content.
type Weight int

const (
	// Hinted decides only where the content does not. It is for the inbox, where a name says what to make.
	Hinted Weight = iota
	// Presumed holds unless the content is plainly something else. It is for the name of any source.
	Presumed
	// Forced holds whatever the content.
	Forced
)

// Tell returns the format of content that starts with head, which is up to
// [index.HeadSize] bytes. The suggestion is nil if no flag or name makes one.
func Tell(head []byte, suggested *Format, weight Weight) *Format {
	if pickle.Starts(head) && (weight != Forced || suggested == nil || suggested.Name == UBJSON) {
		return pickled
	}
	if weight == Forced && suggested != nil {
		return suggested
	}
	if refusing := stranger(head); refusing != nil {
		return refusing
	}
	if suggested == pickled { // and it is none
		suggested = nil
	}
	shown := shownBy(head)
	switch {
	case weight != Hinted:
		return presume(head, suggested, shown)
	case shown != nil:
		return shown
	case isText(head): // JSON, or JSON with a mistake that is to be reported as such
		return Named(JSON)
	}
	return cmp.Or(suggested, Named(UBJSON)) // which has no magic, and whose reader knows XGBoost's legacy format
}

// presume takes the formats that a name and the content stand for. Either may be nil.
func presume(head []byte, named, shown *Format) *Format {
	if named != nil && (named == shown || len(head) == 0 || named.reads(head)) {
		return named
	}
	switch {
	case shown == Named(UBJSON):
		return guessedUBJSON
	case shown != nil:
		return shown
	case mayBeJSON(head):
		return Named(JSON)
	case named != nil:
		return named
	case len(head) > 0 && isText(head) && !Named(UBJSON).reads(head):
		return prose
	}
	return guessedUBJSON
}

// mayBeJSON knows what startsJSON leaves open: lone values, empty containers, and mistakes.
func mayBeJSON(head []byte) bool {
	trimmed := bytes.TrimSpace(head)
	return isText(head) && len(trimmed) > 0 && (trimmed[0] == '{' || trimmed[0] == '[' || Named(JSON).reads(head))
}

func shownBy(head []byte) *Format {
	if !startsBGV(head) && startsMIXLate(head) {
		return Named(MIX)
	}
	for _, f := range table {
		if f.starts(head) {
			return f
		}
	}
	return nil
}

// reads reports whether the format's scan finds no fault in head, but that it ends.
func (f *Format) reads(head []byte) bool {
	if f.Mirror != nil {
		return isWhole(f.Mirror(io.Discard, bytes.NewReader(head)))
	}
	encoded, err := f.Scan(bytes.NewReader(head), discard{})
	if err != nil {
		return false
	}
	summary, err := Summary[struct{ Damage *codec.Damage }](encoded)
	// Any short text passes for the start of something.
	mayGoOn := len(head) == index.HeadSize || !isText(head)
	return err == nil && (summary.Damage == nil || summary.Damage.Truncated && mayGoOn)
}

func isWhole(err error) bool {
	var damage *codec.Damage
	return err == nil || errors.As(err, &damage) && damage.Truncated
}

type discard struct{}

var _ codec.Sink = discard{}

func (discard) Put(string, []byte) error { return nil }

// guessedUBJSON scans UBJSON that no name vouches for. It has no magic and much
// else starts like it, so corruption means that the guess was wrong.
var guessedUBJSON = &Format{Format: index.Format{Name: UBJSON, Scan: summarize(scanGuess)}}

func scanGuess(r io.Reader, sink codec.Sink) (ubjson.Summary, error) {
	summary, err := ubjson.Scan(r, sink)
	if summary.Damage != nil && !summary.Damage.Truncated {
		err = summary.Damage
	}
	if err != nil {
		err = fmt.Errorf("not a BGV dump, nor UBJSON (%w); if it is a dump, say of which kind with --format %s", err, strings.Join(Names(), "|"))
	}
	return summary, err
}

func startsBGV(head []byte) bool { return bytes.HasPrefix(head, []byte(bgv.Magic)) }

func startsJSON(head []byte) bool {
	for _, byteOrderMark := range []string{"\uFEFF", "\xff\xfe", "\xfe\xff"} {
		if bytes.HasPrefix(head, []byte(byteOrderMark)) {
			return true
		}
	}
	return afterBrackets(head, "\"0123456789- \t\r\n") && (head[0] == '[' || head[0] == '{')
}

func startsUBJSON(head []byte) bool {
	if !afterBrackets(head, "$#ZNTFiUIlLdDHCS") {
		return false
	}
	if !isText(head) {
		return true
	}
	// Only a scan tells [TF] from [True] and [NaN].
	summary, err := ubjson.Scan(bytes.NewReader(head), nil)
	return err == nil && (summary.Damage == nil || summary.Damage.Truncated && len(head) == index.HeadSize)
}

// afterBrackets reports whether one of the bytes follows the brackets, which
// JSON and UBJSON have in common.
func afterBrackets(head []byte, oneOf string) bool {
	inner := bytes.TrimLeft(head, "[]{}")
	return len(inner) > 0 && strings.IndexByte(oneOf, inner[0]) >= 0
}

func isText(head []byte) bool {
	return !bytes.ContainsFunc(head, func(r rune) bool { return r < ' ' && r != '\t' && r != '\n' && r != '\r' })
}
