// This file tells of the methods that matter most. A method has the samples of all its compilations,
// of every tier, as a reader thinks of methods. Its calls are those of its hottest compilation.

package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"bgvfs/internal/graal/hotspot"
	"bgvfs/internal/graal/profile"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/lists"
	"bgvfs/internal/parallel"
	"bgvfs/internal/text/plain"
)

// These are the most that the report tells of, and the least percentages that it finds worth telling.
const (
	mostMethods, mostPages, mostLines, mostCalls, mostAllocations = 7, 3, 3, 2, 2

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
	Section
	lacks lacks
	// pages are the compilations to which its entries may lead.
	pages []Lead
}

func (f *finding) leadTo(c *run.Compilation, node int) []Lead {
	if !slices.ContainsFunc(f.pages, func(l Lead) bool { return l.Compilation == c }) {
		return nil
	}
	return leadTo(c, node)
}

// pagesOf returns the compilation to read, and the method's other hot ones.
func (r *reporter) pagesOf(m method) (pages []Lead) {
	pages = leadTo(m.shown, NoNode)
	for _, o := range m.owners {
		if o.Compilation != m.shown && r.shareOf([]profile.Owner{o}).Percent() >= leastOfMethod {
			pages = append(pages, leadTo(o.Compilation, NoNode)...)
		}
	}
	for i, l := range pages {
		if samples := r.counts.ByID[l.Compilation.ID]; samples > 0 {
			pages[i].Share = percent(run.Share{Part: samples, Whole: r.counts.Total})
		}
	}
	return pages[:min(len(pages), mostPages)]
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
		if c.IsDumped() || !r.HasDumps() {
			methods = append(methods, method{name: name, shown: c})
		}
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

func (r *reporter) methodsSection(findings []finding) (s Section) {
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
		s = append(s, f.Section...)
	}
	return s
}

// The columns at which a method's name, and what is said of it, start.
const (
	NameColumn   = 8
	DetailColumn = 16
)

func (r *reporter) examine(ctx context.Context, m method) (finding, error) {
	f := finding{method: m, pages: r.pagesOf(m)}
	f.addFigure(NameColumn, percent(r.shareOf(m.owners)), plain.Join("  ", methodName(m.name), r.remarkOn(m)), leadTo(m.shown, NoNode))
	if err := r.addLines(ctx, &f); err != nil {
		return f, err
	}
	var files []string
	if m.shown != nil && m.shown.HasFinalGraph() {
		files = []string{"code"}
		if m.shown.HasCFG() && r.counts.Tool == profile.Perf {
			files = []string{"asm"}
		}
		before := len(f.Section)
		if err := r.addCalls(ctx, &f); err != nil {
			return f, err
		}
		if len(f.Section) > before {
			files = append(files, "inlining")
		}
	}
	f.lacks.dumps = r.HasDumps() && m.shown != nil && !m.shown.IsDumped()
	allocations, err := r.allocationsIn(ctx, m)
	for _, a := range allocations {
		f.addAllocation(a, "", f.leadTo(a.Compilation, nodeOf(a)))
	}
	if len(files) > 0 && len(allocations) > 0 {
		files = append(files, "summary")
	}
	f.addPath(DetailColumn, cmp.Or(r.pathOf(m.shown, files...), "hot.tsv"), f.pages)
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
