package compare

import "bgvfs/internal/graal/ir"

// Replacement is a node of the graph after, in the place of one of the graph before.
type Replacement struct{ Old, New *ir.Node }

// Replacements returns what [History] calls "became" and "replaces", for all
// the nodes that a phase removed or added.
func (d *Delta) Replacements(fates []*Fate) (all []Replacement) {
	seen := map[Replacement]bool{}
	add := func(r Replacement) {
		if !seen[r] {
			seen[r] = true
			all = append(all, r)
		}
	}
	for _, f := range fates {
		if f.Next != nil && !sameNode(f.Node, d.After.Node(f.Node.ID)) {
			add(Replacement{f.Node, f.Next.Node})
		}
	}
	for _, c := range d.Changed {
		for _, difference := range c.Differences {
			if r, ok := d.replacementIn(difference); ok {
				add(r)
			}
		}
	}
	return all
}

// replacementIn reads an edge that leads to another node than before.
func (d *Delta) replacementIn(difference Difference) (r Replacement, ok bool) {
	if difference.old == nil || difference.new == nil || difference.new.kind == property {
		return r, false
	}
	r = Replacement{d.Before.Node(difference.old.to), d.After.Node(difference.new.to)}
	if r.Old == nil || r.New == nil {
		return r, false
	}
	isGone := !sameNode(r.Old, d.After.Node(r.Old.ID))
	isNew := !sameNode(d.Before.Node(r.New.ID), r.New)
	switch {
	case r.Old.Allocates(): // its fate tells better
		return r, false
	case difference.new.kind == successor: // a node that only moved up the control flow is no substitute
		return r, isGone && isNew && !r.New.Allocates()
	}
	return r, isGone
}
