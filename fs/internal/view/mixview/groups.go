package mixview

import (
	"io"
	"io/fs"

	"bgvfs/codec/mix"
	"bgvfs/fs/internal/tree"
	"bgvfs/internal/names"
)

// nullGroup names the group with a null id. No other can clash, as a % in an id is encoded.
const nullGroup = "%null"

// A group in this many blocks may have more messages than the cache holds.
const largeGroup = 16

// layout is where things are, with the names of the groups' directories.
type layout struct {
	*mix.Layout
	names     []string
	positions map[string]int
}

func (c *capture) layout() (*layout, error) {
	return c.layouts.Get(struct{}{}, func() (*layout, int, error) {
		stored, err := mix.ReadLayout(c.source.Store)
		if err != nil {
			return nil, 0, err
		}
		const blockSize, groupSize = 32, 128
		l := &layout{Layout: stored, positions: map[string]int{}}
		size := blockSize * stored.NumBlocks()
		var taken names.Set
		for i, group := range l.Groups {
			id := group.ID.String()
			name := nullGroup
			if !group.ID.Null {
				name = taken.Claim(names.Key(id))
			}
			l.names = append(l.names, name)
			l.positions[name] = i
			size += groupSize + len(name) + 2*len(id) + 8*len(group.Blocks)
		}
		return l, size, nil
	})
}

type groupsDir struct{ *capture }

var _ tree.Dir = groupsDir{}

func (g groupsDir) At(position int) (tree.Entry, error) {
	l, err := g.layout()
	if err != nil {
		return tree.Entry{}, err
	}
	if position >= len(l.names) {
		return tree.Entry{}, io.EOF
	}
	group := l.Groups[position]
	messages := tree.Entry{Name: "messages.tsv", Costly: true, File: func() (tree.Content, error) { return g.openMessages(position, group) }}
	return tree.Entry{Name: l.names[position], Slot: position, Dir: tree.Fixed{messages}}, nil
}

func (g groupsDir) Lookup(name string) (tree.Entry, error) {
	l, err := g.layout()
	if err != nil {
		return tree.Entry{}, err
	}
	if position, found := l.positions[name]; found {
		return g.At(position)
	}
	return tree.Entry{}, fs.ErrNotExist
}

func (c *capture) openMessages(position int, group mix.Group) (tree.Content, error) {
	return c.messages.Get(position, func() (*tree.Pieces, int, error) {
		pieces := c.pieces(table{header: c.header(), blocks: group.Blocks, appendRow: func(dst []byte, f *mix.Frame) []byte {
			if f.Err != nil || f.Group != group.ID {
				return dst
			}
			return appendRow(dst, f)
		}})
		if len(group.Blocks) >= largeGroup {
			kept, _ := c.largeMessages.LoadOrStore(position, pieces)
			pieces = kept.(*tree.Pieces)
		}
		return pieces, 1 << 10, nil
	})
}
