package fs

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"

	"bgvfs/fs/internal/library"
	"bgvfs/fs/internal/mounts"
	"bgvfs/internal/defaults"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/run"
)

// mayBeRun reports whether a target is a whole source, or a directory of a mount above the graphs.
func mayBeRun(target string) bool {
	info, err := os.Stat(target)
	switch {
	case err != nil:
		return isWholeSource(target)
	case !info.IsDir():
		return !isMountedTree(target)
	}
	return !mounts.Inside(target) || !exists(target+"/graph.bgv")
}

// diffSide is an opened argument of Diff: a run, a document, or a file of one graph.
type diffSide struct {
	*Dumps
	target string
	// mounted has the directory of each source file, if the target is in a mount.
	mounted map[string]string
}

func openRun(ctx context.Context, target string, options Options) (*diffSide, error) {
	r := &diffSide{target: target}
	info, err := os.Stat(target)
	if err != nil || !info.IsDir() || !mounts.Inside(target) {
		r.Dumps, err = Open(ctx, target, options)
		return r, err
	}
	if dump, isDump := readDumpInfo(target); isDump {
		if file, isDocument := dump.documentFile(); isDocument {
			r.Dumps, err = Open(ctx, file, options)
			return r, err
		}
	}
	dumps, err := mountedDumpsIn(target)
	if err != nil {
		return nil, err
	}
	r.mounted = map[string]string{}
	var sources []string
	for _, dump := range dumps {
		if dump.format == "bgv" {
			file, err := dump.file()
			if err != nil {
				return nil, err
			}
			sources = append(sources, file)
			r.mounted[dump.source] = dump.dir
		}
	}
	if len(sources) == 0 {
		return nil, r.errNoGraphs()
	}
	r.Dumps, err = open(ctx, sources, MountOptions{Options: options})
	return r, err
}

func (r *diffSide) errNoGraphs() error {
	return fmt.Errorf("%s holds no compiler graphs to compare", r.target)
}

// soleGraph returns the graph of a file that holds just one, or nil.
func (r *diffSide) soleGraph(ctx context.Context) (*ir.Graph, error) {
	only, _ := r.library.Only()
	if r.mounted != nil || only == nil || only.Graphs == nil {
		return nil, nil
	}
	contents, err := only.Graphs.Contents()
	if err != nil || contents.NumGraphs() != 1 {
		return nil, err
	}
	return contents.Graph(ctx, 0)
}

func (r *diffSide) compilations(ctx context.Context) ([]*run.Compilation, error) {
	whole, err := r.library.Run(ctx, library.Scope{})
	if err != nil {
		return nil, err
	}
	if len(whole.Compilations) == 0 {
		return nil, r.errNoGraphs()
	}
	return whole.Compilations, nil
}

// nameOf returns a graph's directory in the mount, or FILE:INDEX, spelt with the same start as the target.
func (r *diffSide) nameOf(g run.Graph) string {
	if dir, ok := r.mounted[g.Source.Path]; ok {
		return dir + "/" + g.Contents.GraphPath(g.Number)
	}
	file := g.Source.Path
	if relative, err := filepath.Rel(r.library.Roots()[0].Shown, file); err == nil {
		file = filepath.Join(r.target, relative)
	}
	return file + ":" + strconv.Itoa(g.Number)
}

// diffSources compares two runs, two documents or, if each is a file of one graph, those graphs.
func diffSources(ctx context.Context, w io.Writer, a, b string, all bool, options Options) (different bool, err error) {
	options.CacheSize = max(cmp.Or(options.CacheSize, defaults.CacheSize)/2, 1) // each side has a cache
	var sides [2]*diffSide
	var soleGraphs [2]*ir.Graph
	for i, target := range [...]string{a, b} {
		sides[i], err = openRun(ctx, target, options)
		if err != nil {
			return false, err
		}
		defer sides[i].Close()
		soleGraphs[i], err = sides[i].soleGraph(ctx)
		if err != nil {
			return false, fmt.Errorf("%s: %w", target, err)
		}
	}
	if sides[0].document() != nil || sides[1].document() != nil {
		return diffDocuments(ctx, w, sides[0], sides[1], options)
	}
	if soleGraphs[0] != nil && soleGraphs[1] != nil {
		return writeDelta(w, soleGraphs, a, b, all, options)
	}
	return diffRuns(ctx, w, sides[0], sides[1], all)
}

func diffRuns(ctx context.Context, w io.Writer, a, b *diffSide, withProfiles bool) (different bool, err error) {
	inA, err := a.compilations(ctx)
	if err != nil {
		return false, err
	}
	inB, err := b.compilations(ctx)
	if err != nil {
		return false, err
	}
	result, err := run.Compare(ctx, inA, inB, withProfiles)
	if err != nil {
		return false, err
	}
	_, err = w.Write(result.Text(a.nameOf, b.nameOf))
	return result.Differs(), err
}
