package run

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"bgvfs/internal/text/row"
)

// This file tells how a compilation ended, from the titles of its graphs and the place of
// its file. It decodes nothing. A compilation without a low tier need not have stopped,
// because a filter such as Dump=HighTier leaves out whole scopes of the compiler. The
// missing end counts only if the dump has a graph from a scope around the tiers.

// Outcome is how a compilation ended. It is "" if the dump cannot tell.
type Outcome string

// The outcomes that a dump can tell.
const (
	// Done means that the compiled graph reached the end of the low tier.
	Done Outcome = "done"
	// Failed means that the compiler reported a failure.
	Failed Outcome = "failed"
	// Unfinished means that the graphs stop before the low tier ends, and nothing says why.
	Unfinished Outcome = "unfinished"
)

// Text returns the outcome as tables and queries spell it.
func (o Outcome) Text() string { return cmp.Or(string(o), row.None) }

var (
	// The phase that holds the low tier has a name such as LowTier or EnterpriseLowTier.
	endOfLowTier = regexp.MustCompile(`^After (?:low tier|phase \S*LowTier)$`)
	// Graal dumps these graphs between the tiers, and not from within a tier.
	betweenTiers = regexp.MustCompile(`^(?:initial state|After (?:parsing|TruffleTier|Partial Evaluation|high tier|mid tier))$`)
)

// ending returns the outcome, and the first line of a failure's message.
func (c *Compilation) ending() (outcome Outcome, failure string) {
	for _, g := range c.Graphs {
		if message, ok := strings.CutPrefix(g.Title(), "Exception: "); ok {
			failure, _, _ = strings.Cut(message, "\n")
			return Failed, failure
		}
	}
	switch {
	case c.Graphs[0].Source.isDiagnostic():
		// The graphs of a retry reach the low tier if the failure was in the back end.
		return Failed, ""
	case c.hasPhase(endOfLowTier):
		return Done, ""
	case c.hasPhase(betweenTiers):
		return Unfinished, ""
	}
	return "", ""
}

func (c *Compilation) hasPhase(title *regexp.Regexp) bool {
	return slices.ContainsFunc(c.Phases, func(g Graph) bool { return title.MatchString(g.Title()) })
}
