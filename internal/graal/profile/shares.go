// This file gives the instructions, blocks and rows of one compilation their shares.

package profile

import (
	"context"
	"maps"
	"slices"
	"strings"

	"bgvfs/internal/graal/inlining"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/listing"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/graal/summary"
	"bgvfs/internal/lists"
	"bgvfs/internal/text/row"
)

// Shares are the samples in the parts of a compilation. A nil Shares has none. It is for one goroutine.
type Shares struct {
	// Samples are those of the whole VM, and Own those of the compilation.
	run.Samples
	Own int
	// Places has the compilation's samples by where they fell, in no order.
	Places []Sampled

	graph *ir.Graph
	// counts and method are for Unsure.
	counts *Counts
	method string

	byOffset, byNode, byOrigin map[int]int
	byBlock                    map[string]int
	// ofOwnCode has what InNode returns.
	ofOwnCode map[int]int
	strays    []stray

	calls  calls
	chains chainer
}

// Sampled is the samples that fell in one place of a compilation.
type Sampled struct {
	Samples int
	// Lines are the place's own line, and then those of the calls that were inlined around it.
	Lines []Line
	// Via is the innermost of those that is in the user's own code, unless the place itself is.
	Via Line
	// Block is the name in code.txt or asm.txt, or "".
	Block string
	// Nearest is the node at which to show the place, or -1.
	Nearest int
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
	s := &Shares{Samples: counts.Samples, counts: counts, method: run.WithoutEntry(c.Method), byOffset: map[int]int{}, byNode: map[int]int{}, byOrigin: map[int]int{}, byBlock: map[string]int{}, ofOwnCode: map[int]int{}}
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
		if !c.Unit.Guest {
			spot.lines = slices.Concat(spot.lines, counts.around[at.chain].callers)
		}
		s.Own += samples
		s.Places = append(s.Places, Sampled{samples, spot.lines, spot.via(), spot.block, spot.nearest()})
		s.byOffset[spot.offset] += samples
		s.byBlock[spot.block] += samples
		s.byNode[spot.node] += samples
		if counts.Tool == Perf {
			s.ofOwnCode[spot.origin] += samples
		} else {
			s.ofOwnCode[spot.node] += samples
		}
		s.addOrigin(spot, counts.around[at.chain], samples)
	}
	return s, err
}

// addOrigin notes which inlined call has a spot's samples. A bytecode of JFR may have left no node, or a
// call beside other nodes, and an instruction may have another position than its node. Only the frames
// around it then tell.
func (s *Shares) addOrigin(at spot, around surroundings, samples int) {
	isCall := func(id int) bool { return id != none && s.graph.Node(int32(id)).IsCall() }
	isOfJFR := len(around.bodies) > 0
	switch {
	case len(at.bodies) > 0:
		s.strays = append(s.strays, stray{at.bodies, samples})
	case isOfJFR && isCall(at.node): // The call's own row has them.
	case isOfJFR && (at.origin == none || isCall(at.origin)):
		s.strays = append(s.strays, stray{around.bodies, samples})
	default:
		s.byOrigin[at.origin] += samples
	}
}

// stray is samples that no node stands for, with the bodies of their [surroundings].
type stray struct {
	bodies  []chain
	samples int
}

// Graph returns the compilation's last graph.
func (s *Shares) Graph() *ir.Graph { return s.graph }

func (s *Shares) share(samples int) row.Detail {
	return run.Share{Part: samples, Whole: s.Total}.Detail("share")
}

// Unsure returns the samples of the method that fit several of its compilations, and so are in none's shares.
func (s *Shares) Unsure() (samples int) {
	for owner, count := range s.counts.ByOwner {
		if owner.ID == "" && (owner.Tier == run.Graal || owner.Tier == Compiled) && run.WithoutEntry(owner.Method) == s.method {
			samples += count
		}
	}
	return samples
}

// InInstruction returns the samples of the instruction at an offset.
func (s *Shares) InInstruction(offset int) int {
	if s == nil {
		return 0
	}
	return s.byOffset[offset]
}

// OfInstruction returns the detail of the instruction at an offset.
func (s *Shares) OfInstruction(offset int) row.Detail {
	if s == nil {
		return row.Detail{}
	}
	return s.share(s.InInstruction(offset))
}

// InBlock returns the samples of a block that code.txt or asm.txt names.
func (s *Shares) InBlock(name string) int {
	if s == nil {
		return 0
	}
	return s.byBlock[name]
}

// OfBlock returns the detail of a block in code.txt.
func (s *Shares) OfBlock(b *listing.Block) row.Detail { return s.share(s.InBlock(b.Name())) }

// InNode returns the samples of a node's own instructions. JFR knows no instructions, and gives
// samples only to a node that is the one call, allocation or branch of its bytecode.
func (s *Shares) InNode(id int32) int {
	if s == nil {
		return 0
	}
	return s.ofOwnCode[int(id)]
}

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

// InFact returns the samples of a row in summary.txt. A loop has those of all its blocks.
func (s *Shares) InFact(kind summary.Kind, f summary.Fact) (samples int) {
	if kind != summary.Loop {
		return s.byNode[int(f.Node.ID)]
	}
	header := f.Node.Block()
	for _, b := range listing.Blocks(s.graph) {
		if header != nil && header.IsHeader() && header.Loop.Holds(b.Flow[0]) {
			samples += s.byBlock[b.Name()]
		}
	}
	return samples
}

// OfFact returns the details of a row in summary.txt.
func (s *Shares) OfFact(kind summary.Kind, f summary.Fact) []row.Detail {
	details := []row.Detail{s.share(s.InFact(kind, f))}
	if kind == summary.Call {
		details = append(details, s.Within(f.Node.ID).Detail("within"))
	}
	return details
}

// AddTo gives each call site its shares. A site has the samples of all that was inlined into it.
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
	s.addStrays(innermost, own)
	s.addUp(tree.Sites, own)
}

// addStrays gives each stray to the innermost inlined call around it that has left a node. The nodes
// of an intrinsic have the position of its caller, so a node tells a body only if that has the callee's name.
func (s *Shares) addStrays(innermost map[int32]*inlining.Site, own map[*inlining.Site]int) {
	if len(s.strays) == 0 {
		return
	}
	byBody := map[chain]*inlining.Site{}
	for _, n := range s.graph.Nodes {
		site := innermost[n.ID]
		frame := n.Origin().Java
		if site == nil || site.Call != nil || frame == nil || frame.Method == nil {
			continue
		}
		if strings.Contains(site.Callee, frame.Method.Class.Name+"."+frame.Method.Name+"(") {
			byBody[s.chains.ofBody(frame)] = site
		}
	}
	for _, each := range s.strays {
		nearest := lists.Find(each.bodies, func(body chain) bool { return byBody[body] != nil })
		own[byBody[nearest]] += each.samples
	}
}

func (s *Shares) addUp(sites []*inlining.Site, own map[*inlining.Site]int) (total int) {
	for _, site := range sites {
		samples := own[site] + s.addUp(site.Sites, own)
		site.Share = run.Share{Part: samples, Whole: s.Total}
		if site.Call != nil {
			site.Within = s.Within(site.Call.ID)
		}
		total += samples
	}
	return total
}
