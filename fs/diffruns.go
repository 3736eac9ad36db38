package fs

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"

	"bgvfs/fs/internal/mounts"
	"bgvfs/fs/internal/rundiff"
	"bgvfs/fs/internal/runs"
	"bgvfs/fs/internal/view/bgvview"
	"bgvfs/internal/defaults"
	"bgvfs/internal/graal/ir"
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

// run is one side of a diff.
type run struct {
	*Dumps
	target string
	// mounted has the directory of each source file, if the target is in a mount.
	mounted map[string]string
}

func openRun(ctx context.Context, target string, options Options) (*run, error) {
	r := &run{target: target}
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
	r.Dumps, err = open(ctx, sources, options, false)
	return r, err
}

func (r *run) errNoGraphs() error {
	return fmt.Errorf("%s holds no compiler graphs to compare", r.target)
}

// soleGraph returns the graph of a file that holds just one, or nil.
func (r *run) soleGraph() (*ir.Graph, error) {
	only, _ := r.library.Only()
	if r.mounted != nil || only == nil {
		return nil, nil
	}
	dump, isBGV := only.View.(*bgvview.Dump)
	if !isBGV {
		return nil, nil
	}
	contents, err := dump.Contents()
	if err != nil || contents.NumGraphs() != 1 {
		return nil, err
	}
	return dump.Graph(context.Background(), 0)
}

func (r *run) compilations() ([]*runs.Compilation, error) {
	all, err := runs.Of(context.Background(), r.library.Dumps())
	if err == nil && len(all) == 0 {
		err = r.errNoGraphs()
	}
	return all, err
}

// nameOf returns a graph's directory in the mount, or FILE:INDEX, starting as the target does.
func (r *run) nameOf(g runs.Graph) string {
	if dir, ok := r.mounted[g.Dump.Path]; ok {
		return dir + "/" + g.Contents.GraphPath(g.Number)
	}
	file := g.Dump.Path
	if relative, err := filepath.Rel(r.library.Roots()[0].Shown, file); err == nil {
		file = filepath.Join(r.target, relative)
	}
	return file + ":" + strconv.Itoa(g.Number)
}

// diffSources compares two runs, two documents or, if each is a file of one graph, those graphs.
func diffSources(ctx context.Context, w io.Writer, a, b string, all bool, options Options) (different bool, err error) {
	options.CacheSize = max(cmp.Or(options.CacheSize, defaults.CacheSize)/2, 1) // each side has a cache
	var sides [2]*run
	var soleGraphs [2]*ir.Graph
	for i, target := range [...]string{a, b} {
		sides[i], err = openRun(ctx, target, options)
		if err != nil {
			return false, err
		}
		defer sides[i].Close()
		soleGraphs[i], err = sides[i].soleGraph()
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

func diffRuns(ctx context.Context, w io.Writer, a, b *run, withProfiles bool) (different bool, err error) {
	inA, err := a.compilations()
	if err != nil {
		return false, err
	}
	inB, err := b.compilations()
	if err != nil {
		return false, err
	}
	result, err := rundiff.Compare(ctx, inA, inB, withProfiles)
	if err != nil {
		return false, err
	}
	_, err = w.Write(result.Text(a.nameOf, b.nameOf))
	return result.Differs(), err
}
