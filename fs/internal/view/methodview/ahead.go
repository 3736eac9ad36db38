package methodview

import (
	"context"

	"bgvfs/fs/internal/ahead"
	"bgvfs/fs/internal/tree"
	"bgvfs/internal/graal/ir"
)

// This file renders whole compilations ahead of a reader, such as grep -r, who reads in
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

func (m *listed) nodes() (total int) {
	for _, phase := range m.Phases {
		total += phase.Nodes()
	}
	return total
}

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
		_, _ = m.openInLastGraph(ctx, name)
	}
	_, _ = m.inlining(ctx)
	for position := range m.Phases {
		_, _ = m.diff(ctx, s, position)
	}
}

// awaitSurvey returns the survey. While another goroutine is making it, awaitSurvey renders
// other planned compilations instead of waiting.
func (m *listed) awaitSurvey(ctx context.Context) (*survey, error) {
	compilations.Help(m.index, func() bool { return ctx.Err() == nil && m.index.caches.surveys.Loading(m.phasesKey()) })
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
