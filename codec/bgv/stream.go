package bgv

import (
	"errors"
	"fmt"
	"io"
	"strconv"

	"bgvfs/codec"
)

// This file reads a dump record by record, for both Decoder and Scan. Records carry no
// length, and the parser needs a whole record in one slice. So the stream tries to
// parse the bytes that it has buffered, its window. If they run out, it undoes the
// attempt's changes to the pool, reads more, and parses the record again from its
// start.

// ErrNotBGV means that a stream does not start with [Magic].
var ErrNotBGV = errors.New("not a BGV dump: it does not start with " + Magic)

const (
	firstWindow = 16 << 10
	usualWindow = 1 << 20
)

// stream feeds a parser one whole record at a time, and follows the headers
// and groups that frame the records.
type stream struct {
	parser
	source  io.Reader
	readErr error  // why source has no more
	window  []byte // read from source, and not yet parsed
	buffer  []byte // holds window
	progress
}

// progress is the position and the running totals of a stream after its last whole
// record.
type progress struct {
	Offset  int64
	Charged int64
	Graphs  int
	Depth   int // open groups
	Spoiled spoilage
}

// next reads one record and returns its token. It handles headers and the closing of
// groups itself, and calls read to parse any other record. read is called again for the
// same record if the window was too short. At a clean end the error is io.EOF. Any
// other error after the first header is a *codec.Damage.
func (s *stream) next(read func(token byte)) (token byte, err error) {
	for {
		if len(s.window) == 0 && errors.Is(s.readErr, io.EOF) && s.Offset > 0 {
			return 0, s.Spoiled.damage(io.EOF)
		}
		s.start(s.window, allowance(s.Offset+int64(len(s.window)), s.Charged))
		s.reading++
		token = s.record(read)
		if s.err == nil && s.pos > maxRecord {
			s.fail(errRecordSize)
		}
		if s.err == nil && s.charged > allowance(s.Offset+int64(s.pos), s.Charged) {
			s.fail(errExpansion)
		}
		if s.err == nil {
			s.advance(token)
			return token, nil
		}
		s.pool.rollback(func(e *entry) { e.users = 0 })
		for _, e := range s.standIns {
			e.users = 0
		}
		if !s.moreMayHelp() {
			return 0, s.Spoiled.damage(s.damage(token))
		}
		s.fill()
	}
}

var errRecordSize = fmt.Errorf("a graph is over the limit of %d MiB", maxRecord>>20)

func (s *stream) moreMayHelp() bool {
	return errors.Is(s.err, io.ErrUnexpectedEOF) && s.readErr == nil && len(s.window) <= maxRecord
}

func (s *stream) record(read func(token byte)) byte {
	if s.Offset == 0 {
		s.header()
		return tokenHeader
	}
	token := s.u8()
	switch {
	case s.err != nil:
		return tokenClose // no record has started, and for this token the damage names none
	case token == tokenHeader:
		s.pos = 0
		s.header()
	case token == tokenClose && s.Depth == 0:
		s.failf("a group is closed, but none is open")
	case token == tokenGroup && s.Depth == maxGroupDepth:
		s.failf("groups nest deeper than the limit of %d", maxGroupDepth)
	case token == tokenGroup, token == tokenGraph, token == tokenDocument:
		read(token)
	case token != tokenClose:
		s.pos = 0
		s.failf("unknown record type %d", token)
	}
	return token
}

func (s *stream) header() {
	if n := min(s.left(), len(Magic)); string(s.data[:n]) != Magic[:n] {
		s.fail(ErrNotBGV)
	}
	s.take(len(Magic))
	version := Version{s.u8(), s.u8()}
	if s.err != nil {
		return
	}
	if err := version.check(); err != nil {
		s.fail(err)
		return
	}
	s.version = version
}

// advance moves past a record that was parsed without error. A header in the middle of
// a file starts a concatenated stream, which has an empty pool and no open groups.
func (s *stream) advance(token byte) {
	s.pool.commit()
	if s.spoiled.count > 0 {
		s.Spoiled.add(s.spoiled, s.Offset, s.within(token))
	}
	s.window = s.window[s.pos:]
	s.Offset += int64(s.pos)
	s.Charged += s.charged
	switch token {
	case tokenHeader:
		s.pool.reset()
		s.Depth = 0
	case tokenGroup:
		s.Depth++
	case tokenClose:
		s.Depth--
	case tokenGraph:
		s.Graphs++
	}
}

// fill reads more of the source into the window. For a long record the window grows
// fourfold each time, up to a step of a quarter of maxRecord, so that the repeated
// attempts take linear time. The buffer also grows to usualWindow, well above the size
// of most records, so that few of them are parsed twice.
func (s *stream) fill() {
	want := min(max(4*len(s.buffer), firstWindow), usualWindow)
	want = max(want, min(4*len(s.window), len(s.window)+maxRecord/4))
	if want > len(s.buffer) {
		s.buffer = make([]byte, want)
	}
	n := copy(s.buffer, s.window)
	for n < len(s.buffer) && s.readErr == nil {
		var read int
		read, s.readErr = s.source.Read(s.buffer[n:])
		n += read
	}
	s.window = s.buffer[:n]
}

// damage turns the parser's error into the error that next returns.
func (s *stream) damage(token byte) error {
	cause, offset := s.err, s.Offset+int64(s.errPos)
	if errors.Is(cause, io.ErrUnexpectedEOF) {
		offset = s.Offset + int64(len(s.window))
		switch {
		case s.readErr == nil:
			cause, offset = errRecordSize, s.Offset
		case !errors.Is(s.readErr, io.EOF):
			cause = s.readErr
		}
	} else if s.version.Major == 2 && token != tokenHeader {
		cause = fmt.Errorf("%w (the 2.0 layout of 2017 is not supported)", cause)
	}
	if s.Offset == 0 {
		if errors.Is(cause, io.ErrUnexpectedEOF) && offset == 0 {
			return errors.New("it is empty")
		}
		if errors.Is(cause, io.ErrUnexpectedEOF) {
			return fmt.Errorf("the BGV header is cut short at byte %d", offset)
		}
		return cause
	}
	return codec.NewDamage(offset, s.within(token), cause)
}

func (s *stream) within(token byte) string {
	switch token {
	case tokenGraph:
		return "graph " + strconv.Itoa(s.Graphs)
	case tokenGroup:
		return "a group's header"
	case tokenDocument:
		return "the document's properties"
	case tokenHeader:
		return "a stream header"
	}
	return ""
}

// Record is a group's header, a graph, or the document's properties. Exactly one of
// Group, Graph and Document is not nil.
type Record struct {
	Group    *Group
	Graph    *Graph
	Document Props
	// Depth is the number of groups around the record. The enclosing group at each
	// lesser depth is the last one that was returned with that Depth.
	Depth int
}

// Decoder reads the records of a dump in order.
type Decoder struct {
	stream
	newest Version
	// recycle makes each graph reuse the memory of the previous graph, which becomes
	// invalid.
	recycle bool
}

// NewDecoder returns a decoder that reads uncompressed BGV from r.
func NewDecoder(r io.Reader) *Decoder { return &Decoder{stream: stream{source: r}} }

// Version returns the newest version among the headers read so far.
func (d *Decoder) Version() Version { return d.newest }

// Next returns the next record, or io.EOF after the last. Once a header has been read,
// any other error is a [*codec.Damage]. A bad pool reference does not stop the decoder:
// its value becomes a string that describes the fault, and Next returns a Damage in
// place of the final io.EOF.
func (d *Decoder) Next() (Record, error) {
	for {
		record := Record{Depth: d.Depth}
		token, err := d.next(func(token byte) {
			if d.recycle && token == tokenGraph {
				d.arenas.recycle()
				d.contents(token, &record)
				return
			}
			spare := d.arenas
			d.arenas = arenas{}
			d.contents(token, &record)
			d.arenas = spare
		})
		if err != nil {
			return Record{}, err
		}
		d.newest = d.newest.newer(d.version.known())
		if token != tokenHeader && token != tokenClose {
			return record, nil
		}
	}
}

func (p *parser) contents(token byte, into *Record) {
	switch token {
	case tokenGroup:
		into.Group = p.group()
	case tokenGraph:
		into.Graph = p.graph()
	case tokenDocument:
		into.Document = append(Props{}, p.props()...)
	}
}

// mergeProps adds later document properties to earlier ones. The last value
// of a key wins.
func mergeProps(documents []Props) Props {
	var merged Props
	indexOf := map[string]int{}
	for _, props := range documents {
		for _, prop := range props {
			if i, seen := indexOf[prop.Key]; seen {
				merged[i] = prop
			} else {
				indexOf[prop.Key] = len(merged)
				merged = append(merged, prop)
			}
		}
	}
	return merged
}
