package fs

import (
	"context"
	"strings"

	"bgvfs/cache"
	"bgvfs/fs/internal/library"
	"bgvfs/fs/internal/runs"
	"bgvfs/fs/internal/tree"
	"bgvfs/fs/internal/view"
	"bgvfs/fs/internal/view/mixview"
)

// folderTables returns the files that cover a folder or a run: the tables of
// its compilations, and the weights of its captures.
func folderTables(l *library.Library, c *cache.Cache) library.Tables {
	type key struct {
		scope   library.Scope
		changes uint64
	}
	weights := cache.NewTable[key, []byte](c)
	ofCompilations := runs.Tables(l, c)
	return func(scope library.Scope, name string) (tree.File, error) {
		if name != mixview.WeightsTable {
			return ofCompilations(scope, name)
		}
		return tree.RenderedSlowly(func(ctx context.Context) ([]byte, error) {
			return weights.GetContext(ctx, key{scope, l.Changes()}, func(ctx context.Context) ([]byte, int, error) {
				text, err := mixview.Weights(ctx, viewsWithin(l, scope))
				return text, cap(text), err
			})
		}), nil
	}
}

func viewsWithin(l *library.Library, scope library.Scope) (views []view.Dump) {
	for _, dump := range l.Dumps() {
		inRun := scope.Run == "" || dump.Run == scope.Run
		inFolder := scope.Path == "" || strings.HasPrefix(dump.Name, scope.Path+"/")
		if inRun && inFolder {
			views = append(views, dump.View)
		}
	}
	return views
}
