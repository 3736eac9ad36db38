package library

import (
	"context"
	"slices"
	"sync"
	"weak"

	"bgvfs/internal/graal/run"
)

// This file tells a query the tier and the outcome that compilations.tsv gives to each
// graph. They can depend on other dumps and on the VM's logs, so they come from the whole
// run. They are kept outside the cache, where the graphs that a query decodes would evict them.

// verdict is what the whole run tells of the compilation that a graph belongs to.
type verdict struct {
	tier    int
	outcome run.Outcome
}

type verdicts struct {
	mu      sync.Mutex // is held while they are found, and guards the fields below
	changes uint64     // the library's count when they were found
	// bySource has the verdicts by the number of the graph. Its keys must not keep a removed dump alive.
	bySource map[weak.Pointer[run.Source]][]verdict
}

// Compilations returns the compilations of a dump of compiler graphs, each with the tier and
// the outcome that it has in the tables. Unlike Graphs.Compilations, it reads the whole run.
func (d *Dump) Compilations(ctx context.Context) ([]run.Compilation, error) {
	own, err := d.Graphs.Compilations(ctx)
	if err != nil {
		return nil, err
	}
	known, err := d.library.verdictsOf(ctx, d.Graphs)
	if err != nil {
		return nil, err
	}
	own = slices.Clone(own)
	for i := range own {
		if first := own[i].Graphs[0].Number; first < len(known) { // The dump may have been withdrawn.
			own[i].Tier = known[first].tier
			own[i].Outcome = known[first].outcome
		}
	}
	return own, nil
}

func (l *Library) verdictsOf(ctx context.Context, source *run.Source) ([]verdict, error) {
	v := &l.verdicts
	v.mu.Lock()
	defer v.mu.Unlock()
	if changes := l.Changes(); v.bySource == nil || v.changes != changes {
		all, err := l.Compilations(ctx)
		if err != nil {
			return nil, err
		}
		v.changes = changes
		v.bySource = verdictsIn(all)
	}
	return v.bySource[weak.Make(source)], nil
}

func verdictsIn(all []*run.Compilation) map[weak.Pointer[run.Source]][]verdict {
	bySource := map[weak.Pointer[run.Source]][]verdict{}
	for _, c := range all {
		for _, g := range c.Graphs {
			key := weak.Make(g.Source)
			if bySource[key] == nil {
				bySource[key] = make([]verdict, g.Contents.NumGraphs())
			}
			bySource[key][g.Number] = verdict{c.Tier, c.Outcome}
		}
	}
	return bySource
}
