package run

import (
	"strings"

	"bgvfs/internal/graal/ir"
)

// tierShownBy returns the tier of a guest function's graph, or 0 if the graph does not show it.
//
// Code of the first tier counts its calls, and then calls Truffle to ask for the last tier.
// A graph without that call may still be of the first tier, because no other tier follows
// with engine.Mode=latency. The graph is therefore of tier 2 only if it has also passed a
// stage that the first tier's economy configuration leaves out.
func tierShownBy(g *ir.Graph) int {
	for _, call := range g.Calls() {
		if strings.Contains(call.Target, "OptimizedCallTarget.lastTierCompile(") ||
			strings.Contains(call.Target, "OptimizedCallTarget.firstTierCall(") {
			return 1
		}
	}
	stages := g.Dumped.Props.Text("StageFlags")
	if strings.Contains(stages, "FINAL_PARTIAL_ESCAPE") || strings.Contains(stages, "FLOATING_READS") {
		return 2
	}
	return 0
}
