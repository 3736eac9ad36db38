package bgvview

import (
	"context"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"bgvfs/codec/bgv"
	"bgvfs/fs/internal/tree"
	"bgvfs/fs/internal/view"
	"bgvfs/internal/graal/dump"
	"bgvfs/internal/graal/page"
	"bgvfs/internal/text/names"
	"bgvfs/internal/text/plain"
)

// folder is a group, or the top level of a dump.
type folder struct {
	*Dump
	group int
}

var (
	folderMenu = slices.Concat(
		view.Walked("info", folder.infoFile),
		view.Walked("props", folder.propsDir),
		view.ByName(timelineName, folder.timelineFile),
		view.ByName("history", func(f folder) tree.Entry { return tree.Entry{Dir: historyDir{f}} }),
		view.ByName(page.Name, folder.pageFile),
	)
	topMenu = slices.Concat(folderMenu,
		view.Linked("graphs.tsv", func(f folder) tree.Entry { return f.wholeFile(&f.table, tableStart) }),
		view.ByName("dump.json", func(f folder) tree.Entry { return f.wholeFile(&f.json, jsonStart) }),
	)
)

func (f folder) dir() tree.Dir {
	if f.group == bgv.NoGroup {
		return topDir{groupDir{folderDir{topMenu.For(f), (*Dump).childEntry}}}
	}
	return groupDir{folderDir{folderMenu.For(f), (*Dump).childEntry}}
}

func (d *Dump) childEntry(child bgv.Child, name string) tree.Entry {
	if child.IsGroup {
		return tree.Entry{Name: name, Dir: folder{d, child.Number}.dir(), Anchor: true, Changing: d.isGrowing}
	}
	return tree.Entry{Name: name, Dir: graphDir{graphMenu.For(d.graph(child.Number))}, Anchor: true}
}

// folderDir lists a menu's entries, and then an entry for each group and graph in the folder.
type folderDir struct {
	view.MenuDir[folder]
	entry func(d *Dump, child bgv.Child, name string) tree.Entry
}

func (d folderDir) At(ctx context.Context, position int) (tree.Entry, error) {
	if position < len(d.Menu) {
		return d.MenuDir.At(ctx, position)
	}
	c, err := d.Owner.Contents()
	if err != nil {
		return tree.Entry{}, err
	}
	children := c.Children(d.Owner.group)
	if position-len(d.Menu) >= len(children) {
		return tree.Entry{}, io.EOF
	}
	child := children[position-len(d.Menu)]
	entry := d.entry(d.Owner.Dump, child, c.Name(child))
	entry.Slot = position
	return entry, nil
}

func (d folderDir) Lookup(ctx context.Context, name string) (tree.Entry, error) {
	if entry, err := d.MenuDir.Lookup(ctx, name); err == nil {
		return entry, nil
	}
	c, err := d.Owner.Contents()
	if err != nil {
		return tree.Entry{}, err
	}
	if position, ok := c.Find(d.Owner.group, name); ok {
		if entry, err := d.At(ctx, len(d.Menu)+position); err != nil || entry.Name == name {
			return entry, err
		}
	}
	return tree.Entry{}, fs.ErrNotExist
}

// topDir is the dump's own directory. Looking up the number of any graph in it gives a
// link to that graph's directory.
type topDir struct{ groupDir }

func (d topDir) Lookup(ctx context.Context, name string) (tree.Entry, error) {
	n, isNumber := names.Number(name)
	if !isNumber {
		return d.groupDir.Lookup(ctx, name)
	}
	c, err := d.Owner.Contents()
	switch {
	case err != nil:
		return tree.Entry{}, err
	case n >= c.NumGraphs():
		return tree.Entry{}, fs.ErrNotExist
	case c.GraphPath(n) == name: // The graph has no title and no group, so its number is its name.
		return d.folderDir.Lookup(ctx, name)
	}
	return alias(name, c.GraphPath(n)), nil
}

// header holds the properties of a group, or of the document at the top level.
type header struct {
	group *bgv.Group // nil for the document
	props *propList
}

func (f folder) header() (*header, error) {
	c, err := f.Contents()
	if err != nil {
		return nil, err
	}
	key := f.group
	if key == bgv.NoGroup { // A growing dump may add to the document's properties, so each generation has a key.
		key -= int(c.Generation)
	}
	return f.groups.Get(key, func() (h *header, size int, err error) {
		h = new(header)
		var props bgv.Props
		if f.group == bgv.NoGroup {
			props, err = f.Archive.Props(c.Catalogue)
		} else if h.group, err = f.Archive.Group(c.Catalogue, f.group); err == nil {
			props = h.group.Props
		}
		h.props = newPropList(props)
		return h, 512 * (1 + len(props)), err
	})
}

func (f folder) key() string { return "g" + strconv.Itoa(f.group) }

func (f folder) infoFile() tree.Entry {
	if f.group == bgv.NoGroup {
		return f.changingFile(f.info)
	}
	return f.changingFile(f.groupInfo)
}

func (f folder) groupInfo(context.Context) ([]byte, error) {
	h, err := f.header()
	if err != nil {
		return nil, err
	}
	c, err := f.Contents()
	if err != nil {
		return nil, err
	}
	children := c.Children(f.group)
	graphs := len(c.GraphsIn(f.group))
	var info plain.Info
	info.Add("title", h.group.Name)
	info.Add("short name", h.group.ShortName)
	if h.group.Method != nil {
		info.Add("method", h.group.Method.Text())
	}
	info.Count("bci", int(h.group.BCI))
	info.Count("groups", len(children)-graphs)
	info.Count("graphs", graphs)
	info.Add("by name", "last, timeline.tsv, history/ID (what became of node ID), phases.html")
	return info, nil
}

func (f folder) propsDir() tree.Entry {
	changing := f.isGrowing && f.group == bgv.NoGroup
	return tree.Entry{Changing: changing, Dir: propsDir{
		changing: changing,
		within:   &graph{Dump: f.Dump, number: noGraph},
		owner:    f.key,
		load: func(context.Context) (*propList, error) {
			h, err := f.header()
			if err != nil {
				return nil, err
			}
			return h.props, nil
		},
	}}
}

func (f folder) pageFile() tree.Entry {
	return f.growingFile(f.key(), page.Name, func(ctx context.Context, c *dump.Contents) ([]byte, error) {
		return page.OfGroup(ctx, c, f.group, page.Extras{})
	})
}

const lastName = "last"

// groupDir is the directory of a group or a dump in dumps/. It answers to last, with a link to
// its last IR graph.
type groupDir struct{ folderDir }

func (d groupDir) Lookup(ctx context.Context, name string) (tree.Entry, error) {
	if name != lastName {
		return d.folderDir.Lookup(ctx, name)
	}
	f := d.Owner
	c, err := f.Contents()
	if err != nil {
		return tree.Entry{}, err
	}
	n, err := c.LastIR(ctx, f.group)
	if err != nil {
		return tree.Entry{}, err
	}
	if n == dump.None {
		return tree.Entry{}, fs.ErrNotExist
	}
	link := alias(name, strings.TrimPrefix(c.GraphPath(n), c.GroupPath(f.group)+"/"))
	if f.isGrowing { // The kernel keeps a link's target, so each target needs a version of its own.
		link.Version = uint64(n) + 1
	}
	return link, nil
}
