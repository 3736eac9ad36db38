// This file recognises a store, load, call or guard in its next form. The removed and the added
// nodes are put into groups that have the same sort of effect, subject and inlining stack. A group
// with a single removed node is settled by that alone. Copies of one bytecode, and all nodes of a
// dump without positions, are told apart by what they share with their next form: a state, an
// input, or their place after a node that is in both graphs.

package compare

import (
	"cmp"
	"slices"

	"bgvfs/internal/graal/ir"
)

// formKey is what all the forms of one operation have in common, and optionally a clue to which
// copy of the operation a node is.
type formKey struct {
	sort    ir.EffectSort
	subject string
	site    uint64 // the hash of the inlining stack, or 0
	clue    int32  // the id of a node
}

func keyOf(n *ir.Node) formKey {
	key := formKey{sort: n.Sort(), subject: n.Subject()}
	if position := n.Position(); position != nil {
		key.site = position.Hash()
	}
	return key
}

// form is a node that only one of two graphs has.
type form struct {
	*ir.Node
	key formKey
	// anchor is the nearest fixed node before it that both graphs have, and distance how far that is.
	anchor   *ir.Node
	distance int
}

type forms struct {
	*linker
	gone, fresh []form
}

func newForms(l *linker, gone, fresh []*ir.Node) forms {
	return forms{l, formsOf(gone, l.before), formsOf(fresh, l.after)}
}

func formsOf(nodes []*ir.Node, g *ir.Graph) (all []form) {
	anchored := anchorsOf(nodes, g)
	for _, n := range nodes {
		sort := n.Sort()
		if sort != ir.Stores && sort != ir.Loads && sort != ir.Invokes && sort != ir.Checks {
			continue
		}
		f := anchored[n]
		f.Node = n
		f.key = keyOf(n)
		all = append(all, f)
	}
	return all
}

// anchorsOf finds the anchors of some nodes, by following each run of them from the node before it.
func anchorsOf(nodes []*ir.Node, g *ir.Graph) map[*ir.Node]form {
	isListed := make([]bool, len(g.Nodes))
	for _, n := range nodes {
		isListed[n.Place] = true
	}
	anchored := map[*ir.Node]form{}
	for _, anchor := range g.Nodes {
		if isListed[anchor.Place] {
			continue
		}
		distance := 0
		for n := anchor.Next(); n != nil && isListed[n.Place] && anchored[n].anchor == nil; n = n.Next() {
			distance++
			anchored[n] = form{anchor: anchor, distance: distance}
		}
	}
	return anchored
}

// group is the removed and the added nodes that have one key.
type group struct{ gone, fresh []form }

// groups sorts the nodes that have no link yet by their keys. It leaves out a node for which keyFor
// returns false.
func (f forms) groups(keyFor func(form) (formKey, bool)) (all []*group) {
	byKey := map[formKey]*group{}
	for _, old := range f.gone {
		if key, ok := keyFor(old); ok && !f.linked[old.Node] {
			if byKey[key] == nil {
				byKey[key] = &group{}
				all = append(all, byKey[key])
			}
			byKey[key].gone = append(byKey[key].gone, old)
		}
	}
	for _, now := range f.fresh {
		if key, ok := keyFor(now); ok && !f.linked[now.Node] && byKey[key] != nil {
			byKey[key].fresh = append(byKey[key].fresh, now)
		}
	}
	return all
}

// linkBySite links the only removed node of a bytecode to every added copy of it.
func (f forms) linkBySite() {
	for _, g := range f.groups(func(n form) (formKey, bool) { return n.key, n.key.site != 0 }) {
		if len(g.gone) != 1 {
			continue
		}
		for _, now := range g.fresh {
			f.link(g.gone[0].Node, now.Node)
		}
	}
}

// linkBySurroundings links the nodes that their sites and their users left open.
func (f forms) linkBySurroundings() {
	for _, port := range []string{"stateAfter", "callTarget", "address", "condition", "value"} {
		f.linkPairs(func(n form) (formKey, bool) { return n.keyWith(n.Input(port)) })
	}
	f.linkInOrder()
	f.linkBySite()
	// An unsafe access gains a subject when the compiler finds out what it touches.
	f.linkPairs(func(n form) (formKey, bool) {
		return formKey{sort: n.key.sort, site: n.key.site}, n.key.site != 0
	})
}

func (n form) keyWith(clue *ir.Node) (formKey, bool) {
	if clue == nil {
		return n.key, false
	}
	key := n.key
	key.clue = clue.ID
	return key, true
}

// linkPairs links a removed and an added node that are alone in having their key, unless they
// are known to have different subjects.
func (f forms) linkPairs(keyFor func(form) (formKey, bool)) {
	for _, g := range f.groups(keyFor) {
		if len(g.gone) != 1 || len(g.fresh) != 1 {
			continue
		}
		old := g.gone[0]
		now := g.fresh[0]
		if old.key.subject == now.key.subject || old.key.subject == "" || now.key.subject == "" {
			f.link(old.Node, now.Node)
		}
	}
}

// linkInOrder links like nodes that follow the same anchor, if both graphs have as many of them.
func (f forms) linkInOrder() {
	byDistance := func(a, b form) int { return cmp.Compare(a.distance, b.distance) }
	for _, g := range f.groups(func(n form) (formKey, bool) { return n.keyWith(n.anchor) }) {
		if len(g.gone) != len(g.fresh) {
			continue
		}
		// Without a site, a call may be that of an inlined recursion. Loads can change their order.
		key := g.gone[0].key
		if key.site == 0 && (key.sort == ir.Invokes || key.subject == "" || key.sort == ir.Loads && len(g.gone) > 1) {
			continue
		}
		slices.SortFunc(g.gone, byDistance)
		slices.SortFunc(g.fresh, byDistance)
		for i, old := range g.gone {
			f.link(old.Node, g.fresh[i].Node)
		}
	}
}
