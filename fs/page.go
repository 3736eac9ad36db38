package fs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"bgvfs/fs/internal/library"
	"bgvfs/fs/internal/mounts"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/page"
	"bgvfs/internal/graal/sourcefile"
	"bgvfs/internal/text/plain"
)

var errNoPage = errors.New("a page shows compiler graphs: give a BGV dump, one of its graphs, or the directory of either or of a group in a mount")

// renderPage returns the page of a graph, a group, a compilation or a dump. It includes source
// files unless sourceDir is "".
func (r *renderJob) renderPage(ctx context.Context, target, sourceDir string) ([]byte, error) {
	if sourceDir == "" {
		return r.pageOf(ctx, target, nil)
	}
	sources, err := sourcefile.Open(sourceDir)
	if err != nil {
		return nil, fmt.Errorf("--source: %w", err)
	}
	defer sources.Close()
	html, err := r.pageOf(ctx, target, sources)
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

func (r *renderJob) pageOf(ctx context.Context, target string, sources *sourcefile.Dir) ([]byte, error) {
	if mounts.Inside(target) && sources != nil {
		if mounted, within, ok := mountedDumpAround(target); ok {
			file, err := mounted.file()
			if err != nil {
				return nil, err
			}
			return r.pageOfDump(ctx, file, within, sources)
		}
	}
	if mounts.Inside(target) {
		html, err := os.ReadFile(filepath.Join(target, page.Name))
		if err == nil || exists(filepath.Join(target, "graphs.tsv")) {
			r.filesRead = append(r.filesRead, target)
			return html, err
		}
	}
	if info, err := os.Stat(target); isWholeSource(target) || err == nil && !info.IsDir() && !isMountedTree(target) {
		return r.pageOfDump(ctx, target, "", sources)
	}
	s, err := r.findSubject(ctx, target)
	if err != nil {
		return nil, err
	}
	if s.graph == nil {
		return nil, fmt.Errorf("%s: %w", target, errNoPage)
	}
	title := s.graph.Dumped.Title()
	load := func(context.Context) (*ir.Graph, error) { return s.graph, nil }
	return page.HTML(ctx, cmp.Or(s.graph.Identifier(), title), []page.Graph{{Index: s.index, Title: title, Nodes: len(s.graph.Nodes), Load: load, Sources: sources}})
}

// mountedDumpAround returns the dump that holds the directory of a group, a compilation or the
// dump itself, and the path of the group within the dump's directory.
func mountedDumpAround(target string) (mounted mountedDump, within string, ok bool) {
	if link := filepath.Join(target, "dump"); exists(link) {
		target = link
	}
	group := mounts.Real(target)
	if !exists(filepath.Join(group, "history")) { // Only a group and a dump have it.
		return mounted, "", false
	}
	for dir := group; mounts.Inside(dir); dir = filepath.Dir(dir) {
		if mounted, ok = readDumpInfo(dir); ok {
			return mounted, strings.TrimPrefix(group[len(dir):], "/"), true
		}
	}
	return mounted, "", false
}

// pageOfDump returns the page of the group at a path within a dump, or of the whole dump for "".
func (r *renderJob) pageOfDump(ctx context.Context, source, within string, sources *sourcefile.Dir) ([]byte, error) {
	dumps, err := Open(ctx, source, r.options)
	if err != nil {
		return nil, err
	}
	defer dumps.Close()
	only, err := dumps.library.Only()
	if only == nil {
		return nil, fmt.Errorf("%s: %w", source, cmp.Or(err, errNoPage))
	}
	if only.Graphs == nil {
		return nil, fmt.Errorf("%s: %w", source, errNoPage)
	}
	contents, err := only.Graphs.Contents()
	if err != nil {
		return nil, err
	}
	r.filesRead = append(r.filesRead, only.Path)
	filesBeside := dumps.library.FilesBeside()
	for _, file := range filesBeside {
		r.filesRead = append(r.filesRead, file.Path)
	}
	extras := page.Extras{Sources: sources}
	if sources != nil || len(filesBeside) > 0 {
		whole, err := dumps.library.Run(ctx, library.Scope{})
		if err != nil {
			return nil, err
		}
		extras.Compilations = whole.Compilations
	}
	groups := contents.GroupsAlong(within)
	return page.OfGroup(ctx, contents, groups[len(groups)-1], extras)
}
