// Package inlining tells what became of each call site of a compilation, and writes
// inlining.txt.
//
// For a Java method, the positions in the last graph show what was inlined, and its calls are
// those that remain (positions.go). The optimization log adds the compiler's reasons, and the
// sites that left no node (logged.go). HotSpot's log adds the inliner's refusals (printed.go).
// For a guest function the tree is that of Truffle's inliner, to which the remaining calls are
// joined (guest.go). [Of] returns the sites as values, and [Tree.Text] prints them.
package inlining

import (
	"context"
	"math"
	"strconv"
	"strings"

	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/graal/sources"
	"bgvfs/internal/text/plain"
	"bgvfs/internal/text/row"
)

// Kind is what became of a call site.
type Kind string

// The kinds of call site.
const (
	Inlined  Kind = "inlined"
	Direct   Kind = "direct"
	Indirect Kind = "indirect"
	// Devirtualized is an indirect call that became tests of the receiver, with a call for each.
	Devirtualized Kind = "devirtualized"
	// Deleted is a call that was not inlined, and is no longer a call.
	Deleted Kind = "deleted"
)

// Site is a call site. What is not known is empty.
type Site struct {
	Kind   Kind
	Callee string
	Source string
	// Call is set if the call remains in the last graph.
	Call      *Call
	Receivers ir.Receivers
	// Reasons are the compiler's decisions, in its words. The last, which decided, comes first.
	Reasons []string
	// IsGuest says that the callee is a guest function.
	IsGuest bool
	// Sites are the call sites within an inlined callee, or those that replaced a
	// devirtualized call.
	Sites []*Site
	// Nodes are the ids that an inlined callee left in the last graph, without those of its Sites.
	Nodes []int32
	// Share has a profile's samples in the site and in those within it, and Within those in all that
	// a remaining call called.
	Share, Within run.Share

	bci int32
	// isParsed says that some node comes from the bytecode of the callee, so it is no intrinsic.
	isParsed bool
	// isFallback says that an intrinsic of the callee makes the call, for what it cannot do itself.
	isFallback bool
	// isForOtherReceivers is as in [ir.Call].
	isForOtherReceivers bool
}

// Call is a node of the last graph. It keeps no graph alive.
type Call struct {
	ID   int32
	Name string
	Heat ir.Heat
}

// Tree is the call sites of a compilation.
type Tree struct {
	Sites []*Site
	// Tier is Truffle's tier, or 0.
	Tier int
	// Lack says what the tree cannot tell and which option would, or is "".
	Lack string
	// HasPositions says that the graph of a Java method tells where its nodes came from.
	HasPositions bool

	// isLogged says that the optimization log is joined.
	isLogged bool
}

const (
	lacksLog       = "Dump with OptimizationLog=Directory for why calls were inlined, and for the call sites that left no node."
	notLogged      = "The optimization log does not tell of this compilation, as of none that stops early."
	lacksPositions = "Dump with TrackNodeSourcePosition=true to see what was inlined, and with OptimizationLog=Directory for the reasons."
	lacksRefusals  = "For why calls remain, dump with HotSpotPrintInlining=true and -XX:+LogCompilation, and with no LogFile of Graal's."
	lacksCallTree  = "Dump with Dump=Truffle:1 for Truffle's call tree, which shows the guest functions that were inlined."
)

// The compiler decides nothing about these calls, so the words are ours, which the parentheses show.
const (
	forIntrinsic = "(its intrinsic falls back to a call)"
	forReceivers = "(for the receivers that were not inlined)"
)

// Of returns the call sites of a compilation that has IR.
func Of(ctx context.Context, c *run.Compilation) (Tree, error) {
	last, err := c.Last().Load(ctx)
	if err != nil {
		return Tree{}, err
	}
	if c.Unit.Guest {
		return ofGuest(ctx, c, last)
	}
	tree, err := ofJava(ctx, c, last)
	if err != nil {
		return Tree{}, err
	}
	// Without positions, the graph does not show which method makes a call.
	if tree.HasPositions {
		readPrinted(ctx, c).explain(tree)
	}
	lacksRefusal := false
	tree.Walk(func(s *Site, _ int) {
		if s.isFallback && len(s.Reasons) == 0 {
			s.Reasons = []string{forIntrinsic}
		}
		lacksRefusal = lacksRefusal || s.Call != nil && len(s.Reasons) == 0
	})
	if lacksRefusal && !c.VM.PrintsInlining {
		tree.Lack = plain.Join(" ", tree.Lack, lacksRefusals)
	}
	return tree, ctx.Err()
}

// remaining returns the site of a call that the graph still makes.
func remaining(call ir.Call) *Site {
	n := call.Node
	site := &Site{
		Kind: Direct, Callee: call.Target, Source: n.Source(), bci: math.MinInt32,
		Call: &Call{ID: n.ID, Name: n.Name(), Heat: n.Heat()}, isForOtherReceivers: call.IsForOtherReceivers(),
	}
	if position := n.Position(); position != nil {
		site.bci = position.BCI
	}
	if call.IsIndirect() {
		site.Kind = Indirect
		site.Receivers = n.Receivers()
	}
	return site
}

// beforeLowering returns the last phase in which calls still have their profiles.
func beforeLowering(c *run.Compilation) run.Graph {
	for i, phase := range c.Phases[1:] {
		title := strings.ToLower(phase.Title())
		isLowered := strings.Contains(title, "lowering") || strings.HasSuffix(title, " tier")
		if isLowered && !strings.HasPrefix(title, "before") {
			return c.Phases[i]
		}
	}
	return *c.Last()
}

// Text returns inlining.txt.
func (t Tree) Text() (text []byte) {
	if t.Lack != "" {
		text = row.Append(text, "# "+t.Lack)
	}
	t.Walk(func(s *Site, depth int) {
		text = row.AppendDetailed(text, []string{string(s.Kind), sources.Indentation(depth) + s.Callee, s.Source}, t.Details(s)...)
	})
	return text
}

// Walk visits each site before the sites within it. The outermost sites have the depth 0.
func (t Tree) Walk(visit func(s *Site, depth int)) { walk(t.Sites, 0, visit) }

func walk(sites []*Site, depth int, visit func(*Site, int)) {
	for _, s := range sites {
		visit(s, depth)
		walk(s.Sites, depth+1, visit)
	}
}

// Details returns what is known of a site besides its kind, callee and source.
func (t Tree) Details(s *Site) (details []row.Detail) {
	add := func(key, value string) { details = append(details, row.Detail{Key: key, Value: value}) }
	if s.Call != nil {
		add("node", s.Call.Name)
		add("freq", row.Figure(s.Call.Heat.Frequency))
		if s.Call.Heat.IsGuess {
			add("measured", "no")
		}
	}
	add("receivers", s.Receivers.Text())
	add("reason", strings.Join(s.Reasons, "; "))
	if s.IsGuest && t.Tier != 0 {
		add("tier", strconv.Itoa(t.Tier))
	}
	return append(details, s.Share.Detail("share"), s.Within.Detail("within"))
}
