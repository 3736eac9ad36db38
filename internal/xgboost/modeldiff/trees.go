package modeldiff

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"bgvfs/codec/ubjson"
	"bgvfs/internal/align"
	"bgvfs/internal/docdiff"
	"bgvfs/internal/text/row"
	"bgvfs/internal/xgboost"
)

// visitStored visits the differences between two trees as they are stored. Paths start at the tree.
// byName leaves out the codes of categories.
func (r *Result) visitStored(ctx context.Context, p align.Pair, byName bool, found func(docdiff.Difference) error) error {
	treat := func(key string, a, b ubjson.Value) docdiff.Treatment {
		if byName && slices.Contains(codeKeys, key) || r.a.followsFromModel(p.A, key, a) && r.b.followsFromModel(p.B, key, b) {
			return docdiff.Skip
		}
		return treatmentOf(key)
	}
	comparison := docdiff.Comparison{A: r.a.Doc, B: r.b.Doc, Treat: treat, Found: found}
	return comparison.Run(ctx, r.a.treeValues[p.A], r.b.treeValues[p.B])
}

// nodes returns the nodes of a tree, or nil if the tree is malformed.
func (s *side) nodes(model *xgboost.Model, tree int) []xgboost.Node {
	nodes, err := model.Nodes(tree)
	if !xgboost.IsMalformed(err) {
		s.Err = cmp.Or(s.Err, err)
	}
	if model == s.unnamed { // The order of the codes must not count.
		for _, n := range nodes {
			slices.Sort(n.Categories)
		}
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
		{Key: "output", Value: nodes[0].Field(xgboost.ColumnOutput)},
	}
}

// columnSet has a bit for each column of a node.
type columnSet uint

const allColumns = ^columnSet(0)

func setOf(columns ...xgboost.Column) (set columnSet) {
	for _, c := range columns {
		set |= 1 << c
	}
	return set
}

// nodeArrays maps each array that is indexed by node id to the columns of nodes.tsv
// that show it.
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

	before, after []byte // the rows of the nodes that are being compared
}

func (r *Result) writeChanges(ctx context.Context, out printer, p align.Pair) error {
	t := &treeChanges{out: out, tree: strconv.Itoa(p.A), shown: map[int]columnSet{}}
	if p.A != p.B {
		t.inB = row.Detail{Key: "b", Value: strconv.Itoa(p.B)}
	}
	for _, array := range r.perTree {
		if before, after := array.texts(p); before != after {
			t.write("", array.column, before, after)
		}
	}
	inA := r.a.nodesOf(p.A)
	inB := r.b.nodesOf(p.B)
	t.compareNodes(inA, inB)
	byName := r.isRecoded && len(inA) > 0 && len(inB) > 0 // A malformed tree has no nodes.
	return r.visitStored(ctx, p, byName, func(d docdiff.Difference) error {
		t.writeStored(d)
		return nil
	})
}

func (t *treeChanges) write(node, column, before, after string) {
	t.out.row([]string{"changed", t.tree, node, column, before, after}, t.inB)
}

// node is one node in two forms. The unnamed form is compared, so that renaming a
// feature changes no node, and the named form is shown.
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
		return "leaf " + n.Field(xgboost.ColumnLeaf)
	case n.IsCategorical:
		return n.Feature + " in " + n.Field(xgboost.ColumnCategories)
	}
	return n.Feature + " < " + n.Field(xgboost.ColumnThreshold)
}

func (t *treeChanges) compareColumns(a, b node) {
	id := a.named.ID
	t.before = a.unnamed.AppendRow(t.before[:0])
	t.after = b.unnamed.AppendRow(t.after[:0])
	restOfA, restOfB := t.before, t.after
	for c := range xgboost.ColumnCover + 1 {
		var fieldOfA, fieldOfB []byte
		fieldOfA, restOfA, _ = bytes.Cut(restOfA, []byte("\t"))
		fieldOfB, restOfB, _ = bytes.Cut(restOfB, []byte("\t"))
		if c < xgboost.ColumnFeature || bytes.Equal(fieldOfA, fieldOfB) {
			continue
		}
		before := string(fieldOfA) // numbers, which need no escaping
		after := string(fieldOfB)
		if c.IsText() && a.named.Field(c) != b.named.Field(c) {
			before = a.named.Field(c)
			after = b.named.Field(c)
		}
		t.write(strconv.Itoa(id), xgboost.Columns[c], before, after)
		t.shown[id] |= setOf(c)
		t.anyShown |= setOf(c)
	}
}

// writeStored writes a difference in the stored arrays, unless a row about a node has
// already shown it.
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
