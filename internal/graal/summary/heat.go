package summary

import (
	"math"
	"slices"
	"strconv"

	"bgvfs/internal/graal/ir"
)

// Heat returns how often a node runs for each entry of the method, to three significant
// digits, and how many loops it is in. A figure that is not known is NaN. Rows and
// queries share the rounding, so that a frequency copied from a row finds that row's node.
func Heat(g *ir.Graph, n *ir.Node) (frequency, depth float64) {
	b := runningBlock(g, n)
	if b == nil {
		return math.NaN(), math.NaN()
	}
	return rounded(b.Frequency), float64(b.Depth())
}

// Measured returns "no" if the frequency that [Heat] gives for a node is a guess, "yes" if it is
// not, and "" if the node has no frequency.
func Measured(g *ir.Graph, n *ir.Node) string {
	switch b := runningBlock(g, n); {
	case b == nil || math.IsNaN(b.Frequency) || math.IsInf(b.Frequency, 0):
		return ""
	case b.IsGuess:
		return "no"
	}
	return "yes"
}

// IsGuess reports whether the frequency that [Heat] gives for a node is a guess.
func IsGuess(g *ir.Graph, n *ir.Node) bool { return Measured(g, n) == "no" }

// runningBlock returns the block that says how often a node runs, or nil if there is none.
func runningBlock(g *ir.Graph, n *ir.Node) *ir.Block {
	flow := g.Flow()
	// A virtual object never runs.
	if n.IsVirtual() || !flow.HasStart() || slices.Contains(flow.Faults, ir.Irreducible) {
		return nil
	}
	if b := n.WorkBlock(); b != nil && b.Reachable {
		return b
	}
	return nil
}

// rounded uses strconv because scaling by a power of ten would not round exactly.
func rounded(frequency float64) float64 {
	if math.IsInf(frequency, 0) {
		return math.NaN()
	}
	short, _ := strconv.ParseFloat(strconv.FormatFloat(frequency, 'e', 2, 64), 64)
	return short
}

// FigureText writes a result of [Heat] as rows have it. It returns "" for NaN.
func FigureText(figure float64) string {
	if math.IsNaN(figure) {
		return ""
	}
	return strconv.FormatFloat(figure, 'g', -1, 64)
}
