// This file gives the links in a graph's directory targets that name the graph. Tools such as
// git compare links by their targets, and would call code.txt equal in all graphs if each led
// to .code.txt. So the link leads to .TAG.code.txt, which is a second name for the same entry.

package bgvview

import (
	"context"
	"fmt"
	"strings"

	"github.com/zeebo/xxh3"

	"bgvfs/fs/internal/tree"
	"bgvfs/fs/internal/view"
)

// graphDir is the directory of a graph or a subgraph.
type graphDir struct{ view.MenuDir[*graph] }

// tag returns the start of the graph's targets. It covers the file too, as graphs of the same
// number in two dumps differ.
func (g *graph) tag() string {
	return fmt.Sprintf(".%012x", xxh3.HashStringSeed(g.path, xxh3.HashString(g.source.Path))>>16)
}

func (d graphDir) tagged(entry tree.Entry) tree.Entry {
	if entry.Link != "" {
		entry.Link = d.Owner.tag() + entry.Link
	}
	return entry
}

func (d graphDir) At(ctx context.Context, position int) (tree.Entry, error) {
	entry, err := d.MenuDir.At(ctx, position)
	return d.tagged(entry), err
}

func (d graphDir) Lookup(ctx context.Context, name string) (tree.Entry, error) {
	untagged := name
	if strings.HasPrefix(name, ".") {
		if rest, ok := strings.CutPrefix(name, d.Owner.tag()+"."); ok {
			untagged = "." + rest
		}
	}
	entry, err := d.MenuDir.Lookup(ctx, untagged)
	entry.Name = name
	return d.tagged(entry), err
}
