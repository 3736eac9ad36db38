package dump

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/ir"
)

// The parsed graph still has the calls, the end of the high tier the guards, and the end of the mid
// tier a branch for each null check.
var endOfEarlierTier = regexp.MustCompile(`^After (?:parsing|(?:high|mid) tier|phase \S*(?:High|Mid)Tier)$`)

// endsEarlierTier spares most titles the pattern, as each graph looks at all those of its tier.
func endsEarlierTier(title string) bool {
	return (strings.HasSuffix(title, "ier") || strings.HasSuffix(title, "parsing")) && endOfEarlierTier.MatchString(title)
}

// These keep the work linear in a dump that no compiler wrote, whose titles may repeat or be missing.
const (
	maxEndsOfTiers   = 8
	maxGraphsPerTier = 20_000
)

// checksBefore returns the function for [ir.Graph.Earlier] of graph n. The earlier graph may in turn
// ask the one before it, and so on, for some number of ends of tiers.
func (c *Contents) checksBefore(n, ends int) func() ir.CheckPositions {
	return func() ir.CheckPositions {
		earlier := c.endOfTierBefore(n)
		if earlier == None || ends == 0 {
			return ir.CheckPositions{}
		}
		// Graph n keeps the result for all its readers, so no reader may cancel the work. A graph
		// that is damaged tells nothing, and reports its error where it is read itself.
		checks, _ := c.Dump.checks.Get(earlier, func() (ir.CheckPositions, int, error) {
			g, err := c.Graph(context.Background(), earlier)
			if err != nil {
				return ir.CheckPositions{}, 0, err
			}
			g.Earlier = c.checksBefore(earlier, ends-1)
			const bytesPerCheck = 200
			checks := g.CheckPositions()
			return checks, bytesPerCheck * checks.Len(), nil
		})
		return checks
	}
}

// endOfTierBefore looks in the group of graph n and in the groups around it. It may return None.
func (c *Contents) endOfTierBefore(n int) int {
	group := c.Entry(n).Group
	position := c.graphPositions[n]
	for {
		for _, child := range slices.Backward(c.Children(group)[max(0, position-maxGraphsPerTier):position]) {
			if !child.IsGroup && endsEarlierTier(c.Entry(child.Number).Title) {
				return child.Number
			}
		}
		if group == bgv.NoGroup {
			return None
		}
		position = c.groupPositions[group]
		group = c.Group(group).Group
	}
}
