package ubjview

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"bgvfs/fs/internal/tree"
	"bgvfs/fs/internal/view"
	"bgvfs/fs/internal/view/picture"
	"bgvfs/internal/parallel"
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
	return picture.SVG(d.source.Files, name, dot)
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

const nodesName = "nodes"

var _ view.NodeLister = (*dump)(nil)

func (d *dump) NodesText() tree.File {
	if !d.summary.XGBoost {
		return nil
	}
	return d.rows.Open
}

func (d *dump) nodeEntries() []tree.Entry {
	link, nodes := tree.Linked(tree.Entry{Name: nodesName, Dir: forestDir{d}})
	return []tree.Entry{link, nodes, {Name: "nodes.tsv", File: d.rows.Open, Hidden: true, Costly: true}}
}

// forestDir is nodes/, with a directory for each tree.
type forestDir struct{ dump *dump }

var _ tree.Dir = forestDir{}

func (f forestDir) At(_ context.Context, position int) (tree.Entry, error) {
	return f.entry(position, io.EOF)
}

func (f forestDir) Lookup(_ context.Context, name string) (tree.Entry, error) {
	n, ok := names.Number(name)
	if !ok {
		return tree.Entry{}, fs.ErrNotExist
	}
	return f.entry(n, fs.ErrNotExist)
}

func (f forestDir) entry(n int, absent error) (tree.Entry, error) {
	model, err := f.dump.Model()
	if err != nil {
		return tree.Entry{}, err
	}
	if n >= model.NumTrees() {
		return tree.Entry{}, absent
	}
	return tree.Entry{Name: strconv.Itoa(n), Slot: n, Dir: treeDir{f.dump, n}}, nil
}

// treeDir has a directory for each node of a tree, or else a file that says what is wrong with it.
type treeDir struct {
	dump *dump
	tree int
}

var _ tree.Dir = treeDir{}

func (t treeDir) nodes() ([]xgboost.Node, error) {
	model, err := t.dump.Model()
	if err != nil {
		return nil, err
	}
	return t.dump.nodes.Get(t.tree, func() ([]xgboost.Node, int, error) {
		nodes, err := model.Nodes(t.tree)
		size := len(nodes) * int(unsafe.Sizeof(xgboost.Node{}))
		for i := range nodes {
			size += 24*len(nodes[i].Categories) + 8*len(nodes[i].Leaf)
		}
		return nodes, size, err
	})
}

func faultDir(fault error) tree.Fixed {
	return tree.Fixed{textFile("fault", xgboost.AppendFault(nil, fault))}
}

func textFile(name string, text []byte) tree.Entry {
	return tree.Entry{Name: name, File: func(context.Context) (tree.Content, error) { return tree.Bytes(text), nil }}
}

func (t treeDir) At(ctx context.Context, position int) (tree.Entry, error) {
	nodes, err := t.nodes()
	switch {
	case xgboost.IsMalformed(err):
		return faultDir(err).At(ctx, position)
	case err != nil:
		return tree.Entry{}, err
	case position >= len(nodes):
		return tree.Entry{}, io.EOF
	}
	n := nodes[position] // a copy, so that an entry does not keep the tree in memory
	dir := view.LazyDir(func(context.Context) (tree.Fixed, error) { return nodeFiles(&n), nil })
	return tree.Entry{Name: strconv.Itoa(n.ID), Slot: position, Dir: dir}, nil
}

func (t treeDir) Lookup(ctx context.Context, name string) (tree.Entry, error) {
	nodes, err := t.nodes()
	if xgboost.IsMalformed(err) {
		return faultDir(err).Lookup(ctx, name)
	}
	if err != nil {
		return tree.Entry{}, err
	}
	id, isNumber := names.Number(name)
	position, found := slices.BinarySearchFunc(nodes, id, func(n xgboost.Node, id int) int { return n.ID - id })
	if !isNumber || !found {
		return tree.Entry{}, fs.ErrNotExist
	}
	return t.At(ctx, position)
}

func nodeFiles(n *xgboost.Node) tree.Fixed {
	return tree.Fixed{
		textFile("class", []byte(n.Class()+"\n")),
		textFile("label", append(n.AppendLabel(nil), '\n')),
		{Name: "props", Dir: view.LazyDir(func(context.Context) (tree.Fixed, error) { return propFiles(n), nil })},
	}
}

// propFiles has a file for each column, with a line for each value.
func propFiles(n *xgboost.Node) tree.Fixed {
	files := make(tree.Fixed, len(xgboost.Columns))
	for index, key := range xgboost.Columns {
		column := xgboost.Column(index)
		files[index] = tree.Entry{Name: key, File: tree.Rendered(func(context.Context) (lines []byte, _ error) {
			for i := range n.Count(column) {
				lines = append(n.AppendValue(lines, column, i), '\n')
			}
			return lines, nil
		})}
	}
	return files
}

// This part renders nodes.tsv in pieces. Each piece is a run of trees that are
// rendered on all cores. The size of a piece decides how many trees the next piece
// takes, so a piece has the same bytes whenever it is rendered again.

const (
	// rowsPerPiece is the size in bytes to aim for. It is large enough that the cores
	// are idle only briefly between pieces.
	rowsPerPiece = 4 * tree.PieceSize
	// maxTreesPerPiece bounds a piece in which large trees follow small trees.
	maxTreesPerPiece = 256
)

// rowsHeader is the first piece of nodes.tsv.
func (d *dump) rowsHeader() ([]byte, tree.Piece, error) {
	header := strings.Join(xgboost.Columns, "\t") + "\n"
	return []byte(header), d.rowsFrom(0, runtime.NumCPU()), nil
}

// rowsFrom returns the piece of nodes.tsv that has count trees, from first on.
func (d *dump) rowsFrom(first, count int) tree.Piece {
	return func() ([]byte, tree.Piece, error) {
		model, err := d.Model()
		if err != nil {
			return nil, nil, err
		}
		end := min(first+count, model.NumTrees())
		var trees []int
		for n := first; n < end; n++ {
			trees = append(trees, n)
		}
		texts, err := parallel.Map(context.Background(), trees, func(_ context.Context, n int) ([]byte, error) {
			return model.AppendRows(nil, n)
		})
		rows := bytes.Join(texts, nil)
		if err != nil || end == model.NumTrees() {
			return rows, nil, err
		}
		fitting := min(count*rowsPerPiece/len(rows), maxTreesPerPiece)
		return rows, d.rowsFrom(end, max(fitting, runtime.NumCPU())), nil
	}
}
