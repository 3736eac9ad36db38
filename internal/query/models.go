// This file applies terms to XGBoost models. A tree's node has the class of a split or a leaf,
// and its columns serve as its properties.

package query

import (
	"slices"
	"strconv"
	"strings"

	"bgvfs/internal/xgboost"
)

// ModelTester tests the nodes of XGBoost models. It is for one goroutine.
type ModelTester struct {
	tests   []modelTest
	scratch []byte
}

// modelTest is a term on nodes, with what it means in a model.
type modelTest struct {
	*termTest
	columns []xgboost.Column
	// A term with = and a number asks for that number however it is written,
	// so that 2 finds 2.0, and get_dump's 0.49000001 finds 0.49.
	wantsFloat bool
	float      float32
}

// InModel returns a tester of models' nodes.
func (m *Matcher) InModel() *ModelTester {
	r := new(ModelTester)
	for _, t := range m.tests {
		if t.IsOnGraphs() {
			continue
		}
		_, isNumber := parseNumber(t.value)
		float, err := strconv.ParseFloat(t.value, 32)
		wantsFloat := t.operator == equals && isNumber && err == nil
		r.tests = append(r.tests, modelTest{t, t.columns(), wantsFloat, float32(float)})
	}
	return r
}

// columns returns the columns of a model that the term is matched against.
func (t *Term) columns() (columns []xgboost.Column) {
	for index, key := range xgboost.Columns {
		column := xgboost.Column(index)
		// A bare 1 would match every node by its tree's weight, so the last columns must be named.
		isSearched := t.field == fieldAny && column <= xgboost.ColumnCover
		if isSearched || t.field == fieldProp && t.key == key || t.field == fieldID && column == xgboost.ColumnNode {
			columns = append(columns, column)
		}
	}
	return columns
}

// PassesModels reports whether any model may hold a match, so that a query about graphs decodes no tree.
func (m *Matcher) PassesModels() bool {
	isHopeless := func(t modelTest) bool {
		switch {
		case len(t.steps) > 0:
			return true
		case t.field == fieldClass:
			return !t.holds(xgboost.ClassSplit) && !t.holds(xgboost.ClassLeaf)
		}
		return !t.negated && t.field != fieldLabel && len(t.columns) == 0
	}
	return m.PassesCompilation(nil, "-", "-") && m.passes(fieldGraph) && m.passes(fieldShare) && !slices.ContainsFunc(m.InModel().tests, isHopeless)
}

// Matches reports whether a node meets all the terms on nodes, given that PassesModels.
func (r *ModelTester) Matches(n *xgboost.Node) bool {
	for i := range r.tests {
		if r.hasMatch(&r.tests[i], n) == r.tests[i].negated {
			return false
		}
	}
	return true
}

func (r *ModelTester) hasMatch(t *modelTest, n *xgboost.Node) bool {
	switch t.field {
	case fieldClass:
		return t.matchesClass(n.Class())
	case fieldLabel:
		r.scratch = n.AppendLabel(r.scratch[:0])
		return t.matchesItem(r.scratch)
	}
	for _, column := range t.columns {
		for i := range n.Count(column) {
			if r.matchesValue(t, n, column, i) {
				return true
			}
		}
	}
	return false
}

func (r *ModelTester) matchesValue(t *modelTest, n *xgboost.Node, column xgboost.Column, i int) bool {
	float, isFloat := n.Float(column, i)
	switch {
	case isFloat && t.wantsFloat:
		return float == t.float
	case isFloat && !t.floats:
		return false
	}
	r.scratch = n.AppendValue(r.scratch[:0], column, i)
	return t.matchesItem(r.scratch)
}

// ReadModel notes the columns, classes and names of a model that are near to the term's.
func (g *Guesser) ReadModel(model *xgboost.Model) {
	g.readClass(xgboost.ClassSplit)
	g.readClass(xgboost.ClassLeaf)
	for _, key := range xgboost.Columns {
		g.keys.Offer(key)
	}
	g.keyIsFeature = g.keyIsFeature || g.term.field == fieldProp && model.HasFeature(g.term.key)
	for _, column := range g.term.columns() {
		for _, name := range model.Names(column) {
			g.names.Offer(name)
			g.readText([]byte(name))
		}
	}
}

// asFeature respells a term such as income>3, whose key is the name of a feature, as a search
// for the splits on that feature.
func (g *Guesser) asFeature() []Term {
	return Term{}.respelt(xgboost.Columns[xgboost.ColumnFeature], equals, g.term.key)
}

func escapeValue(text string) string { return strings.ReplaceAll(text, "%", "%25") }
