package bgvview

import "context"

// quickProps is how many properties of nodes are decoded and rendered before a
// reader would notice, in about 20 ms.
const quickProps = 100_000

// unlessQuick returns the context for work on graph n alone. For a small graph it
// is one that cannot end, so that the cache does the work in the reader's goroutine.
func (d *Dump) unlessQuick(ctx context.Context, n int) context.Context {
	if ctx == context.Background() {
		return ctx
	}
	c, err := d.Contents()
	if err != nil || n < 0 || n >= c.NumGraphs() || c.Graph(n).NodeProps+c.Graph(n).Nodes <= quickProps {
		return context.Background()
	}
	return ctx
}
