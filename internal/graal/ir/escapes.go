package ir

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

const (
	// maxEscapeSteps bounds the edges that are followed for one allocation.
	maxEscapeSteps = 2000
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

func (n *Node) unaliased() *Node {
	for range maxAliases {
		original := n.SameObject()
		if original == nil {
			break
		}
		n = original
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
	for _, usage := range usages[:min(len(usages), maxEscapeSteps)] {
		if usage.By.Is("AllocatedObject") && usage.By.Input("commit") == a.Node {
			values = append(values, usage.By)
		}
	}
	return values
}

// exit is a way out of the compiled code. The more telling come first.
type exit int

const (
	byStore exit = iota
	byCall
	byReturn
	byThrow
	byConstructor // which every object meets until it is inlined
	noExit
)

// Escape returns a store, call, return or throw through which the object leaves
// the compiled code, or nil if none is found. It is one with the fewest phis and
// enclosing objects on the way.
func (a Allocation) Escape() *Node {
	s := escapeSearch{seen: map[*Node]bool{}, seenObjects: map[Allocation]bool{}, exit: noExit}
	s.addObject(a.Node, a.Object)
	for s.exit >= byConstructor && s.steps < maxEscapeSteps && len(s.values)+len(s.objects) > 0 {
		values := s.values
		objects := s.objects
		s.values = nil
		s.objects = nil
		for _, object := range objects {
			s.followObject(object)
		}
		for _, value := range values {
			s.follow(value)
		}
	}
	return s.found
}

// escapeSearch goes breadth first, a phi or an enclosing object at a time.
type escapeSearch struct {
	values      []*Node      // to be followed in the next round
	objects     []Allocation // likewise
	seen        map[*Node]bool
	seenObjects map[Allocation]bool
	steps       int
	found       *Node
	exit        exit
}

func (s *escapeSearch) addObject(node, object *Node) {
	a := Allocation{Node: node, Object: object}
	if object != nil && !s.seenObjects[a] {
		s.seenObjects[a] = true
		s.objects = append(s.objects, a)
	}
}

func (s *escapeSearch) note(n *Node, way exit) {
	if way < s.exit {
		s.found = n
		s.exit = way
	}
}

func (s *escapeSearch) followObject(a Allocation) {
	if s.steps >= maxEscapeSteps {
		return
	}
	s.steps += len(a.Object.Usages())
	for _, value := range a.Values() {
		s.follow(value)
	}
	if a.Object != a.Node {
		s.addHolders(a.Node, a.Object)
	}
}

func (s *escapeSearch) follow(value *Node) {
	if s.seen[value] {
		return
	}
	s.seen[value] = true
	for _, usage := range value.Usages() {
		if s.steps >= maxEscapeSteps {
			return
		}
		s.steps++
		if !usage.Successor {
			s.use(value, usage.By, usage.Port.Name)
		}
	}
}

func (s *escapeSearch) use(value, user *Node, port string) {
	switch {
	case user.SameObject() == value:
		s.follow(user)
	case user.Is("ValuePhi") && port == "values":
		s.values = append(s.values, user)
	case user.Is("CommitAllocation") && port == "values":
		s.addHolders(user, value)
	case user.Is("Return") && port == "result":
		s.note(user, byReturn)
	case user.Is("Unwind") && port == "exception":
		s.note(user, byThrow)
	case port == "arguments" && strings.HasSuffix(user.ShortClass(), "CallTarget"):
		s.noteCall(user)
	case port == "arguments" && user.Is("MethodHandle", "MethodHandleWithException"), user.Is("Blackhole"):
		s.note(user, byCall)
	case user.storesFrom(port):
		s.noteStore(user)
	}
}

func (s *escapeSearch) noteCall(target *Node) {
	way := byCall
	if strings.Contains(head(target.Text("targetMethod")), ".<init>") {
		way = byConstructor
	}
	if usages := target.Usages(); len(usages) > 0 && usages[0].By.IsCall() {
		s.note(usages[0].By, way)
	}
}

// noteStore takes a store into another new object for no escape yet.
func (s *escapeSearch) noteStore(store *Node) {
	holder := store.storedInto().unaliased()
	switch {
	case holder.Is("AllocatedObject") && holder.Input("commit") != nil:
		s.addObject(holder.Input("commit"), holder.Input("virtualObject"))
	case holder != nil && (holder.Allocates() || holder.joinsSlowPath() || store.Text("location") == "INIT_LOCATION"):
		s.values = append(s.values, holder)
	default:
		s.note(store, byStore)
	}
}

// addHolders finds the objects of a CommitAllocation that have value in a field.
// Graal lists the fields of each, as in object(70)=Shop$Receipt[68,72].
func (s *escapeSearch) addHolders(commit, value *Node) {
	wanted := strconv.Itoa(int(value.ID))
	for _, p := range commit.Props {
		if s.steps >= maxEscapeSteps {
			return
		}
		s.steps++
		object, isObject := strings.CutPrefix(p.Key, "object(")
		if !isObject {
			continue
		}
		id, err := strconv.ParseInt(strings.TrimSuffix(object, ")"), 10, 32)
		if err != nil {
			continue
		}
		text := textOf(p.Value)
		s.steps += len(text) / 100
		fields := strings.TrimSuffix(text[strings.LastIndexByte(text, '[')+1:], "]")
		if slices.Contains(strings.Split(fields, ","), wanted) {
			s.addObject(commit, commit.graph.Node(int32(id)))
		}
	}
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
	return strings.Contains(class, "Store") || strings.Contains(class, "Write") || strings.Contains(class, "CompareAnd")
}

// storedInto returns the object that a store changes, or nil for a static field.
func (n *Node) storedInto() *Node {
	return cmp.Or(n.Input("object"), n.Input("array"), n.Input("address").Input("base"))
}

// joinsSlowPath reports the phi that yields a lowered allocation's object.
func (n *Node) joinsSlowPath() bool {
	if !n.Is("ValuePhi") || len(n.inputIDs("values")) != 2 {
		return false
	}
	return slices.ContainsFunc(n.InputList("values"), func(value *Node) bool {
		value = value.unaliased()
		return value != nil && value.RuntimeCall() != "" && value.Allocates()
	})
}
