package methodview

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"bgvfs/fs/internal/ahead"
	"bgvfs/fs/internal/tree"
	"bgvfs/internal/graal/compare"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/listing"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/lists"
	"bgvfs/internal/text/names"
)

// This file has phases/, with the code of each graph of a compilation and the differences
// between those listings.
//
// Most phases change nothing. So one pass over the graphs, the survey, finds those that
// differ from the graph before. Only these are rendered, and the others show the same
// bytes. The survey renders nothing itself, and so a listing of the directory stays quick.

// phasesKey names the graphs of a compilation at one time.
type phasesKey struct {
	key
	first, last int
}

func (m *listed) phasesKey() phasesKey { return phasesKey{m.key, m.Phases[0].Number, m.Last().Number} }

// survey is what one pass over a compilation's graphs finds.
type survey struct{ steps []compare.Step }

// survey returns the compilation's survey. If that must be made, and found is not nil, then
// found is called with each graph that is its own origin.
func (m *listed) survey(ctx context.Context, found func(position int, g *ir.Graph)) (*survey, error) {
	return m.index.caches.surveys.GetContext(ctx, m.phasesKey(), func(ctx context.Context) (*survey, int, error) {
		steps, err := compare.Timeline(ctx, m.PhasesToCompare(), found)
		const bytesPerStep = 100
		return &survey{steps}, bytesPerStep * len(steps), err
	})
}

func (c compilation) timeline(ctx context.Context) ([]byte, error) {
	s, err := c.awaitSurvey(ctx)
	if err != nil {
		return nil, err
	}
	return compare.TimelineText(s.steps), nil
}

// cachedOfPhase returns a file that is made of the graph at a position, and of those before it.
func (m *listed) cachedOfPhase(ctx context.Context, position int, suffix string, render func(context.Context) ([]byte, error)) ([]byte, error) {
	phase := m.Phases[position]
	return m.index.caches.files.Get(ctx, suffix, phase.Source.Serial()+uint64(phase.Number), render)
}

// code returns the listing of the graph at a position. The caller passes the graph if it
// has it at hand, and otherwise nil.
func (m *listed) code(ctx context.Context, position int, g *ir.Graph) ([]byte, error) {
	return m.cachedOfPhase(ctx, position, codeSuffix, func(ctx context.Context) (text []byte, err error) {
		if g == nil {
			if g, err = m.Phases[position].Load(ctx); err != nil {
				return nil, err
			}
		}
		return listing.Text(g), nil
	})
}

// hasDiff reports whether the graph at a position differs from one before it.
func (s *survey) hasDiff(position int) bool {
	return position > 0 && s.steps[position].Origin == position
}

// diff returns the unified diff of the listing at a position against the listing before.
func (m *listed) diff(ctx context.Context, s *survey, position int) ([]byte, error) {
	if !s.hasDiff(position) {
		return nil, nil
	}
	return m.cachedOfPhase(ctx, position, diffSuffix, func(ctx context.Context) ([]byte, error) {
		before, err := m.code(ctx, s.steps[position-1].Origin, nil)
		if err != nil {
			return nil, err
		}
		after, err := m.code(ctx, position, nil)
		if err != nil || bytes.Equal(before, after) {
			return nil, err
		}
		old := string(before)
		edits := udiff.Lines(old, string(after))
		text, err := udiff.ToUnified(m.stem(position-1)+codeSuffix, m.stem(position)+codeSuffix, old, edits, udiff.DefaultContextLines)
		return []byte(text), err
	})
}

const (
	codeSuffix = ".txt"
	diffSuffix = ".diff"
)

// stem returns the name of a graph's files without their suffix, such as "003-After_parsing".
func (m *listed) stem(position int) string {
	stem := fmt.Sprintf("%03d", position)
	if slug := names.Slug(m.Phases[position].Title()); slug != "" {
		return stem + "-" + slug
	}
	return stem
}

// phasesDir has two slots for each graph: that of its code, and then that of its diff.
type phasesDir struct{ compilation compilationDir }

func (d phasesDir) At(ctx context.Context, slot int) (tree.Entry, error) {
	c, err := d.compilation.current(ctx)
	if err != nil {
		return tree.Entry{}, err
	}
	position := slot / 2
	isDiff := slot%2 == 1
	if position >= len(c.Phases) {
		return tree.Entry{}, io.EOF
	}
	file := ofCurrent(d.compilation, func(c compilation, ctx context.Context) (tree.Content, error) {
		text, err := c.phaseText(ctx, position, isDiff)
		return phaseContent{text, c.listed}, err
	})
	entry := c.marked(tree.Entry{Slot: slot, File: file})
	if c.mayChange() {
		// The graphs of callees stand for the phases until the compiled graph itself is dumped.
		entry.Version = mayGo
	}
	if !isDiff {
		entry.Name = c.stem(position) + codeSuffix
		return entry, nil
	}
	s, err := c.awaitSurvey(ctx)
	if err != nil {
		return tree.Entry{}, err
	}
	entry.Name = c.stem(position) + diffSuffix
	entry.Hidden = !s.hasDiff(position)
	return entry, nil
}

func (d phasesDir) Lookup(ctx context.Context, name string) (tree.Entry, error) {
	digits := name[:max(0, strings.IndexAny(name, "-."))]
	position, err := strconv.ParseUint(digits, 10, 30)
	if err != nil {
		return tree.Entry{}, fs.ErrNotExist
	}
	slot := 2 * int(position)
	if strings.HasSuffix(name, diffSuffix) {
		slot++
	}
	return entryNamed(ctx, d, slot, name)
}

func (m *listed) phaseText(ctx context.Context, position int, isDiff bool) ([]byte, error) {
	if position >= len(m.Phases) {
		return nil, fs.ErrNotExist
	}
	s, err := m.awaitSurvey(ctx)
	if err != nil {
		return nil, err
	}
	if isDiff {
		return m.diff(ctx, s, position)
	}
	return m.code(ctx, s.steps[position].Origin, nil)
}

// compilations renders whole compilations ahead of a reader, such as grep -r, who reads in
// phases/ of one compilation after another. Listing a directory starts no such work, and
// nor does reading only the final code of each method.
var compilations = &ahead.Series[*Index]{
	Progress:  func(x *Index) *ahead.Progress { return &x.progress },
	Following: func(*Index) *Index { return nil },
	Costs: func(x *Index) (int, func(int) int) {
		return len(x.walk), func(n int) int { return x.walk[n].nodes() }
	},
	Window: func(x *Index) int {
		// A node takes some tens of bytes in a listing, so the plan fits into the cache many times.
		const budgetPerNode = 256
		_, budget := x.caches.cache.Usage()
		return int(budget / budgetPerNode)
	},
	Render: func(x *Index, n, _ int) { x.walk[n].renderAhead() },
	Batch:  1,
}

func (m *listed) nodes() int { return lists.Sum(m.Phases, run.Graph.Nodes) }

// renderAhead puts the compilation's files into the cache. It renders each listing while
// the survey has the graph at hand, so that no graph is decoded twice. It drops errors, as
// the reader meets them again.
func (m *listed) renderAhead() {
	if m.Last() == nil {
		return
	}
	ctx := context.Background()
	s, err := m.survey(ctx, func(position int, g *ir.Graph) { _, _ = m.code(ctx, position, g) })
	if err != nil {
		return
	}
	for _, name := range lastGraphFiles {
		_, _ = m.openOfLastGraph(ctx, name)
	}
	_, _ = m.inlining(ctx)
	for position := range m.Phases {
		_, _ = m.diff(ctx, s, position)
	}
}

// awaitSurvey returns the survey. While another goroutine is making it, awaitSurvey renders
// other planned compilations instead of waiting. If the compilation itself is still waiting for a
// worker, awaitSurvey renders it, as a survey alone would leave each graph to be decoded again.
func (m *listed) awaitSurvey(ctx context.Context) (*survey, error) {
	compilations.Help(m.index, func() bool {
		return ctx.Err() == nil && (m.index.progress.Awaits(m.position) || m.index.caches.surveys.Loading(m.phasesKey()))
	})
	return m.survey(ctx, nil)
}

// phaseContent is the content of a file in phases/. It tells the read-ahead when its bytes
// are read, but not when only its size is asked for.
type phaseContent struct {
	tree.Bytes
	of *listed
}

func (c phaseContent) Lend(ctx context.Context, use func([]byte)) {
	compilations.Read(c.of.index, c.of.position)
	c.Bytes.Lend(ctx, use)
}

// LendAhead implements tree.Foreseen.
func (c phaseContent) LendAhead(ctx context.Context, use func([]byte)) { c.Bytes.Lend(ctx, use) }

func (c phaseContent) ReadAt(ctx context.Context, p []byte, offset int64) (int, error) {
	compilations.Read(c.of.index, c.of.position)
	return c.Bytes.ReadAt(ctx, p, offset)
}
