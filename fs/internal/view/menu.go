package view

import (
	"context"
	"io"
	"io/fs"
	"slices"

	"bgvfs/fs/internal/tree"
)

// A Menu lists the entries that every directory of one kind has. Unlike
// tree.Fixed it makes only the entry that is asked for.
type Menu[D any] []item[D]

type item[D any] struct {
	name   string
	hidden bool
	entry  func(D) tree.Entry
}

// Walked returns an entry that is listed, and so is met by recursive tools.
func Walked[D any](name string, entry func(D) tree.Entry) Menu[D] {
	return Menu[D]{{name, false, entry}}
}

// ByName returns an entry that is not listed, but can be looked up by its name.
func ByName[D any](name string, entry func(D) tree.Entry) Menu[D] {
	return Menu[D]{{name, true, entry}}
}

// Linked returns a listed link to an unlisted entry: see tree.Linked.
func Linked[D any](name string, entry func(D) tree.Entry) Menu[D] {
	link, hidden := tree.Linked(tree.Entry{Name: name})
	return slices.Concat(Walked(name, func(D) tree.Entry { return link }), ByName(hidden.Name, entry))
}

// For returns the directory that has the menu's entries for an owner.
func (m Menu[D]) For(owner D) MenuDir[D] { return MenuDir[D]{m, owner} }

// MenuDir is a directory whose entries a menu makes for a given owner, such as a graph
// or a node.
type MenuDir[D any] struct {
	Menu  Menu[D]
	Owner D
}

// At implements tree.Dir.
func (d MenuDir[D]) At(_ context.Context, position int) (tree.Entry, error) {
	if position >= len(d.Menu) {
		return tree.Entry{}, io.EOF
	}
	item := &d.Menu[position]
	entry := item.entry(d.Owner)
	entry.Name = item.name
	entry.Slot = position
	entry.Hidden = item.hidden
	return entry, nil
}

// Lookup implements tree.Dir.
func (d MenuDir[D]) Lookup(ctx context.Context, name string) (tree.Entry, error) {
	for position := range d.Menu {
		if d.Menu[position].name == name {
			return d.At(ctx, position)
		}
	}
	return tree.Entry{}, fs.ErrNotExist
}

// Borrowed returns a menu of another kind of owner, for the owners that have such a part.
func Borrowed[D, Part any](menu Menu[Part], partOf func(D) Part) (borrowed Menu[D]) {
	for _, it := range menu {
		borrowed = append(borrowed, item[D]{it.name, it.hidden, func(owner D) tree.Entry { return it.entry(partOf(owner)) }})
	}
	return borrowed
}
