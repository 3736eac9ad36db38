// This file has the figures of a compilation for which its last graph must be decoded. A table asks for
// those of a whole run. So neither the graph nor the back end is kept, and the figures are kept without
// the cache, whose bookkeeping would be ten times their size.

package run

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/summary"
)

type measures struct {
	summary.Totals
	// codeBytes is as in [Compilation.CodeBytes].
	codeBytes int
}

// measurement is the measures of the compilation that ends in a graph, with one version of its .cfg files.
type measurement struct {
	measures
	lastGraph int
	cfgs      uint64
}

// measurements are those of one dump. They are safe for concurrent use.
type measurements struct {
	mu  sync.Mutex
	all []measurement // by rising lastGraph
}

func byLastGraph(m measurement, lastGraph int) int { return m.lastGraph - lastGraph }

func (m *measurements) find(lastGraph int, cfgs uint64) (found measures, ok bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if i, isKnown := slices.BinarySearchFunc(m.all, lastGraph, byLastGraph); isKnown && m.all[i].cfgs == cfgs {
		return m.all[i].measures, true
	}
	return measures{}, false
}

func (m *measurements) keep(latest measurement) {
	m.mu.Lock()
	defer m.mu.Unlock()
	i, isKnown := slices.BinarySearchFunc(m.all, latest.lastGraph, byLastGraph)
	if isKnown {
		m.all[i] = latest
	} else {
		m.all = slices.Insert(m.all, i, latest)
	}
}

func (c *Compilation) measure(ctx context.Context) (found measures, err error) {
	if last := c.Last(); last != nil {
		cfgs := VersionOf(c.cfgs())
		var isKnown bool
		if found, isKnown = last.Source.measured.find(last.Number, cfgs); !isKnown {
			if found, err = c.measureAnew(ctx); err != nil {
				return measures{}, err
			}
			last.Source.measured.keep(measurement{found, last.Number, cfgs})
		}
	}
	found.codeBytes = cmp.Or(found.codeBytes, c.Bytes)
	return found, nil
}

// measureAnew leaves out what the logs tell, as they may change.
func (c *Compilation) measureAnew(ctx context.Context) (measures, error) {
	g, err := c.Last().Load(ctx)
	if err != nil {
		return measures{}, err
	}
	found := measures{Totals: summary.TotalsOf(g)}
	backend, err := c.firstBackend(func(f *File) (backendJoin, error) {
		return c.backendIn(ctx, f, func(context.Context) (*ir.Graph, error) { return g, nil })
	})
	if errors.Is(err, ErrNoBackend) {
		return found, nil
	}
	if err != nil {
		return measures{}, err
	}
	found.codeBytes = cmp.Or(backend.Emitted, backend.Bytes)
	return found, nil
}
