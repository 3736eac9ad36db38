package compare

import (
	"fmt"
	"iter"

	"bgvfs/internal/graal/ir"
	"bgvfs/internal/row"
)

// Timeline returns timeline.tsv for the graphs of a group.
func Timeline(phases iter.Seq2[Phase, error]) ([]byte, error) {
	out := row.Append(nil, "index", "nodes", "growth", "added", "removed", "changed", "calls", "allocs", "title")
	before := ir.New(nil)
	for phase, err := range phases {
		if err != nil {
			return nil, err
		}
		after := ir.New(phase.Graph)
		d := between(before, after)
		out = fmt.Appendf(out, "%d\t%d\t%d\t%d\t%d\t%d\t%d\t%d\t", phase.Index, len(after.Nodes), len(after.Nodes)-len(before.Nodes),
			len(d.added), len(d.removed), len(d.changed), len(after.Calls()), len(after.Allocations()))
		out = row.Append(out, phase.Title)
		before = after
	}
	return out, nil
}
