package bgv

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bgvfs/codec"
	"bgvfs/codec/internal/pack"
)

// This file reads pool references and the definitions within them. A definition may
// refer to other entries, as a method does to its class, and may define them in turn.
// Such a reference is called a link. The same code reads a definition from a dump and
// from the definition log; only parser.link differs between the two.

// pool maps slots to entries. Changes since the last commit can be undone, so
// that a record that was cut short can be read again when more has arrived.
type pool struct {
	slots   []*entry
	changes []slotChange
}

type slotChange struct {
	slot            int
	previous, entry *entry
}

func (p *pool) set(slot int, e *entry) {
	if slot >= len(p.slots) {
		p.slots = append(p.slots, make([]*entry, slot+1-len(p.slots))...)
	}
	p.changes = append(p.changes, slotChange{slot, p.slots[slot], e})
	p.slots[slot] = e
}

func (p *pool) commit() { p.changes = p.changes[:0] }

// rollback undoes the changes since the last commit, and calls dropped for each entry
// that it removes.
func (p *pool) rollback(dropped func(*entry)) {
	for _, change := range slices.Backward(p.changes) {
		dropped(p.slots[change.slot])
		p.slots[change.slot] = change.previous
	}
	p.commit()
}

func (p *pool) reset() {
	p.slots = p.slots[:0]
	p.commit()
}

// reference reads a pool reference, which may define its entry. It returns
// nil for null and after an error.
func (p *parser) reference() *entry {
	var e *entry
	switch kind := poolKind(p.u8()); {
	case p.err != nil || kind == kindNull:
		return nil
	case kind == kindNew:
		slot := p.u16()
		e = p.definition()
		if e == nil {
			return nil
		}
		if !p.sharesEntries {
			e.slot = uint16(slot)
		}
		p.pool.set(slot, e)
	case kind > kindNode:
		p.failf("unknown pool tag %d", uint8(kind))
		return nil
	default:
		slot := p.u16()
		if slot >= len(p.pool.slots) || p.pool.slots[slot] == nil {
			return p.spoil(fmt.Sprintf("pool slot %d is used before it is defined", slot))
		}
		// Graal keys its pool by Java object. It may define an object as a node and
		// later refer to it as a string, or the reverse, so a mismatch is allowed if
		// either kind is a string.
		e = p.pool.slots[slot]
		if e.kind != kind && e.kind != kindString && kind != kindString {
			return p.spoil(fmt.Sprintf("pool slot %d holds a %v, but is used as a %v", slot, e.kind, kind))
		}
	}
	if p.batch != nil {
		p.batch.use(e)
	}
	return e
}

// link reads a reference from within a definition.
func (p *parser) link() *entry {
	switch {
	case p.from != nil:
		return p.from.link(&p.cursor)
	case p.log == nil:
		return p.reference()
	}
	p.log.copyUpTo(&p.cursor)
	e := p.reference()
	p.log.link(e, &p.cursor)
	return e
}

// linkText reads a link of which only the text is needed. The entry must be a string or
// of the given kind. Refusing other kinds keeps chains of links short, except for the
// callers of a position.
func (p *parser) linkText(kind poolKind) (text string, present bool) {
	e := p.link()
	if e == nil {
		return "", false
	}
	if e.kind != kindString && e.kind != kind {
		p.failf("expected a name, found a %v", e.kind)
	}
	p.named += len(e.text)
	if p.named > maxString {
		p.fail(errExpansion)
	}
	return e.text, true
}

func (p *parser) linkName() string {
	name, _ := p.linkText(kindString)
	return name
}

func (p *parser) linkNames(n int) []string {
	names := make([]string, n)
	for i := 0; i < n && p.err == nil; i++ {
		names[i] = p.linkName()
	}
	return names
}

// optional returns e as a T, or nil if e is null. It fails the parser if e is of
// another kind. If e replaces a bad reference (see spoil), optional returns nil and
// sets lacksLink, except that a missing node class is an error.
func optional[T Object](p *parser, e *entry, kind poolKind) (object T) {
	if e == nil {
		return object
	}
	if isSpoiled(e) && kind != kindNodeClass {
		p.lacksLink = true
		return object
	}
	if isSpoiled(e) {
		p.failf("a node's class is lost, and with it the layout of its edges: %s", e.text)
		return object
	}
	if e.kind != kind {
		p.failf("expected a %v, found a %v", kind, e.kind)
		return object
	}
	return e.self.(T)
}

// required is like optional, but also fails the parser if e is null.
func required[T Object](p *parser, e *entry, kind poolKind) T {
	if e == nil && p.err == nil {
		p.failf("expected a %v, found null", kind)
	}
	return optional[T](p, e, kind)
}

// definition reads the kind and the fields of a pool entry.
func (p *parser) definition() *entry {
	p.poolDepth++
	if p.poolDepth > maxFrames+8 {
		p.failf("pool entries nest deeper than the limit of %d", maxFrames)
	}
	outerLacksLink := p.lacksLink
	p.lacksLink = false
	outerNamed := p.named
	p.named = 0
	logMark := 0
	if p.log != nil {
		logMark = p.log.begin(&p.cursor, p.version)
	}
	object := p.fields(poolKind(p.u8()))
	p.poolDepth--
	p.named = outerNamed
	if p.lacksLink {
		object = spoiledString("part of this value is missing")
	}
	p.lacksLink = outerLacksLink
	if p.err != nil {
		return nil
	}
	e := object.pooled()
	if e.kind != kindString {
		if isSealed := e.self != nil; !isSealed {
			if err := p.sealer.seal(object); err != nil {
				p.fail(err)
				return nil
			}
		}
		p.charge(int64(e.weight))
	}
	if p.log != nil {
		p.log.end(e, logMark, &p.cursor)
	}
	return e
}

func (p *parser) fields(kind poolKind) Object {
	switch kind {
	case kindString:
		text := p.bytes()
		if p.sharesEntries && text != nil && len(text) <= maxRecentText {
			return recentStrings.get(text, newString)
		}
		s := newString(string(text))
		if text == nil {
			s.self, s.text = nil, "null"
		}
		return s
	case kindEnum:
		return &Enum{Class: p.linkClass(), Ordinal: p.i32()}
	case kindClass:
		name := p.bytes()
		isEnum := p.u8() != 0
		if p.sharesEntries && !isEnum && len(name) <= maxRecentText {
			return recentClasses.get(name, newPlainClass)
		}
		class := &Class{Name: string(name), IsEnum: isEnum}
		if class.IsEnum {
			class.Constants = p.linkNames(p.count(1))
		}
		return class
	case kindMethod:
		return &Method{
			Class: p.linkClass(), Name: p.linkName(), Signature: required[*Signature](p, p.link(), kindSignature),
			Modifiers: p.i32(), Code: bytes.Clone(p.bytes()),
		}
	case kindNodeClass:
		return &NodeClass{Name: p.nodeClassName(), Template: string(p.bytes()), Inputs: p.ports(true), Successors: p.ports(false)}
	case kindField:
		return &Field{Class: p.linkClass(), Name: p.linkName(), Type: p.linkName(), Modifiers: p.i32()}
	case kindSignature:
		return &Signature{Params: p.linkNames(p.fits(p.u16(), 1)), Returns: p.linkName()}
	case kindPosition:
		return &Position{
			Method: optional[*Method](p, p.link(), kindMethod), BCI: p.i32(),
			Locations: p.locations(), Caller: optional[*Position](p, p.link(), kindPosition),
		}
	case kindNode:
		return &NodeRef{ID: p.i32(), Class: required[*NodeClass](p, p.link(), kindNodeClass)}
	}
	p.failf("cannot define a pool entry of %v", kind)
	return nil
}

func (p *parser) linkClass() *Class { return required[*Class](p, p.link(), kindClass) }

func (p *parser) nodeClassName() string {
	if p.version.Major < sinceTitleArgs {
		return string(p.bytes())
	}
	name, _ := p.linkText(kindClass)
	return name
}

func (p *parser) ports(typed bool) []Port {
	ports := make([]Port, p.fits(p.u16(), 2))
	for i := 0; i < len(ports) && p.err == nil; i++ {
		ports[i] = Port{List: p.u8() != 0, Name: p.linkName()}
		if typed {
			ports[i].Type = optional[*Enum](p, p.link(), kindEnum)
		}
	}
	return ports
}

func (p *parser) locations() []Location {
	for p.locationBuffer = p.locationBuffer[:0]; ; {
		uri, present := p.linkText(kindString)
		if !present {
			return append([]Location(nil), p.locationBuffer...)
		}
		if p.version.Major < sinceLocations {
			return []Location{{URI: uri, Language: javaLanguage, Line: p.i32(), Start: -1, End: -1}}
		}
		p.locationBuffer = append(p.locationBuffer, Location{URI: uri, Language: p.language(), Line: p.i32(), Start: p.i32(), End: p.i32()})
	}
}

// language reads the language of a location. The name is not pooled in the dump, so the
// previous string is reused to save an allocation for each location.
func (p *parser) language() string {
	name := p.bytes()
	if string(name) == javaLanguage {
		return javaLanguage
	}
	if string(name) != p.guestLanguage {
		p.guestLanguage = string(name)
	}
	return p.guestLanguage
}

// Reading continues after a bad pool reference, which names an empty slot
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
