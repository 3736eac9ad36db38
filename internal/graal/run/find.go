package run

import (
	"cmp"
	"context"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/dump"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/text/row"
)

// This file finds the compilations in a single dump. Each outermost group is a compilation, unless
// it only names a lambda, and so are the graphs that lie in no group. Within such a group, Graal dumps
// callees and snippets in nested groups, so the compiled graph's own phases are the IR of the least
// nested group that has any.

type finder struct {
	source   *Source
	contents *dump.Contents
}

func (f finder) findAll(ctx context.Context) (all []Compilation, err error) {
	for _, group := range f.outermostGroups() {
		part, err := f.compilationIn(ctx, group)
		switch {
		case err != nil:
			return nil, err
		case len(part.Graphs) == 0:
		case len(all) > 0 && part.continues(&all[len(all)-1]):
			all[len(all)-1].extend(&part)
		default:
			all = append(all, part)
		}
	}
	for i := range all {
		if err := all[i].identify(ctx); err != nil {
			return nil, err
		}
	}
	all = joinRetriesWithin(all)
	if len(all) == 1 && all[0].ID == "" {
		all[0].ID = ir.IDWithin(filepath.Base(f.source.Path))
	}
	return all, nil
}

func (f finder) outermostGroups() []int {
	groups := []int{bgv.NoGroup}
	for _, child := range f.contents.Children(bgv.NoGroup) {
		if child.IsGroup && !f.contents.OnlyNamesLambda(child.Number) {
			groups = append(groups, child.Number)
		}
	}
	return groups
}

func (f finder) compilationIn(ctx context.Context, outermost int) (Compilation, error) {
	found := Compilation{Path: path.Join(f.source.Name, f.contents.GroupPath(outermost))}
	if outermost != bgv.NoGroup {
		found.Unit = ir.UnitOf(f.contents.Group(outermost).Title)
	}
	phasesDepth := -1
	var walk func(group, depth int) error
	walk = func(group, depth int) error {
		var phases []Graph
		for _, child := range f.contents.Children(group) {
			switch {
			case child.IsGroup && group == bgv.NoGroup:
			case child.IsGroup:
				if err := walk(child.Number, depth+1); err != nil {
					return err
				}
			default:
				kind, err := f.contents.Kind(ctx, child.Number)
				if err != nil {
					return err
				}
				g := Graph{f.source, f.contents, child.Number}
				found.Graphs = append(found.Graphs, g)
				if kind == ir.IR {
					phases = append(phases, g)
				}
			}
		}
		if len(phases) > 0 && (phasesDepth < 0 || depth <= phasesDepth) {
			found.Phases = phases
			phasesDepth = depth
		}
		return nil
	}
	err := walk(outermost, 0)
	found.Graphs = slices.Clip(slices.Clone(found.Graphs)) // They are kept, so they get no room to spare.
	if len(found.Phases) == len(found.Graphs) {
		found.Phases = found.Graphs
	}
	return found, err
}

// continues reports whether c is a further part of the compilation earlier. Old
// releases close the group before they dump a call tree, and then open the group again.
func (c *Compilation) continues(earlier *Compilation) bool {
	startsAgain := earlier.Graphs[0].Title() == c.Graphs[0].Title()
	return c.Unit.ID != "" && c.Unit == earlier.Unit && !startsAgain
}

func (c *Compilation) extend(part *Compilation) {
	c.Graphs = append(c.Graphs, part.Graphs...)
	c.Phases = append(c.Phases, part.Phases...)
}

// identify sets the facts about the compilation. Titles tell most of them, so it decodes
// at most one graph.
func (c *Compilation) identify(ctx context.Context) error {
	sample, err := c.sample(ctx)
	if err != nil {
		return err
	}
	if named, ok := sample.Unit(); ok && c.Unit.HasTitleOfFailure() {
		c.Unit = named
	}
	respelt := c.Unit.Respelt(sample)
	c.Method = respelt.Method(sample)
	c.Name = respelt.ShortName()
	c.Entry = respelt.Entry(sample)
	c.ID = cmp.Or(c.Unit.ID, ir.IDWithin(sample.Identifier()))
	c.Compiler = Graal
	c.Tier = c.Unit.Tier
	if c.Unit.Guest && c.Tier == 0 {
		c.Tier = sample.TruffleTier()
	}
	c.Outcome, c.Failure = c.ending()
	return nil
}

// sample decodes a phase that tells what the group's title lacks: the id, the loop at which
// an OSR compilation is entered, or Truffle's tier. It returns ir.Empty if nothing is lacking.
func (c *Compilation) sample(ctx context.Context) (*ir.Graph, error) {
	if len(c.Phases) == 0 || c.Unit.ID != "" && !c.Unit.OSR {
		return ir.Empty, nil
	}
	phase := c.Phases[0]
	if c.Unit.Guest && c.Unit.Tier == 0 || c.Unit.HasTitleOfFailure() {
		phase = *c.Last() // The tier shows best in a late graph.
	}
	return phase.Contents.Graph(ctx, phase.Number)
}

// groupText returns a property that Graal writes once for a compilation, or "".
func (c *Compilation) groupText(ctx context.Context, key string) (string, error) {
	type group struct {
		source *Source
		number int
	}
	// Graal writes the property on the first group that it opens, which in old releases
	// of Truffle lies within the outermost group.
	seen := map[group]bool{}
	for _, g := range c.Graphs {
		for n := g.Contents.Entry(g.Number).Group; n != bgv.NoGroup && !seen[group{g.Source, n}]; n = g.Contents.Group(n).Group {
			if err := ctx.Err(); err != nil {
				return "", err
			}
			seen[group{g.Source, n}] = true
			decoded, err := g.Source.Archive.Group(g.Contents.Catalogue, n)
			if err != nil {
				return "", err
			}
			if decoded.Props.Get(key) != nil {
				return decoded.Props.Text(key), nil
			}
		}
	}
	return "", nil
}

// How a compilation ended is told from the titles of its graphs and the directory of
// its file. A compilation without a low tier need not have stopped,
// because a filter such as Dump=HighTier leaves out whole scopes of the compiler. The
// missing end counts only if the dump has a graph from a scope around the tiers.

// Outcome is how a compilation ended. It is "" if the dump cannot tell.
type Outcome string

// The outcomes.
const (
	// Done means that the code was installed. If no log can tell that, it means that the compiled graph
	// reached the end of the low tier.
	Done Outcome = "done"
	// Failed means that the compiler reported a failure.
	Failed Outcome = "failed"
	// Unfinished means that the compilation stopped before it gave code, and nothing says why.
	Unfinished Outcome = "unfinished"
)

// Text returns the outcome as tables and queries spell it.
func (o Outcome) Text() string { return cmp.Or(string(o), row.None) }

var (
	// EndOfLowTier matches the title of the final graph. The phase that holds the low tier has a name such as LowTier or EnterpriseLowTier.
	EndOfLowTier = regexp.MustCompile(`^After (?:low tier|phase \S*LowTier)$`)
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
	case c.HasFinalGraph():
		return Done, ""
	case c.hasPhase(betweenTiers):
		return Unfinished, ""
	}
	return "", ""
}

func (c *Compilation) hasPhase(title *regexp.Regexp) bool {
	return slices.ContainsFunc(c.Phases, func(g Graph) bool { return title.MatchString(g.Title()) })
}
