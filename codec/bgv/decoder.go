package bgv

import "io"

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
