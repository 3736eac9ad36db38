// This file tells of the methods that matter most. A method has the samples of all its compilations,
// of every tier, as a reader thinks of methods. Its calls are those of its hottest compilation.

package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"bgvfs/internal/graal/asm"
	"bgvfs/internal/graal/hotspot"
	"bgvfs/internal/graal/inlining"
	"bgvfs/internal/graal/profile"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/lists"
	"bgvfs/internal/parallel"
	"bgvfs/internal/text/plain"
)

// These are the most that the report tells of, and the least percentages that it finds worth telling.
const (
	mostMethods, mostLines, mostCalls, mostAllocations = 7, 3, 2, 2

	leastOfMethod, leastOfLine, leastOfCall, leastOfAllocation = 1, 0.5, 1, 2
)

// method is a method, with all its code that has samples.
type method struct {
	name string
	// owners are the hottest first.
	owners []profile.Owner
	// shown is the compilation to read, or nil.
	shown *run.Compilation
}

// finding is what the report says of a method.
type finding struct {
	method
	section
	lacks
}

func methodOf(o profile.Owner) string {
	if o.Compilation != nil && o.Compilation.Unit.Guest {
		return o.Compilation.Name
	}
	return run.WithoutEntry(o.Method)
}

func (r *reporter) hottest(ctx context.Context) ([]finding, error) {
	methods := r.bySamples()
	if r.counts.Total == 0 {
		methods = r.bySize()
	}
	findings, err := parallel.Map(ctx, methods[:min(len(methods), mostMethods)], r.examine)
	for _, f := range findings {
		r.lacks.add(f.lacks)
	}
	return findings, err
}

func (r *reporter) bySamples() (methods []method) {
	latest := r.latestByMethod()
	for name, owners := range lists.Group(r.owners, methodOf) {
		if name == "" || r.shareOf(owners).Percent() < leastOfMethod {
			continue
		}
		slices.SortFunc(owners, func(a, b profile.Owner) int {
			return cmp.Or(r.counts.ByOwner[b]-r.counts.ByOwner[a], cmp.Compare(a.ID, b.ID), cmp.Compare(a.Tier, b.Tier))
		})
		hottest := lists.Find(owners, func(o profile.Owner) bool { return o.Compilation != nil })
		methods = append(methods, method{name, owners, cmp.Or(hottest.Compilation, latest[name])})
	}
	slices.SortFunc(methods, func(a, b method) int {
		return cmp.Or(r.shareOf(b.owners).Part-r.shareOf(a.owners).Part, cmp.Compare(a.name, b.name))
	})
	return methods
}

// latestByMethod returns the last compilation of each method that may have given code.
func (r *reporter) latestByMethod() map[string]*run.Compilation {
	whole := lists.Without(r.compilations, func(c *run.Compilation) bool { return c.Outcome == run.Failed || c.Outcome == run.Unfinished })
	return lists.Index(whole, methodOfCompilation)
}

func methodOfCompilation(c *run.Compilation) string {
	return methodOf(profile.Owner{Method: c.Method, Compilation: c})
}

// bySize is for a run with no profile. The VM compiles a loop for OSR only if it runs long, so such a
// method is known to have been hot.
func (r *reporter) bySize() (methods []method) {
	hasLongLoop := lists.Set(lists.Map(lists.Where(r.compilations, func(c *run.Compilation) bool { return c.Entry != "" }), methodOfCompilation))
	for name, c := range r.latestByMethod() {
		methods = append(methods, method{name: name, shown: c})
	}
	rank := func(m method) []int {
		rank := []int{0, 0, m.shown.Bytes}
		if hasLongLoop[m.name] {
			rank[0] = 1
		}
		if last := m.shown.Last(); last != nil {
			rank[1] = last.Nodes()
		}
		return rank
	}
	slices.SortFunc(methods, func(a, b method) int { return cmp.Or(slices.Compare(rank(b), rank(a)), cmp.Compare(a.name, b.name)) })
	return methods
}

func (r *reporter) methodsSection(findings []finding) (s section) {
	switch {
	case len(findings) == 0 && r.counts.Total > 0:
		s.add(0, fmt.Sprintf("No compiled method has %d%% of the samples. See hot.tsv", leastOfMethod))
	case len(findings) == 0:
	case r.counts.Total > 0:
		s.add(0, "Hottest methods, each with what was inlined into it")
	default:
		s.add(0, "There is no profile, so these need not be the hottest: methods with long loops, and then the largest")
	}
	for _, f := range findings {
		s = append(s, f.section...)
	}
	return s
}

// The columns at which a method's name, and what is said of it, start.
const (
	nameColumn   = 8
	detailColumn = 16
)

func (r *reporter) examine(ctx context.Context, m method) (finding, error) {
	f := finding{method: m}
	f.addFigure(nameColumn, percent(r.shareOf(m.owners)), plain.Join("  ", methodName(m.name), r.remarkOn(m)))
	if err := r.addLines(ctx, &f); err != nil {
		return f, err
	}
	var files []string
	if m.shown != nil && m.shown.HasFinalGraph() {
		files = []string{"code"}
		if m.shown.HasCFG() && r.counts.Tool == "perf" {
			files = []string{"asm"}
		}
		f.lacks.machineCode = !m.shown.HasCFG()
		before := len(f.section)
		if err := r.addCalls(ctx, &f); err != nil {
			return f, err
		}
		if len(f.section) > before {
			files = append(files, "inlining")
		}
	}
	f.lacks.dumps = r.HasDumps() && m.shown != nil && !m.shown.IsDumped()
	allocations, err := r.allocationsIn(ctx, m)
	for _, a := range allocations {
		f.addAllocation(a, "")
	}
	if len(files) > 0 && len(allocations) > 0 {
		files = append(files, "summary")
	}
	f.addPath(detailColumn, cmp.Or(r.pathOf(m.shown, files...), "hot.tsv"))
	return f, err
}

// remarkOn says what is unusual in how a method ran.
func (r *reporter) remarkOn(m method) string {
	all := r.shareOf(m.owners).Part
	inC1 := r.shareOf(lists.Where(m.owners, func(o profile.Owner) bool { return o.Tier == hotspot.C1 })).Part
	switch {
	case all == 0 && m.shown.Last() != nil:
		return "(" + counted(m.shown.Last().Nodes(), "node") + ")"
	case all == 0 && m.shown.Bytes > 0:
		return "(" + counted(m.shown.Bytes, "byte") + " of code)"
	case all == 0 || 4*inC1 < all:
		return ""
	case 10*inC1 > 9*all:
		return "(nearly all in C1's slower code)"
	}
	return "(" + percent(run.Share{Part: inC1, Whole: all}) + " of that in C1's slower code)"
}

// pathOf returns some of a compilation's files, or else its method's story, or "".
func (r *reporter) pathOf(c *run.Compilation, files ...string) string {
	switch {
	case c == nil || r.MethodDir(c.Name) == "":
		return ""
	case len(files) == 0 || r.CompilationDir(c) == "":
		return r.MethodDir(c.Name) + "/story.txt"
	case len(files) == 1:
		return r.CompilationDir(c) + "/" + files[0] + ".txt"
	}
	return r.CompilationDir(c) + "/{" + strings.Join(files, ",") + "}.txt"
}

// addLines adds a method's hottest lines. What a line of the user's has inlined from the platform counts as that line.
func (r *reporter) addLines(ctx context.Context, f *finding) error {
	var parts []profile.HotLine
	for _, owner := range f.owners {
		if owner.Compilation != nil && r.shareOf([]profile.Owner{owner}).Percent() < leastOfLine/10 {
			continue // Its few samples are not worth a disassembly.
		}
		lines, err := r.counts.LinesOf(ctx, owner)
		if err != nil {
			return err
		}
		hasPlace := func(l profile.HotLine) bool {
			return l.Line != profile.Line{} || l.Offset >= 0 && l.Compilation == f.shown
		}
		parts = append(parts, lists.Where(lines, hasPlace)...)
	}
	mostFirst := func(a, b profile.HotLine) int {
		return cmp.Or(b.Samples-a.Samples, cmp.Compare(a.Line.Text(), b.Line.Text()), cmp.Compare(a.Via.Text(), b.Via.Text()))
	}
	var lines []profile.HotLine
	for _, same := range lists.Group(parts, func(l profile.HotLine) profile.Line { return cmp.Or(l.Via, l.Line).WithoutFile() }) {
		sum := slices.MinFunc(same, mostFirst)
		sum.Samples = lists.Sum(same, func(l profile.HotLine) int { return l.Samples })
		lines = append(lines, sum)
	}
	slices.SortFunc(lines, mostFirst)
	for _, l := range lines[:min(len(lines), mostLines)] {
		text := cmp.Or(where(l.Line, l.Via), "instructions that have no line, most at "+asm.OffsetText(l.Offset))
		if share := (run.Share{Part: l.Samples, Whole: r.counts.Total}); share.Percent() >= leastOfLine {
			f.addFigure(detailColumn, percent(share), text)
		}
	}
	return nil
}

// hotCall is a call that remains, with what is known of its cost.
type hotCall struct {
	*inlining.Site
	via    profile.Line
	within run.Share
	// around is the samples of its block.
	around int
}

func (r *reporter) addCalls(ctx context.Context, f *finding) error {
	tree, err := inlining.Of(ctx, f.shown)
	if err != nil {
		return err
	}
	calls, err := r.hotCallsIn(ctx, f.shown, tree)
	f.lacks.positions = !tree.HasPositions && !f.shown.Unit.Guest
	for _, call := range calls[:min(len(calls), mostCalls)] {
		verb := "calls "
		if call.within.Whole > 0 {
			verb = "is within its call of "
		}
		text := verb + callee(call.Callee) + at(profile.ParseLine(call.Source), call.via)
		f.addFigure(detailColumn, percent(call.within), plain.Join("; ", text, whyNotInlined(call.Site)))
		f.lacks.reasons = f.lacks.reasons || len(call.Reasons) == 0 && !r.PrintsInlining && !f.shown.Unit.Guest
	}
	return err
}

// hotCallsIn goes by the time within a call, which JFR tells. It falls back on perf's samples around
// the call, and then on whether the call is in a loop.
func (r *reporter) hotCallsIn(ctx context.Context, c *run.Compilation, tree inlining.Tree) (calls []hotCall, err error) {
	shares, err := profile.SharesOf(ctx, c)
	if err != nil {
		return nil, err
	}
	g, err := c.Last().Load(ctx)
	if err != nil {
		return nil, err
	}
	tree.Walk(func(s *inlining.Site, _ int) {
		if s.Call == nil {
			return
		}
		call := hotCall{Site: s, via: profile.ParseLine(g.Node(s.Call.ID).Via())}
		isHot := s.Call.Heat.Depth > 0 && s.Call.Heat.Frequency > 1
		if r.counts.Total > 0 && shares != nil {
			call.within = shares.Within(s.Call.ID)
			call.around = shares.Around(s.Call.ID)
			isHot = cmp.Or(call.within, run.Share{Part: call.around, Whole: r.counts.Total}).Percent() >= leastOfCall
		}
		if isHot {
			calls = append(calls, call)
		}
	})
	slices.SortStableFunc(calls, func(a, b hotCall) int {
		return cmp.Or(b.within.Part-a.within.Part, b.around-a.around, cmp.Compare(b.Call.Heat.Frequency, a.Call.Heat.Frequency))
	})
	return lists.DistinctBy(calls, func(c hotCall) string { return c.Source }), nil
}

// allocationsIn returns the largest allocations of a method. With no sample of any, it returns those in loops.
func (r *reporter) allocationsIn(ctx context.Context, m method) (all []profile.Allocated, err error) {
	if len(r.allocations) > 0 || m.shown == nil || !m.shown.HasFinalGraph() {
		return r.largestIn(m), nil
	}
	g, err := m.shown.Last().Load(ctx)
	if err != nil {
		return nil, err
	}
	for _, a := range g.Allocations() {
		if a.Node.Heat().Depth > 0 {
			all = append(all, profile.Allocated{Type: a.Type, Site: profile.SiteOf(a)})
		}
	}
	all = lists.DistinctBy(all, func(a profile.Allocated) string { return a.Type + a.Line.Text() })
	return all[:min(len(all), mostAllocations)], nil
}

func (r *reporter) large() []profile.Allocated {
	return lists.Where(r.allocations, func(a profile.Allocated) bool {
		return !a.IsApart() && a.Bytes.Percent() >= leastOfAllocation && r.Shows(r.VM, a.Compilation)
	})
}

func (r *reporter) largestIn(m method) []profile.Allocated {
	own := lists.Where(r.large(), func(a profile.Allocated) bool { return methodOf(a.Owner) == m.name })
	return own[:min(len(own), mostAllocations)]
}

func (s *section) addAllocation(a profile.Allocated, method string) {
	text := "allocates " + brief(a.Type) + " in a loop"
	if a.Bytes.Whole > 0 {
		text = "of the allocated bytes: " + brief(a.Type)
	}
	if a.Line == (profile.Line{}) {
		text = plain.Join(" in ", text, method)
	} else {
		text += at(a.Line, a.Via)
	}
	s.addFigure(detailColumn, percent(a.Bytes), plain.Join("; ", text, whyAllocated(a.Site)))
}

// otherAllocations has those of the few largest allocations that stand under none of the methods.
func (r *reporter) otherAllocations(told []finding) (s section) {
	const most = 3
	large := r.large()
	for _, a := range large[:min(len(large), most)] {
		if slices.ContainsFunc(told, func(f finding) bool { return slices.Contains(r.largestIn(f.method), a) }) {
			continue
		}
		if len(s) == 0 {
			s.add(0, "Large allocations in other methods")
		}
		s.addAllocation(a, methodName(a.Method))
		s.addPath(detailColumn, cmp.Or(r.pathOf(a.Compilation, "summary"), "allocations.tsv"))
	}
	return s
}
