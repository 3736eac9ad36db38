package compare

import (
	"cmp"
	"slices"
	"strings"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/lists"
	"bgvfs/internal/text/row"
)

// This part chooses the few differences that best explain a large Delta. The calls and
// allocations that were added come first. Each other difference is ranked by what it
// is about, so that an added store comes before the edges and frame states that changed because
// of it. Those differences are easiest to read in the phase where they began, so they are taken
// from there if they last to the end.

// Cause is one of the differences that tell most about a Delta. It holds no graph.
type Cause struct {
	Kind                EventKind // Added, Removed or Changed
	Node, Label, Source string    // of the graph after, if it was added, and else of that before
	Key, Old, New       string    // of a change
	Type                string    // of an added allocation
	Target              string    // of an added call
	Frequency           string    // of an added call or allocation, if it is known
	Via                 string    // the user's own frame, if Source lies in the JDK
	// FollowsProfile is set for a branch, a check or a call, which the VM's profile shapes.
	FollowsProfile bool
	// IsEarly says that Node is of the graphs in which the difference began, and not of the last.
	IsEarly bool
}

func causeAt(kind EventKind, n *ir.Node) Cause {
	origin := n.SourceNode()
	return Cause{
		Kind: kind, Node: n.Name(), Label: n.Label(), Source: origin.Source(), Via: origin.Via(),
		FollowsProfile: n.IsBranch() || n.IsGuard() || n.IsDeopt() || n.IsCall() || n.IsCallTarget(),
	}
}

// Details returns the details of the cause's row.
func (c Cause) Details() []row.Detail {
	return []row.Detail{
		{Key: "key", Value: c.Key}, {Key: "a", Value: c.Old}, {Key: "b", Value: c.New},
		{Key: "type", Value: c.Type}, {Key: "freq", Value: c.Frequency}, {Key: "via", Value: c.Via},
	}
}

// weight ranks a difference. A smaller weight explains more.
type weight int

const (
	ofEffect   weight = iota // a node of the control flow, or a guard, comes or goes
	ofValue                  // a floating node comes or goes
	ofProperty               // a property changes in a node that is neither a state nor plumbing
	// The rest usually follow from those above.
	ofPlumbing
	ofEdge
	ofState
)

func weightOfNode(n *ir.Node) weight {
	switch {
	case n.IsState():
		return ofState
	case n.IsPlumbing() || n.IsMergedDeopt() || n.OnlyDescribesDeopts():
		return ofPlumbing
	case n.IsFixed() || n.IsGuard():
		return ofEffect
	}
	return ofValue
}

func weightOfChange(n *ir.Node, d Difference) weight {
	if d.either().kind != property {
		return max(weightOfNode(n), ofEdge)
	}
	return max(weightOfNode(n), ofProperty)
}

// tellingDifferences returns the differences of a changed node that deserve a row. A constant has
// its value in three properties, and rows for all three would crowd out the other causes.
func tellingDifferences(c Change) []Difference {
	raw := slices.IndexFunc(c.Differences, func(d Difference) bool { return d.Key == "rawvalue" })
	if !c.Old.IsConstant() || raw < 0 {
		return c.Differences
	}
	return c.Differences[raw : raw+1]
}

// Causes returns at most limit differences between the last graphs of two compilations, the most
// telling first. If early is not nil, it compares the graphs from which the compilations differ.
func (d *Delta) Causes(limit int, early *Delta) []Cause {
	costs := d.addedCosts()
	var others []Cause
	if early != nil {
		others = early.lastingTo(d).without(costs).ranked(limit)
		for i := range others {
			others[i].IsEarly = true
		}
	}
	if len(others) == 0 && (early == nil || len(costs) == 0) {
		others = d.without(costs).ranked(limit)
	}
	// Costs leave half of the room to the other differences, which may be the reason for them.
	costs = costs[:min(len(costs), max(limit/2, limit-len(others)))]
	causes := append(lists.Map(costs, cost.cause), others...)
	return causes[:min(limit, len(causes))]
}

// withoutMergedIn drops each deoptimization whose check another graph has too, as a cause of a merged one.
func withoutMergedIn(other *ir.Graph, nodes []*ir.Node) []*ir.Node {
	if !slices.ContainsFunc(nodes, (*ir.Node).IsDeopt) {
		return nodes
	}
	type check struct{ reason, source string }
	isMerged := map[check]bool{}
	for _, d := range other.Deopts() {
		if d.Node.IsMergedDeopt() && d.Origin.Source() != "" {
			isMerged[check{d.Reason, d.Origin.Source()}] = true
		}
	}
	return lists.Without(nodes, func(n *ir.Node) bool {
		return n.IsDeopt() && !n.IsMergedDeopt() && slices.ContainsFunc(n.Deopts(), func(d ir.Deopt) bool { return isMerged[check{d.Reason, d.Origin.Source()}] })
	})
}

// ranked returns at most limit differences, the most telling first. Those of
// edges, states and plumbing are given only if there are no others.
func (d *Delta) ranked(limit int) []Cause {
	type candidate struct {
		weight     weight
		kind       EventKind
		node       *ir.Node
		difference Difference
	}
	var candidates []candidate
	for _, n := range withoutMergedIn(d.Before, d.Added) {
		candidates = append(candidates, candidate{weight: weightOfNode(n), kind: Added, node: n})
	}
	for _, n := range withoutMergedIn(d.After, d.Removed) {
		candidates = append(candidates, candidate{weight: weightOfNode(n), kind: Removed, node: n})
	}
	for _, c := range d.Changed {
		for _, difference := range tellingDifferences(c) {
			candidates = append(candidates, candidate{weightOfChange(c.Old, difference), Changed, c.Old, difference})
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return int(a.weight - b.weight) })

	// No kind gets more than half at first, so that many added nodes do not hide the call that they replace.
	turns := map[EventKind]int{}
	var chosen, spare []candidate
	for _, c := range candidates {
		if c.weight > max(ofProperty, candidates[0].weight) {
			break
		}
		// A constant explains a difference only if the control flow is the same.
		if c.node.IsConstant() && candidates[0].weight == ofEffect {
			continue
		}
		turns[c.kind]++
		if turns[c.kind] <= (limit+1)/2 {
			chosen = append(chosen, c)
		} else {
			spare = append(spare, c)
		}
	}
	chosen = append(chosen, spare...)
	chosen = chosen[:min(limit, len(chosen))]
	slices.SortStableFunc(chosen, func(a, b candidate) int { return int(a.weight - b.weight) })

	causes := make([]Cause, len(chosen))
	for i, c := range chosen {
		causes[i] = causeAt(c.kind, c.node)
		if c.kind == Changed {
			causes[i].Key = c.difference.Key
			causes[i].Old = c.difference.Old(d.Before)
			causes[i].New = c.difference.New(d.After)
		}
	}
	return causes
}

// This part finds the calls and allocations that one graph has and another lacks. It counts them
// by their target or type, and does not rely on the pairing of nodes, which can pair two unrelated
// calls or miss a call that only moved. Where a count has grown, the sources and then the pairing
// say which of the nodes are new.

// work is what a call or an allocation does. Only one of its fields is set.
type work struct{ target, javaType string }

// cost is a call or an allocation.
type cost struct {
	work
	node      *ir.Node
	source    string
	frequency float64
}

// site is what the copies of a call or an allocation have in common, as in an unrolled loop.
type site struct {
	work
	source string
}

func (c cost) site() site { return site{c.work, c.source} }

func (c cost) cause() Cause {
	cause := causeAt(Added, c.node)
	cause.Source = c.source
	cause.Type = c.javaType
	cause.Target = c.target
	cause.Frequency = row.Figure(c.frequency)
	return cause
}

func costsOf(g *ir.Graph) (all []cost) {
	for _, call := range g.Calls() {
		all = append(all, cost{work: work{target: call.Target + call.Callee}, node: call.Node, source: call.Node.Source()})
	}
	for _, a := range g.Allocations() {
		all = append(all, cost{work: work{javaType: a.Type}, node: a.Node, source: cmp.Or(a.Object.Source(), a.Node.Source())})
	}
	return all
}

// IsCost reports whether the cause is an added call or allocation.
func (c Cause) IsCost() bool { return c.Target != "" || c.Type != "" }

// Costs returns the calls and allocations of a graph, as if all were added.
func Costs(g *ir.Graph) []Cause { return lists.Map(costsOf(g), cost.cause) }

// Inlined returns the methods of which a graph has inlined some code, as the targets of calls are spelt.
func Inlined(g *ir.Graph) map[string]bool {
	methods := map[string]bool{}
	seen := map[*bgv.Position]bool{}
	for _, n := range g.Nodes {
		for frame := n.Position(); frame != nil && frame.Caller != nil && !seen[frame]; frame = frame.Caller {
			seen[frame] = true
			if frame.Method != nil {
				methods[frame.Method.Text()] = true
			}
		}
	}
	return methods
}

// Shareable returns all calls and allocations that were added, and then those of some other causes
// that lie in a method which both graphs have inlined.
func (d *Delta) Shareable(causes []Cause) []Cause {
	before := methodsIn(d.Before)
	after := methodsIn(d.After)
	return append(lists.Map(d.addedCosts(), cost.cause), lists.Where(causes, func(c Cause) bool {
		method, _, _ := strings.Cut(c.Source, "(")
		return !c.IsCost() && before[method] && after[method]
	})...)
}

func methodsIn(g *ir.Graph) map[string]bool {
	methods := map[string]bool{}
	for line := range linesOf(g, g.Nodes) {
		method, _, _ := strings.Cut(line, "(")
		methods[method] = method != ""
	}
	return methods
}

// addedCosts returns the hottest copy of each added call and allocation, the hottest first.
func (d *Delta) addedCosts() []cost {
	unclaimed := map[work]int{}
	atSite := map[site]int{}
	for _, c := range costsOf(d.Before) {
		unclaimed[c.work]++
		atSite[c.site()]++
	}
	isUnpaired := lists.Set(d.Added)
	costs := costsOf(d.After)
	claim := func(isOld func(cost) bool) {
		costs = slices.DeleteFunc(costs, func(c cost) bool {
			if unclaimed[c.work] == 0 || !isOld(c) {
				return false
			}
			unclaimed[c.work]--
			atSite[c.site()]--
			return true
		})
	}
	claim(func(c cost) bool { return c.source != "" && atSite[c.site()] > 0 })
	claim(func(c cost) bool { return !isUnpaired[c.node] })
	claim(func(cost) bool { return true })

	for i := range costs {
		costs[i].frequency = costs[i].node.Heat().Frequency
	}
	slices.SortStableFunc(costs, func(a, b cost) int { return cmp.Compare(b.frequency, a.frequency) })
	return lists.DistinctBy(costs, cost.site)
}

// without returns the delta less the added nodes that are forms or copies of some costs.
func (d *Delta) without(costs []cost) *Delta {
	isGiven := lists.Set(lists.Map(costs, cost.site))
	repeats := map[*ir.Node]bool{}
	for _, c := range costsOf(d.After) {
		// A commit has a cost for each of its objects, and any of them makes it a repeat.
		repeats[c.node] = repeats[c.node] || isGiven[c.site()]
	}
	rest := *d
	rest.Added = lists.Without(d.Added, func(n *ir.Node) bool { return repeats[n] })
	return &rest
}

// This part decides which differences of an early phase are still there in the last graphs.
// Lowering replaces most nodes, but their replacements keep the source position. So a difference
// lasts if the last graphs differ in a node from the same line, or from a call on that line.

// lastingTo returns the differences that last. It keeps those without a source, as nothing shows
// that they end.
func (d *Delta) lastingTo(last *Delta) *Delta {
	inBefore := slices.Clone(last.Removed)
	inAfter := slices.Clone(last.Added)
	for _, c := range last.Changed {
		inBefore = append(inBefore, c.Old)
		inAfter = append(inAfter, c.New)
	}
	before := linesOf(last.Before, inBefore)
	after := linesOf(last.After, inAfter)
	return &Delta{
		Before: d.Before, After: d.After,
		Added:   lists.Without(d.Added, after.lacks),
		Removed: lists.Without(d.Removed, before.lacks),
		Changed: lists.Without(d.Changed, func(c Change) bool { return before.lacks(c.Old) && after.lacks(c.New) }),
	}
}

// lines is a set of source lines.
type lines map[string]bool

func (l lines) lacks(n *ir.Node) bool {
	line := lineOf(n.Origin())
	return line != "" && !l[line]
}

// linesOf returns the lines in the inlining stacks of some nodes.
func linesOf(g *ir.Graph, nodes []*ir.Node) lines {
	all := lines{}
	seen := map[*bgv.Position]bool{}
	for _, n := range nodes {
		for frame := n.Position(); frame != nil && !seen[frame]; frame = frame.Caller {
			seen[frame] = true
			all[lineOf(g.OriginOf(frame))] = true
		}
	}
	return all
}

func lineOf(origin ir.Origin) string {
	line, _, _ := strings.Cut(origin.Text(), " bci=")
	return line
}
