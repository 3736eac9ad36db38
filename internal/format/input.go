package format

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"strings"

	"bgvfs/codec/bgv"
	"bgvfs/codec/mix"
	"bgvfs/codec/ubjson"
	"bgvfs/index"
)

// Input is content of a known format, which can be read any number of times,
// by one goroutine at a time.
type Input struct {
	Format string // BGV, UBJSON, MIX or JSON

	source    io.ReaderAt
	size      int64
	reading   io.ReadCloser
	describes string
}

// headSize is how much content it takes to tell the format.
const headSize = 4096

// Inspect tells the format of content that may be compressed. The hint is the
// format that a name or a flag suggests, or "". It decides only where the
// content does not.
func Inspect(r io.ReaderAt, size int64, hint string) (*Input, error) {
	in := &Input{source: r, size: size}
	defer in.close()
	content, err := in.open()
	if err != nil {
		return nil, err
	}
	head, err := io.ReadAll(io.LimitReader(content, headSize))
	switch {
	case len(head) > 0: // a fault further on comes again in the conversion, with its place
		in.Format = formatOf(head, hint)
		return in, nil
	case err != nil:
		return nil, err
	}
	return nil, errors.New("it is empty")
}

func formatOf(head []byte, hint string) string {
	switch {
	case bytes.HasPrefix(head, []byte(bgv.Magic)):
		return BGV
	case startsJSON(head):
		return JSON
	case startsFrame(head):
		return MIX
	case startsUBJSON(head) && (!isText(head) || isSoundUBJSON(head)):
		return UBJSON
	case isText(head): // JSON with a mistake, to be reported as such
		return JSON
	}
	return cmp.Or(hint, UBJSON) // which has no magic, and whose reader knows XGBoost's legacy format
}

func startsJSON(head []byte) bool {
	for _, mark := range []string{"\uFEFF", "\xff\xfe", "\xfe\xff"} {
		if bytes.HasPrefix(head, []byte(mark)) {
			return true
		}
	}
	return (head[0] == '[' || head[0] == '{') && afterBrackets(head, "\"0123456789- \t\r\n")
}

// startsFrame knows the length of a MIX frame, which is under 1 MiB, and its event.
func startsFrame(head []byte) bool {
	return len(head) > 4 && head[0] == 0 && head[1] < 0x10 && head[4] >= 1 && head[4] <= 3
}

func startsUBJSON(head []byte) bool { return afterBrackets(head, "$#ZNTFiUIlLdDHCS") }

// afterBrackets reports whether one of the bytes follows the brackets, which
// JSON and UBJSON have in common.
func afterBrackets(head []byte, oneOf string) bool {
	inner := bytes.TrimLeft(head, "[]{}")
	return len(inner) > 0 && strings.IndexByte(oneOf, inner[0]) >= 0
}

func isText(head []byte) bool {
	return !bytes.ContainsFunc(head, func(r rune) bool { return r < ' ' && r != '\t' && r != '\n' && r != '\r' })
}

// isSoundUBJSON tells [TF] from [True] and [NaN].
func isSoundUBJSON(head []byte) bool {
	summary, err := ubjson.Scan(bytes.NewReader(head), nil)
	return err == nil && (summary.Damage == nil || summary.Damage.Truncated && len(head) == headSize)
}

// Describes returns the binary format that the input is, or that its JSON stands for.
func (in *Input) Describes() string {
	if in.Format != JSON {
		return in.Format
	}
	if in.describes == "" {
		switch {
		case in.passes(bgv.IsJSON):
			in.describes = BGV
		case in.passes(mix.IsJSON):
			in.describes = MIX
		default:
			in.describes = UBJSON
		}
	}
	return in.describes
}

// passes leaves a failure to read for the conversion to report.
func (in *Input) passes(test func(io.Reader) bool) bool {
	defer in.close()
	content, err := in.open()
	return err == nil && test(content)
}

// open starts at the beginning, and ends the reading before it.
func (in *Input) open() (content io.Reader, err error) {
	in.close()
	in.reading, err = index.Decompress(io.NewSectionReader(in.source, 0, in.size))
	return in.reading, err
}

func (in *Input) close() {
	if in.reading != nil {
		in.reading.Close()
		in.reading = nil
	}
}
