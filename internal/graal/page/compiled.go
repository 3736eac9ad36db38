// This file adds to a compilation's last graph what the files beside its dump tell: the machine
// code, the inlining tree, and the checks that failed.

package page

import (
	"context"
	"slices"
	"strconv"

	"bgvfs/internal/graal/asm"
	"bgvfs/internal/graal/inlining"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/profile"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/lists"
	"bgvfs/internal/text/java"
	"bgvfs/internal/text/row"
)

// compiled is the outcome of a compilation. Its ids are those of the last graph.
type compiled struct {
	Assembly []machineBlock `json:"assembly"`
	// NoAssembly says why a .cfg file gave no code.
	NoAssembly string        `json:"noAssembly"`
	Sites      []callSite    `json:"sites"`
	SitesLack  string        `json:"sitesLack"`
	Failed     []failedCheck `json:"failed"`
}

type machineBlock struct {
	Name         string        `json:"name"`
	Heading      string        `json:"heading"`
	Instructions []instruction `json:"instructions"`
}

type instruction struct {
	Code    string `json:"code"`
	Comment string `json:"comment"`
	// Node is the one that the instruction was generated for, or none.
	Node    int `json:"node"`
	Samples int `json:"samples,omitzero"`
}

// callSite is a row of the inlining tree. The sites within it follow it, with a greater depth.
type callSite struct {
	Depth     int        `json:"depth"`
	Kind      string     `json:"kind"`
	Callee    string     `json:"callee"`
	Reasons   []string   `json:"reasons"`
	Receivers []receiver `json:"receivers"`
	Source    string     `json:"source"`
	Details   []property `json:"details"`
	Nodes     []int32    `json:"nodes"`
	// Samples and Within are as in a fact.
	Samples int     `json:"samples,omitzero"`
	Within  float64 `json:"within,omitzero"`
}

type receiver struct {
	Type        string  `json:"type"`
	Probability float64 `json:"probability"`
}

type failedCheck struct {
	Reason  string     `json:"reason"`
	Source  string     `json:"source"`
	Details []property `json:"details"`
	Nodes   []int32    `json:"nodes"`
}

// HasMoreToShow reports whether files beside a compilation's dump may add to its page. It reads nothing.
func HasMoreToShow(c *run.Compilation) bool {
	traps, _ := c.Traps()
	return c.Last() != nil && (c.HasCFG() || traps > 0 || len(c.Printed) > 0 || len(c.VM.Files(inlining.LogKind)) > 0 || profile.HasShares(c))
}

func compiledOf(ctx context.Context, c *run.Compilation, last *ir.Graph, shares *profile.Shares) (*compiled, error) {
	made := &compiled{}
	if err := made.addAssembly(ctx, c, last, shares); err != nil {
		return nil, err
	}
	tree, err := inlining.Of(ctx, c)
	if err != nil {
		return nil, err
	}
	made.SitesLack = shown(tree.Lack)
	shares.AddTo(tree)
	tree.Walk(func(s *inlining.Site, depth int) { made.Sites = append(made.Sites, callSiteOf(tree, s, depth)) })
	failed, err := c.Deoptimizations(ctx)
	for _, d := range failed {
		details := []row.Detail{{Key: "test", Value: d.Test}, {Key: "times", Value: strconv.Itoa(d.Times)}, {Key: "resumes", Value: d.Resumes()}}
		made.Failed = append(made.Failed, failedCheck{shown(d.Reason), shown(d.Source), propertiesOf(details), d.Nodes})
	}
	return made, err
}

func callSiteOf(tree inlining.Tree, s *inlining.Site, depth int) callSite {
	hasOwnField := func(d row.Detail) bool {
		return slices.Contains([]string{"reason", "receivers", "share", "within"}, d.Key)
	}
	site := callSite{
		Depth: depth, Kind: string(s.Kind), Callee: shown(java.WithoutPackages(s.Callee)), Reasons: lists.Map(s.Reasons, shown),
		Details: propertiesOf(lists.Without(tree.Details(s), hasOwnField)), Nodes: s.Nodes, Samples: s.Share.Part, Within: s.Within.Percent(),
	}
	if s.Source != "" {
		site.Source = shown(profile.ParseLine(s.Source).Brief())
	}
	if s.IsGuest {
		site.Callee = shown(s.Callee)
	}
	if s.Call != nil {
		site.Nodes = []int32{s.Call.ID}
	}
	for _, each := range s.Receivers {
		site.Receivers = append(site.Receivers, receiver{shown(each.Type), each.Share})
	}
	return site
}

// addAssembly fails only if the context has ended. A damaged .cfg file must not cost the graphs their page.
func (made *compiled) addAssembly(ctx context.Context, c *run.Compilation, last *ir.Graph, shares *profile.Shares) error {
	if !c.HasCFG() {
		return nil
	}
	code, isOfLast, err := disassemble(ctx, c, last)
	if err != nil {
		made.NoAssembly = shown(err.Error())
		return ctx.Err()
	}
	var block *asm.Block
	for in := range code.All() {
		if in.Block != block {
			block = in.Block
			made.Assembly = append(made.Assembly, machineBlock{Name: in.Block.Name, Heading: in.Block.Heading})
		}
		current := &made.Assembly[len(made.Assembly)-1]
		listed := instruction{asm.OffsetText(in.Offset) + "  " + in.Text, in.Comment(), none, shares.InInstruction(in.Offset)}
		if isOfLast {
			listed.Node = in.Source.Node
		}
		current.Instructions = append(current.Instructions, listed)
	}
	return nil
}

// disassemble also reports whether the code was made from the last graph. If not, it is of a later one than the dump has.
func disassemble(ctx context.Context, c *run.Compilation, last *ir.Graph) (code *asm.Listing, isOfLast bool, err error) {
	backend, err := c.Backend(ctx)
	if err != nil {
		return nil, false, err
	}
	if backend.Names == nil {
		last = nil
	}
	code, err = asm.Of(backend.Compilation, backend.Names, last)
	return code, last != nil, err
}

func propertiesOf(details []row.Detail) (properties []property) {
	for _, d := range details {
		if d.Value != "" {
			properties = append(properties, property{d.Key, shown(d.Value)})
		}
	}
	return properties
}
