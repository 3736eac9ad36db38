// Package bgvedit applies edits to a BGV dump while it copies the dump, one graph at a time.
//
// The paths of the edits are merged into a tree of targets (targets.go). As each group and
// graph goes by, its name is looked up among the targets of its parent, so the time does not
// grow with the product of edits and graphs. The edits of properties are then made in the
// decoded record (props.go). An edit whose target never went by is an error.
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

	"bgvfs/codec"
	"bgvfs/codec/bgv"
	"bgvfs/internal/edit"
	"bgvfs/internal/graal/commandline"
	"bgvfs/internal/graal/dump"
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
func (c *copier) child(m bgv.Member, title func() string) folder {
	parent := c.folders[len(c.folders)-1]
	child := folder{kept: parent.kept, dropped: parent.dropped}
	if parent.target != nil {
		child.target = parent.target.child(dump.MemberName(m, title()))
	}
	if t := child.target; t != nil {
		t.role = groupOrGraph
		child.kept = child.kept || t.has(edit.Keep)
		child.dropped = child.dropped || t.has(edit.Drop)
	}
	return child
}

func (c *copier) copyGroup(g *bgv.Group, write func(bgv.Record)) error {
	group := c.child(bgv.Member{IsGroup: true, Number: c.groups}, func() string { return g.Name })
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
	graph := c.child(bgv.Member{Number: c.graphs}, record.Graph.Title)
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
