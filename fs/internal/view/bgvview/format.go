package bgvview

import (
	"context"

	"github.com/dustin/go-humanize/english"

	"bgvfs/codec/bgv"
	"bgvfs/fs/internal/view"
	"bgvfs/internal/format"
	"bgvfs/internal/text/plain"
)

// Open makes the views of a BGV dump.
var Open = view.OpenerOf(newDump)

var _ view.Grower = (*Dump)(nil)

// Grow implements view.Grower.
func (d *Dump) Grow(source view.Source) error {
	summary, err := format.Summary[bgv.Summary](source.Summary)
	if err != nil {
		return err
	}
	d.Dump.Grow(source.Store, summary)
	return nil
}

// Overview implements view.Dump.
func (d *Dump) Overview() view.Overview {
	s := d.Archive.Summary()
	const perNode, perGraph = 5, 12
	return view.Overview{
		Contents: english.Plural(s.Graphs, "graph", ""),
		Problem:  view.Problem(d.source.Damage, s.Damage),
		Entries:  int64(s.NodeProps) + perNode*int64(s.Nodes) + perGraph*int64(s.Graphs),
	}
}

func (d *Dump) info(context.Context) ([]byte, error) {
	s := d.Archive.Summary()
	var info plain.Info
	info.Add("format", format.BGV)
	info.Add("version", s.Version.String())
	info.State(d.Overview().Problem)
	info.Count("groups", s.Groups)
	info.Count("graphs", s.Graphs)
	info.Count("nodes", s.Nodes)
	info.Count("edges", s.Edges)
	info.Count("node properties", s.NodeProps)
	info.Count("blocks", s.Blocks)
	info.Add("source", d.source.Path)
	if d.source.IsOutput {
		info.Add("written by", "the inbox")
	}
	info.Add("by name", "dump.json, N (graph N, wherever it is), last; for graphs outside any group, timeline.tsv and history/ID; methods/, compilations.tsv, phases.tsv, deopts.tsv, phases.html")
	return info, nil
}
