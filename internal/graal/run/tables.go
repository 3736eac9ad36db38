package run

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"

	"bgvfs/internal/graal/compare"
	"bgvfs/internal/lists"
	"bgvfs/internal/parallel"
	"bgvfs/internal/text/row"
)

// CompilationsTable returns compilations.tsv, which has a row for each compilation.
func CompilationsTable(ctx context.Context, r *Run) ([]byte, error) {
	header := row.Append(nil, "run", "method", "id", "nth", "graphs", "peak", "nodes", "calls", "allocs", "boxes", "deopts", "path",
		"tier", "outcome", "bytes", "traps", "compiler", "ms", "samples", "share")
	rows, err := parallel.Map(ctx, slices.Concat(r.Compilations, r.Logged), compilationRow)
	if err != nil {
		return nil, err
	}
	return slices.Concat(slices.Insert(rows, 0, header)...), nil
}

func compilationRow(ctx context.Context, c *Compilation) ([]byte, error) {
	measured, err := c.measure(ctx)
	if err != nil {
		return nil, err
	}
	const figures = 6
	ofIR := make([]string, figures)
	if last := c.Last(); last != nil {
		ofIR = numbers(c.peak(), last.Nodes(), measured.Calls, measured.Allocs, measured.Boxes, measured.Deopts)
	}
	fields := slices.Concat([]string{c.VM.Run, c.Method, c.ID}, numbers(c.Nth, len(c.Graphs)), ofIR)
	traps := ""
	if count, ok := c.Traps(); ok {
		traps = strconv.Itoa(count)
	}
	share, err := c.Share(ctx)
	further := []string{c.TierText(), c.Outcome.Text(), row.UnlessZero(measured.codeBytes), traps, c.Compiler, c.Took.text(), share.partText(), share.Text()}
	return row.AppendWithPath(nil, fields, c.Path, further...), err
}

func (c *Compilation) peak() (nodes int) {
	for _, g := range c.Phases {
		nodes = max(nodes, g.Nodes())
	}
	return nodes
}

func numbers(values ...int) []string { return lists.Map(values, strconv.Itoa) }

// FailedCheck is a row of deopts.tsv. Deoptimized is of the Last compilation in which the check failed.
type FailedCheck struct {
	Deoptimized
	Last         *Compilation
	Compilations int
}

// FailedChecks returns the checks that failed in some compilations, which are in order. The most frequent comes first.
func FailedChecks(ctx context.Context, all []*Compilation) ([]FailedCheck, error) {
	explained, err := parallel.Map(ctx, all, func(ctx context.Context, c *Compilation) ([]Deoptimized, error) {
		return c.Deoptimizations(ctx)
	})
	if err != nil {
		return nil, err
	}
	var failures []FailedCheck
	for i, c := range all {
		for _, d := range explained[i] {
			failures = append(failures, FailedCheck{d, c, 1})
		}
	}
	checks := addUp(failures)
	slices.SortStableFunc(checks, func(a, b FailedCheck) int { return cmp.Compare(b.Times, a.Times) })
	return checks, nil
}

// DeoptsTable returns deopts.tsv, which has a row for each check that failed.
func DeoptsTable(ctx context.Context, r *Run) ([]byte, error) {
	checks, err := FailedChecks(ctx, r.All())
	if err != nil {
		return nil, err
	}
	text := row.Append(nil, "times", "run", "method", "reason", "source", "test", "compilations", "id", "debugId", "path",
		"java", "via", "resumes", "action")
	for _, c := range checks {
		fields := []string{strconv.Itoa(c.Times), c.Last.VM.Run, c.Last.Method, c.Reason, c.Source, c.Test, strconv.Itoa(c.Compilations), c.Last.ID, row.UnlessZero(c.DebugID)}
		text = row.AppendWithPath(text, fields, c.Last.Path, c.Java, c.Via, c.Resumes(), c.Action)
	}
	return text, nil
}

// addUp joins the failures of one check over the compilations of its method, because a check that
// fails again after each recompilation is what a user looks for. The check is known by its reason and
// source. If it has no source, the point at which the interpreter resumes stands for that.
func addUp(failures []FailedCheck) (checks []FailedCheck) {
	type identity struct {
		method                             MethodKey
		reason, source, java, via, resumes string
	}
	rows := map[identity]int{}
	for _, f := range failures {
		key := identity{f.Last.MethodInVM(), f.Reason, f.Source, f.Java, f.Via, f.Resumes()}
		index, known := rows[key]
		if !known {
			rows[key] = len(checks)
			checks = append(checks, f)
			continue
		}
		earlier := checks[index]
		f.Times += earlier.Times
		f.Compilations = earlier.Compilations
		if f.Last != earlier.Last {
			f.Compilations++
		}
		checks[index] = f
	}
	return checks
}

// phaseTotals sums the changes that a phase made, over all the graphs with its title.
type phaseTotals struct {
	title          string
	times, changed int
	added, removed int
	worst          *Graph // worst is the graph that grew most, or nil if none grew.
	worstGrowth    int
}

func (p *phaseTotals) add(g *Graph, effect compare.Effect) {
	p.times++
	if effect != (compare.Effect{}) {
		p.changed++
	}
	p.added += effect.Added
	p.removed += effect.Removed
	if growth := effect.Added - effect.Removed; growth > p.worstGrowth {
		p.worst = g
		p.worstGrowth = growth
	}
}

func (p *phaseTotals) growth() int { return p.added - p.removed }

// totalsByPhase returns the totals of each phase. The phase that grew graphs most comes first.
func totalsByPhase(ctx context.Context, all []*Compilation) ([]*phaseTotals, error) {
	effects, err := parallel.Map(ctx, all, effectsOf)
	if err != nil {
		return nil, err
	}
	byTitle := map[string]*phaseTotals{}
	for i, c := range all {
		for step, effect := range effects[i] {
			g := &c.Phases[step]
			if byTitle[g.Title()] == nil {
				byTitle[g.Title()] = &phaseTotals{title: g.Title()}
			}
			byTitle[g.Title()].add(g, effect)
		}
	}
	return slices.SortedFunc(maps.Values(byTitle), func(a, b *phaseTotals) int {
		return cmp.Or(cmp.Compare(b.growth(), a.growth()), cmp.Compare(a.title, b.title))
	}), nil
}

// PhasesTable returns phases.tsv, which has a row for each title of a phase.
func PhasesTable(ctx context.Context, r *Run) ([]byte, error) {
	phases, err := totalsByPhase(ctx, r.Compilations)
	if err != nil {
		return nil, err
	}
	text := row.Append(nil, "phase", "times", "changed", "added", "removed", "growth", "worst")
	for _, p := range phases {
		worst := ""
		if p.worst != nil {
			worst = p.worst.Path()
		}
		fields := slices.Concat([]string{p.title}, numbers(p.times, p.changed, p.added, p.removed, p.growth()))
		text = row.AppendWithPath(text, fields, worst)
	}
	return text, nil
}
