package dump

import (
	"context"
	"slices"

	"bgvfs/internal/graal/ir"
)

// LastIR returns the last IR graph that lies in a group at any depth, or None. With
// bgv.NoGroup it looks through the whole dump.
func (c *Contents) LastIR(ctx context.Context, group int) (int, error) {
	for _, member := range slices.Backward(c.Members(group)) {
		if member.IsGroup {
			if n, err := c.LastIR(ctx, member.Number); n != None || err != nil {
				return n, err
			}
			continue
		}
		if kind, err := c.Kind(ctx, member.Number); kind == ir.IR || err != nil {
			return member.Number, err
		}
	}
	return None, nil
}
