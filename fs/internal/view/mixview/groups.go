package mixview

import (
	"context"
	"io"
	"io/fs"

	"bgvfs/codec/mix"
	"bgvfs/fs/internal/tree"
	"bgvfs/internal/text/names"
)

// nullGroup names the group whose id is null. No other group can get this name, because a
// % in an id is encoded.
const nullGroup = "%null"

// largeGroup is the number of blocks from which a group's messages may not fit into the
// cache.
const largeGroup = 16

// layout is the index's record of blocks and groups, with the name of each group's
// directory.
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

func (g groupsDir) At(_ context.Context, position int) (tree.Entry, error) {
	l, err := g.layout()
	if err != nil {
		return tree.Entry{}, err
	}
	if position >= len(l.names) {
		return tree.Entry{}, io.EOF
	}
	group := l.Groups[position]
	messages := tree.Entry{Name: "messages.tsv", Costly: true, File: func(context.Context) (tree.Content, error) { return g.openMessages(position, group) }}
	return tree.Entry{Name: l.names[position], Slot: position, Dir: tree.Fixed{messages}}, nil
}

func (g groupsDir) Lookup(ctx context.Context, name string) (tree.Entry, error) {
	l, err := g.layout()
	if err != nil {
		return tree.Entry{}, err
	}
	if position, found := l.positions[name]; found {
		return g.At(ctx, position)
	}
	return tree.Entry{}, fs.ErrNotExist
}

func (c *capture) openMessages(position int, group mix.Group) (tree.Content, error) {
	return c.messages.Get(position, func() (*tree.Pieces, int, error) {
		pieces := c.pieces(frameTable{header: c.header(), blocks: group.Blocks, appendRow: func(dst []byte, f *mix.Frame) []byte {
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
