package summary

import (
	"slices"

	"bgvfs/internal/graal/ir"
)

// The kinds of node that are not facts. Loads and stores are too many to have
// rows, and the others are the rows of trees.
const (
	Load   Kind = "load"
	Store  Kind = "store"
	AST    Kind = "ast"
	Callee Kind = "callee"
)

// NodeKinds are all that a node can be of.
var NodeKinds = slices.Concat(Kinds, []Kind{Load, Store, AST, Callee})

// MayHaveClass is false if no node of a short class is of the kind, unless it has one of Keys.
func (k Kind) MayHaveClass(class string) bool {
	switch k {
	case Call:
		return ir.MayCall(class)
	case Runtime:
		return ir.MayCallRuntime(class)
	case Alloc:
		return ir.MayAllocate(class)
	case Virtual:
		return ir.MayBeVirtual(class)
	case Box:
		return ir.MayAllocate(class) || ir.MayCall(class)
	case Loop:
		return ir.MayLoop(class)
	case Branch:
		return ir.MayBranch(class)
	case Guard:
		return ir.MayGuard(class)
	case Deopt:
		return ir.MayDeopt(class)
	case Lock:
		return ir.MayLock(class)
	case Load:
		return ir.IsLoadClass(class)
	case Store:
		return ir.IsStoreClass(class) || ir.MayBeObfuscated(class)
	}
	return true
}

// Keys returns the properties that can make a node of any class one of the kind.
func (k Kind) Keys() []string {
	if k == Deopt {
		return []string{ir.CodeKey}
	}
	return nil
}

// Index tells what the rows of a graph say of a node, and works out only the
// kinds that it is asked for. It is for one goroutine.
type Index struct {
	graph     *ir.Graph
	graphKind *ir.Kind
	members   map[Kind][]bool         // by place
	objects   map[*ir.Node][]*ir.Node // that a node allocates
}

// NewIndex does no work yet.
func NewIndex(g *ir.Graph) *Index { return &Index{graph: g, members: map[Kind][]bool{}} }

func (x *Index) isIn(kind ir.Kind) bool {
	if x.graphKind == nil {
		found := x.graph.Kind()
		x.graphKind = &found
	}
	return *x.graphKind == kind
}

// Is reports whether a node is of one of NodeKinds.
func (x *Index) Is(n *ir.Node, kind Kind) bool {
	switch {
	case kind == AST:
		return x.isIn(ir.AST)
	case kind == Callee:
		return x.isIn(ir.CallTree)
	case !x.isIn(ir.IR):
		return false
	case kind == Load:
		return ir.IsLoadClass(n.ShortClass())
	case kind == Store:
		return n.IsStore()
	}
	members := x.members[kind]
	if members == nil {
		members = make([]bool, len(x.graph.Nodes))
		for _, fact := range factsOf(x.graph, kind) {
			members[fact.Node.Place] = true
		}
		x.members[kind] = members
	}
	return members[n.Place]
}

// factsOf is a cheaper Of(g)[kind].
func factsOf(g *ir.Graph, kind Kind) []Fact {
	s := Summary{}
	switch kind {
	case Call, Runtime:
		s.addCalls(g)
	case Alloc, Virtual:
		s.addObjects(g)
	case Box:
		s.addCalls(g)
		s.addObjects(g)
	case Loop, Branch, Guard:
		s.addControl(g)
	case Deopt:
		s.addDeopts(g)
	case Lock:
		s.addLocks(g)
	default:
		s = Of(g)
	}
	return s[kind]
}

// Sources returns a node's source, and those of the objects that it allocates, as its rows have them.
func (x *Index) Sources(n *ir.Node) []string {
	if x.objects == nil {
		x.objects = map[*ir.Node][]*ir.Node{}
		for _, a := range x.graph.Allocations() {
			x.objects[a.Node] = append(x.objects[a.Node], a.Object)
		}
	}
	sources := []string{n.Source()}
	if x.isIn(ir.CallTree) {
		sources[0] = n.Callee().Source
	}
	for _, object := range x.objects[n] {
		sources = append(sources, object.Source())
	}
	return slices.DeleteFunc(sources, func(source string) bool { return source == "" })
}
