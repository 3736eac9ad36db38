package bgvview

import (
	"context"
	"io/fs"
	"strings"

	"bgvfs/fs/internal/tree"
	"bgvfs/internal/graal/dump"
)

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
	if f.source.Growing { // The kernel keeps a link's target, so each target needs a version of its own.
		link.Version = uint64(n) + 1
	}
	return link, nil
}
