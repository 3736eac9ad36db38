package bgv

import "io"

// Record is one thing in a dump. Exactly one of Group, Graph and Document is
// not nil.
type Record struct {
	Group    *Group
	Graph    *Graph
	Document Props
	// Depth is the number of groups around the record: the latest group of
	// each lesser depth.
	Depth int
}

// Decoder reads the records of a dump in order.
type Decoder struct {
	stream
	newest Version
	// recycle lets each graph take the memory of the one before it.
	recycle bool
}

// NewDecoder returns a decoder that reads uncompressed BGV from r.
func NewDecoder(r io.Reader) *Decoder { return &Decoder{stream: stream{source: r}} }

// Version returns the newest version among the headers read so far.
func (d *Decoder) Version() Version { return d.newest }

// Next returns the next record, or io.EOF after the last. Once a header has
// been read, any other error is a [*codec.Damage]. A bad pool reference becomes
// a text that says so, and its Damage comes in place of io.EOF.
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
	places := map[string]int{}
	for _, props := range documents {
		for _, prop := range props {
			if i, seen := places[prop.Key]; seen {
				merged[i] = prop
			} else {
				places[prop.Key] = len(merged)
				merged = append(merged, prop)
			}
		}
	}
	return merged
}
