package methodview

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"bgvfs/fs/internal/tree"
	"bgvfs/internal/graal/compare"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/listing"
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
	identity
	first, last int
}

func (m *member) phasesKey() phasesKey { return phasesKey{m.id, m.Phases[0].Number, m.Last().Number} }

// survey is what one pass over a compilation's graphs finds.
type survey struct{ steps []compare.Step }

// survey returns the compilation's survey. If that must be made, and found is not nil, then
// found is called with each graph that is its own origin.
func (m *member) survey(ctx context.Context, found func(position int, g *ir.Graph)) (*survey, error) {
	return m.index.view.surveys.GetContext(ctx, m.phasesKey(), func(ctx context.Context) (*survey, int, error) {
		phases := make([]compare.Phase, len(m.Phases))
		for i, phase := range m.Phases {
			phases[i] = compare.Phase{Index: i, Title: phase.Title(), Load: phase.Load}
		}
		steps, err := compare.Timeline(ctx, phases, found)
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

// textKey names the code of a graph, or its difference from the graph before.
type textKey struct {
	identity
	graph  int
	isDiff bool
}

// code returns the listing of the graph at a position. The caller passes the graph if it
// has it at hand, and otherwise nil.
func (m *member) code(ctx context.Context, position int, g *ir.Graph) ([]byte, error) {
	phase := m.Phases[position]
	return m.index.view.texts.GetContext(ctx, textKey{m.id, phase.Number, false}, func(ctx context.Context) (text []byte, size int, err error) {
		if g == nil {
			if g, err = phase.Load(ctx); err != nil {
				return nil, 0, err
			}
		}
		text = listing.Text(g)
		return text, cap(text), nil
	})
}

// hasDiff reports whether the graph at a position differs from one before it.
func (s *survey) hasDiff(position int) bool {
	return position > 0 && s.steps[position].Origin == position
}

// diff returns the unified diff of the listing at a position against the listing before.
func (m *member) diff(ctx context.Context, s *survey, position int) ([]byte, error) {
	if !s.hasDiff(position) {
		return nil, nil
	}
	return m.index.view.texts.GetContext(ctx, textKey{m.id, m.Phases[position].Number, true}, func(ctx context.Context) ([]byte, int, error) {
		before, err := m.code(ctx, s.steps[position-1].Origin, nil)
		if err != nil {
			return nil, 0, err
		}
		after, err := m.code(ctx, position, nil)
		if err != nil {
			return nil, 0, err
		}
		old := string(before)
		edits := udiff.Lines(old, string(after))
		text, err := udiff.ToUnified(m.stem(position-1)+codeSuffix, m.stem(position)+codeSuffix, old, edits, udiff.DefaultContextLines)
		return []byte(text), len(text), err
	})
}

const (
	codeSuffix = ".txt"
	diffSuffix = ".diff"
)

// stem returns the name of a graph's files without their suffix, such as "003-After_parsing".
func (m *member) stem(position int) string {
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
	entry := c.marked(d.compilation.file(func(c compilation, ctx context.Context) (tree.Content, error) {
		text, err := c.phaseText(ctx, position, isDiff)
		return phaseContent{text, c.member}, err
	}))
	entry.Slot = slot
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

func (m *member) phaseText(ctx context.Context, position int, isDiff bool) ([]byte, error) {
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
