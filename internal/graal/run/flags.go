package run

import (
	"context"
	"fmt"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/commandline"
)

// Flags returns the arguments of the compilation's VM, with all that may be secret masked.
func (c *Compilation) Flags(ctx context.Context) ([]string, error) {
	flags, err := c.unmaskedFlags(ctx)
	return commandline.Mask(flags), err
}

// unmaskedFlags returns the arguments of the VM that made the compilation, or nil if neither the dump nor
// HotSpot's log has them. The dump lacks them whenever the compiler ran as a native library (libgraal).
func (c *Compilation) unmaskedFlags(ctx context.Context) ([]string, error) {
	joined, err := c.groupText(ctx, commandline.ArgumentsKey)
	flags := commandline.Split(joined)
	if flags == nil && c.vm != nil {
		flags = commandline.Split(c.vm.Arguments)
	}
	return flags, err
}

// groupText returns a property that Graal writes once for a compilation, or "".
func (c *Compilation) groupText(ctx context.Context, key string) (string, error) {
	type group struct {
		source *Source
		number int
	}
	// Graal writes the property on the first group that it opens, which in old releases
	// of Truffle lies within the outermost group.
	seen := map[group]bool{}
	for _, g := range c.Graphs {
		for n := g.Contents.Entry(g.Number).Group; n != bgv.NoGroup && !seen[group{g.Source, n}]; n = g.Contents.Group(n).Group {
			if err := ctx.Err(); err != nil {
				return "", err
			}
			seen[group{g.Source, n}] = true
			decoded, err := g.Source.Archive.Group(g.Contents.Catalogue, n)
			if err != nil {
				return "", fmt.Errorf("%s: %w", g.Source.Path, err)
			}
			if decoded.Props.Get(key) != nil {
				return decoded.Props.Text(key), nil
			}
		}
	}
	return "", nil
}
