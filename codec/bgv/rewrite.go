package bgv

import (
	"cmp"
	"fmt"
	"io"

	"bgvfs/codec"
)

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
