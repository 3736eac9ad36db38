package bgvedit

import (
	"slices"

	"bgvfs/codec/bgv"
	"bgvfs/internal/edit"
	"bgvfs/internal/graal/dump"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/text/names"
)

// This file edits the properties of one decoded record, those of its nodes and subgraphs
// included. All names are worked out before anything is changed, because a path refers to
// the dump as it was.

// editGraph makes the edits below the directory of a graph or a subgraph. dir may be nil.
func editGraph(g *bgv.Graph, dir *target) error {
	if nodes := dir.directory("nodes"); nodes != nil {
		graph := ir.New(g)
		for i, name := range graph.Names() {
			if err := editProps(&graph.Nodes[i].Props, nodes.directory(name)); err != nil {
				return err
			}
		}
	}
	return editProps(&g.Props, dir)
}

// editProps makes the edits below the props directory of owner, which may be nil.
func editProps(props *bgv.Props, owner *target) error {
	dir := owner.directory("props")
	if dir == nil {
		return nil
	}
	edited := make(bgv.Props, 0, len(*props))
	for i, name := range dump.PropNames(*props) {
		prop, stays, err := editProp((*props)[i], dir.child(name))
		if err != nil {
			return err
		}
		if stays {
			edited = append(edited, prop)
		}
	}
	for _, name := range dir.names {
		file := dir.child(name)
		first := slices.IndexFunc(file.edits, func(e edit.Edit) bool { return e.Verb == edit.Set })
		if file.role == property || first < 0 {
			continue
		}
		key := names.KeyOf(name)
		if spelt := names.Key(key); spelt != name {
			return file.edits[first].Errorf("the tree would not show a new property as %.80q: write %s", name, spelt)
		}
		prop, stays, err := editProp(bgv.Prop{Key: key}, file)
		if err != nil {
			return err
		}
		if stays {
			edited = append(edited, prop)
		}
	}
	*props = edited
	return nil
}

// editProp makes the edits of one property, of which the last one wins. file may be nil. A
// new or null property has no type, and becomes a string.
func editProp(prop bgv.Prop, file *target) (edited bgv.Prop, stays bool, err error) {
	if file == nil {
		return prop, true, nil
	}
	file.role = property
	if subgraph, ok := prop.Value.(*bgv.Graph); ok {
		if err := editGraph(subgraph, file); err != nil {
			return prop, false, err
		}
	}
	edited, stays = prop, true
	for _, e := range file.edits {
		stays = e.Verb != edit.Drop
		switch {
		case e.Verb != edit.Set:
		case prop.Value == nil && e.Value == "null":
			edited.Value = nil
		default:
			if edited.Value, err = bgv.ParseValue(e.Value, prop.Value); err != nil {
				return prop, false, e.Errorf("property %.80q: %w", prop.Key, err)
			}
		}
	}
	return edited, stays, nil
}
