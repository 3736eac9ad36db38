package ir

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"bgvfs/internal/text/java"
	"bgvfs/internal/text/plain"
)

// This part finds allocations. One "new" takes several forms during a compilation: a
// NewInstance or NewArray after parsing; one of the objects of a CommitAllocation after escape
// analysis; and, after lowering, a fast path that takes memory from a buffer beside a slow
// path that calls the VM. In lowered code the call of the slow path stands for the allocation,
// and its first argument gives the type.

// UnknownType is the type of an object whose class is known only at run time.
const UnknownType = "?"

// Allocation is an object that the compiled code puts on the heap.
type Allocation struct {
	Node *Node
	// Object is the virtual object that a CommitAllocation makes real, and for
	// other nodes the node itself.
	Object *Node
	Type   string
}

var (
	allocatingClass   = regexp.MustCompile(`^(Substrate|Lowered|Dynamic)?(New(Multi|Hybrid|Pod)?(Instance|Array)|NewStoredContinuation|NewDynamicHub|ObjectClone)(WithException)?$`)
	allocatingRoutine = regexp.MustCompile(`^(dynamic_)?new_(instance|array|multi_array)|^slow(Path)?New|^newMultiArray|^newDynamicHub|^doClone$`)
	hotSpotType       = regexp.MustCompile(`^meta\{HotSpotType<([^,]+),`)

	virtualClasses = []string{"VirtualInstance", "VirtualArray", "VirtualBoxing"}
	boxes          = []string{"Boolean", "Byte", "Character", "Short", "Integer", "Long", "Float", "Double"}
)

// Allocations returns the graph's allocations, in whichever form they have, in the order of
// their nodes.
func (g *Graph) Allocations() []Allocation { return g.allocations.get(g.findAllocations) }

// Allocations returns the objects that n allocates.
func (n *Node) Allocations() []Allocation {
	if n == nil {
		return nil
	}
	return about(n, n.graph.Allocations(), func(a Allocation) *Node { return a.Node })
}

func (g *Graph) findAllocations() (all []Allocation) {
	for _, n := range g.Nodes {
		switch {
		case !n.Allocates() || n.IsDetached():
		case n.ShortClass() == "CommitAllocation":
			for _, id := range n.InputIDs("virtualObjects") {
				if object := g.Node(id); object != nil {
					all = append(all, Allocation{n, object, object.Type()})
				}
			}
		case n.RuntimeCall() != "":
			all = append(all, Allocation{n, n, hubType(n.Input("arguments"))})
		default:
			all = append(all, Allocation{n, n, n.Type()})
		}
	}
	return all
}

// LoweredType returns the type that the allocation seems to have once it is lowered.
func (a Allocation) LoweredType() string {
	// The enterprise compiler builds such objects in a raw buffer.
	if a.Node.Is("FastInitializeInstance") {
		return "int[]"
	}
	return UnknownType
}

// Allocates reports whether n is of a kind that allocates.
func (n *Node) Allocates() bool {
	switch class := n.ShortClass(); class {
	case "CommitAllocation", "AllocatingBox", "FastInitializeInstance", "LoweredMaterializeVector":
		return true
	case "Box":
		// Older releases have no PureBox.
		return n.Text("boxingKind") != "Boolean"
	case "ForeignCall", "ForeignCallWithException":
		// Native Image may put the routine's class before its name.
		routine := n.RuntimeCall()
		return allocatingRoutine.MatchString(routine[strings.LastIndexByte(routine, '.')+1:])
	default:
		if n.IsObfuscated() {
			return n.hasShapeOfAllocation()
		}
		return (strings.Contains(class, "New") || strings.Contains(class, "Clone")) && allocatingClass.MatchString(class)
	}
}

// IsObfuscated reports whether the name of n's class is a letter or two that
// change with each release, as Oracle GraalVM's own classes are.
func (n *Node) IsObfuscated() bool { return MayBeObfuscated(n.ShortClass()) }

// hasShapeOfAllocation recognises an obfuscated allocation by the fields that it inherits from
// Graal's open classes, which keep their names. A node that only formats an object in a shared
// buffer lacks those fields. It must not count, because the same object is also allocated on
// the slow path.
func (n *Node) hasShapeOfAllocation() bool {
	return n.Props.Get("fillContents") != nil && strings.HasPrefix(n.Text("stamp"), "a")
}

// IsVirtual reports whether n stands for an object that escape analysis tracks.
func (n *Node) IsVirtual() bool {
	return slices.Contains(virtualClasses, strings.TrimPrefix(n.ShortClass(), "Substrate"))
}

// IsBoxing reports whether n boxes a primitive, with or without allocating.
func (n *Node) IsBoxing() bool {
	return n.Is("Box", "AllocatingBox", "PureBox")
}

// IsBox reports whether a type is the box of a primitive.
func IsBox(javaType string) bool {
	simple, ok := strings.CutPrefix(javaType, "java.lang.")
	return ok && slices.Contains(boxes, simple)
}

// Type returns the Java type of the object that a node makes.
func (n *Node) Type() string {
	if class := n.Text("instanceClass", "type"); class != "" && !strings.Contains(n.ShortClass(), "MultiArray") {
		return javaName(class)
	}
	if element := n.Text("elementType", "componentType"); element != "" {
		return javaName(element) + "[]"
	}
	// The stamp of an exact type is as "a!# java.lang.Integer".
	if _, class, exact := strings.Cut(head(n.Text("stamp")), "# "); exact {
		return javaName(class)
	}
	return UnknownType
}

// hubType returns the type that a hub constant names. A hub is the VM's record of a class, and
// is the first argument of an allocating routine.
func hubType(hub *Node) string {
	value := hub.constant()
	if match := hotSpotType.FindStringSubmatch(value); match != nil {
		return javaName(match[1])
	}
	if class, ok := strings.CutPrefix(value, "class "); ok {
		return javaName(class)
	}
	return UnknownType
}

// javaName turns a type descriptor or a class name into a Java type name. A single letter is
// taken as the name of a class, and not as the descriptor of a primitive.
func javaName(text string) string {
	if len(text) == 1 {
		return text
	}
	return java.ClassName(java.TypeName(head(text)))
}

// head returns the start of a text from the dump, to bound the work that is done on it.
func head(text string) string { return plain.Prefix(text, maxText) }

// This part finds how often a lowered allocation happens. The node that stands for it is the
// call on the slow path, which is rare. The object is made every time that control reaches the
// merge of the slow and the fast path, so that merge is found by following the call's result
// to a phi.

const (
	// maxWrappers bounds the casts and anchors that are followed from an object.
	maxWrappers = 6
	// maxPaths bounds the ways through an allocation's snippet.
	maxPaths = 16
)

// WorkBlock returns the block whose frequency says how often n's operation happens. For a
// lowered allocation it is the block where the fast and slow paths merge. For any other node
// it is the node's own block.
func (n *Node) WorkBlock() *Block {
	if n.RuntimeCall() == "" || !n.Allocates() {
		return n.Block()
	}
	for object, step := n, 0; object != nil && step < maxWrappers; step++ {
		var wrapper *Node
		for _, usage := range object.Usages() {
			switch user := usage.By; {
			case user.IsPhi() && (object.Is("WordCast") || user.hasFastPath()):
				return n.graph.Flow().fixedBlock(user.Input("merge"))
			case user.wrapped() == object || user.Is("WordCast"):
				wrapper = user
			}
		}
		object = wrapper
	}
	return n.Block()
}

// hasFastPath reports whether the phi n has an input that was allocated on a fast path. In
// Native Image that input comes through a second phi, which is null if the buffer had no room.
func (n *Node) hasFastPath() bool {
	return slices.ContainsFunc(n.fewValues(), func(value *Node) bool {
		return value.isRawMemory() || value.IsPhi() && slices.ContainsFunc(value.fewValues(), (*Node).isRawMemory)
	})
}

// fewValues returns the inputs of a phi, unless it is too wide to be a snippet's.
func (n *Node) fewValues() []*Node {
	if len(n.InputIDs("values")) > maxPaths {
		return nil
	}
	return n.InputList("values")
}

// isRawMemory reports whether n is an object that was cast from an address, as on a fast path.
func (n *Node) isRawMemory() bool {
	for range maxWrappers {
		if n.Is("WordCast") {
			return true
		}
		n = n.wrapped()
	}
	return false
}

// wrapped returns the object that a cast or an anchor stands for, or nil.
func (n *Node) wrapped() *Node {
	switch {
	case n.Is("Pi", "PiArray", "FixedValueAnchor"):
		return n.Input("object")
	case n.Is("PublishWrites"):
		return n.Input("allocation")
	}
	return nil
}

// This part finds the objects that escape analysis removed. Graal keeps a virtual node for
// each object that it tracks, even if some path allocates the object after all. So a virtual
// node is reported only if no allocation matches it. An allocation matches if it names the
// node, or has its type and its bytecode position, or boxes the same value.

// maxSiteFrames bounds the comparison of two inlining stacks.
const maxSiteFrames = 200

// Virtual is an object that exists only in the states of deoptimizations.
type Virtual struct {
	Node *Node
	// Maybe is an allocation that could be the same object, for all that the dump says, or nil.
	Maybe *Node
}

// Virtuals returns the objects that escape analysis tracks and that no path allocates.
func (g *Graph) Virtuals() (virtuals []Virtual) {
	var tracked []*Node
	allocated := map[*Node]bool{}
	boxed := map[*Node]*Node{} // what a virtual box holds
	for _, n := range g.Nodes {
		switch {
		case n.IsVirtual():
			tracked = append(tracked, n)
		case n.IsMaterializedState():
			allocated[n.Input("object")] = true
		case n.Is("VirtualObjectState") && n.Input("object").Is("VirtualBoxing"):
			boxed[n.Input("object")] = n.Input("values")
		}
	}
	if tracked == nil {
		return nil
	}
	// Lowering can hide an allocation's type.
	byType := map[string]*allocatedType{UnknownType: {}}
	for _, n := range tracked {
		byType[n.Type()] = &allocatedType{}
	}
	for _, a := range g.Allocations() {
		allocated[a.Object] = true
		if alike := byType[a.Type]; alike != nil {
			alike.add(a)
		}
	}
	for _, n := range tracked {
		if allocated[n] {
			continue
		}
		asItsType, maybe := byType[n.Type()].find(n, boxed[n])
		asUnknown, maybeUnknown := byType[UnknownType].find(n, nil)
		if !asItsType && !asUnknown {
			virtuals = append(virtuals, Virtual{n, cmp.Or(maybe, maybeUnknown)})
		}
	}
	return virtuals
}

// allocatedType holds the allocations of one type. Only a CommitAllocation names its virtual
// objects, so other allocations are recognised by their bytecode position or by the value that
// they box.
type allocatedType struct {
	sites    map[string]bool
	contents map[*Node]bool
	unnamed  *Node // the first that names no object
	unplaced *Node // the first such that has no site either
}

func (t *allocatedType) add(a Allocation) {
	if t.sites == nil {
		t.sites = map[string]bool{}
		t.contents = map[*Node]bool{}
	}
	site := siteOf(a.Object)
	t.sites[site] = true
	switch {
	case a.Node.IsBoxing():
		t.contents[a.Node.Input("value")] = true
	case a.Object == a.Node:
		t.unnamed = cmp.Or(t.unnamed, a.Node)
		if site == "" {
			t.unplaced = cmp.Or(t.unplaced, a.Node)
		}
		if IsBox(a.Type) {
			t.addWrittenContents(a.Node)
		}
	}
}

// addWrittenContents notes the value that a lowered box is filled with.
func (t *allocatedType) addWrittenContents(box *Node) {
	pending := []*Node{box}
	for steps := 0; len(pending) > 0 && steps < maxAliases; steps++ {
		n := pending[0]
		pending = pending[1:]
		usages := n.Usages()
		for _, usage := range usages[:min(len(usages), maxAliases)] {
			switch user := usage.By; {
			case usage.Port.Name == "address" && user.Is("Write"):
				t.contents[user.Input("value")] = true
			case usage.Port.Name == "base", user.SameObject() == n, user.joinsSlowPath():
				pending = append(pending, user)
			}
		}
	}
}

// find reports whether a virtual object is among the allocations. It also returns an
// allocation that cannot be ruled out, or nil.
func (t *allocatedType) find(virtual, content *Node) (isAllocated bool, maybe *Node) {
	if t.sites == nil {
		return false, nil
	}
	if content != nil && t.contents[content] {
		return true, nil
	}
	site := siteOf(virtual)
	if site == "" {
		return false, t.unnamed
	}
	return t.sites[site], t.unplaced
}

// siteOf returns the bytecode that made n with the calls that it is inlined
// through, or "" if n stands for no bytecode.
func siteOf(n *Node) string {
	var site []byte
	frame := n.Position()
	for depth := 0; frame != nil && depth < maxSiteFrames; depth++ {
		// Lowering puts the frames of a snippet or an intrinsic on top.
		if frame.BCI < 0 || HoldsSnippets(classOf(frame)) {
			site = site[:0]
		} else {
			site = append(site, head(frame.Text())...)
		}
		frame = frame.Caller
	}
	return string(site)
}
