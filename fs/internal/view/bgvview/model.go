package bgvview

import (
	"context"
	"io"
	"io/fs"
	"slices"
	"sync"
	"sync/atomic"

	"bgvfs/codec/bgv"
	"bgvfs/fs/internal/tree"
	"bgvfs/internal/graal/dump"
	"bgvfs/internal/graal/ir"
)

// model is a graph with the listings of its directories, which are made at first use.
type model struct {
	*ir.Graph
	nodeNames func() *roster
	props     func() *propList
	nodeProps func() []atomic.Pointer[propList] // by place
	links     sync.Map                          // of *linkList, by linksKey
}

func newModel(g *ir.Graph) *model {
	m := &model{Graph: g}
	m.nodeProps = sync.OnceValue(func() []atomic.Pointer[propList] { return make([]atomic.Pointer[propList], len(m.Nodes)) })
	m.nodeNames = sync.OnceValue(func() *roster { return newRoster(m.Names()) })
	m.props = sync.OnceValue(func() *propList { return newPropList(g.Dumped.Props) })
	return m
}

func (m *model) propsOf(place int) *propList {
	list := &m.nodeProps()[place]
	if list.Load() == nil {
		list.Store(newPropList(m.Nodes[place].Props))
	}
	return list.Load()
}

// roster finds the position of a name among a directory's entries.
type roster struct {
	names     []string
	positions map[string]int // positions is nil if there are so few names that a scan is quicker.
}

func newRoster(names []string) *roster {
	r := &roster{names: names}
	if len(names) > 32 {
		r.positions = make(map[string]int, len(names))
		for position, name := range names {
			r.positions[name] = position
		}
	}
	return r
}

// lookup returns the entry of a directory whose entries have the roster's names.
func (r *roster) lookup(ctx context.Context, d tree.Dir, name string) (tree.Entry, error) {
	position, ok := r.positions[name]
	if r.positions == nil {
		position = slices.Index(r.names, name)
		ok = position >= 0
	}
	if !ok {
		return tree.Entry{}, fs.ErrNotExist
	}
	return d.At(ctx, position)
}

// propList holds a list of properties and the name of each property's file.
type propList struct {
	props bgv.Props
	*roster
	subgraphs map[int]func() *model
}

func newPropList(props bgv.Props) *propList {
	l := &propList{props: props, roster: newRoster(dump.PropNames(props))}
	for i, prop := range props {
		if sub, ok := prop.Value.(*bgv.Graph); ok {
			if l.subgraphs == nil {
				l.subgraphs = map[int]func() *model{}
			}
			l.subgraphs[i] = sync.OnceValue(func() *model { return newModel(ir.New(sub)) })
		}
	}
	return l
}

type propsDir struct {
	load     func(context.Context) (*propList, error)
	within   *graph
	owner    func() string // owner is unique within the dump, and serves in cache keys.
	changing bool
}

func (d propsDir) At(ctx context.Context, position int) (tree.Entry, error) {
	l, err := d.load(ctx)
	if err != nil {
		return tree.Entry{}, err
	}
	if position >= len(l.props) {
		return tree.Entry{}, io.EOF
	}
	entry := tree.Entry{Name: l.names[position], Slot: position, Changing: d.changing}
	if l.subgraphs[position] != nil {
		entry.Dir = d.subgraph(position, l.names[position], l.props[position].Key)
		entry.Anchor = true
		return entry, nil
	}
	entry.File = func(ctx context.Context) (tree.Content, error) {
		l, err := d.load(ctx)
		if err != nil {
			return nil, err
		}
		var text tree.Bytes
		for item := range bgv.Items(l.props[position].Value, nil) {
			text = append(text, item...)
			text = append(text, '\n')
		}
		return text, nil
	}
	return entry, nil
}

func (d propsDir) Lookup(ctx context.Context, name string) (tree.Entry, error) {
	l, err := d.load(ctx)
	if err != nil {
		return tree.Entry{}, err
	}
	return l.lookup(ctx, d, name)
}

func (d propsDir) subgraph(position int, name, key string) tree.Dir {
	sub := &graph{Dump: d.within.Dump, number: d.within.number, path: d.owner() + "/" + name, key: &key}
	sub.load = func(ctx context.Context) (*model, error) {
		l, err := d.load(ctx)
		if err != nil {
			return nil, err
		}
		if l.subgraphs[position] == nil { // The dump has grown, and a later document has replaced the property.
			return nil, fs.ErrNotExist
		}
		return l.subgraphs[position](), nil
	}
	if sub.number == noGraph {
		return graphDir{bodyMenu.For(sub)}
	}
	return graphDir{subgraphMenu.For(sub)}
}
