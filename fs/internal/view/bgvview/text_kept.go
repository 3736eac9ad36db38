package bgvview

import (
	"context"

	"golang.org/x/sync/semaphore"

	"bgvfs/fs/internal/tree"
)

// This file keeps the texts that are read in parts. A text cannot be rendered in parts, so
// a reader who takes turns among several, as paste does, needs all of them kept at once.
// Large texts are therefore kept compressed, and only a few are rendered at a time.

// keptText is the text of a graph, either plain or compressed.
type keptText struct{ tree.Content }

// maxRendering bounds the estimated bytes of the large texts that are being rendered. A text
// that is larger still is rendered alone. The decoded graph takes a few times as much again.
const maxRendering = 96 << 20

var rendering = semaphore.NewWeighted(maxRendering)

// isLargeText reports whether a text is too large to give to the kernel whole, or is expected to be.
func (d *Dump) isLargeText(n int) bool {
	return max(d.sizes.get(n).bytes, d.expectedTextSize(n)) > tree.MaxSmall
}

func (d *Dump) expectedTextSize(n int) int {
	c, err := d.Contents()
	if err != nil {
		return 0 // Rendering meets the same error.
	}
	return c.TextSize(n)
}

// keptText returns the text of graph n, and leaves it in the cache.
func (d *Dump) keptText(ctx context.Context, n int) (*keptText, error) {
	return d.texts.GetContext(ctx, n, func(ctx context.Context) (*keptText, int, error) {
		take := d.takeDraft
		if expected := d.expectedTextSize(n); expected > tree.MaxSmall {
			take = d.renderText // Such a text has no draft, which would evict the compressed texts.
			share := int64(min(expected, maxRendering))
			if err := rendering.Acquire(ctx, share); err != nil {
				return nil, 0, err
			}
			defer rendering.Release(share)
		}
		draft, err := take(ctx, n)
		if err != nil {
			return nil, 0, err
		}
		// A small text that had to be rendered again may have been evicted by others of its size.
		if !d.isLargeText(n) && d.sizes.get(n).renderings == 1 {
			return &keptText{tree.Bytes(draft.Bytes)}, cap(draft.Bytes), nil
		}
		defer draft.Release()
		packed := tree.Pack(draft.Bytes)
		return &keptText{packed}, packed.Held(), nil
	})
}
