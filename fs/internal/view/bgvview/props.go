package bgvview

import (
	"context"
	"io"
	"io/fs"
	"sync"

	"bgvfs/codec/bgv"
	"bgvfs/fs/internal/tree"
	"bgvfs/internal/names"
)

// propList is properties with the names of their files.
type propList struct {
	props bgv.Props
	*roster
	subgraphs map[int]func() *model
}

func newPropList(props bgv.Props) *propList {
	l := &propList{props: props, roster: newRoster(PropNames(props))}
	for i, prop := range props {
		if sub, ok := prop.Value.(*bgv.Graph); ok {
			if l.subgraphs == nil {
				l.subgraphs = map[int]func() *model{}
			}
			l.subgraphs[i] = sync.OnceValue(func() *model { return newModel(sub) })
		}
	}
	return l
}

// PropNames returns the names of the entries of a props directory.
func PropNames(props bgv.Props) []string {
	all := make([]string, len(props))
	var taken names.Set
	for i, prop := range props {
		all[i] = taken.Claim(names.Key(prop.Key))
	}
	return all
}

type propsDir struct {
	load     func(context.Context) (*propList, error)
	within   *graph
	owner    func() string // tells it from the dump's other props directories
	changing bool
}

var _ tree.SlowDir = propsDir{}

func (d propsDir) At(position int) (tree.Entry, error) {
	return d.AtContext(context.Background(), position)
}

func (d propsDir) AtContext(ctx context.Context, position int) (tree.Entry, error) {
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
	entry.File = func() (tree.Content, error) {
		l, err := d.load(context.Background())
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

func (d propsDir) Lookup(name string) (tree.Entry, error) {
	return d.LookupContext(context.Background(), name)
}

func (d propsDir) LookupContext(ctx context.Context, name string) (tree.Entry, error) {
	l, err := d.load(ctx)
	if err != nil {
		return tree.Entry{}, err
	}
	if position, ok := l.find(name); ok {
		return d.AtContext(ctx, position)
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
		if l.subgraphs[position] == nil { // a later document has replaced it
			return nil, fs.ErrNotExist
		}
		return l.subgraphs[position](), nil
	}
	if sub.number == noGraph {
		return menuDir[*graph]{bodyMenu, sub}
	}
	return menuDir[*graph]{subgraphMenu, sub}
}
