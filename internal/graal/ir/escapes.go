package ir

import (
	"cmp"
	"slices"
	"strings"

	"bgvfs/internal/lists"
)

// This part finds why an object had to be allocated: the store, call, return or throw through
// which it leaves the compiled code. One search serves all the objects of a graph. It starts at
// every such exit and goes backwards, through casts, to the objects that the exit is given. The
// inputs of a phi and the contents of a new object follow in the next round, so that each object
// meets its nearest exit first. An object keeps only a few exits, so the work is linear.
//
// The order of a store and an exit matters. With both objects new, b escapes by the return in
// "a.f = b; return a". In "call(a); a.f = b" it escapes by the store, as a has already left.

// maxExits bounds the exits that are kept for one object. More than the best is needed, because
// the best may lie on another branch than a store into the object.
const maxExits = 4

// escapeRoute is a way in which an object leaves the compiled code. A smaller value explains more,
// and is preferred.
type escapeRoute int

const (
	byStore escapeRoute = iota
	byCall
	byReturn
	byThrow
	byConstructor // comes last, because every object is passed to its constructor until that is inlined
	byPhi         // is no way out, but needs the object on the heap all the same: see obstacles.go
)

// reference is a node that yields an object, or a commit together with one of its virtual objects.
type reference struct{ node, virtual *Node }

// escape says that an object leaves through an exit.
type escape struct {
	object reference
	exit   *Node
	route  escapeRoute
}

// Escape returns a store, call, return or throw through which the object leaves the compiled
// code, or nil if none is found. It prefers the node with the fewest phis and enclosing
// objects on the way.
func (a Allocation) Escape() *Node {
	if exit := a.bestExit(); !exit.IsValuePhi() {
		return exit
	}
	return nil
}

// WayOut says in words what a result of [Allocation.Escape] does with the object. It is "" for nil.
func (n *Node) WayOut() string {
	switch field := n.Text("field", "location"); {
	case n == nil:
		return ""
	case n.IsCall():
		method, _, _ := strings.Cut(n.Call().Target, "(")
		return "passed to " + method
	case n.IsReturn():
		return "returned"
	case n.Is("Unwind"):
		return "thrown"
	case n.Is("MethodHandle", "MethodHandleWithException", "Blackhole"):
		return "passed on"
	case strings.HasPrefix(field, "Array") || n.Is("StoreIndexed"):
		return "stored in an array"
	case strings.Contains(field, "."):
		return "stored in " + field
	}
	return "stored"
}

// bestExit returns what Escape does, or else a phi in which the object meets another value, or nil.
func (a Allocation) bestExit() *Node {
	object := reference{a.Node, a.Object}
	if a.Object == a.Node {
		object = reference{node: a.Values()[0]}
	}
	g := a.Node.graph
	if exits := g.exits.get(g.findExits)[object]; len(exits) > 0 {
		return exits[0]
	}
	return nil
}

// escapeSearch is the state of the breadth-first search of one graph.
type escapeSearch struct {
	order  *runOrder
	fields map[reference][]reference // what a commit fills each of its objects with
	stores map[reference][]heldValue // what is stored into each new object later
	exits  map[reference][]*Node     // the best first
	next   []escape                  // to be followed in the next round
}

// heldValue is a value together with the store that puts it into a new object.
type heldValue struct{ value, store *Node }

func (g *Graph) findExits() map[reference][]*Node {
	s := escapeSearch{
		order:  &runOrder{flow: g.Flow(), visited: make([]int, len(g.Flow().Blocks))},
		fields: map[reference][]reference{}, stores: map[reference][]heldValue{}, exits: map[reference][]*Node{},
	}
	var phis []escape
	for _, n := range g.Nodes {
		if n.IsCommit() {
			s.addFields(n)
		}
		if n.joinsObjects() {
			phis = append(phis, escape{reference{node: n}, n, byPhi})
		}
		for edge, value := range n.Neighbours(ToInput) {
			if value != nil {
				s.addUse(value, n, edge.Port.Name)
			}
		}
	}
	live := lists.Without(s.next, func(e escape) bool { return s.order.isDead(e.exit) })
	isConstructor := func(e escape) bool { return e.route == byConstructor }
	s.spread(lists.Without(live, isConstructor))
	s.spread(lists.Where(live, isConstructor))
	s.spread(phis)
	return s.exits
}

// addUse notes a use of a value if it is an exit, or a store into a new object.
func (s *escapeSearch) addUse(value, user *Node, port string) {
	object := reference{node: value}
	switch {
	case port == "result" && user.IsReturn():
		s.next = append(s.next, escape{object, user, byReturn})
	case port == "exception" && user.Is("Unwind"):
		s.next = append(s.next, escape{object, user, byThrow})
	case port == "arguments" && user.IsCallTarget():
		route := byCall
		method := head(user.Text("targetMethod"))
		if strings.Contains(method, ".<init>") {
			route = byConstructor
		}
		// A lowered copy of arrays calls this method if a check fails, and it keeps neither array.
		isCopy := strings.HasPrefix(method, "java.lang.System.arraycopy(")
		if usages := user.Usages(); len(usages) > 0 && usages[0].By.IsCall() && !isCopy {
			s.next = append(s.next, escape{object, usages[0].By, route})
		}
	case port == "arguments" && user.Is("MethodHandle", "MethodHandleWithException"), user.Is("Blackhole"):
		s.next = append(s.next, escape{object, user, byCall})
	case user.storesFrom(port):
		if holder, isNew := newHolder(user); isNew {
			s.stores[holder] = append(s.stores[holder], heldValue{value, user})
		} else {
			s.next = append(s.next, escape{object, user, byStore})
		}
	}
}

// newHolder returns the object that a store changes, and whether the graph allocates that object.
func newHolder(store *Node) (holder reference, isNew bool) {
	n := store.storedInto().unaliased()
	if n.IsCommittedObject() && n.Input("commit") != nil {
		return reference{n.Input("commit"), n.Input("virtualObject")}, true
	}
	return reference{node: n}, n != nil && (n.Allocates() || n.joinsSlowPath() || store.Text("location") == "INIT_LOCATION")
}

// addFields reads what the objects of a commit hold. Graal lists the fields of each object, as in
// object(70)=Shop$Receipt[68,72].
func (s *escapeSearch) addFields(commit *Node) {
	node := commit.graph.nodeNumbered
	for _, p := range commit.Props {
		id, isObject := strings.CutPrefix(p.Key, "object(")
		if !isObject {
			continue
		}
		holder := reference{commit, node(strings.TrimSuffix(id, ")"))}
		text := textOf(p.Value)
		for field := range strings.SplitSeq(strings.TrimSuffix(text[strings.LastIndexByte(text, '[')+1:], "]"), ",") {
			switch value := node(field); {
			case value == nil:
			case value.IsVirtual():
				s.fields[holder] = append(s.fields[holder], reference{commit, value})
			default:
				s.fields[holder] = append(s.fields[holder], reference{node: value})
			}
		}
	}
}

func (s *escapeSearch) spread(round []escape) {
	for ; len(round) > 0; round = s.next {
		s.next = nil
		slices.SortStableFunc(round, func(a, b escape) int { return cmp.Or(cmp.Compare(a.route, b.route), ByID(a.exit, b.exit)) })
		for _, e := range round {
			s.follow(e)
		}
	}
}

// follow gives an exit to an object under each of its names, and leaves what the object holds for
// the next round.
func (s *escapeSearch) follow(e escape) {
	for e.object.node != nil {
		known := s.exits[e.object]
		if len(known) == maxExits || slices.Contains(known, e.exit) {
			return
		}
		s.exits[e.object] = append(known, e.exit)
		s.addContents(e)
		if n := e.object.node; n.IsCommittedObject() {
			e.object = reference{n.Input("commit"), n.Input("virtualObject")}
		} else {
			e.object = reference{node: n.SameObject()}
		}
	}
}

func (s *escapeSearch) addContents(e escape) {
	if e.object.node.IsValuePhi() {
		for _, value := range e.object.node.InputList("values") {
			s.next = append(s.next, escape{reference{node: value}, e.exit, e.route})
		}
	}
	for _, field := range s.fields[e.object] {
		s.next = append(s.next, escape{field, e.exit, e.route})
	}
	for _, held := range s.stores[e.object] {
		switch exit := s.exitAfter(held.store, e); exit {
		case nil:
		case held.store:
			s.next = append(s.next, escape{reference{node: held.value}, exit, byStore})
		default:
			s.next = append(s.next, escape{reference{node: held.value}, exit, e.route})
		}
	}
}

// exitAfter returns where a value escapes that is stored into an escaping object. That is the
// object's exit if the exit comes later, the store if the exit came earlier, and else nil.
func (s *escapeSearch) exitAfter(store *Node, holder escape) *Node {
	flow := s.order.flow
	// A way that passes the holder's allocation again is about another object.
	allocation := flow.fixedBlock(cmp.Or(holder.object.node.Input("merge"), holder.object.node))
	switch {
	case holder.route == byPhi || flow.fixedBlock(store) == nil || flow.fixedBlock(holder.exit) == nil:
		return holder.exit
	case s.order.isDead(store):
		return nil
	case s.order.dominates(holder.exit, store):
		return store
	case s.order.leadsTo(store, holder.exit, allocation):
		return holder.exit
	case s.order.leadsTo(holder.exit, store, allocation):
		return store
	}
	return nil
}

// This part knows the nodes that pass on a reference to an object: casts, the nodes that yield a
// new object, and stores.

const (
	// maxCommits bounds the users of a virtual object that are looked at.
	maxCommits = 2000
	// maxAliases bounds a chain of casts, which a malformed graph can close.
	maxAliases = 32
)

// SameObject returns the input that n yields under another type, encoding or
// place in the control flow, or nil if n is no such node. Unlike Aliased, it
// follows references only.
func (n *Node) SameObject() *Node {
	if n == nil {
		return nil
	}
	switch n.ShortClass() {
	case "Pi", "PiArray", "DynamicPi", "FixedValueAnchor", "GuardedValue", "StateSplitProxy":
		return n.Input("object")
	case "ValueProxy", "HotSpotCompression", "SubstrateCompression", "Compression", "Opaque", "OpaqueValue", "TrustedBoxedValue":
		return n.Input("value")
	case "PublishWrites":
		return n.Input("allocation")
	case "WordCast":
		// A barrier casts the other way, and only computes with the address.
		if strings.HasPrefix(n.Text("stamp"), "a") {
			return n.Input("input")
		}
	}
	return nil
}

func (n *Node) unaliased() *Node { return n.behind((*Node).SameObject) }

// behind goes from n to the node that original gives for it, and so on, and returns the last.
func (n *Node) behind(original func(*Node) *Node) *Node {
	for range maxAliases {
		next := original(n)
		if next == nil {
			break
		}
		n = next
	}
	return n
}

// Values returns the nodes that yield the allocated object to its users.
func (a Allocation) Values() (values []*Node) {
	if a.Node.Is("FastInitializeInstance") && a.Node.Input("memory") != nil {
		return []*Node{a.Node.Input("memory")}
	}
	if a.Object == a.Node {
		return []*Node{a.Node}
	}
	usages := a.Object.Usages()
	for _, usage := range usages[:min(len(usages), maxCommits)] {
		if usage.By.IsCommittedObject() && usage.By.Input("commit") == a.Node {
			values = append(values, usage.By)
		}
	}
	return values
}

// storesFrom reports whether n writes the input at a port to the heap.
func (n *Node) storesFrom(port string) bool {
	if n.IsObfuscated() {
		return port != "address" && port != "lastLocationAccess" && n.Input("address") != nil && n.Text("stamp") == "void"
	}
	if port != "value" && port != "values" && port != "newValue" {
		return false
	}
	class := n.ShortClass()
	// Barriers and the locking of an object keep it only for the VM.
	if strings.Contains(class, "Barrier") || strings.Contains(n.Text("location"), "_lock_stack") {
		return false
	}
	return holdsAny(class, "Store", "Write", "CompareAnd")
}

// storedInto returns the object that a store changes, or nil for a static field.
func (n *Node) storedInto() *Node {
	return cmp.Or(n.Input("object"), n.Input("array"), n.Input("address").Input("base"))
}

// joinsSlowPath reports whether n is the phi that merges the fast and the slow path of a
// lowered allocation.
func (n *Node) joinsSlowPath() bool {
	if !n.IsValuePhi() || len(n.InputIDs("values")) != 2 {
		return false
	}
	return slices.ContainsFunc(n.InputList("values"), (*Node).isSlowPath)
}

// isSlowPath reports whether n is the object that an allocating routine of the VM returns.
func (n *Node) isSlowPath() bool {
	call := n.unaliased()
	return call != nil && call.RuntimeCall() != "" && call.Allocates()
}
