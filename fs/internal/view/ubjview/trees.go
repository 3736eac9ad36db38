package ubjview

import (
	"context"
	"io"
	"io/fs"
	"strconv"
	"strings"

	"bgvfs/fs/internal/tree"
	"bgvfs/fs/internal/view/picture"
	"bgvfs/internal/names"
	"bgvfs/internal/xgboost"
)

func (d *dump) readModel() (*xgboost.Model, error) {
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
		model, err := d.readModel()
		if err != nil {
			return nil, err
		}
		return render(model)
	})
	entry.Costly = true
	return entry
}

// treeViews are the files of each tree. The first listedViews are listed.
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
		model, err := d.readModel()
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

func (t treesDir) At(position int) (tree.Entry, error) {
	return t.file(position/listedViews, position%listedViews, io.EOF)
}

func (t treesDir) Lookup(name string) (tree.Entry, error) {
	number, extension, _ := strings.Cut(name, ".")
	for kind, v := range treeViews {
		if n, ok := names.Number(number); ok && v.extension == extension {
			return t.file(n, kind, fs.ErrNotExist)
		}
	}
	return tree.Entry{}, fs.ErrNotExist
}

func (t treesDir) file(n, kind int, absent error) (tree.Entry, error) {
	model, err := t.readModel()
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
