package ir

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"bgvfs/codec/bgv"
	"bgvfs/internal/java"
)

// UnknownType is the type of an object whose class is known only at run time.
const UnknownType = "?"

// Allocation is an object that the compiled code puts on the heap.
type Allocation struct {
	Node *bgv.Node
	// Object is the virtual object that a CommitAllocation makes real, and for
	// other nodes the node itself.
	Object *bgv.Node
	Type   string
}

var (
	allocatingClass   = regexp.MustCompile(`^(Substrate|Lowered|Dynamic)?(New(Multi|Hybrid|Pod)?(Instance|Array)|ObjectClone)(WithException)?$`)
	allocatingRoutine = regexp.MustCompile(`^(dynamic_)?new_(instance|array|multi_array)|^slow(Path)?New|^newMultiArray`)
	hotSpotType       = regexp.MustCompile(`^meta\{HotSpotType<([^,]+),`)

	boxes = []string{"Boolean", "Byte", "Character", "Short", "Integer", "Long", "Float", "Double"}
)

// Allocations returns the allocations in each of the forms that they take, from
// parsing through escape analysis to the slow path of the lowered code.
func (g *Graph) Allocations() (all []Allocation) {
	for _, n := range g.Nodes {
		switch {
		case !Allocates(n) || isUnlinked(n):
		case n.ShortClass() == "CommitAllocation":
			for _, id := range inputs(n, "virtualObjects") {
				if object := g.Node(id); object != nil {
					all = append(all, Allocation{n, object, g.Type(object)})
				}
			}
		case RuntimeCall(n) != "":
			all = append(all, Allocation{n, n, g.hubType(g.Input(n, "arguments"))})
		default:
			all = append(all, Allocation{n, n, g.Type(n)})
		}
	}
	return all
}

// isUnlinked reports a node that was cut out of the control flow and awaits
// deletion, as in the dumps from the middle of escape analysis.
func isUnlinked(n *bgv.Node) bool {
	return !n.HasPredecessor && n.Props.Text("category") == "fixed"
}

// Allocates reports whether n is of a kind that allocates.
func Allocates(n *bgv.Node) bool {
	switch class := n.ShortClass(); class {
	case "CommitAllocation", "AllocatingBox", "FastInitializeInstance", "LoweredMaterializeVector":
		return true
	case "Box":
		// Older releases have no PureBox.
		return n.Props.Text("boxingKind") != "Boolean"
	case "ForeignCall", "ForeignCallWithException":
		return allocatingRoutine.MatchString(RuntimeCall(n))
	default:
		return (strings.Contains(class, "New") || strings.Contains(class, "Clone")) && allocatingClass.MatchString(class)
	}
}

// IsVirtual reports whether n stands for an object that escape analysis tracks.
func IsVirtual(n *bgv.Node) bool {
	switch strings.TrimPrefix(n.ShortClass(), "Substrate") {
	case "VirtualInstance", "VirtualArray", "VirtualBoxing":
		return true
	}
	return false
}

// IsBoxing reports whether n boxes a primitive, with or without allocating.
func IsBoxing(n *bgv.Node) bool {
	class := n.ShortClass()
	return class == "Box" || class == "AllocatingBox" || class == "PureBox"
}

// IsBox reports whether a type is the box of a primitive.
func IsBox(javaType string) bool {
	simple, ok := strings.CutPrefix(javaType, "java.lang.")
	return ok && slices.Contains(boxes, simple)
}

// Type returns the Java type of the object that a node makes.
func (g *Graph) Type(n *bgv.Node) string {
	if class := cmp.Or(g.text(n, "instanceClass"), g.text(n, "type")); class != "" && !strings.Contains(n.ShortClass(), "MultiArray") {
		return javaName(class)
	}
	if element := cmp.Or(g.text(n, "elementType"), g.text(n, "componentType")); element != "" {
		return javaName(element) + "[]"
	}
	// The stamp of an exact type is as "a!# java.lang.Integer".
	if _, class, exact := strings.Cut(head(g.text(n, "stamp")), "# "); exact {
		return javaName(class)
	}
	return UnknownType
}

// hubType reads the class constant that an allocating routine is given.
func (g *Graph) hubType(hub *bgv.Node) string {
	value := head(g.constant(hub))
	if match := hotSpotType.FindStringSubmatch(value); match != nil {
		return javaName(match[1])
	}
	if class, ok := strings.CutPrefix(value, "class "); ok {
		return javaName(class)
	}
	return UnknownType
}

// javaName is for text that is either a descriptor or a class's name, such as D.
func javaName(text string) string {
	if len(text) == 1 {
		return text
	}
	return strings.ReplaceAll(java.TypeName(head(text)), "/", ".")
}

// head bounds the work on a text that many nodes may refer to.
func head(text string) string { return text[:min(len(text), 1000)] }
