package bgvview

import (
	"io"
	"io/fs"
	"slices"

	"bgvfs/fs/internal/tree"
)

// A menu lists the entries that every directory of one kind has. Unlike
// tree.Fixed it makes only the entry that is asked for.
type menu[D any] []item[D]

type item[D any] struct {
	name   string
	hidden bool
	entry  func(D) tree.Entry
}

func walked[D any](name string, entry func(D) tree.Entry) menu[D] {
	return menu[D]{{name, false, entry}}
}

func byName[D any](name string, entry func(D) tree.Entry) menu[D] {
	return menu[D]{{name, true, entry}}
}

func linked[D any](name string, entry func(D) tree.Entry) menu[D] {
	link, hidden := tree.Linked(tree.Entry{Name: name})
	return slices.Concat(walked(name, func(D) tree.Entry { return link }), byName(hidden.Name, entry))
}

// menuDir is one directory of a menu's kind.
type menuDir[D any] struct {
	menu  menu[D]
	owner D
}

func (d menuDir[D]) At(position int) (tree.Entry, error) {
	if position >= len(d.menu) {
		return tree.Entry{}, io.EOF
	}
	item := &d.menu[position]
	entry := item.entry(d.owner)
	entry.Name = item.name
	entry.Slot = position
	entry.Hidden = item.hidden
	return entry, nil
}

func (d menuDir[D]) Lookup(name string) (tree.Entry, error) {
	for position := range d.menu {
		if d.menu[position].name == name {
			return d.At(position)
		}
	}
	return tree.Entry{}, fs.ErrNotExist
}

func file(render func() ([]byte, error)) tree.Entry { return tree.Entry{File: tree.Rendered(render)} }

func alias(name, target string) tree.Entry {
	return tree.Entry{Name: name, Slot: tree.NoSlot, Link: target, Hidden: true}
}
