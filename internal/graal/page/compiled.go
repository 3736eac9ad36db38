// This file adds to a compilation's last graph what the files beside its dump tell: the machine
// code, the inlining tree, and the checks that failed.

package page

import (
	"context"
	"strconv"

	"bgvfs/internal/graal/asm"
	"bgvfs/internal/graal/inlining"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/run"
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
}

// callSite is a row of the inlining tree. The sites within it follow it, with a greater depth.
type callSite struct {
	Depth   int        `json:"depth"`
	Kind    string     `json:"kind"`
	Callee  string     `json:"callee"`
	Source  string     `json:"source"`
	Details []property `json:"details"`
	Nodes   []int32    `json:"nodes"`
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
	return c.Last() != nil && (c.HasCFG() || traps > 0 || len(c.Printed) > 0 || len(c.VM.Files(inlining.LogKind)) > 0)
}

func compiledOf(ctx context.Context, c *run.Compilation, last *ir.Graph) (*compiled, error) {
	made := &compiled{}
	if err := made.addAssembly(ctx, c, last); err != nil {
		return nil, err
	}
	tree, err := inlining.Of(ctx, c)
	if err != nil {
		return nil, err
	}
	made.SitesLack = shown(tree.Lack)
	tree.Walk(func(s *inlining.Site, depth int) {
		site := callSite{depth, string(s.Kind), shown(s.Callee), shown(s.Source), propertiesOf(tree.Details(s)), s.Nodes}
		if s.Call != nil {
			site.Nodes = []int32{s.Call.ID}
		}
		made.Sites = append(made.Sites, site)
	})
	failed, err := c.Deoptimizations(ctx)
	for _, d := range failed {
		details := []row.Detail{{Key: "test", Value: d.Test}, {Key: "times", Value: strconv.Itoa(d.Times)}, {Key: "resumes", Value: d.Resumes()}}
		made.Failed = append(made.Failed, failedCheck{shown(d.Reason), shown(d.Source), propertiesOf(details), d.Nodes})
	}
	return made, err
}

// addAssembly fails only if the context has ended. A damaged .cfg file must not cost the graphs their page.
func (made *compiled) addAssembly(ctx context.Context, c *run.Compilation, last *ir.Graph) error {
	if !c.HasCFG() {
		return nil
	}
	code, err := disassemble(ctx, c, last)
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
		current.Instructions = append(current.Instructions, instruction{asm.OffsetText(in.Offset) + "  " + in.Text, in.Comment()})
	}
	return nil
}

func disassemble(ctx context.Context, c *run.Compilation, last *ir.Graph) (*asm.Listing, error) {
	backend, err := c.Backend(ctx)
	if err != nil {
		return nil, err
	}
	if backend.Names == nil {
		last = nil // The code was made from a later graph than the dump has.
	}
	return asm.Of(backend.Compilation, backend.Names, last)
}

func propertiesOf(details []row.Detail) (properties []property) {
	for _, d := range details {
		if d.Value != "" {
			properties = append(properties, property{d.Key, shown(d.Value)})
		}
	}
	return properties
}
