package bgv

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"

	"bgvfs/codec"
	"bgvfs/codec/internal/pack"
)

// A batch is up to 64 consecutive records, so that any set of them fits in a uint64.
// While a scan reads a record, it sets the record's bit in each pool entry that the
// record uses, and for each integer, boolean and null. When the batch ends, those sets
// are stored twice: by entry id as the uses, which an Archive needs to decode a record,
// and by text as the postings, which searches consult.
//
// For example, if only the first and third graphs of a batch have an IfNode, the set
// for that node class is 0b101.
const (
	batchRecords = 64
	batchBytes   = 8 << 20
)

func usesKey(batch int) string     { return "u" + strconv.Itoa(batch) }
func postingsKey(batch int) string { return "p" + strconv.Itoa(batch) }

// PostingKind says what the text of a [Posting] is.
type PostingKind int

const (
	// PostedClass is the full name of a node class, be it of a node or a value.
	PostedClass PostingKind = iota
	// PostedText is a key, or an item of a value that is not floating-point.
	PostedText
	// PostedFloatKey is a key with floating-point values, which are too many to list.
	PostedFloatKey
)

// Posting says which graphs of a batch may hold a text. Several postings may have the
// same text, and a graph that is in none of them does not hold it.
type Posting struct {
	Kind   PostingKind
	Text   []byte
	Graphs uint64 // a set, to be combined with others of the same batch
}

const smallInts = 1024

// batch collects what the records of the current batch use. Each uint64 is a set of
// records.
type batch struct {
	bit       uint64 // the bit of the record being read
	used      []*entry
	smallInts [smallInts]uint64 // the set for the integer n is at n+1
	ints      map[int64]uint64
	trues     uint64
	falses    uint64
	nulls     uint64
	out       pack.Writer
}

func (b *batch) use(e *entry) {
	if e.users == 0 {
		b.used = append(b.used, e)
	}
	e.users |= b.bit
}

// usesEntryBefore reports whether the record being read uses an entry with a lower id.
func (b *batch) usesEntryBefore(id int) bool {
	return slices.ContainsFunc(b.used, func(e *entry) bool { return e.users&b.bit != 0 && e.id < id })
}

func (b *batch) integer(n int64) {
	if uint64(n+1) < smallInts {
		b.smallInts[n+1] |= b.bit
		return
	}
	if b.ints == nil {
		b.ints = map[int64]uint64{}
	}
	b.ints[n] |= b.bit
}

// flush stores the uses and the postings of batch n, and resets b and its entries.
func (b *batch) flush(sink codec.Sink, n int) error {
	// An entry has no users if it was defined by an attempt at a record that was undone.
	b.used = slices.DeleteFunc(b.used, func(e *entry) bool { return e.users == 0 })
	slices.SortFunc(b.used, func(x, y *entry) int { return cmp.Compare(x.id, y.id) })
	err := sink.Put(usesKey(n), b.uses())
	b.addCallers()
	err = errors.Join(err, sink.Put(postingsKey(n), b.postings()))
	for _, e := range b.used {
		e.users, e.indirect = 0, 0
	}
	clear(b.used)
	*b = batch{used: b.used[:0], out: b.out}
	return err
}

func (b *batch) uses() []byte {
	b.out = b.out[:0]
	b.out.Int(len(b.used))
	lastID, lastSlot := 0, uint16(0)
	for _, e := range b.used {
		b.out.Int(e.id - lastID)
		b.out.Int(int(e.slot - lastSlot))
		b.out.Int(int(e.users)) // Most dumps have only a few records.
		lastID, lastSlot = e.id, e.slot
	}
	return b.out
}

// addCallers sets indirect in each used position and in all its callers, and adds those
// callers to b.used. A node refers only to its innermost frame, but a search must find
// every frame of the stack.
func (b *batch) addCallers() {
	for _, e := range b.used {
		p, isPosition := e.self.(*Position)
		for ; isPosition && p != nil && e.users&^p.indirect != 0; p = p.Caller {
			if p.users == 0 && p.indirect == 0 {
				b.used = append(b.used, &p.entry)
			}
			p.indirect |= e.users
		}
	}
}

func (b *batch) post(kind PostingKind, text string, records uint64) {
	if records != 0 {
		b.out.Int(int(kind))
		b.out.Text(text)
		b.out.Mask(records)
	}
}

func (b *batch) postings() []byte {
	b.out = b.out[:0]
	guests := map[Location]uint64{}
	frames := map[string]uint64{}
	for _, e := range b.used {
		switch v := e.self.(type) {
		case *Position:
			frames[e.text] |= e.indirect
			if e.users == 0 { // no node refers to this position: it is only the caller of another
				continue
			}
			for l := range v.Guests() {
				guests[Location{URI: l.URI, Language: l.Language, Line: l.Line}] |= e.users
			}
		case *NodeClass:
			b.post(PostedClass, e.text, e.users)
		default:
			b.post(PostedText, e.text, e.users)
			b.post(PostedFloatKey, e.text, e.indirect)
		}
	}
	for _, frame := range slices.Sorted(maps.Keys(frames)) { // sorted text compresses well
		b.post(PostedText, frame, frames[frame])
	}
	for l, records := range guests {
		b.post(PostedText, string(l.AppendText(nil)), records)
	}
	for i, records := range b.smallInts {
		if records != 0 {
			b.post(PostedText, strconv.Itoa(i-1), records)
		}
	}
	for n, records := range b.ints {
		b.post(PostedText, strconv.FormatInt(n, 10), records)
	}
	b.post(PostedText, "true", b.trues)
	b.post(PostedText, "false", b.falses)
	b.post(PostedText, "null", b.nulls)
	return b.out
}
