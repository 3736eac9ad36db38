package bgv

import (
	"slices"
	"unique"

	"bgvfs/codec/internal/pack"
)

// The catalogue has a row for each group, graph and document record, in dump order. A
// scan stores the rows in pages, and a Catalogue is those pages decoded. It is enough
// for listing a dump, and says where to find each record. Groups and graphs are
// numbered separately, each from 0.

// NoGroup stands for the top level of a dump where a group's number is expected.
const NoGroup = -1

// Listing describes a group or a graph without decoding it.
type Listing struct {
	Title string
	Group int // the number of the enclosing group, or NoGroup
	Counts
	ID int32 // of a graph
	// HasInputs is whether the class of any of a graph's nodes has an input port.
	HasInputs bool
}

// row is a record's line in the catalogue.
type row struct {
	Listing
	offset  int64
	length  int
	firstID int // pool entries from this one on are defined within the record
	batch   int32
	bit     uint8
	token   byte
	version Version
	// standsAlone is set for a record that is no graph, and uses no entry of an earlier record.
	standsAlone bool
}

func (r *row) write(w *pack.Writer) {
	w.Text(r.Title)
	for _, n := range [...]int{
		r.Group + 1, r.Nodes, r.Edges, r.NodeProps, r.Blocks, zigzag(int(r.ID)), int(byteOf(r.HasInputs)),
		int(r.token), int(r.version.Major), int(r.version.Minor), int(r.offset), r.length,
		int(r.batch), int(r.bit), r.firstID, int(byteOf(r.standsAlone)),
	} {
		w.Int(n)
	}
}

func readRow(r *pack.Reader) row {
	title := unique.Make(string(r.Text())).Value() // Most titles recur in every compilation.
	return row{
		Listing: Listing{title, r.Int() - 1, Counts{r.Int(), r.Int(), r.Int(), r.Int()}, int32(unzigzag(r.Int())), r.Int() != 0},
		token:   byte(r.Int()), version: Version{uint8(r.Int()), uint8(r.Int())},
		offset: int64(r.Int()), length: r.Int(), batch: int32(r.Int()), bit: uint8(r.Int()), firstID: r.Int(), standsAlone: r.Int() != 0,
	}
}

// Child is a group or a graph, by its number in the dump.
type Child struct {
	IsGroup bool
	Number  int
}

// Catalogue lists the groups and graphs of a dump, as far as it was scanned.
type Catalogue struct {
	pages                     int
	graphs, groups, documents []row
	children                  [][]Child // of the top level, then of each group
	graphsBefore              []int     // for each group, the number of graphs that precede it
}

// NumGraphs returns the number of graphs.
func (c *Catalogue) NumGraphs() int { return len(c.graphs) }

// NumGroups returns the number of groups.
func (c *Catalogue) NumGroups() int { return len(c.groups) }

// Graph describes graph n.
func (c *Catalogue) Graph(n int) *Listing { return &c.graphs[n].Listing }

// Group describes group n.
func (c *Catalogue) Group(n int) *Listing { return &c.groups[n].Listing }

// Children returns what a group, or NoGroup, holds directly, in dump order.
func (c *Catalogue) Children(group int) []Child { return c.children[group+1] }

// extended returns a new catalogue of all that a scan has found, and reads only the
// pages that c lacks. It only appends to c's slices, so c stays valid for those who
// hold it.
func (c *Catalogue) extended(scanned Summary, get func(key string) ([]byte, error)) (*Catalogue, error) {
	next := *c
	next.children = slices.Clone(c.children)
	next.graphs = slices.Grow(c.graphs, scanned.Graphs-len(c.graphs))
	for ; next.pages < scanned.Pages; next.pages++ {
		data, err := get(catalogueKey(next.pages))
		if err != nil {
			return nil, err
		}
		r := pack.Reader{Data: data}
		for r.More() {
			if row := readRow(&r); r.Err == nil {
				next.add(row)
			}
		}
		if r.Err != nil {
			return nil, r.Err
		}
	}
	return &next, nil
}

func (c *Catalogue) add(r row) {
	switch siblings := c.children[r.Group+1]; r.token {
	case tokenGraph:
		c.children[r.Group+1] = append(siblings, Child{false, len(c.graphs)})
		c.graphs = append(c.graphs, r)
	case tokenGroup:
		c.children[r.Group+1] = append(siblings, Child{true, len(c.groups)})
		c.groups = append(c.groups, r)
		c.children = append(c.children, nil)
		c.graphsBefore = append(c.graphsBefore, len(c.graphs))
	case tokenDocument:
		c.documents = append(c.documents, r)
	}
}
