package modeldiff

// This file compares categories by name. XGBoost numbers them by their order in the training data's
// column, so one new name can give all others new codes, and the same code can mean another name.

import (
	"slices"
	"strconv"
	"strings"

	"bgvfs/internal/lists"
	"bgvfs/internal/text/row"
	"bgvfs/internal/xgboost"
)

// categoryChange is one way in which the names of a feature's categories differ.
type categoryChange struct {
	feature, change string
	names           []string
}

// namesCategories reports whether both models say for certain what the categories of a feature are called.
func (r *Result) namesCategories(feature int) bool {
	isNamed := func(f xgboost.Feature) bool { return len(f.Categories) > 0 && !f.IsUncertain }
	return isNamed(r.a.named.Feature(feature)) && isNamed(r.b.named.Feature(feature))
}

// compareCategories finds the changes in each feature's names. It finds none if any names are uncertain,
// and the stored bytes are then compared as parameters.
func (r *Result) compareCategories() (changes []categoryChange) {
	a := r.a.named.NamedCategories()
	b := r.b.named.NamedCategories()
	if slices.ContainsFunc(slices.Concat(a, b), func(f xgboost.Feature) bool { return f.IsUncertain }) {
		return nil
	}
	partnerOf := r.featurePartners()
	paired := map[int]bool{} // by the number in B
	for feature, inA := range a {
		var after []string
		if partner, isPaired := partnerOf(feature); isPaired {
			after = r.b.named.Feature(partner).Categories
			paired[partner] = true
		}
		changes = appendChanges(changes, r.a.named.FeatureName(feature), inA.Categories, after)
	}
	for feature, inB := range b {
		if !paired[feature] {
			changes = appendChanges(changes, r.b.named.FeatureName(feature), nil, inB.Categories)
		}
	}
	return changes
}

func appendChanges(changes []categoryChange, feature string, before, after []string) []categoryChange {
	if added := lists.Without(after, isAmong(before)); len(added) > 0 {
		changes = append(changes, categoryChange{feature, "added", added})
	}
	if removed := lists.Without(before, isAmong(after)); len(removed) > 0 {
		changes = append(changes, categoryChange{feature, "removed", removed})
	}
	if kept := lists.Where(after, isAmong(before)); !slices.Equal(kept, lists.Where(before, isAmong(after))) {
		changes = append(changes, categoryChange{feature, "reordered", kept})
	}
	return changes
}

func isAmong(names []string) func(string) bool {
	set := lists.Set(names)
	return func(name string) bool { return set[name] }
}

func (c categoryChange) write(out printer) {
	names := strings.Join(lists.Map(c.names, xgboost.QuoteCategory), ", ")
	out.row([]string{"categories", c.feature, c.change, names}, row.Detail{Key: "count", Value: strconv.Itoa(len(c.names))})
}

// codeKeys are the arrays of a tree that hold the codes of its categorical splits.
var codeKeys = []string{"categories", "categories_segments", "categories_sizes"}

// compareByName reports whether the categories of two trees' splits are to be compared by name in
// place of their codeKeys, and whether they then differ.
func (r *Result) compareByName(a, b int) (applies, differ bool) {
	if !r.isRecoded {
		return false, false
	}
	inA := r.a.nodes(r.a.unnamed, a)
	inB := r.b.nodes(r.b.unnamed, b)
	if inA == nil || inB == nil {
		return false, false
	}
	return true, !slices.EqualFunc(inA, inB, func(x, y xgboost.Node) bool { return slices.Equal(x.Categories, y.Categories) })
}
