// This file finds the call sites of a Java method in the dump alone. A frame of the nodes'
// positions is a method that was inlined, unless it belongs to a snippet.

package inlining

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/graal/sources"
	"bgvfs/internal/lists"
	"bgvfs/internal/text/java"
)

// fromDump returns the tree that the dump alone shows.
func fromDump(ctx context.Context, c *run.Compilation, last *ir.Graph) (Tree, error) {
	top := sources.ByCallSite(last)
	tree := Tree{Sites: callsOf(top), Lack: lacksLog, HasPositions: len(top.Callees) > 0}
	if !tree.HasPositions {
		tree.Lack = lacksPositions
	}
	for _, root := range top.Callees {
		tree.Sites = append(tree.Sites, sitesIn(last, root)...)
	}
	return tree, addProfiles(ctx, c, last, tree)
}

func callsOf(frame *sources.Frame) []*Site {
	return lists.Map(frame.Invokes, func(n *ir.Node) *Site { return remaining(n.Call()) })
}

// sitesIn returns the call sites of a frame in the order of its bytecode.
func sitesIn(g *ir.Graph, frame *sources.Frame) []*Site {
	sites := callsOf(frame)
	for _, callee := range frame.Callees {
		caller := callee.Position.Caller
		within := sitesIn(g, callee)
		if callee.Position.BCI < 0 { // An intrinsic has no bytecode.
			for _, site := range within {
				site.isFallback = site.isFallback || site.Call != nil && simpleName(site.Callee) == simpleName(nameOf(callee.Method))
			}
		}
		if isPartOfCaller(g, callee) {
			// The calls of a snippet or an intrinsic belong to the bytecode that it stands for.
			for _, site := range within {
				site.bci = caller.BCI
			}
			sites = append(sites, within...)
			continue
		}
		sites = append(sites, &Site{
			Kind: Inlined, Callee: nameOf(callee.Method), Source: caller.Text(), Sites: within, Nodes: nodesOf(g, callee),
			bci: caller.BCI, isParsed: callee.Position.BCI >= 0,
		})
	}
	slices.SortStableFunc(sites, byBytecode)
	return sites
}

// isPartOfCaller reports whether a frame stands for no call site of its own.
func isPartOfCaller(g *ir.Graph, frame *sources.Frame) bool {
	caller := frame.Position.Caller
	// Graal may put an intrinsic's frame on the stack twice.
	isRepeat := caller.BCI < 0 && nameOf(caller.Method) == nameOf(frame.Method)
	// An intrinsic that the compiler gives up becomes a call again, and that call keeps the intrinsic's frame.
	isFallback := func(n *ir.Node) bool {
		return n.Position().BCI < 0 && simpleName(n.Call().Target) == simpleName(nameOf(frame.Method))
	}
	return isRepeat || slices.ContainsFunc(frame.Invokes, isFallback) || g.OriginOf(frame.Position).InSnippet
}

// nodesOf returns the ids of a frame's nodes, with those of the snippets that they were lowered to.
func nodesOf(g *ir.Graph, frame *sources.Frame) []int32 {
	nodes := slices.Clone(frame.Nodes)
	for _, callee := range frame.Callees {
		if isPartOfCaller(g, callee) {
			nodes = append(nodes, nodesOf(g, callee)...)
		}
	}
	return nodes
}

func byBytecode(a, b *Site) int { return cmp.Compare(a.bci, b.bci) }

// nameOf spells a method as the target of a call is spelt.
func nameOf(method *bgv.Method) string {
	if method == nil {
		return "?"
	}
	return string(bgv.AppendText(nil, method))
}

// addProfiles gives the indirect calls the receivers that they had before lowering. Ids may
// change in between, so a call is found by its stack and its target.
func addProfiles(ctx context.Context, c *run.Compilation, last *ir.Graph, tree Tree) error {
	var lacking []*Site
	tree.Walk(func(s *Site, _ int) {
		if s.Kind == Indirect && s.Receivers == nil {
			lacking = append(lacking, s)
		}
	})
	if len(lacking) == 0 {
		return nil
	}
	early, err := beforeLowering(c).Load(ctx)
	if err != nil {
		return err
	}
	profiles := map[string]ir.Receivers{}
	for _, call := range early.Calls() {
		if call.IsIndirect() {
			profiles[identityOf(call.Node)] = call.Node.Receivers()
		}
	}
	for _, s := range lacking {
		s.Receivers = profiles[identityOf(last.Node(s.Call.ID))]
	}
	return nil
}

// identityOf returns a text that is the same for a call in each phase. Without positions, the
// node's name must serve.
func identityOf(n *ir.Node) string {
	if n.Position() == nil {
		return n.Name() + " " + n.Text("bci") + " " + n.Call().Target
	}
	return string(bgv.AppendText([]byte(n.Call().Target), n.Position()))
}

// comparableName returns what the dump's and the log's spellings of a method have in common.
// The log has no packages in parameters, and may rename the classes that the VM generates.
func comparableName(method string) string {
	name, _, _ := strings.Cut(method, "(")
	class := java.Qualifier(name)
	for _, generated := range []string{"$$Lambda", "$MH", "$DMH", "$BMH", "$VH", "/0x", ".0x"} {
		class, _, _ = strings.Cut(class, generated)
	}
	return java.WithoutPackage(class) + "." + java.WithoutPackage(name)
}

// simpleName returns a method's name without its class and parameters.
func simpleName(method string) string {
	_, name, _ := strings.Cut(comparableName(method), ".")
	return name
}
