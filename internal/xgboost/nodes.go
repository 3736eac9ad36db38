package xgboost

import (
	"slices"
	"strings"

	"bgvfs/internal/text/plain"
)

// Column is an index into [Columns].
type Column int

// The columns of a node.
const (
	ColumnTree Column = iota
	ColumnOutput
	ColumnNode
	ColumnDepth
	ColumnFeature
	ColumnThreshold
	ColumnCategories
	ColumnYes
	ColumnNo
	ColumnMissing
	ColumnLeaf
	ColumnGain
	ColumnCover
	ColumnRound
	ColumnTreeWeight
)

// Columns are the header of nodes.tsv.
var Columns = []string{
	"tree", "output", "node", "depth", "feature", "threshold", "categories", "yes", "no", "missing", "leaf", "gain", "cover",
	"round", "tree_weight",
}

// NoOutput is the output of a tree whose leaves are vectors, or that tree_info does not cover.
const NoOutput = -1

// noRound is the round of a tree that iteration_indptr does not cover.
const noRound = -1

const listSeparator = ", "

// Node is a split or a leaf, as XGBoost's predictor treats it.
type Node struct {
	Tree, Output, ID, Depth int

	// A categorical split leads to Yes if the feature's value is one of Categories. Any
	// other split leads to Yes if the value is below Threshold.
	Feature          string
	IsCategorical    bool
	Threshold        float32
	Categories       []string // by name where the model has one, else by code
	Yes, No, Missing int

	Leaf []float32 // nil for a split

	HasStatistics bool
	Gain, Cover   float32 // a leaf has no gain

	round         int
	treeWeight    float32
	hasTreeWeight bool
}

// Nodes returns the nodes that a tree's root reaches, in order of id. [IsMalformed]
// tells whether an error is a fault in the tree.
func (m *Model) Nodes(tree int) ([]Node, error) {
	t, err := m.tree(tree)
	if err != nil {
		return nil, err
	}
	nodes := make([]Node, 0, len(t.Order))
	m.visitNodes(tree, t, func(n *Node) { nodes = append(nodes, *n) })
	return nodes, nil
}

// VisitNodes calls use for each node that Nodes would return. A node is valid only
// until use returns.
func (m *Model) VisitNodes(tree int, use func(*Node)) error {
	t, err := m.tree(tree)
	if err != nil {
		return err
	}
	m.visitNodes(tree, t, use)
	return nil
}

func (m *Model) visitNodes(tree int, t *Tree, use func(*Node)) {
	output := NoOutput
	if t.LeafSize == 1 && tree < len(m.treeOutputs) {
		output = m.treeOutputs[tree]
	}
	levels := make([]int, t.NumNodes()) // counted from 1, so that a dead node has none
	for _, at := range t.Order {
		levels[at.ID] = at.Depth + 1
	}
	round := m.roundOf(tree)
	weight, hasWeight := m.TreeWeight(tree)
	leaves := make([]float32, 0, (len(t.Order)+1)/2*t.LeafSize)
	var n Node
	for id, level := range levels {
		if level == 0 {
			continue
		}
		n = Node{Tree: tree, Output: output, ID: id, Depth: level - 1, HasStatistics: t.hasStatistics()}
		n.round = round
		n.treeWeight = weight
		n.hasTreeWeight = hasWeight
		if n.HasStatistics {
			n.Cover = t.cover(id)
		}
		if t.IsLeaf(id) {
			leaves = t.appendLeaf(leaves, id)
			n.Leaf = leaves[len(leaves)-t.LeafSize:]
		} else {
			m.fillSplit(&n, t)
		}
		use(&n)
	}
}

func (m *Model) fillSplit(n *Node, t *Tree) {
	feature := t.Feature(n.ID)
	s := t.storedSplit(n.ID)
	n.Feature = m.FeatureName(feature)
	n.Yes = s.yes
	n.No = s.no
	n.Missing = s.missing
	n.IsCategorical = s.test == isAmong
	if n.HasStatistics {
		n.Gain = t.gain(n.ID)
	}
	if !n.IsCategorical {
		n.Threshold = t.threshold(n.ID)
		return
	}
	n.Categories = make([]string, len(t.Categories[n.ID]))
	for i, code := range t.Categories[n.ID] {
		n.Categories[i] = m.categoryName(feature, code)
	}
}

// IsLeaf reports whether the node is a leaf rather than a split.
func (n *Node) IsLeaf() bool { return n.Leaf != nil }

// The classes of nodes.
const (
	ClassSplit = "Split"
	ClassLeaf  = "Leaf"
)

// Class returns ClassSplit or ClassLeaf.
func (n *Node) Class() string {
	if n.IsLeaf() {
		return ClassLeaf
	}
	return ClassSplit
}

// Count returns how many values the node has in a column.
func (n *Node) Count(c Column) int {
	has := true
	switch c {
	case ColumnCategories:
		return len(n.Categories)
	case ColumnLeaf:
		return len(n.Leaf)
	case ColumnOutput:
		has = n.Output != NoOutput
	case ColumnFeature, ColumnYes, ColumnNo, ColumnMissing:
		has = !n.IsLeaf()
	case ColumnThreshold:
		has = !n.IsLeaf() && !n.IsCategorical
	case ColumnGain:
		has = !n.IsLeaf() && n.HasStatistics
	case ColumnCover:
		has = n.HasStatistics
	case ColumnRound:
		has = n.round != noRound
	case ColumnTreeWeight:
		has = n.hasTreeWeight
	}
	if has {
		return 1
	}
	return 0
}

// IsText reports whether a column holds names rather than numbers.
func (c Column) IsText() bool { return c == ColumnFeature || c == ColumnCategories }

// Float returns value i of a column, if that holds floating-point numbers.
func (n *Node) Float(c Column, i int) (float32, bool) {
	switch c {
	case ColumnThreshold:
		return n.Threshold, true
	case ColumnLeaf:
		return n.Leaf[i], true
	case ColumnGain:
		return n.Gain, true
	case ColumnCover:
		return n.Cover, true
	case ColumnTreeWeight:
		return n.treeWeight, true
	}
	return 0, false
}

// AppendValue appends value i of a column, unescaped.
func (n *Node) AppendValue(dst []byte, c Column, i int) []byte {
	switch c {
	case ColumnTree:
		return appendInt(dst, n.Tree)
	case ColumnOutput:
		return appendInt(dst, n.Output)
	case ColumnNode:
		return appendInt(dst, n.ID)
	case ColumnDepth:
		return appendInt(dst, n.Depth)
	case ColumnFeature:
		return append(dst, n.Feature...)
	case ColumnCategories:
		return append(dst, n.Categories[i]...)
	case ColumnYes:
		return appendInt(dst, n.Yes)
	case ColumnNo:
		return appendInt(dst, n.No)
	case ColumnMissing:
		return appendInt(dst, n.Missing)
	case ColumnRound:
		return appendInt(dst, n.round)
	}
	float, _ := n.Float(c, i)
	return appendShortest(dst, float)
}

// Field returns the values of a column as a list for people to read. It is unescaped,
// and a category whose name holds a comma is in quotes.
func (n *Node) Field(c Column) string {
	values := make([]string, n.Count(c))
	for i := range values {
		values[i] = string(n.AppendValue(nil, c, i))
		if c == ColumnCategories {
			values[i] = QuoteCategory(values[i])
		}
	}
	return strings.Join(values, listSeparator)
}

// AppendRow appends the node's line of nodes.tsv. It spells out the columns, which is
// quicker than a loop over AppendValue: see BenchmarkRow.
func (n *Node) AppendRow(dst []byte) []byte {
	dst = appendCell(dst, n.Tree)
	if n.Output != NoOutput {
		dst = appendInt(dst, n.Output)
	}
	dst = appendCell(append(dst, '\t'), n.ID)
	dst = appendCell(dst, n.Depth)
	if n.IsLeaf() {
		dst = append(dst, "\t\t\t\t\t\t"...)
		dst = appendJoined(dst, n.Leaf, listSeparator, appendShortest)
		dst = append(dst, '\t')
	} else {
		dst = n.appendSplitCells(dst)
	}
	dst = append(dst, '\t')
	if n.HasStatistics {
		dst = appendShortest(dst, n.Cover)
	}
	dst = append(dst, '\t')
	if n.round != noRound {
		dst = appendInt(dst, n.round)
	}
	dst = append(dst, '\t')
	switch {
	case !n.hasTreeWeight:
	case n.treeWeight == 1: // This is the usual weight, and formatting a float is slow.
		dst = append(dst, "1.0"...)
	default:
		dst = appendShortest(dst, n.treeWeight)
	}
	return append(dst, '\n')
}

// appendSplitCells appends the columns from feature to gain.
func (n *Node) appendSplitCells(dst []byte) []byte {
	dst = append(plain.AppendEscaped(dst, n.Feature), '\t')
	if n.IsCategorical {
		dst = appendJoined(append(dst, '\t'), n.Categories, listSeparator, AppendEscapedCategory)
	} else {
		dst = append(appendShortest(dst, n.Threshold), '\t')
	}
	dst = appendCell(append(dst, '\t'), n.Yes)
	dst = appendCell(dst, n.No)
	dst = appendCell(dst, n.Missing)
	dst = append(dst, '\t')
	if n.HasStatistics {
		dst = appendShortest(dst, n.Gain)
	}
	return dst
}

func appendCell(dst []byte, n int) []byte { return append(appendInt(dst, n), '\t') }

// AppendLabel appends the question that a split asks, or a leaf's values.
func (n *Node) AppendLabel(dst []byte) []byte {
	if n.IsLeaf() {
		return appendJoined(dst, n.Leaf, listSeparator, appendShortest)
	}
	dst = append(dst, n.Feature...)
	if n.IsCategorical {
		return append(dst, " in {"+n.Field(ColumnCategories)+"}"...)
	}
	return appendShortest(append(dst, " < "...), n.Threshold)
}

// AppendRows appends a tree's lines of nodes.tsv. For a malformed tree it appends a
// line that says what is wrong.
func (m *Model) AppendRows(dst []byte, tree int) ([]byte, error) {
	t, err := m.tree(tree)
	if IsMalformed(err) {
		return AppendFault(dst, err), nil
	}
	if err != nil {
		return nil, err
	}
	const usualRowSize = 64
	dst = slices.Grow(dst, usualRowSize*len(t.Order))
	m.visitNodes(tree, t, func(n *Node) { dst = n.AppendRow(dst) })
	return dst, nil
}

// AppendFault appends the line that stands for a malformed tree.
func AppendFault(dst []byte, fault error) []byte {
	return append(dst, "# cannot show "+fault.Error()+"\n"...)
}
