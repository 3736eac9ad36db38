package bgvview

import (
	"encoding/json"
	"io"

	"github.com/dustin/go-humanize/english"

	"bgvfs/codec"
	"bgvfs/codec/bgv"
	"bgvfs/fs/internal/view"
	"bgvfs/internal/plain"
)

// Format is BGV.
var Format = view.Format{Name: "bgv", Extensions: []string{".bgv"}, Scan: scan, Resume: resume, Open: open}

func scan(r io.Reader, sink codec.Sink) ([]byte, error) {
	summary, err := bgv.Scan(r, sink)
	if err != nil {
		return nil, err
	}
	return json.Marshal(summary)
}

func resume(from func(int64) io.Reader, sink codec.Sink, earlier []byte, store codec.Store) ([]byte, error) {
	var summary bgv.Summary
	err := json.Unmarshal(earlier, &summary)
	if err == nil {
		summary, err = bgv.Resume(from(summary.End), sink, summary, store.Get)
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(summary)
}

func open(source view.Source) (view.Dump, error) {
	var summary bgv.Summary
	if err := json.Unmarshal(source.Summary, &summary); err != nil {
		return nil, err
	}
	return newDump(source, summary), nil
}

// Grow implements view.Grower.
func (d *Dump) Grow(source view.Source) error {
	var summary bgv.Summary
	if err := json.Unmarshal(source.Summary, &summary); err != nil {
		return err
	}
	d.archive.Grow(source.Store, summary)
	d.generation.Add(1)
	return nil
}

// Overview implements view.Dump.
func (d *Dump) Overview() view.Overview {
	s := d.archive.Summary()
	const perNode, perGraph = 5, 12
	return view.Overview{
		Contents: english.Plural(s.Graphs, "graph", ""),
		Problem:  view.Problem(d.source.Damage, s.Damage),
		Entries:  int64(s.NodeProps) + perNode*int64(s.Nodes) + perGraph*int64(s.Graphs),
	}
}

func (d *Dump) info() ([]byte, error) {
	s := d.archive.Summary()
	var info plain.Info
	info.Add("format", Format.Name)
	info.Add("version", s.Version.String())
	info.State(d.Overview().Problem)
	info.Count("groups", s.Groups)
	info.Count("graphs", s.Graphs)
	info.Count("nodes", s.Nodes)
	info.Count("edges", s.Edges)
	info.Count("node properties", s.NodeProps)
	info.Count("blocks", s.Blocks)
	info.Add("source", d.source.Path)
	info.Add("by name", "dump.json, N (graph N, wherever it is); for graphs outside any group, timeline.tsv and history/ID")
	return info, nil
}
