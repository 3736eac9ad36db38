package bgvview

import (
	"context"
	"io"
	"io/fs"
	"sync"

	"bgvfs/codec/bgv"
	"bgvfs/fs/internal/tree"
	"bgvfs/internal/graal/dump"
	"bgvfs/internal/graal/ir"
)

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
	if position, ok := l.find(name); ok {
		return d.At(ctx, position)
	}
	return tree.Entry{}, fs.ErrNotExist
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
