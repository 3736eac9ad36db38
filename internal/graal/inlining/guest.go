// This file finds the call sites of a guest function. Truffle's call tree names each callee
// and says whether it was inlined, but has no positions. The calls in the last graph have
// positions, but most releases do not name their callees. So a call is joined to the sites of
// the tree that it could be: those as many guest calls deep as its stack is, and below a call
// from the same line of the compiled function. It gets a callee only if these all agree.

package inlining

import (
	"context"
	"slices"
	"strings"

	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/lists"
)

// guestSite is a site of the call tree.
type guestSite struct {
	*Site
	parent *guestSite
	depth  int
	// line is where the compiled function makes the call that leads to the site, or "".
	line string
}

type guestTree struct {
	root *guestSite
	// byDepth has the sites of each depth, from 1. At 0 it has all sites.
	byDepth map[int][]*guestSite
}

func ofGuest(ctx context.Context, c *run.Compilation, last *ir.Graph) (Tree, error) {
	callTree, caller, err := loadCallTree(ctx, c)
	if err != nil {
		return Tree{}, err
	}
	t := newGuestTree(callTree, caller)
	for _, call := range last.Calls() {
		t.add(last, call)
	}
	t.addNodes(last)
	tree := Tree{Sites: t.root.Sites, Tier: c.Tier}
	if callTree == ir.Empty {
		tree.Lack = lacksCallTree
	}
	return tree, addProfiles(ctx, c, last, tree)
}

// loadCallTree returns the last call tree, and the compiled function's graph from before the
// inliner ran. It returns ir.Empty for what the dump lacks.
func loadCallTree(ctx context.Context, c *run.Compilation) (callTree, caller *ir.Graph, err error) {
	for _, g := range slices.Backward(c.Graphs) {
		kind, err := g.Contents.Kind(ctx, g.Number)
		if err != nil {
			return nil, nil, err
		}
		// Nothing is decided yet in the tree that is titled "Before Inline".
		if kind != ir.CallTree || strings.HasPrefix(g.Title(), "Before") {
			continue
		}
		if callTree, err = g.Load(ctx); err != nil {
			return nil, nil, err
		}
		if !callTree.IsGuestCallTree() {
			continue
		}
		first := c.Phases[0]
		if len(callTree.Nodes) == 1 || first.Source != g.Source || first.Number > g.Number {
			return callTree, ir.Empty, nil
		}
		caller, err = first.Load(ctx)
		return callTree, caller, err
	}
	return ir.Empty, ir.Empty, nil
}

func newGuestTree(callTree, caller *ir.Graph) guestTree {
	t := guestTree{root: &guestSite{Site: &Site{Kind: Inlined}}, byDepth: map[int][]*guestSite{}}
	path := []*guestSite{t.root}
	for _, branch := range callTree.Tree() {
		// The inliner also lists the calls within a callee that it looked at and left.
		if branch.Depth == 0 || branch.Depth > len(path) {
			continue
		}
		path = path[:branch.Depth]
		parent := path[branch.Depth-1]
		site := &guestSite{Site: siteOf(branch.Node.Callee()), parent: parent, depth: branch.Depth, line: parent.line}
		if invoke := branch.Node.InvokeIn(caller); invoke != nil && site.depth == 1 {
			site.Source = invoke.Source()
			_, site.line = guestCallsAround(caller, invoke)
		}
		parent.Sites = append(parent.Sites, site.Site)
		t.byDepth[0] = append(t.byDepth[0], site)
		t.byDepth[site.depth] = append(t.byDepth[site.depth], site)
		if site.Kind == Inlined {
			path = append(path, site)
		}
	}
	return t
}

func siteOf(callee ir.Callee) *Site {
	site := &Site{Kind: Direct, Callee: callee.Name, IsGuest: true}
	switch callee.State {
	case "Inlined":
		site.Kind = Inlined
	case "Removed":
		site.Kind = Deleted
	case "Indirect":
		site.Kind = Indirect
	case "", "NotInlined":
	default:
		site.Reasons = []string{callee.State}
	}
	return site
}

// guestCallsAround returns how many direct calls of guest functions a node's stack has, and
// the guest line of the outermost.
func guestCallsAround(g *ir.Graph, n *ir.Node) (count int, line string) {
	for frame := n.Position(); frame != nil; frame = frame.Caller {
		if frame.Method == nil || frame.Method.Name != "call" || !strings.HasSuffix(frame.Method.Class.Name, "OptimizedDirectCallNode") {
			continue
		}
		count++
		if guest := g.OriginOf(frame).Guest; guest != nil {
			line = string(guest.AppendText(nil))
		}
	}
	return count, line
}

// candidates returns the sites of a kind at a depth that a call from a line may lead to.
func (t guestTree) candidates(kind Kind, depth int, line string) []*guestSite {
	return lists.Where(t.byDepth[depth], func(s *guestSite) bool {
		return s.Kind == kind && (s.line == "" || line == "" || s.line == line)
	})
}

// addNodes gives each inlined site the nodes that can have come from no other site.
func (t guestTree) addNodes(g *ir.Graph) {
	type nesting struct {
		depth int
		line  string
	}
	nodes := map[nesting][]int32{}
	for _, n := range g.Nodes {
		if depth, line := guestCallsAround(g, n); depth > 0 && !n.IsCall() {
			nodes[nesting{depth, line}] = append(nodes[nesting{depth, line}], n.ID)
		}
	}
	for p, ids := range nodes {
		inlined := t.candidates(Inlined, p.depth, p.line)
		if len(inlined) == 1 && len(t.candidates(Direct, p.depth, p.line)) == 0 {
			inlined[0].Nodes = append(inlined[0].Nodes, ids...)
			slices.Sort(inlined[0].Nodes)
		}
	}
}

// add puts a remaining call into the tree.
func (t guestTree) add(g *ir.Graph, call ir.Call) {
	site := remaining(call)
	depth, line := guestCallsAround(g, call.Node)
	site.IsGuest = call.EntersGuest()
	switch {
	case !site.IsGuest:
	case !call.HasConstantReceiver():
		site.Kind = Indirect
	default:
		var candidates []*guestSite
		if depth > 0 || call.Node.Position() == nil {
			candidates = t.candidates(Direct, depth, line)
		}
		if join(site, call.Callee, candidates) {
			return
		}
		depth-- // The innermost of the guest calls is the call itself.
	}
	parent := t.root
	if callers := t.candidates(Inlined, depth, line); depth > 0 && len(callers) == 1 {
		parent = callers[0]
	}
	parent.Sites = append(parent.Sites, site)
}

// join names the callee of a remaining call if that is certain. If its place in the tree is
// certain too, join puts the call there and returns true.
func join(site *Site, named string, candidates []*guestSite) bool {
	if named != "" {
		site.Callee = named
		candidates = slices.DeleteFunc(candidates, func(s *guestSite) bool { return s.Callee != named })
	}
	if len(candidates) == 0 {
		return false
	}
	first := candidates[0]
	if slices.ContainsFunc(candidates, func(s *guestSite) bool { return s.Callee != first.Callee }) {
		return false
	}
	site.Callee = first.Callee
	if slices.ContainsFunc(candidates, func(s *guestSite) bool { return s.parent != first.parent || !slices.Equal(s.Reasons, first.Reasons) }) {
		return false
	}
	site.Reasons = first.Reasons
	free := slices.IndexFunc(candidates, func(s *guestSite) bool { return s.Call == nil })
	if free < 0 { // The compiler has copied the call.
		first.parent.Sites = append(first.parent.Sites, site)
		return true
	}
	*candidates[free].Site = *site
	return true
}
