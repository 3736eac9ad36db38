package mixview

import (
	"container/heap"
	"context"
	"time"

	"bgvfs/codec/mix"
	"bgvfs/fs/internal/view"
	"bgvfs/internal/text/plain"
)

// WeightsTable is the name of what [Weights] returns.
const WeightsTable = "weights.tsv"

func (c *capture) weights(ctx context.Context) ([]byte, error) {
	return c.source.Files.Get(ctx, WeightsTable, 0, func(ctx context.Context) ([]byte, error) {
		return Weights(ctx, []view.Dump{c})
	})
}

// Weights returns the table of what one server would hold after it had received the
// captures among dumps. Captures without times are replayed first, one after the other.
// The rest are merged by time, through a heap of cursors. The server's own replies have no
// group, and so change nothing.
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

// cursor is a position in the messages of one capture.
type cursor struct {
	capture *capture
	rank    int
	block   int         // the next block to read
	frames  []mix.Frame // those of the previous block that have not been replayed
}

// refill reads further blocks if frames is empty. It leaves frames empty only at the end
// of the capture.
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

// time returns the time of the next message. It is zero for a cursor that has not read
// yet, so every cursor is filled before any timed message is replayed.
func (c *cursor) time() time.Time {
	if len(c.frames) == 0 {
		return time.Time{}
	}
	return c.frames[0].Time
}

// cursors is a heap whose first cursor has the earliest next message.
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
