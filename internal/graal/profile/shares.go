// This file gives the instructions, blocks and rows of one compilation their shares.

package profile

import (
	"context"
	"maps"
	"slices"

	"bgvfs/internal/graal/inlining"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/listing"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/graal/summary"
	"bgvfs/internal/text/row"
)

// Shares are the samples in the parts of a compilation. A nil Shares has none. It is for one goroutine.
type Shares struct {
	graph *ir.Graph
	total int

	byOffset, byNode, byOrigin map[int]int
	byBlock                    map[string]int

	calls  calls
	chains chainer
}

// HasShares reports whether a compilation has a profile, code, and the graph from which that was made.
func HasShares(c *run.Compilation) bool {
	return Of(c.VM) != nil && !c.IsUninstalled && c.HasFinalGraph()
}

// SharesOf returns nil unless [HasShares] holds.
func SharesOf(ctx context.Context, c *run.Compilation) (*Shares, error) {
	if !HasShares(c) {
		return nil, nil
	}
	p := Of(c.VM)
	counts, err := p.Counts(ctx)
	if err != nil {
		return nil, err
	}
	s := &Shares{total: counts.Total, byOffset: map[int]int{}, byNode: map[int]int{}, byOrigin: map[int]int{}, byBlock: map[string]int{}}
	if s.calls, err = once(ctx, p.calls, p.countCalls); err != nil {
		return nil, err
	}
	if s.graph, err = c.Last().Load(ctx); err != nil {
		return nil, err
	}
	owner := Owner{Tier: run.Graal, Method: c.Method, ID: c.ID, Compilation: c}
	tallies := counts.places[owner]
	if len(tallies) == 0 {
		return s, nil
	}
	spots, err := trace(ctx, owner, slices.Collect(maps.Keys(tallies)))
	for at, spot := range spots {
		samples := tallies[at].amount
		s.byOffset[spot.offset] += samples
		s.byBlock[spot.block] += samples
		s.byNode[spot.node] += samples
		s.byOrigin[spot.origin] += samples
	}
	return s, err
}

// Graph returns the compilation's last graph.
func (s *Shares) Graph() *ir.Graph { return s.graph }

// detail has no value for a share of no samples.
func detail(key string, share run.Share) row.Detail {
	if share.Part == 0 {
		return row.Detail{Key: key}
	}
	return row.Detail{Key: key, Value: share.Text()}
}

func (s *Shares) share(samples int) row.Detail {
	return detail("share", run.Share{Part: samples, Whole: s.total})
}

// OfInstruction returns the detail of the instruction at an offset.
func (s *Shares) OfInstruction(offset int) row.Detail {
	if s == nil {
		return row.Detail{}
	}
	return s.share(s.byOffset[offset])
}

// OfBlock returns the detail of a block in code.txt.
func (s *Shares) OfBlock(b *listing.Block) row.Detail { return s.share(s.byBlock[b.Name()]) }

// Around returns the samples in the block of a node.
func (s *Shares) Around(id int32) int {
	basic := s.graph.Node(id).Block()
	for _, b := range listing.Blocks(s.graph) {
		if slices.Contains(b.Flow, basic) {
			return s.byBlock[b.Name()]
		}
	}
	return 0
}

// Within returns JFR's samples in all that was called from the bytecode of a call. Its Whole is 0
// without JFR. The VM does not tell which of a method's code made a call, so any of it counts.
func (s *Shares) Within(id int32) run.Share {
	return run.Share{Part: s.calls.fromChain[s.chains.ofCall(s.graph.Node(id))], Whole: s.calls.total}
}

// OfFact returns the details of a row in summary.txt. A loop has the samples of all its blocks.
func (s *Shares) OfFact(kind summary.Kind, f summary.Fact) []row.Detail {
	samples := s.byNode[int(f.Node.ID)]
	switch kind {
	case summary.Call:
		return []row.Detail{s.share(samples), detail("within", s.Within(f.Node.ID))}
	case summary.Loop:
		samples = 0
		header := f.Node.Block()
		for _, b := range listing.Blocks(s.graph) {
			if header != nil && header.IsHeader() && header.Loop.Holds(b.Flow[0]) {
				samples += s.byBlock[b.Name()]
			}
		}
	}
	return []row.Detail{s.share(samples)}
}

// AddTo gives each call site its details. A site has the samples of all that was inlined into it.
func (s *Shares) AddTo(tree inlining.Tree) {
	if s == nil {
		return
	}
	innermost := map[int32]*inlining.Site{}
	tree.Walk(func(site *inlining.Site, _ int) {
		for _, id := range site.Nodes {
			innermost[id] = site
		}
		if site.Call != nil {
			innermost[site.Call.ID] = site
		}
	})
	own := map[*inlining.Site]int{}
	for id, site := range innermost {
		if site.Call != nil && site.Call.ID == id {
			own[site] += s.byNode[int(id)]
		} else {
			own[site] += s.byOrigin[int(id)]
		}
	}
	s.addUp(tree.Sites, own)
}

func (s *Shares) addUp(sites []*inlining.Site, own map[*inlining.Site]int) (total int) {
	for _, site := range sites {
		samples := own[site] + s.addUp(site.Sites, own)
		site.Measured = []row.Detail{s.share(samples)}
		if site.Call != nil {
			site.Measured = append(site.Measured, detail("within", s.Within(site.Call.ID)))
		}
		total += samples
	}
	return total
}
