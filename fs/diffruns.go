package fs

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strconv"

	"bgvfs/internal/graal/run"
)

func diffRuns(ctx context.Context, w io.Writer, a, b *target, withProfiles bool) (different bool, err error) {
	var sides [2][]*run.Compilation
	for i, t := range [...]*target{a, b} {
		if sides[i], err = t.compilations(ctx); err != nil {
			return false, err
		}
		if len(sides[i]) == 0 {
			return false, errNoGraphs(t)
		}
	}
	result, err := run.Compare(ctx, sides[0], sides[1], withProfiles)
	if err != nil {
		return false, err
	}
	_, err = w.Write(result.Text(a.nameOf, b.nameOf))
	return result.Differs(), err
}

func errNoGraphs(t *target) error {
	return fmt.Errorf("%s holds no compiler graphs to compare", t.argument)
}

// nameOf returns a graph's directory in the mount, or FILE:INDEX, spelt with the same start as the target.
func (t *target) nameOf(g run.Graph) string {
	if t.mount != nil {
		return t.mount.dirOf(g.Source.Path) + "/" + g.Contents.GraphPath(g.Number)
	}
	file := g.Source.Path
	if relative, err := filepath.Rel(t.dumps.library.Roots()[0].Shown, file); err == nil {
		file = filepath.Join(t.source, relative)
	}
	return file + ":" + strconv.Itoa(g.Number)
}
