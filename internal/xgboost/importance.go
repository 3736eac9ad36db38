package xgboost

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"bgvfs/internal/text/plain"
)

// Score holds the totals of one feature. They are summed as float32 and in XGBoost's
// order, so that they equal XGBoost's to the last bit.
type Score struct {
	Name            string
	Feature, Splits int
	Gain, Cover     float32

	// Lowest and Highest are the extreme thresholds. A categorical split has no threshold.
	HasThresholds   bool
	Lowest, Highest float32
}

// Scores holds the totals of a model's sound trees.
type Scores struct {
	ByFeature     map[int]*Score // of the features that have a split
	HasStatistics bool           // whether every tree has gains and covers
	Malformed     int            // the number of trees that are left out
	firstFault    error
}

// Scores reads every tree, and sums its splits by feature.
func (m *Model) Scores() (*Scores, error) {
	scores := &Scores{ByFeature: map[int]*Score{}, HasStatistics: true}
	for n := range m.Trees {
		switch t, err := m.tree(n); {
		case IsMalformed(err):
			scores.firstFault = cmp.Or(scores.firstFault, err)
			scores.Malformed++
		case err != nil:
			return nil, err
		default:
			t.addScores(scores.ByFeature, 0)
			scores.HasStatistics = scores.HasStatistics && t.hasStatistics()
		}
	}
	for feature, s := range scores.ByFeature {
		s.Name = m.FeatureName(feature)
	}
	return scores, nil
}

// Importance returns a table of the scores that XGBoost's get_score gives, with the
// largest total gain first. Malformed trees are left out, and a last line says how
// many.
func (m *Model) Importance() ([]byte, error) {
	if m.booster == "gblinear" {
		return m.linearImportance(), nil
	}
	scores, err := m.Scores()
	if err != nil {
		return nil, err
	}
	out := []byte("feature\tweight\tgain\tcover\ttotal_gain\ttotal_cover\n")
	for _, s := range slices.SortedFunc(maps.Values(scores.ByFeature), byRank) {
		out = plain.AppendEscaped(out, s.Name)
		out = appendInt(append(out, '\t'), s.Splits)
		for _, value := range [...]float32{s.Gain / float32(s.Splits), s.Cover / float32(s.Splits), s.Gain, s.Cover} {
			out = append(out, '\t')
			if scores.HasStatistics {
				out = appendShortest(out, value)
			}
		}
		out = append(out, '\n')
	}
	if scores.Malformed > 0 {
		out = fmt.Appendf(out, "# leaves out %d of %d trees; %v\n", scores.Malformed, len(m.Trees), scores.firstFault)
	}
	return out, nil
}

func byRank(a, b *Score) int {
	return cmp.Or(cmp.Compare(b.Gain, a.Gain), cmp.Compare(b.Splits, a.Splits), cmp.Compare(a.Feature, b.Feature))
}

func (t *Tree) addScores(scores map[int]*Score, id int) {
	if t.IsLeaf(id) {
		return
	}
	s := scores[t.Feature(id)]
	if s == nil {
		s = &Score{Feature: t.Feature(id)}
		scores[s.Feature] = s
	}
	s.Splits++
	if t.hasStatistics() {
		s.Gain += t.gain(id)
		s.Cover += t.cover(id)
	}
	if _, isCategorical := t.Categories[id]; !isCategorical {
		s.addThreshold(t.threshold(id))
	}
	left, right := t.Children(id)
	t.addScores(scores, right)
	t.addScores(scores, left)
}

func (s *Score) addThreshold(threshold float32) {
	if !s.HasThresholds || threshold < s.Lowest {
		s.Lowest = threshold
	}
	if !s.HasThresholds || threshold > s.Highest {
		s.Highest = threshold
	}
	s.HasThresholds = true
}

// linearImportance gives each feature's coefficients, one for each output. The
// biases, which come last, are left out.
func (m *Model) linearImportance() []byte {
	out := []byte("feature\tweight\n")
	if len(m.coefficients)%m.outputs != 0 || len(m.coefficients)/m.outputs != m.features+1 {
		return fmt.Appendf(out, "# cannot show %d weights for %d features and %d outputs\n", len(m.coefficients), m.features, m.outputs)
	}
	for feature := range m.features {
		out = plain.AppendEscaped(out, m.FeatureName(feature))
		out = append(out, '\t')
		out = appendJoined(out, m.coefficients[feature*m.outputs:][:m.outputs], ", ", appendShortest)
		out = append(out, '\n')
	}
	return out
}
