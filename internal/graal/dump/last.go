package dump

import (
	"context"
	"slices"

	"bgvfs/internal/graal/ir"
)

// LastIR returns the last IR graph that lies in a group at any depth, or None. With
// bgv.NoGroup it looks through the whole dump.
func (c *Contents) LastIR(ctx context.Context, group int) (int, error) {
	for _, child := range slices.Backward(c.Members(group)) {
		if child.IsGroup {
			if n, err := c.LastIR(ctx, child.Number); n != None || err != nil {
				return n, err
			}
			continue
		}
		if kind, err := c.Kind(ctx, child.Number); kind == ir.IR || err != nil {
			return child.Number, err
		}
	}
	return None, nil
}
