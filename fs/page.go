package fs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"bgvfs/codec/bgv"
	"bgvfs/fs/internal/mounts"
	"bgvfs/fs/internal/view/bgvview"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/page"
)

var errNoPage = errors.New("a page shows compiler graphs: give a BGV dump, one of its graphs, or the directory of either or of a group in a mount")

// renderPage returns the page of a graph, a group or a dump.
func renderPage(ctx context.Context, target string, options Options) ([]byte, error) {
	if mounts.Inside(target) {
		html, err := os.ReadFile(filepath.Join(target, bgvview.PageName))
		if err == nil || exists(filepath.Join(target, "graphs.tsv")) {
			return html, err
		}
	}
	if info, err := os.Stat(target); isWholeSource(target) || err == nil && !info.IsDir() && !isMountedTree(target) {
		return pageOfDump(ctx, target, options)
	}
	s, err := findSubject(ctx, target, options)
	if err != nil {
		return nil, err
	}
	if s.graph == nil {
		return nil, fmt.Errorf("%s: %w", target, errNoPage)
	}
	title := s.graph.Dumped.Title()
	load := func() (*ir.Graph, error) { return s.graph, nil }
	return page.HTML(cmp.Or(s.graph.Identifier(), title), []page.Graph{{Title: title, Nodes: len(s.graph.Nodes), Load: load}})
}

func pageOfDump(ctx context.Context, source string, options Options) ([]byte, error) {
	dumps, err := Open(ctx, source, options)
	if err != nil {
		return nil, err
	}
	defer dumps.Close()
	only, err := dumps.library.Only()
	if only == nil {
		return nil, fmt.Errorf("%s: %w", source, cmp.Or(err, errNoPage))
	}
	dump, isBGV := only.View.(*bgvview.Dump)
	if !isBGV {
		return nil, fmt.Errorf("%s: %w", source, errNoPage)
	}
	contents, err := dump.Contents()
	if err != nil {
		return nil, err
	}
	return contents.Page(ctx, bgv.NoGroup)
}
