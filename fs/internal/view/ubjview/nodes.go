package ubjview

import (
	"context"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"unsafe"

	"bgvfs/fs/internal/tree"
	"bgvfs/fs/internal/view"
	"bgvfs/internal/text/names"
	"bgvfs/internal/xgboost"
)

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
