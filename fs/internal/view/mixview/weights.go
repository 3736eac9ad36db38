package mixview

import (
	"container/heap"
	"context"
	"time"

	"bgvfs/codec/mix"
	"bgvfs/fs/internal/tree"
	"bgvfs/fs/internal/view"
	"bgvfs/internal/plain"
)

// WeightsTable is the name of what [Weights] returns.
const WeightsTable = "weights.tsv"

func (c *capture) openWeights() (tree.Content, error) {
	return tree.Slow(func(ctx context.Context) (tree.Content, error) {
		return c.weights.GetContext(ctx, struct{}{}, func(ctx context.Context) (tree.Bytes, int, error) {
			text, err := Weights(ctx, []view.Dump{c})
			return text, cap(text), err
		})
	}), nil
}

// Weights returns what one server would hold after the captures among dumps.
// Those without times come first, one after the other, and the rest are merged
// by time. Replies have no group, so they change nothing.
func Weights(ctx context.Context, dumps []view.Dump) ([]byte, error) {
	var waiting cursors
	for i, dump := range dumps {
		if c, isCapture := dump.(*capture); isCapture {
			waiting = append(waiting, &cursor{capture: c, rank: i})
		}
	}
	var server mix.Server
	for len(waiting) > 0 {
		first := waiting[0]
		if len(first.frames) > 0 {
			server.Receive(&first.frames[0].Message)
			first.frames = first.frames[1:]
		}
		if err := first.refill(ctx); err != nil {
			return nil, err
		}
		if len(first.frames) == 0 {
			heap.Pop(&waiting)
		} else {
			heap.Fix(&waiting, 0)
		}
	}
	return weightsText(server.Weights), nil
}

func weightsText(weights []mix.Weight) []byte {
	out := []byte("group\tfeature_type\tfeature\talgorithm\tweight\tcovariance\tclock\n")
	for _, w := range weights {
		for _, text := range [...]string{w.Group.String(), w.Feature.Type.String(), w.Feature.String(), w.Algorithm.String()} {
			out = append(plain.AppendEscaped(out, text), '\t')
		}
		weight, covariance := w.Value()
		out = append(appendFloat(out, weight), '\t')
		out = append(appendFloat(out, covariance), '\t')
		out = append(appendInt(out, w.Clock), '\n')
	}
	return out
}

// cursor is a place in a capture's messages.
type cursor struct {
	capture *capture
	rank    int
	block   int         // the next to read
	frames  []mix.Frame // what is left of the last
}

// refill leaves frames empty only at the end of the capture.
func (c *cursor) refill(ctx context.Context) error {
	if len(c.frames) > 0 {
		return nil
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	l, err := c.capture.layout()
	for ; err == nil && len(c.frames) == 0 && c.block < l.NumBlocks(); c.block++ {
		err = l.Visit(c.capture.source.Store, c.block, func(f *mix.Frame) {
			if f.Err == nil {
				c.frames = append(c.frames, *f)
			}
		})
	}
	return err
}

// time is zero before the first read, which so precedes any timed message.
func (c *cursor) time() time.Time {
	if len(c.frames) == 0 {
		return time.Time{}
	}
	return c.frames[0].Time
}

// cursors is a heap, with the earliest first.
type cursors []*cursor

var _ heap.Interface = (*cursors)(nil)

func (h *cursors) Len() int      { return len(*h) }
func (h *cursors) Swap(i, j int) { (*h)[i], (*h)[j] = (*h)[j], (*h)[i] }
func (h *cursors) Push(c any)    { *h = append(*h, c.(*cursor)) }

func (h *cursors) Less(i, j int) bool {
	a := (*h)[i]
	b := (*h)[j]
	if order := a.time().Compare(b.time()); order != 0 {
		return order < 0
	}
	return a.rank < b.rank
}

func (h *cursors) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
