package ubjview

import (
	"context"
	"io"
	"io/fs"
	"strconv"
	"strings"

	"bgvfs/fs/internal/tree"
	"bgvfs/fs/internal/view"
	"bgvfs/fs/internal/view/picture"
	"bgvfs/internal/text/names"
	"bgvfs/internal/xgboost"
)

var _ view.ModelHolder = (*dump)(nil)

// Model implements view.ModelHolder.
func (d *dump) Model() (*xgboost.Model, error) {
	return d.model.Get(struct{}{}, func() (*xgboost.Model, int, error) {
		model, err := xgboost.Read(d.doc)
		if err != nil {
			return nil, 0, err
		}
		return model, model.Size(), nil
	})
}

func (d *dump) fromModel(name string, render func(*xgboost.Model) ([]byte, error)) tree.Entry {
	entry := d.cached(name, func() ([]byte, error) {
		model, err := d.Model()
		if err != nil {
			return nil, err
		}
		return render(model)
	})
	entry.Costly = true
	return entry
}

// treeViews are the files of each tree. Only the first listedViews of them appear in a
// listing, and the others are found by name.
var treeViews = [...]struct {
	extension string
	render    func(m *xgboost.Model, n int) ([]byte, error)
}{
	{"txt", (*xgboost.Model).Text},
	{"dot", (*xgboost.Model).Dot},
	{"svg", (*xgboost.Model).Dot}, // which Graphviz then draws
}

const listedViews = 2

func (d *dump) svg(name string, n int) tree.File {
	dot := func(context.Context) ([]byte, error) {
		model, err := d.Model()
		if err != nil {
			return nil, err
		}
		return model.Dot(n)
	}
	return picture.SVG(dot, func(ctx context.Context, render picture.Render) ([]byte, error) {
		return d.rendered.GetContext(ctx, name, func(ctx context.Context) (tree.Bytes, int, error) {
			data, err := render(ctx)
			return data, cap(data), err
		})
	})
}

type treesDir struct{ *dump }

var _ tree.Dir = treesDir{}

func (t treesDir) At(_ context.Context, position int) (tree.Entry, error) {
	return t.file(position/listedViews, position%listedViews, io.EOF)
}

func (t treesDir) Lookup(_ context.Context, name string) (tree.Entry, error) {
	number, extension, _ := strings.Cut(name, ".")
	for kind, v := range treeViews {
		if n, ok := names.Number(number); ok && v.extension == extension {
			return t.file(n, kind, fs.ErrNotExist)
		}
	}
	return tree.Entry{}, fs.ErrNotExist
}

func (t treesDir) file(n, kind int, absent error) (tree.Entry, error) {
	model, err := t.Model()
	if err != nil {
		return tree.Entry{}, err
	}
	if n >= model.NumTrees() {
		return tree.Entry{}, absent
	}
	v := treeViews[kind]
	entry := t.fromModel(strconv.Itoa(n)+"."+v.extension, func(m *xgboost.Model) ([]byte, error) { return v.render(m, n) })
	if v.extension == "svg" {
		entry.File = t.svg(entry.Name, n)
	}
	entry.Slot = n*listedViews + kind
	if kind >= listedViews {
		entry.Slot = tree.NoSlot
		entry.Hidden = true
	}
	return entry, nil
}
