package search

import (
	"context"
	"math"
	"strconv"

	"bgvfs/fs/internal/library"
	"bgvfs/fs/internal/view"
	"bgvfs/internal/query"
	"bgvfs/internal/xgboost"
)

// forest is an XGBoost model. It has no postings, so its trees are all decoded.
type forest struct{ dump *library.Dump }

func titleOf(tree int) string { return "tree " + strconv.Itoa(tree) }

func (f forest) model() (*xgboost.Model, error) { return f.dump.View.(view.ModelHolder).Model() }

func (f forest) covered(_ context.Context, m *query.Matcher) ([]bool, error) {
	if !m.PassesModels() {
		return nil, nil
	}
	model, err := f.model()
	if err != nil {
		return nil, err
	}
	covered := make([]bool, model.NumTrees())
	for n := range covered {
		covered[n] = m.PassesTitle(titleOf(n))
	}
	return covered, nil
}

func (f forest) candidates(ctx context.Context, m *query.Matcher) (trees []graphRef, err error) {
	covered, err := f.covered(ctx, m)
	for n, isCovered := range covered {
		if isCovered {
			trees = append(trees, graphRef{f.dump, n})
		}
	}
	return trees, err
}

func (f forest) locate(tree int) (title, dir string, err error) {
	return titleOf(tree), "nodes/" + strconv.Itoa(tree), nil
}

// search calls use for each node of a tree that matches. A malformed tree gives no
// matches and no error; forest.fault reports what is wrong with it.
func (f forest) search(_ context.Context, m *query.Matcher, tree int, use func(match)) error {
	model, err := f.model()
	if err != nil {
		return err
	}
	tester := m.InModel()
	err = model.VisitNodes(tree, func(n *xgboost.Node) {
		if tester.Matches(n) {
			use(treeNode{n})
		}
	})
	if xgboost.IsMalformed(err) {
		return nil
	}
	return err
}

// fault returns what keeps a tree from being searched, or "".
func (f forest) fault(tree int) (string, error) {
	model, err := f.model()
	if err != nil {
		return "", err
	}
	err = model.VisitNodes(tree, func(*xgboost.Node) {})
	if xgboost.IsMalformed(err) {
		return f.dump.Name + ", " + err.Error(), nil
	}
	return "", err
}

// treeNode is a match in a tree.
type treeNode struct{ *xgboost.Node }

func (treeNode) count() int { return 1 }

func (n treeNode) link() (name, dir string) {
	id := strconv.Itoa(n.ID)
	return id + "-" + n.Class(), id
}

func (n treeNode) describe() (id int, class, label string) {
	return n.ID, n.Class(), string(n.AppendLabel(nil))
}

func (n treeNode) appendLine(dst []byte) []byte { return n.AppendRow(dst) }

func (n treeNode) appendProps(dst []byte) []byte {
	separator := ""
	for i, key := range xgboost.Columns {
		column := xgboost.Column(i)
		if n.Count(column) > 0 {
			dst = append(dst, separator+`"`+key+`":`...)
			dst = appendColumn(dst, n.Node, column)
			separator = ","
		}
	}
	return dst
}

func appendColumn(dst []byte, n *xgboost.Node, column xgboost.Column) []byte {
	if n.Count(column) == 1 && column != xgboost.ColumnCategories {
		return appendElement(dst, n, column, 0)
	}
	separator := byte('[')
	for i := range n.Count(column) {
		dst = appendElement(append(dst, separator), n, column, i)
		separator = ','
	}
	return append(dst, ']')
}

func appendElement(dst []byte, n *xgboost.Node, column xgboost.Column, i int) []byte {
	float, _ := n.Float(column, i)
	isFinite := math.Abs(float64(float)) <= math.MaxFloat32
	if column.IsText() || !isFinite {
		return append(dst, quoted(n.AppendValue(nil, column, i))...)
	}
	return n.AppendValue(dst, column, i)
}

func (f forest) teach(_ context.Context, _ *query.Matcher, guesser *query.Guesser) error {
	model, err := f.model()
	if err != nil {
		return err
	}
	guesser.ReadModel(model)
	return nil
}
