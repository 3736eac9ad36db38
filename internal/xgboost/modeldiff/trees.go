package modeldiff

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"bgvfs/codec/ubjson"
	"bgvfs/internal/docdiff"
	"bgvfs/internal/row"
	"bgvfs/internal/xgboost"
)

// visitStored visits the differences between two trees as they are stored. Paths start at the tree.
func (r *Result) visitStored(ctx context.Context, p pair, found func(docdiff.Difference) error) error {
	treat := func(key string, a, b ubjson.Value) docdiff.Treatment {
		if r.a.followsFromModel(p.a, key, a) && r.b.followsFromModel(p.b, key, b) {
			return docdiff.Skip
		}
		return treatmentOf(key)
	}
	comparison := docdiff.Comparison{A: r.a.doc, B: r.b.doc, Treat: treat, Found: found}
	return comparison.Run(ctx, "", r.a.treeValues[p.a], r.b.treeValues[p.b])
}

// nodes returns none for a malformed tree.
func (s *side) nodes(model *xgboost.Model, tree int) []xgboost.Node {
	nodes, err := model.Nodes(tree)
	if !xgboost.IsMalformed(err) {
		s.err = cmp.Or(s.err, err)
	}
	return nodes
}

func (s *side) describe(tree int) []row.Detail {
	nodes := s.nodes(s.named, tree)
	if nodes == nil {
		return []row.Detail{{Key: "state", Value: "malformed"}}
	}
	return []row.Detail{
		{Key: "nodes", Value: strconv.Itoa(len(nodes))},
		{Key: "output", Value: field(&nodes[0], xgboost.ColumnOutput)},
	}
}

func field(n *xgboost.Node, c xgboost.Column) string { return strings.Join(n.Values(c), ", ") }

// columnSet has a bit for each column of a node.
type columnSet uint

const allColumns = ^columnSet(0)

func setOf(columns ...xgboost.Column) (set columnSet) {
	for _, c := range columns {
		set |= 1 << c
	}
	return set
}

// nodeArrays are a tree's arrays by node id, each with the columns that show it.
var nodeArrays = map[string]columnSet{
	"split_indices":    setOf(xgboost.ColumnFeature),
	"split_conditions": setOf(xgboost.ColumnThreshold, xgboost.ColumnLeaf),
	"split_type":       setOf(xgboost.ColumnCategories),
	"left_children":    setOf(xgboost.ColumnYes, xgboost.ColumnNo),
	"right_children":   setOf(xgboost.ColumnYes, xgboost.ColumnNo),
	"default_left":     setOf(xgboost.ColumnMissing),
	"loss_changes":     setOf(xgboost.ColumnGain),
	"sum_hessian":      setOf(xgboost.ColumnCover),
	"base_weights":     0,
	"parents":          0,
}

// treeChanges writes the rows of one pair of trees: first by the columns of
// nodes.tsv, then whatever else is stored differently.
type treeChanges struct {
	out  printer
	tree string
	inB  row.Detail

	shown      map[int]columnSet // by node
	anyShown   columnSet
	hasVectors bool
	resized    bool

	before, after []byte // for comparing fields
}

func (r *Result) writeChanges(ctx context.Context, out printer, p pair) error {
	t := &treeChanges{out: out, tree: strconv.Itoa(p.a), shown: map[int]columnSet{}}
	if p.a != p.b {
		t.inB = row.Detail{Key: "b", Value: strconv.Itoa(p.b)}
	}
	for _, array := range r.perTree {
		if before, after := array.texts(p); before != after {
			t.write("", array.column, before, after)
		}
	}
	t.compareNodes(r.a.nodesOf(p.a), r.b.nodesOf(p.b))
	return r.visitStored(ctx, p, func(d docdiff.Difference) error {
		t.writeStored(d)
		return nil
	})
}

func (t *treeChanges) write(node, column, before, after string) {
	t.out.row([]string{"changed", t.tree, node, column, before, after}, t.inB)
}

// node is compared by numbers, so that a new name changes no node, and shown by names.
type node struct{ named, unnamed *xgboost.Node }

func (s *side) nodesOf(tree int) []node {
	named := s.nodes(s.named, tree)
	unnamed := s.nodes(s.unnamed, tree)
	nodes := make([]node, min(len(named), len(unnamed)))
	for i := range nodes {
		nodes[i] = node{&named[i], &unnamed[i]}
	}
	return nodes
}

func (t *treeChanges) compareNodes(a, b []node) {
	t.hasVectors = slices.ContainsFunc(slices.Concat(a, b), func(n node) bool { return len(n.named.Leaf) > 1 })
	if len(a) == 0 || len(b) == 0 {
		return // a malformed tree is compared as it is stored
	}
	for len(a) > 0 || len(b) > 0 {
		switch {
		case len(b) == 0 || len(a) > 0 && a[0].named.ID < b[0].named.ID:
			t.writeWhole(a[0].named.ID, summary(a[0].named), "")
			a = a[1:]
		case len(a) == 0 || b[0].named.ID < a[0].named.ID:
			t.writeWhole(b[0].named.ID, "", summary(b[0].named))
			b = b[1:]
		default:
			t.compareColumns(a[0], b[0])
			a = a[1:]
			b = b[1:]
		}
	}
}

func (t *treeChanges) writeWhole(id int, before, after string) {
	t.write(strconv.Itoa(id), "node", before, after)
	t.shown[id] = allColumns
	t.anyShown = allColumns
	t.resized = true
}

func summary(n *xgboost.Node) string {
	switch {
	case n.IsLeaf():
		return "leaf " + field(n, xgboost.ColumnLeaf)
	case n.IsCategorical:
		return n.Feature + " in " + field(n, xgboost.ColumnCategories)
	}
	return n.Feature + " < " + field(n, xgboost.ColumnThreshold)
}

func (t *treeChanges) compareColumns(a, b node) {
	id := a.named.ID
	for c := xgboost.ColumnFeature; c <= xgboost.ColumnCover; c++ {
		t.before = a.unnamed.AppendField(t.before[:0], c)
		t.after = b.unnamed.AppendField(t.after[:0], c)
		if bytes.Equal(t.before, t.after) {
			continue
		}
		before := string(t.before) // numbers, which need no escaping
		after := string(t.after)
		if c.IsText() && field(a.named, c) != field(b.named, c) {
			before = field(a.named, c)
			after = field(b.named, c)
		}
		t.write(strconv.Itoa(id), xgboost.Columns[c], before, after)
		t.shown[id] |= setOf(c)
		t.anyShown |= setOf(c)
	}
}

// writeStored writes a difference unless a row about a node has shown it.
func (t *treeChanges) writeStored(d docdiff.Difference) {
	path := strings.TrimPrefix(d.Path, ".")
	key, index, _ := strings.Cut(path, "[")
	columns, isByNode := nodeArrays[key]
	isByNode = isByNode && index == strconv.Itoa(d.Index)+"]" && (key != "base_weights" || !t.hasVectors)
	switch {
	case d.Shadowed:
		t.write("", path, d.Old, d.New)
	case isByNode:
		if shown := t.shown[d.Index]; shown != allColumns && shown&columns == 0 {
			t.write(strconv.Itoa(d.Index), key, d.Old, d.New)
		}
	case strings.HasPrefix(key, "categories") && t.anyShown&setOf(xgboost.ColumnCategories) != 0:
	case key == "leaf_weights" && t.anyShown&setOf(xgboost.ColumnLeaf) != 0:
	case key == "tree_param.num_nodes" && t.resized:
	default:
		t.write("", path, d.Old, d.New)
	}
}
