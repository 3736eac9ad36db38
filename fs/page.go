package fs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"bgvfs/fs/internal/locate"
	"bgvfs/internal/format"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/page"
	"bgvfs/internal/graal/sourcefile"
	"bgvfs/internal/text/plain"
)

var errNoPage = errors.New("a page shows compiler graphs: give a BGV dump, one of its graphs, or the directory of either or of a group in a mount")

// renderPage returns the page of a graph, a group, a compilation or a dump. It includes source
// files unless sourceDir is "".
func (r *renderJob) renderPage(ctx context.Context, t *target, sourceDir string) ([]byte, error) {
	if sourceDir == "" {
		return r.pageOf(ctx, t, nil)
	}
	sources, err := sourcefile.Open(sourceDir)
	if err != nil {
		return nil, fmt.Errorf("--source: %w", err)
	}
	defer sources.Close()
	html, err := r.pageOf(ctx, t, sources)
	if err == nil && len(sources.Files) == 0 {
		r.options.warn(sourceDir + " has no file that the graphs name: give the folder in which the packages start, and dump with TrackNodeSourcePosition=true")
	}
	for _, file := range sources.Files {
		if file.Refusal != "" {
			r.options.warn(plain.Escape(file.Path + " is left out: " + file.Refusal))
			continue
		}
		r.filesRead = append(r.filesRead, sourceDir+"/"+file.Path)
	}
	return html, err
}

func (r *renderJob) pageOf(ctx context.Context, t *target, sources *sourcefile.Dir) ([]byte, error) {
	switch t.Kind {
	case locate.Graph, locate.Node:
		return pageOfGraph(ctx, t, sources)
	case locate.Other, locate.Tree:
		return nil, t.fault(errNoPage)
	}
	isServed := t.dumps == nil && t.Kind != locate.Run && t.mount.Dumps[0].Format == format.BGV
	if isServed && sources == nil && len(r.options.With) == 0 {
		return mountedPage(ctx, t)
	}
	if err := t.openDump(ctx, errNoPage); err != nil {
		return nil, err
	}
	if t.Dump.Graphs == nil {
		return nil, t.fault(errNoPage)
	}
	contents, err := t.Dump.Graphs.Contents()
	if err != nil {
		return nil, err
	}
	filesBeside := t.dumps.library.FilesBeside()
	for _, file := range filesBeside {
		r.filesRead = append(r.filesRead, file.Path)
	}
	extras := page.Extras{Sources: sources}
	if sources != nil || len(filesBeside) > 0 {
		if extras.Compilations, err = t.compilations(ctx); err != nil {
			return nil, err
		}
	}
	return page.OfGroup(ctx, contents, t.Number, extras)
}

// mountedPage returns the page that a mount serves. That of a compilation has more than that of its group.
func mountedPage(ctx context.Context, t *target) (html []byte, err error) {
	if !strings.HasPrefix(t.mount.within, ".text/") {
		html, err = t.mount.read(path.Join(t.mount.within, page.Name))
	} else { // text/ has no pages.
		html, err = t.read(ctx, path.Join(path.Join(t.Names...), page.Name))
	}
	if err != nil {
		return nil, t.fault(err)
	}
	return html, nil
}

func pageOfGraph(ctx context.Context, t *target, sources *sourcefile.Dir) ([]byte, error) {
	g, err := t.graph(ctx)
	if err != nil {
		return nil, err
	}
	title := g.Dumped.Title()
	load := func(context.Context) (*ir.Graph, error) { return g, nil }
	return page.HTML(ctx, cmp.Or(g.Identifier(), title), []page.Graph{{Index: t.Number, Title: title, Nodes: len(g.Nodes), Load: load, Sources: sources}})
}
