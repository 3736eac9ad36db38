// This file finds the objects that escape analysis removed. Graal keeps a virtual node for
// each object that it tracks, even if some path allocates the object after all. So a virtual
// node is reported only if no allocation matches it. An allocation matches if it names the
// node, or has its type and its bytecode position, or boxes the same value.

package ir

import (
	"cmp"
)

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
