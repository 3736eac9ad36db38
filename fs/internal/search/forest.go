package search

import (
	"context"
	"fmt"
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

// pathOf returns the directory of a tree's nodes, relative to the directory of its model.
func pathOf(tree int) string { return "nodes/" + strconv.Itoa(tree) }

func (f forest) model() (*xgboost.Model, error) { return f.dump.View.(view.ModelHolder).Model() }

func (f forest) numGraphs() (int, error) {
	model, err := f.model()
	if err != nil {
		return 0, err
	}
	return model.NumTrees(), nil
}

func (f forest) covered(_ context.Context, m *query.Matcher) ([]bool, error) {
	if !m.PassesModels() {
		return nil, nil
	}
	trees, err := f.numGraphs()
	covered := make([]bool, trees)
	for n := range covered {
		covered[n] = m.PassesTitle(titleOf(n))
	}
	return covered, err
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

// search calls use for each node of a tree that matches. A malformed tree gives no
// matches and no error; forest.fault reports what is wrong with it.
func (f forest) search(m *query.Matcher, tree int, use func(*xgboost.Node)) error {
	model, err := f.model()
	if err != nil {
		return err
	}
	tester := m.InModel()
	err = model.VisitNodes(tree, func(n *xgboost.Node) {
		if tester.Matches(n) {
			use(n)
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

func (f forest) count(_ context.Context, m *query.Matcher, tree int) (matches int, err error) {
	err = f.search(m, tree, func(*xgboost.Node) { matches++ })
	return matches, err
}

func (f forest) links(_ context.Context, m *query.Matcher, tree int) (treePath string, links []link, err error) {
	err = f.search(m, tree, func(n *xgboost.Node) {
		id := strconv.Itoa(n.ID)
		links = append(links, link{id + "-" + n.Class(), id})
	})
	return pathOf(tree), links, err
}

func (f forest) lines(_ context.Context, m *query.Matcher, tree int, asJSON bool, emit func([]byte)) error {
	treePath := f.dump.Name + "/" + pathOf(tree)
	var line []byte
	return f.search(m, tree, func(n *xgboost.Node) {
		if asJSON {
			line = f.appendJSON(line[:0], treePath, n)
		} else {
			line = append(line[:0], treePath...)
			line = n.AppendRow(append(line, '\t'))
		}
		emit(line)
	})
}

func (f forest) appendJSON(dst []byte, treePath string, n *xgboost.Node) []byte {
	dst = fmt.Appendf(dst, jsonHead, quoted(f.dump.Name), n.Tree, quoted(titleOf(n.Tree)),
		quoted(treePath+"/"+strconv.Itoa(n.ID)), n.ID, quoted(n.Class()), quoted(n.AppendLabel(nil)))
	separator := ""
	for i, key := range xgboost.Columns {
		column := xgboost.Column(i)
		if n.Count(column) > 0 {
			dst = append(dst, separator+`"`+key+`":`...)
			dst = appendColumn(dst, n, column)
			separator = ","
		}
	}
	return append(dst, "}}\n"...)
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
