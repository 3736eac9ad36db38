package bgvview

import (
	"context"
	"io"
	"io/fs"
	"math"
	"slices"
	"strconv"

	"bgvfs/codec/bgv"
	"bgvfs/fs/internal/tree"
	"bgvfs/internal/names"
	"bgvfs/internal/plain"
)

// folder is a group, or the top level of a dump.
type folder struct {
	*Dump
	group int
}

var (
	folderMenu = slices.Concat(
		walked("info", folder.infoFile),
		walked("props", folder.propsDir),
		byName("timeline.tsv", folder.timeline),
		byName("history", func(f folder) tree.Entry { return tree.Entry{Dir: historyDir(f)} }),
		byName(PageName, folder.pageFile),
	)
	topMenu = slices.Concat(folderMenu,
		linked("graphs.tsv", func(f folder) tree.Entry { return f.wholeFile(func(c *Contents) *tree.Pieces { return c.table }) }),
		byName("dump.json", func(f folder) tree.Entry { return f.wholeFile((*Contents).export) }),
	)
)

func (f folder) dir() tree.Dir {
	if f.group == bgv.NoGroup {
		return topDir{folderDir{menuDir[folder]{topMenu, f}, (*Dump).memberEntry}}
	}
	return folderDir{menuDir[folder]{folderMenu, f}, (*Dump).memberEntry}
}

func (d *Dump) memberEntry(m bgv.Member, name string) tree.Entry {
	if m.IsGroup {
		return tree.Entry{Name: name, Dir: folder{d, m.Number}.dir(), Anchor: true, Changing: d.source.Growing}
	}
	return tree.Entry{Name: name, Dir: menuDir[*graph]{graphMenu, d.graph(m.Number)}, Anchor: true}
}

// folderDir has a menu's entries, and then one for each member of the folder.
type folderDir struct {
	menuDir[folder]
	entry func(d *Dump, m bgv.Member, name string) tree.Entry
}

func (d folderDir) At(position int) (tree.Entry, error) {
	if position < len(d.menu) {
		return d.menuDir.At(position)
	}
	c, err := d.owner.Contents()
	if err != nil {
		return tree.Entry{}, err
	}
	members := c.Members(d.owner.group)
	if position-len(d.menu) >= len(members) {
		return tree.Entry{}, io.EOF
	}
	member := members[position-len(d.menu)]
	entry := d.entry(d.owner.Dump, member, c.name(member))
	entry.Slot = position
	return entry, nil
}

func (d folderDir) Lookup(name string) (tree.Entry, error) {
	if entry, err := d.menuDir.Lookup(name); err == nil {
		return entry, nil
	}
	c, err := d.owner.Contents()
	if err != nil {
		return tree.Entry{}, err
	}
	if place, ok := c.find(d.owner.group, name); ok {
		if entry, err := d.At(len(d.menu) + place); err != nil || entry.Name == name {
			return entry, err
		}
	}
	return tree.Entry{}, fs.ErrNotExist
}

// topDir also knows every graph by its number.
type topDir struct{ folderDir }

func (d topDir) Lookup(name string) (tree.Entry, error) {
	n, isNumber := names.Number(name)
	if !isNumber {
		return d.folderDir.Lookup(name)
	}
	c, err := d.owner.Contents()
	switch {
	case err != nil:
		return tree.Entry{}, err
	case n >= c.NumGraphs():
		return tree.Entry{}, fs.ErrNotExist
	case c.GraphPath(n) == name: // untitled, and outside any group
		return d.folderDir.Lookup(name)
	}
	return alias(name, c.GraphPath(n)), nil
}

// header is what a group or the document says of itself.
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
	if key == bgv.NoGroup { // a growing dump may add to its properties
		key -= int(c.generation)
	}
	return f.groups.Get(key, func() (h *header, size int, err error) {
		h = new(header)
		var props bgv.Props
		if f.group == bgv.NoGroup {
			props, err = f.archive.Props(c.Catalogue)
		} else if h.group, err = f.archive.Group(c.Catalogue, f.group); err == nil {
			props = h.group.Props
		}
		h.props = newPropList(props)
		return h, 512 * (1 + len(props)), err
	})
}

func (f folder) key() string { return "g" + strconv.Itoa(f.group) }

func (f folder) infoFile() tree.Entry {
	entry := file(f.groupInfo)
	if f.group == bgv.NoGroup {
		entry = file(f.info)
	}
	entry.Changing = f.source.Growing
	return entry
}

func (f folder) groupInfo() ([]byte, error) {
	h, err := f.header()
	if err != nil {
		return nil, err
	}
	c, err := f.Contents()
	if err != nil {
		return nil, err
	}
	members := c.Members(f.group)
	graphs := 0
	for _, member := range members {
		if !member.IsGroup {
			graphs++
		}
	}
	var info plain.Info
	info.Add("title", h.group.Name)
	info.Add("short name", h.group.ShortName)
	if h.group.Method != nil {
		info.Add("method", h.group.Method.Text())
	}
	info.Count("bci", int(h.group.BCI))
	info.Count("groups", len(members)-graphs)
	info.Count("graphs", graphs)
	info.Add("by name", "timeline.tsv, history/ID (what became of node ID), phases.html")
	return info, nil
}

func (f folder) propsDir() tree.Entry {
	changing := f.source.Growing && f.group == bgv.NoGroup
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

// historyDir has a file for each node id of a group, and lists none.
type historyDir folder

func (historyDir) At(int) (tree.Entry, error) { return tree.Entry{}, io.EOF }

func (h historyDir) Lookup(name string) (tree.Entry, error) {
	id, ok := names.Number(name)
	if !ok || id > math.MaxInt32 {
		return tree.Entry{}, fs.ErrNotExist
	}
	entry := h.growingFile(folder(h).key(), name, func(ctx context.Context, c *Contents) ([]byte, error) {
		kind, err := c.mainKind(h.group)
		if err != nil {
			return nil, err
		}
		return c.history(ctx, h.group, kind, int32(id))
	})
	entry.Name = name
	entry.Slot = tree.NoSlot
	entry.Hidden = true
	return entry, nil
}
