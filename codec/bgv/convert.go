package bgv

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"bgvfs/codec"
)

// A conversion reads a dump twice, so that it holds only one graph at a time. The first
// pass collects the outline, because the version, the document's properties and, in JSON,
// the groups are written before any graph. The second pass converts the graphs.

// eachRecord calls visit for every whole record. A graph is valid only until visit
// returns. Damage is returned separately from other errors, because the records before
// it are still converted.
func eachRecord(open codec.Opener, visit func(Record) error) (newest Version, damage, err error) {
	r, err := open()
	if err != nil {
		return Version{}, nil, err
	}
	d := NewDecoder(r)
	d.recycle = true
	for {
		record, err := d.Next()
		switch {
		case errors.Is(err, io.EOF):
			return d.Version(), nil, nil
		case errors.As(err, new(*codec.Damage)):
			return d.Version(), err, nil
		case err == nil:
			err = visit(record)
		}
		if err != nil {
			return Version{}, nil, err
		}
	}
}

// readOutline is the first of the two passes that a conversion makes.
func readOutline(open codec.Opener) (o *Outline, groupOfGraph []int, err error) {
	o = &Outline{}
	var documents []Props
	path := []int{NoGroup}
	o.version, _, err = eachRecord(open, func(record Record) error {
		path = path[:record.Depth+1]
		parent := path[record.Depth]
		switch {
		case record.Group != nil:
			path = append(path, len(o.groups))
			o.groups = append(o.groups, outlinedGroup{record.Group, parent, len(groupOfGraph)})
		case record.Graph != nil:
			groupOfGraph = append(groupOfGraph, parent)
			o.placeByGraphs(parent)
		default:
			documents = append(documents, record.Document)
		}
		return nil
	})
	o.props = mergeProps(documents)
	return o, groupOfGraph, err
}

// ToJSON writes a dump as JSON, holding one graph at a time. For a damaged
// dump it writes all that is whole, and returns the [*codec.Damage].
func ToJSON(w io.Writer, open codec.Opener) error {
	outline, groupOfGraph, err := readOutline(open)
	if err != nil {
		return err
	}
	out := outline.AppendJSON(nil)
	n := 0
	_, damage, err := eachRecord(open, func(record Record) (err error) {
		if record.Graph == nil || n == len(groupOfGraph) { // the file may have grown
			return nil
		}
		out = record.Graph.AppendJSON(out, n, groupOfGraph[n])
		n++
		if len(out) >= flushBytes {
			_, err = w.Write(out)
			out = out[:0]
		}
		return err
	})
	if err != nil {
		return err
	}
	_, err = w.Write(append(out, JSONEnd...))
	return cmp.Or(err, damage)
}

// Transcode writes a dump again as one stream of the given version. The zero Version
// keeps the dump's version. Transcode treats damage as [ToJSON] does.
func Transcode(w io.Writer, open codec.Opener, version Version) error {
	return Rewrite(w, open, version, func(record Record, write func(Record)) error {
		write(record)
		return nil
	})
}

// Rewrite is [Transcode] with changes. It calls change with the document's properties,
// merged into one record that may be empty, and then with each group and graph in order.
// The output holds only the records that change passes to write, and only the pool entries
// that those records use. A written record's Depth says how many groups stay open around it.
//
// change may replace the Props of a record, of its nodes and of its subgraphs. A graph is
// valid only until change returns.
func Rewrite(w io.Writer, open codec.Opener, version Version, change func(record Record, write func(Record)) error) error {
	w, open = metered(w, open)
	outline, groupOfGraph, err := readOutline(open)
	if err != nil {
		return err
	}
	e := newEncoder(w, cmp.Or(version, outline.version))
	write := e.record
	if err := change(Record{Document: append(Props{}, outline.props...)}, write); err != nil {
		return err
	}
	left := len(outline.groups) + len(groupOfGraph)
	_, damage, err := eachRecord(open, func(record Record) error {
		if record.Document != nil || left == 0 { // the file may have grown
			return nil
		}
		left--
		if err := change(record, write); err != nil {
			return err
		}
		return e.err
	})
	if err != nil {
		return err
	}
	return cmp.Or(e.finish(), damage)
}

func (e *encoder) record(r Record) {
	if r.Depth < 0 || r.Depth > e.depth {
		e.err = cmp.Or(e.err, fmt.Errorf("a record has depth %d, but %d groups are open", r.Depth, e.depth))
		return
	}
	e.closeGroups(r.Depth)
	switch {
	case r.Group != nil:
		e.group(r.Group)
	case r.Graph != nil:
		e.graph(r.Graph)
	default:
		e.document(r.Document)
	}
}
