package ubjedit

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"bgvfs/internal/edit"
	"bgvfs/internal/outline"
	"bgvfs/internal/text/names"
	"bgvfs/internal/xgboost"
	"bgvfs/internal/xgboost/check"
	"bgvfs/internal/xgboost/layout"
)

// This file records the edits below a model's nodes/. It also turns the names that the mount shows
// for features and categories into their numbers.

// model is the outline of an XGBoost model.
type model struct {
	layout.Parts[*outline.Value]
	settings       *xgboost.Model // as they are before any edit
	featureNumbers map[string]int
	nodeEdits      map[int][]edit.Edit // by tree
	kept           map[int]bool        // empty unless an edit is a keep
}

func newModel(root *outline.Value) *model {
	m := &model{Parts: layout.Find(root, (*outline.Value).Get), nodeEdits: map[int][]edit.Edit{}, kept: map[int]bool{}}
	m.settings = xgboost.New(m.Parts)
	m.featureNumbers = m.settings.FeatureNumbers()
	return m
}

func (m *model) edit(e edit.Edit) error {
	if len(e.Path) < 2 || e.Path[0] != "nodes" && e.Path[0] != "trees" {
		return errors.New("in a model, edit a tree as nodes/TREE, a node as nodes/TREE/NODE/props/NAME, or a value below data/")
	}
	number := e.Path[1]
	if e.Path[0] == "trees" {
		number, _, _ = strings.Cut(number, ".")
	}
	n, isNumber := names.Number(number)
	if !isNumber || !m.Trees.Is('[') || !m.Trees.At(n).Is('{') {
		return fmt.Errorf("there is no tree %s", number)
	}
	isTree := len(e.Path) == 2
	switch {
	case e.Verb == edit.Drop && isTree:
		m.Trees.At(n).Drop()
	case e.Verb == edit.Keep && isTree:
		m.kept[n] = true
	case e.Verb != edit.Set:
		return fmt.Errorf("%s takes a whole tree, such as nodes/%d: to prune a split, set its props/leaf", e.Verb, n)
	case len(e.Path) != 5 || e.Path[3] != "props":
		return errors.New("set takes a property of a node, such as nodes/0/3/props/threshold")
	case e.Path[4] == "output":
		return m.setOutput(n, e.Value)
	case e.Path[4] == "tree_weight":
		return m.setWeight(n, e.Value)
	default:
		m.nodeEdits[n] = append(m.nodeEdits[n], e)
		m.Trees.At(n).Rewrite(func(encoded []byte) ([]byte, error) { return m.editTree(encoded, m.nodeEdits[n]) })
	}
	return nil
}

// setOutput changes the output that a whole tree adds to.
func (m *model) setOutput(tree int, text string) error {
	outputs := m.settings.NumOutputs()
	output, isNumber := names.Number(strings.TrimSpace(text))
	switch {
	case !isNumber || output >= outputs:
		return fmt.Errorf("there is no output %.40q: they are numbered from 0, and there are %d", text, outputs)
	case !m.TreeOutputs.HasNumber(tree):
		return fmt.Errorf("the model's tree_info lacks tree %d", tree)
	}
	return m.TreeOutputs.At(tree).Set(strconv.Itoa(output))
}

// setWeight changes the factor by which a dart booster counts a whole tree.
func (m *model) setWeight(tree int, text string) error {
	if !m.TreeWeights.HasNumber(tree) {
		return fmt.Errorf("the model stores no weight for tree %d, as only dart does that: scale the tree's leaves", tree)
	}
	return m.TreeWeights.At(tree).Set(text)
}

// removeTrees removes the trees that are dropped or not kept, with all that belongs to them.
func (m *model) removeTrees(isUnchecked bool) error {
	if !m.Trees.Is('[') {
		return nil
	}
	for n := range m.Trees.Length {
		if len(m.kept) > 0 && !m.kept[n] {
			m.Trees.At(n).Drop()
		}
	}
	return check.RemoveTrees(m.Parts, m.settings.NumOutputs(), isUnchecked)
}

func (m *model) featureNumber(name string) (int, error) {
	if n, isKnown := m.featureNumbers[name]; isKnown {
		return n, nil
	}
	name = strings.TrimSpace(name)
	if n, isKnown := m.featureNumbers[name]; isKnown {
		return n, nil
	}
	if len(m.featureNumbers) > 0 {
		return 0, fmt.Errorf("the model has no feature %.40q", name)
	}
	digits, hasPrefix := strings.CutPrefix(name, "f")
	if n, isNumber := names.Number(digits); hasPrefix && isNumber && n < m.settings.NumFeatures() {
		return n, nil
	}
	return 0, fmt.Errorf("the model has no feature %.40q: they are f0 to f%d", name, m.settings.NumFeatures()-1)
}

// categoryCodes returns the sorted codes of the categories that a list names. The list has a name on each
// line, or names that commas separate, which may be escaped as in nodes.tsv.
func (m *model) categoryCodes(feature int, list string) ([]int, error) {
	stored := m.settings.Feature(feature)
	if stored.IsUncertain {
		return nil, errors.New("the model does not say for certain where its category names end: set the tree's categories below data/")
	}
	known := stored.Categories
	isLines := strings.Contains(list, "\n") || slices.Contains(known, list)
	var codes []int
	for _, name := range splitList(list, isLines) {
		if !isLines {
			name = strings.TrimSpace(name)
		}
		code, isKnown := names.Number(name)
		if len(known) > 0 {
			code = slices.Index(known, name)
			if code < 0 && !isLines {
				code = slices.IndexFunc(known, func(k string) bool { return string(xgboost.AppendEscapedCategory(nil, strings.TrimSpace(k))) == name })
			}
			isKnown = code >= 0
		}
		if !isKnown {
			return nil, fmt.Errorf("the feature has no category %.40q", name)
		}
		codes = append(codes, code)
	}
	if len(codes) == 0 {
		return nil, errors.New("a split needs at least one category")
	}
	slices.Sort(codes)
	return slices.Compact(codes), nil
}
