package modeldiff

// This file sums up what changed in each feature. A retrained model differs in nearly
// every node, so its rows about nodes tell little. The splits of each model are summed
// by feature, the features are paired, and the pairs are ranked by how far their share
// of the model's gain moved. Shares are used because more training rows raise all gains.

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"bgvfs/codec"
	"bgvfs/internal/text/row"
	"bgvfs/internal/xgboost"
)

// usage is how one model uses a feature.
type usage struct {
	name             string
	splits           int
	gain, thresholds string  // empty if the model has none
	share            float64 // of the gain of all features
}

// featureChange is a feature's usage in both models.
type featureChange struct{ a, b usage }

func (c featureChange) differs() bool {
	return c.a.splits != c.b.splits || c.a.gain != c.b.gain || c.a.thresholds != c.b.thresholds
}

func (c featureChange) name() string { return cmp.Or(c.a.name, c.b.name) }

func mostTellingFirst(x, y featureChange) int {
	return cmp.Or(
		cmp.Compare(math.Abs(y.b.share-y.a.share), math.Abs(x.b.share-x.a.share)),
		cmp.Compare(math.Abs(float64(y.b.splits-y.a.splits)), math.Abs(float64(x.b.splits-x.a.splits))),
		cmp.Compare(x.name(), y.name()),
	)
}

func (r *Result) writeFeatures(out printer) error {
	a, err := r.a.named.Scores()
	if err != nil {
		return err
	}
	b, err := r.b.named.Scores()
	if err != nil {
		return err
	}
	var malformed row.Detail
	if trees := a.Malformed + b.Malformed; trees > 0 {
		malformed = row.Detail{Key: "malformed", Value: strconv.Itoa(trees)}
	}
	for _, c := range r.changedFeatures(a, b) {
		var renamed row.Detail
		if c.b.name != c.name() {
			renamed = row.Detail{Key: "b", Value: c.b.name}
		}
		out.row([]string{
			"feature", c.name(),
			"splits", strconv.Itoa(c.a.splits), strconv.Itoa(c.b.splits),
			"gain", c.a.gain, c.b.gain,
			"share", c.a.percentage(), c.b.percentage(),
			"thresholds", c.a.thresholds, c.b.thresholds,
		}, renamed, malformed)
	}
	return nil
}

// featurePartners returns a function that gives the number in B of a feature of A. A feature goes by its
// name. If B lacks that name it keeps its number, unless that now belongs to another feature of A.
func (r *Result) featurePartners() func(feature int) (partner int, isPaired bool) {
	numbersInA := r.a.named.FeatureNumbers()
	numbersInB := r.b.named.FeatureNumbers()
	return func(feature int) (int, bool) {
		name := r.a.named.FeatureName(feature)
		successor := r.b.named.FeatureName(feature)
		if partner, isNamed := numbersInB[name]; isNamed && successor != name {
			return partner, true
		}
		_, isInA := numbersInA[successor]
		return feature, successor == name || !isInA
	}
}

func (r *Result) changedFeatures(a, b *xgboost.Scores) (changes []featureChange) {
	partnerOf := r.featurePartners()
	usageInA := usagesOf(a)
	usageInB := usagesOf(b)
	paired := map[int]bool{} // by the number in B
	for feature, s := range a.ByFeature {
		partner, isPaired := partnerOf(feature)
		change := featureChange{usageInA(s), usageInB(nil)}
		if isPaired {
			change.b = usageInB(b.ByFeature[partner])
			paired[partner] = true
		}
		changes = append(changes, change)
	}
	for feature, s := range b.ByFeature {
		if !paired[feature] {
			changes = append(changes, featureChange{usageInA(nil), usageInB(s)})
		}
	}
	changes = slices.DeleteFunc(changes, func(c featureChange) bool { return !c.differs() })
	slices.SortFunc(changes, mostTellingFirst)
	return changes
}

// usagesOf returns a function that gives the usage for one of the scores. That function
// takes nil for a feature with no splits.
func usagesOf(scores *xgboost.Scores) func(*xgboost.Score) usage {
	var gains []float64
	for _, s := range scores.ByFeature {
		gains = append(gains, float64(s.Gain))
	}
	slices.Sort(gains) // The sum must not depend on the order of a map.
	total := 0.0
	for _, gain := range gains {
		total += gain
	}
	return func(s *xgboost.Score) usage {
		s = cmp.Or(s, &xgboost.Score{})
		u := usage{name: s.Name, splits: s.Splits}
		if scores.HasStatistics {
			u.gain = shortest(s.Gain)
			u.share = float64(s.Gain) / cmp.Or(total, 1)
		}
		if s.HasThresholds {
			u.thresholds = shortest(s.Lowest) + ".." + shortest(s.Highest)
		}
		return u
	}
}

func (u usage) percentage() string {
	if u.gain == "" {
		return ""
	}
	return strconv.FormatFloat(100*u.share, 'f', 1, 64) + "%"
}

func shortest(f float32) string { return string(codec.AppendFloat(nil, float64(f), 32)) }
