// This file finds allocations. One "new" takes several forms during a compilation: a
// NewInstance or NewArray after parsing; one of the objects of a CommitAllocation after escape
// analysis; and, after lowering, a fast path that takes memory from a buffer beside a slow
// path that calls the VM. In lowered code the call of the slow path stands for the allocation,
// and its first argument gives the type.

package ir

import (
	"regexp"
	"slices"
	"strings"

	"bgvfs/internal/text/java"
	"bgvfs/internal/text/plain"
)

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
	return strings.ReplaceAll(java.TypeName(head(text)), "/", ".")
}

// head returns the start of a text from the dump, to bound the work that is done on it.
func head(text string) string { return plain.Prefix(text, maxText) }
