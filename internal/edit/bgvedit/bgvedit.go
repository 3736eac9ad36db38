// Package bgvedit applies edits to a BGV dump while it copies the dump, one graph at a time.
//
// The paths of the edits are merged into a tree of targets. As each group and
// graph goes by, its name is looked up among the targets of its parent, so the time does not
// grow with the product of edits and graphs. The edits of properties are then made in the
// decoded record. An edit whose target never went by is an error.
//
// The output has a new constant pool, which holds only what the written records use. Groups
// and graphs are numbered by their order, so those after a removed one get lower numbers.
//
// An output with any keep is a cut, in which the VM's command line is masked. A cut still
// tells all else that the kept graphs, the groups around them and the document hold:
//
//   - A group has the main class, the date and the versions. The document has vm.uuid.
//   - Groups and source positions have the names and the bytecode of their methods, those
//     that were inlined included, and the paths of guest-language files.
//   - A graph has the compiler thread's name (scope), its assumptions and speculations, and
//     whatever its nodes hold, such as constants.
package bgvedit

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"

	"bgvfs/codec"
	"bgvfs/codec/bgv"
	"bgvfs/internal/edit"
	"bgvfs/internal/graal/commandline"
	"bgvfs/internal/graal/dump"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/text/names"
	"bgvfs/internal/text/plain"
)

// Options say how [Apply] writes.
type Options struct {
	Version  bgv.Version // zero for that of the dump
	Unmasked bool        // a cut keeps the VM's command line as it is
}

// Apply writes the dump with the edits made, and reports whether the output is a cut in which
// something is masked. For a damaged dump it writes all that is whole, and returns the
// [*codec.Damage]. After any other error, such as an [*edit.Error], the output is of no use.
func Apply(w io.Writer, open codec.Opener, edits []edit.Edit, options Options) (masked bool, err error) {
	p, err := newPlan(edits)
	if err != nil {
		return false, err
	}
	c := copier{plan: p}
	err = bgv.Rewrite(w, open, options.Version, func(record bgv.Record, write func(bgv.Record)) error {
		if !p.keeps || options.Unmasked {
			return c.copy(record, write)
		}
		// The mask comes before the edits, so that a value that the user sets is written as given.
		props := propsOf(&record)
		*props = commandline.MaskProps(*props)
		return c.copy(record, func(written bgv.Record) {
			masked = masked || commandline.IsMasked(*propsOf(&written))
			write(written)
		})
	})
	if err != nil && !errors.As(err, new(*codec.Damage)) {
		return false, err
	}
	return masked, cmp.Or(p.unmet(err), err)
}

func propsOf(record *bgv.Record) *bgv.Props {
	switch {
	case record.Group != nil:
		return &record.Group.Props
	case record.Graph != nil:
		return &record.Graph.Props
	}
	return &record.Document
}

// copier is the state of one pass over a dump.
type copier struct {
	*plan
	groups, graphs int // how many have gone by
	// folders holds the top level, and then the groups around the current record.
	folders []folder
}

// folder is an open group, or the top level of the dump.
type folder struct {
	target        *target // nil if no edit names the folder or anything in it
	kept, dropped bool    // by an edit of the folder or of a group around it
	// unwritten is the group's header until it is written. If there is any keep, the header
	// waits for a graph, so that nothing is written of a group that is left with none.
	unwritten *bgv.Group
}

func (c *copier) copy(record bgv.Record, write func(bgv.Record)) error {
	if record.Document != nil {
		c.folders = []folder{{target: c.root}}
		if err := editProps(&record.Document, c.root); err != nil {
			return err
		}
		write(record)
		return nil
	}
	c.folders = c.folders[:record.Depth+1]
	if record.Group != nil {
		return c.copyGroup(record.Group, write)
	}
	return c.copyGraph(record, write)
}

// child returns what the edits say of a group or a graph in the innermost folder.
func (c *copier) child(which bgv.Child, title func() string) folder {
	parent := c.folders[len(c.folders)-1]
	child := folder{kept: parent.kept, dropped: parent.dropped}
	if parent.target != nil {
		child.target = parent.target.child(dump.ChildName(which, title()))
	}
	if t := child.target; t != nil {
		t.role = groupOrGraph
		child.kept = child.kept || t.has(edit.Keep)
		child.dropped = child.dropped || t.has(edit.Drop)
	}
	return child
}

func (c *copier) copyGroup(g *bgv.Group, write func(bgv.Record)) error {
	group := c.child(bgv.Child{IsGroup: true, Number: c.groups}, func() string { return g.Name })
	c.groups++
	if err := editProps(&g.Props, group.target); err != nil {
		return err
	}
	group.unwritten = g
	c.folders = append(c.folders, group)
	if !group.dropped && !c.keeps {
		c.writeGroups(write)
	}
	return nil
}

func (c *copier) copyGraph(record bgv.Record, write func(bgv.Record)) error {
	graph := c.child(bgv.Child{Number: c.graphs}, record.Graph.Title)
	c.graphs++
	if err := editGraph(record.Graph, graph.target); err != nil {
		return err
	}
	if graph.dropped || c.keeps && !graph.kept {
		return nil
	}
	if graph.target != nil {
		graph.target.written = true
	}
	c.writeGroups(write)
	write(record)
	return nil
}

// writeGroups writes the headers of the open groups that are not written yet.
func (c *copier) writeGroups(write func(bgv.Record)) {
	groups := c.folders[1:]
	for depth := range groups {
		group := &groups[depth]
		if group.unwritten == nil {
			continue
		}
		write(bgv.Record{Group: group.unwritten, Depth: depth})
		group.unwritten = nil
		if group.target != nil {
			group.target.written = true
		}
	}
}

// The functions below edit the properties of one decoded record, those of its nodes and subgraphs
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

// A plan merges the paths of edits into a tree, and says afterwards which edit could not
// be made. The pass over the dump marks each target that it finds with its role.

// role is what a path turned out to name.
type role int

const (
	notFound role = iota
	groupOrGraph
	property
	otherDirectory // a node, a props or nodes directory, or the dump itself
)

// target is a path that an edit names or leads through.
type target struct {
	edits    []edit.Edit // those of exactly this path, in order
	children map[string]*target
	names    []string // of the children, in the order of the edits
	role     role
	written  bool // whether the group or graph is in the output
}

// child returns the target of a name in the directory t, or nil. t may be nil.
func (t *target) child(name string) *target {
	if t == nil {
		return nil
	}
	return t.children[name]
}

// directory is child for a directory that is known to exist.
func (t *target) directory(name string) *target {
	child := t.child(name)
	if child != nil {
		child.role = otherDirectory
	}
	return child
}

func (t *target) has(verb edit.Verb) bool {
	return slices.ContainsFunc(t.edits, func(e edit.Edit) bool { return e.Verb == verb })
}

// plan holds all edits of a dump.
type plan struct {
	edits []edit.Edit
	root  *target
	keeps bool // whether any edit is a keep
}

func newPlan(edits []edit.Edit) (*plan, error) {
	p := &plan{edits: edits, root: &target{role: otherDirectory}}
	for _, e := range edits {
		if len(e.Path) == 0 {
			return nil, e.Errorf("the path names the whole dump: name a group, a graph or a property in it")
		}
		t := p.root
		for _, name := range e.Path {
			if t.children == nil {
				t.children = map[string]*target{}
			}
			if t.children[name] == nil {
				t.children[name] = &target{}
				t.names = append(t.names, name)
			}
			t = t.children[name]
		}
		t.edits = append(t.edits, e)
		p.keeps = p.keeps || e.Verb == edit.Keep
	}
	return p, nil
}

// allowed says what each verb may name.
var allowed = map[edit.Verb]struct {
	roles []role
	words string
}{
	edit.Set:  {[]role{property}, "a file in a props directory"},
	edit.Drop: {[]role{property, groupOrGraph}, "a property, a graph or a group"},
	edit.Keep: {[]role{groupOrGraph}, "a graph or a group"},
}

// unmet returns the error of the first edit that the pass did not make, or nil. damage is
// the fault that the pass met, if any.
func (p *plan) unmet(damage error) error {
	for _, e := range p.edits {
		t := p.root
		for _, name := range e.Path {
			t = t.children[name]
		}
		path := plain.Cut(strings.Join(e.Path, "/"), 500)
		rule := allowed[e.Verb]
		switch {
		case t.role == notFound && damage != nil:
			// The damage is quoted and not wrapped, as a wrapped one means that the output is of use.
			return e.Errorf("%s is not %s in what can be read of the dump: %s", path, rule.words, damage.Error())
		case !slices.Contains(rule.roles, t.role):
			return e.Errorf("%s takes %s, and the dump has none at %s", e.Verb, rule.words, path)
		case e.Verb == edit.Keep && !t.written:
			return e.Errorf("%s cannot be kept: it is dropped by another edit, or is left with no graph", path)
		}
	}
	return nil
}
