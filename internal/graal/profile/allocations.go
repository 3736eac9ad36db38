// This file finds where the bytes that JFR saw were allocated.
//
// JFR takes such a sample when the code calls the VM for more memory. In the interpreter and in the code
// of C1 and C2, the frames of that call are those of the allocation. Graal gives the call the last state
// before it, which is often of another line. So the allocation is the one in the graph that has the
// sample's type and that state.

package profile

import (
	"cmp"
	"context"
	"slices"

	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/lists"
	"bgvfs/internal/source/jfr"
)

// Allocated is the bytes of one type that one method allocated in one line.
type Allocated struct {
	// Owner is the code that allocated most of them. Its Method is set for the interpreter too.
	Owner
	Type string
	// Site is that of the owner.
	Site
	Bytes run.Share
}

// Site is an allocation in some code. What is not known is empty.
type Site struct {
	Line, Via Line
	// Node, Escapes and Cause are as in summary.txt.
	Node, Escapes, Cause string
	// NodeID is that of Node, if there is one.
	NodeID int32
	// Escape says in words what the node of Escapes does with the object, and EscapeLine is where.
	Escape     string
	EscapeLine Line
}

// graphSite is a Site with what a sample must agree with.
type graphSite struct {
	Site
	javaType string
	state    chain
}

type allocationKey struct {
	javaType, method string
	line             Line
}

// allocationTally has the bytes of a key, and those of each owner and site within it.
type allocationTally struct {
	tally
	parts map[Allocated]int
}

// Allocations returns what the program's own threads allocated, most first.
func (p *Profile) Allocations(ctx context.Context) ([]Allocated, error) {
	m, err := p.codeMap(ctx)
	if err != nil {
		return nil, err
	}
	finder := siteFinder{jfrPlacer: &jfrPlacer{code: m}, sites: map[*run.Compilation][]graphSite{}}
	tallies := map[allocationKey]*allocationTally{}
	total := 0
	err = p.eachEvent(ctx, func(e jfr.Event, facts *jfrFacts) error {
		if e.Kind != facts.Allocations {
			return nil
		}
		a, err := finder.find(ctx, e, facts.HasJVMCI || p.vm.HasDumps(), facts.MarksInlining)
		key := allocationKey{a.Type, run.WithoutEntry(a.Name()), a.Line.WithoutFile()}
		if tallies[key] == nil {
			tallies[key] = &allocationTally{parts: map[Allocated]int{}}
		}
		via := a.Via
		if via == (Line{}) && ir.IsPlatformClass(cmp.Or(a.Line.Method, a.Line.File, a.Method)) {
			via = callersVia(e.Stack, a)
		}
		tallies[key].add(int(e.Bytes), via.WithoutFile())
		tallies[key].parts[a] += int(e.Bytes)
		if !a.IsApart() {
			total += int(e.Bytes)
		}
		return err
	})
	var all []Allocated
	for _, t := range tallies {
		all = append(all, t.sum(total))
	}
	slices.SortFunc(all, func(a, b Allocated) int {
		return cmp.Or(b.Bytes.Whole-a.Bytes.Whole, b.Bytes.Part-a.Bytes.Part, compareAllocated(a, b))
	})
	return all, err
}

// callersVia returns the user's line among the frames of a stack that are sound.
func callersVia(stack []jfr.Frame, a Allocated) Line {
	if a.Line != innermostLine(stack) {
		stack = stack[len(innermostCode(stack)):]
	}
	return lists.Find(lists.Map(stack, lineOf), Line.isUsers)
}

func compareAllocated(a, b Allocated) int {
	return cmp.Or(cmp.Compare(a.Method, b.Method), cmp.Compare(a.Type, b.Type), cmp.Compare(a.Line.Text(), b.Line.Text()),
		cmp.Compare(a.ID, b.ID), cmp.Compare(a.Node, b.Node), cmp.Compare(a.Tier, b.Tier), cmp.Compare(a.Via.Text(), b.Via.Text()))
}

// sum prefers a part that has a node, as only that can say why the object was allocated.
func (t *allocationTally) sum(total int) Allocated {
	var parts []Allocated
	for part, bytes := range t.parts {
		part.Bytes.Part = bytes
		parts = append(parts, part)
	}
	if withNodes := lists.Where(parts, func(a Allocated) bool { return a.Node != "" }); len(withNodes) > 0 {
		parts = withNodes
	}
	sum := slices.MaxFunc(parts, func(a, b Allocated) int { return cmp.Or(a.Bytes.Part-b.Bytes.Part, compareAllocated(a, b)) })
	if via := t.mainVia(); via != sum.Via.WithoutFile() {
		sum.Via = via
	}
	sum.Bytes = run.Share{Part: t.amount, Whole: total}
	if sum.IsApart() {
		sum.Bytes.Whole = 0
	}
	return sum
}

type siteFinder struct {
	*jfrPlacer
	sites map[*run.Compilation][]graphSite
}

func (f siteFinder) find(ctx context.Context, e jfr.Event, mayBeOfGraal, marksInlining bool) (Allocated, error) {
	frames := innermostCode(e.Stack)
	switch {
	case ofThread(e.Thread) == Compiler:
		return Allocated{Owner: Owner{Tier: Compiler}}, nil
	case len(frames) == 0:
		return Allocated{Owner: Owner{Tier: Unplaced}, Type: e.Type}, nil
	case marksInlining || !mayBeOfGraal:
		return f.findIn(ctx, e, frames, mayBeOfGraal)
	}
	// Any frame may be that of the compiled method. A graph that has the allocation shows which one is.
	for end := len(e.Stack); end > 0; end-- {
		if found, err := f.findIn(ctx, e, e.Stack[:end], true); err != nil || found.Node != "" {
			return found, err
		}
	}
	return Allocated{Owner: Owner{Tier: Unplaced}, Type: e.Type}, nil
}

// findIn takes the frames of the code that allocated.
func (f siteFinder) findIn(ctx context.Context, e jfr.Event, frames []jfr.Frame, mayBeOfGraal bool) (Allocated, error) {
	root := frames[len(frames)-1]
	found := Allocated{Owner: Owner{Tier: Compiled, Method: f.names.of(root.Method)}, Type: e.Type}
	running := f.running(e, root)
	if root.Type != jfr.Compiled || len(running) == 0 && !mayBeOfGraal {
		found.Line = innermostLine(frames)
		return found, nil
	}
	var candidates []Allocated
	for _, owner := range ownersOf(running) {
		sites, err := f.sitesFitting(ctx, owner, e.Type, frames)
		if err != nil {
			return found, err
		}
		for _, site := range sites {
			candidates = append(candidates, Allocated{Owner: owner, Type: e.Type, Site: site})
		}
	}
	if len(candidates) == 0 && len(running) > 0 { // The code was running, although its graph shows no such allocation.
		candidates = []Allocated{{Owner: commonOwner(ownersOf(running)), Type: e.Type}}
	}
	return found.narrowedTo(candidates), nil
}

// narrowedTo adds what all candidates agree on.
func (a Allocated) narrowedTo(candidates []Allocated) Allocated {
	if len(candidates) == 0 {
		return a
	}
	first := candidates[0]
	owner := commonOwner(lists.Map(candidates, func(c Allocated) Owner { return c.Owner }))
	if owner.Method != "" {
		a.Owner = owner
	}
	switch {
	case slices.ContainsFunc(candidates, func(c Allocated) bool { return c.Line.WithoutFile() != first.Line.WithoutFile() }):
	case a.Compilation != nil: // The candidates are copies of one allocation, as in a loop that is peeled.
		a.Site = first.Site
	default:
		a.Line = first.Line
	}
	return a
}

// sitesFitting returns the allocations in an owner's code that may have given a sample.
func (f siteFinder) sitesFitting(ctx context.Context, owner Owner, javaType string, frames []jfr.Frame) ([]Site, error) {
	if owner.Tier != run.Graal {
		return []Site{{Line: innermostLine(frames)}}, nil
	}
	c := owner.Compilation
	if c == nil || !c.HasFinalGraph() {
		return []Site{{}}, nil
	}
	if _, isKnown := f.sites[c]; !isKnown {
		g, err := c.Last().Load(ctx)
		if err != nil {
			return nil, err
		}
		f.sites[c] = sitesIn(g)
	}
	state := chainOfFrames(frames)
	fitting := lists.Where(f.sites[c], func(s graphSite) bool {
		return s.state == state && (s.javaType == ir.UnknownType || ir.WithoutRunDetails(s.javaType) == ir.WithoutRunDetails(javaType))
	})
	return lists.Map(fitting, func(s graphSite) Site { return s.Site }), nil
}

func sitesIn(g *ir.Graph) []graphSite {
	var chains chainer
	return lists.Map(g.Allocations(), func(a ir.Allocation) graphSite {
		return graphSite{SiteOf(a), a.Type, chains.ofCall(a.Node)}
	})
}

// SiteOf describes an allocation in a graph.
func SiteOf(a ir.Allocation) Site {
	escape := a.Escape()
	return Site{
		Line: ParseLine(a.Object.Source()), Via: ParseLine(a.Object.Via()), Node: a.Node.Name(), NodeID: a.Node.ID, Escapes: escape.Name(), Cause: a.Obstacle(),
		Escape: escape.WayOut(), EscapeLine: ParseLine(escape.Source()),
	}
}
