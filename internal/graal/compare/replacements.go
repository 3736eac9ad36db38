package compare

import (
	"cmp"
	"slices"

	"github.com/zeebo/xxh3"

	"bgvfs/internal/graal/ir"
	"bgvfs/internal/lists"
)

// This part decides which node took the place of which, for histories and for the page. Graal
// does not record that, so it is inferred, and a node gets no replacement where the evidence is
// ambiguous. A replacement always has the same sort of effect as the node that it replaces.
//
// There are three sources of evidence. Allocations have their fates (fates.go). Stores, loads,
// calls and guards are recognised by what they do and where, as forms. Any other value is
// replaced by what its surviving users now have at the same input, which this part finds.

// Replacement is a node of the graph after, in the place of one of the graph before.
type Replacement struct{ Old, New *ir.Node }

// Replacements returns what [History] calls "became" and "replaces", for all the nodes that a phase
// removed. It includes allocations only as far as their fates are given.
func Replacements(before, after *ir.Graph, fates []*Fate) []Replacement {
	l := linker{before: before, after: after, known: map[Replacement]bool{}, linked: map[*ir.Node]bool{}}
	for _, f := range fates {
		if f.Outcome == Became && onlyIn(f.Node, after) {
			l.link(f.Node, f.Next.Node)
		}
	}
	gone := nodesOnlyIn(before, after)
	if len(gone) == 0 {
		return l.all
	}
	forms := forms{&l, formsOf(gone, before), formsOf(nodesOnlyIn(after, before), after)}
	forms.linkBySite()
	l.linkByUsers(gone)
	forms.linkBySurroundings()
	forms.linkTwins()
	return l.all
}

// onlyIn reports whether n is part of its own graph's program, and not of the other graph's.
func onlyIn(n *ir.Node, other *ir.Graph) bool {
	if n == nil {
		return false
	}
	counterpart := other.Node(n.ID)
	return (!sameNode(n, counterpart) || counterpart.IsDetached()) && !n.IsDetached()
}

func nodesOnlyIn(g, other *ir.Graph) []*ir.Node {
	return lists.Where(g.Nodes, func(n *ir.Node) bool { return onlyIn(n, other) })
}

// linker collects the replacements between two graphs.
type linker struct {
	before, after *ir.Graph
	all           []Replacement
	known         map[Replacement]bool
	linked        map[*ir.Node]bool // of both graphs
}

func (l *linker) link(old, now *ir.Node) {
	if r := (Replacement{old, now}); !l.known[r] {
		l.known[r] = true
		l.linked[old] = true
		l.linked[now] = true
		l.all = append(l.all, r)
	}
}

// linkByUsers links each node that has no replacement yet to what its users now use.
func (l *linker) linkByUsers(gone []*ir.Node) {
	open := map[*ir.Node]bool{}
	for _, n := range gone {
		open[n] = !l.linked[n] && !n.Allocates()
	}
	for _, user := range l.before.Nodes {
		counterpart := l.after.Node(user.ID)
		if !sameNode(user, counterpart) || sameIDs(user.Inputs, counterpart.Inputs) || isInverted(user, counterpart) {
			continue
		}
		for _, r := range l.exchangedInputs(user, counterpart) {
			if !open[r.Old] || r.New == nil {
				continue
			}
			if now := l.substitute(r.Old, r.New); now != nil {
				l.link(r.Old, now)
			}
		}
	}
}

// isInverted reports whether a branch or a guard now expects the opposite of its condition.
func isInverted(old, now *ir.Node) bool {
	if old.Text("negated") != now.Text("negated") {
		return true
	}
	was := slices.Concat(old.Successors...)
	is := slices.Concat(now.Successors...)
	return len(was) == 2 && len(is) == 2 && (was[0] == is[1] || was[1] == is[0])
}

// exchangedInputs returns the inputs of a user that differ between two graphs, each with the node
// that is now in its slot. It leaves out the ports whose inputs were rearranged.
func (l *linker) exchangedInputs(old, now *ir.Node) (exchanged []Replacement) {
	for _, port := range old.Class.Inputs {
		was := old.InputIDs(port.Name)
		is := now.InputIDs(port.Name)
		switch port.Name {
		case "x":
			was, is = operands(old, now)
		case "y", "ends", "anchor", "lastLocationAccess":
			// The operand y goes with x. The other ports only say what comes before the user.
			continue
		}
		if len(was) != len(is) || isRearranged(was, is) || old.JoinsMemoryStates() {
			continue
		}
		for i := range was {
			if was[i] != is[i] {
				exchanged = append(exchanged, Replacement{l.before.Node(was[i]), l.after.Node(is[i])})
			}
		}
	}
	return exchanged
}

// operands returns the operands x and y of a node in both graphs, in corresponding order. Graal
// swaps the operands of a commutative operation, so an operand that stayed must show the order.
// If both are new, their order is known only for the few operations that do not commute.
func operands(old, now *ir.Node) (was, is []int32) {
	was = slices.Concat(old.InputIDs("x"), old.InputIDs("y"))
	is = slices.Concat(now.InputIDs("x"), now.InputIDs("y"))
	switch {
	case len(was) != 2 || len(is) != 2 || was[0] == is[0] || was[1] == is[1]:
		return was, is
	case was[0] == is[1] || was[1] == is[0]:
		return was, []int32{is[1], is[0]}
	case old.KeepsOperandOrder():
		return was, is
	}
	return nil, nil
}

// isRearranged reports whether a node has left one slot of a list and come to another.
func isRearranged(was, is []int32) bool {
	left := map[int32]bool{}
	for i, id := range was {
		if id >= 0 && id != is[i] {
			left[id] = true
		}
	}
	for i, id := range is {
		if id != was[i] && left[id] {
			return true
		}
	}
	return false
}

// substitute returns the node that replaces old, given that a user of old now uses another node.
// It returns nil if that node does something else.
func (l *linker) substitute(old, used *ir.Node) *ir.Node {
	sort := old.Sort()
	if sort == ir.Loads || sort == ir.Creates {
		used = used.Unconverted()
	}
	isSame := used.Sort() == sort
	switch sort {
	case ir.Stores, ir.Invokes:
		// The users of a store only follow it, and the result of an inlined call is not that call.
		isSame = false
	case ir.Loads:
		isSame = isSame && (old.Subject() == used.Subject() || old.Subject() == "" || used.Subject() == "")
	case ir.Checks:
		// A lowered guard is the Begin of the branch on which its condition holds.
		isSame = isSame || used.IsBegin() && onlyIn(used, l.before) && isLoweredGuard(used, old)
	case ir.Describes:
		isSame = isSame && old.Text("bci") == used.Text("bci") && old.Text("code") == used.Text("code")
	case ir.Computes:
		// What was anchored at a removed Begin moves up to an earlier Begin.
		isSame = isSame && !old.IsBegin() && !used.IsBegin()
	case ir.Creates:
	}
	if !isSame {
		return nil
	}
	return used
}

// isLoweredGuard reports whether a Begin follows a branch on the condition of a guard.
func isLoweredGuard(begin, guard *ir.Node) bool {
	return slices.ContainsFunc(begin.Usages(), func(u ir.Usage) bool {
		return u.Successor && slices.Equal(u.By.InputIDs("condition"), guard.InputIDs("condition"))
	})
}

// This part recognises a store, load, call or guard in its next form. The removed and the added
// nodes are put into groups that have the same sort of effect, subject and inlining stack. A group
// with a single removed node is settled by that alone. Copies of one bytecode, and all nodes of a
// dump without positions, are told apart by what they share with their next form: a state, an
// input, or their place after a node that is in both graphs.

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

// This part follows a load or store that was removed because it repeats another. Loop peeling
// copies an access, and a later phase finds that both copies touch the same address. Two accesses
// are twins if they have the same bytecode and subject, and compute their address in the same way.

// maxAddressDepth bounds how far the computations of two addresses are compared.
const maxAddressDepth = 5

type twinKey struct {
	formKey
	address uint64
}

// linkTwins links each open access to its twin, or to what its twin became.
func (f forms) linkTwins() {
	wanted := map[formKey]bool{}
	for _, old := range f.gone {
		if !f.linked[old.Node] && old.key.site != 0 && (old.key.sort == ir.Loads || old.key.sort == ir.Stores) {
			wanted[old.key] = true
		}
	}
	if len(wanted) == 0 {
		return
	}
	became := lists.Index(f.all, func(r Replacement) *ir.Node { return r.Old })
	remaining := map[twinKey]*ir.Node{}
	for _, n := range f.before.Nodes {
		now := became[n].New
		if now == nil && !n.IsDetached() && !onlyIn(n, f.after) {
			now = f.after.Node(n.ID)
		}
		if key := keyOf(n); now != nil && wanted[key] {
			remaining[twinKey{key, addressOf(n)}] = now
		}
	}
	for _, old := range f.gone {
		if now := remaining[twinKey{old.key, addressOf(old.Node)}]; now != nil && !f.linked[old.Node] {
			f.link(old.Node, now)
		}
	}
}

// addressOf returns a hash of the address that an access touches.
func addressOf(access *ir.Node) (sum uint64) {
	for _, port := range []string{"object", "array", "index", "offset", "address"} {
		sum = mix(sum, valueHash(access.Input(port), maxAddressDepth))
	}
	return sum
}

// valueHash returns a hash that is equal for values that differ only in casts.
func valueHash(n *ir.Node, depth int) uint64 {
	for range maxAddressDepth {
		if n.IsCast() {
			n = n.Input("object")
		}
	}
	if n == nil {
		return 0
	}
	if depth == 0 || !n.IsAddressArithmetic() {
		return mix(1, uint64(n.ID))
	}
	sum := xxh3.HashString(n.ClassName())
	for _, port := range []string{"base", "offset", "x", "y", "value"} {
		sum = mix(sum, valueHash(n.Input(port), depth-1))
	}
	return sum
}
