package bgv

import (
	"errors"
	"fmt"
	"strings"

	"bgvfs/codec"
	"bgvfs/codec/internal/pack"
)

// This file lets reading continue after a bad pool reference, which names an empty slot
// or an entry of the wrong kind. A reference has a fixed length, so the bytes after it
// can still be parsed. Its value is replaced by a string that describes the fault, and
// so is any entry that cannot be built without it. Such values are called spoiled. They
// are reported as damage when the stream ends.

// spoiledPrefix starts the text of every spoiled value.
const spoiledPrefix = "<bad pool reference: "

// maxSpoiled is the most bad references in one record. With more, the parser has
// probably lost its position in the bytes, so it fails.
const maxSpoiled = 1 << 16

func spoiledString(cause string) *String { return newString(spoiledPrefix + cause + ">") }

func isSpoiled(e *entry) bool {
	return e.kind == kindString && strings.HasPrefix(e.text, spoiledPrefix)
}

// spoil returns the string that replaces a bad reference. The string is in no slot, but
// is logged and used like an entry that the record defines, so that searches find it.
func (p *parser) spoil(cause string) *entry {
	if p.err != nil {
		return nil
	}
	if p.spoiled.count == maxSpoiled {
		p.fail(errors.New(cause))
		return nil
	}
	p.spoiled.add(spoilage{count: 1, offset: int64(p.pos), cause: cause}, 0, "")
	e := spoiledString(cause).pooled()
	p.standIns = append(p.standIns, e)
	if p.log != nil {
		p.log.addString(e, p.version)
	}
	if p.batch != nil {
		p.batch.use(e)
	}
	return e
}

// spoilage counts bad references, and describes the first.
type spoilage struct {
	count         int
	offset        int64
	within, cause string
}

// add includes the bad references of a record that starts at offset.
func (s *spoilage) add(more spoilage, offset int64, within string) {
	if s.count == 0 {
		*s = spoilage{0, offset + more.offset, within, more.cause}
	}
	s.count += more.count
}

// damage adds the bad references to the error that a stream ends with.
func (s *spoilage) damage(end error) error {
	if s.count == 0 {
		return end
	}
	marked := "that value is marked"
	if s.count > 1 {
		marked = fmt.Sprintf("that value and %d more are marked", s.count-1)
	}
	first := &codec.Damage{Offset: s.offset, Within: s.within, Cause: s.cause + ", so " + marked + " " + spoiledPrefix + "...>"}
	var last *codec.Damage
	if !errors.As(end, &last) {
		return first
	}
	last.Cause += "; and before that " + first.Error()
	return last
}

func (s *spoilage) write(w *pack.Writer) {
	w.Int(s.count)
	w.Int(int(s.offset))
	w.Text(s.within)
	w.Text(s.cause)
}

func readSpoilage(r *pack.Reader) spoilage {
	return spoilage{r.Int(), int64(r.Int()), string(r.Text()), string(r.Text())}
}
