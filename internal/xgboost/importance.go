package xgboost

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"bgvfs/internal/plain"
)

// score is summed at XGBoost's width and in its order, to agree to the bit.
type score struct {
	feature, splits int
	gain, cover     float32
}

// Importance returns what get_score does as a table, largest total gain first.
// A last line owns up to any malformed trees, which are left out.
func (m *Model) Importance() ([]byte, error) {
	if m.booster == "gblinear" {
		return m.linearImportance(), nil
	}
	scores, hasStatistics := map[int]*score{}, true
	var firstFault error
	faults := 0
	for n := range m.trees {
		switch t, err := m.tree(n); {
		case isMalformed(err):
			firstFault, faults = cmp.Or(firstFault, err), faults+1
		case err != nil:
			return nil, err
		default:
			t.addScores(scores, 0)
			hasStatistics = hasStatistics && t.gain != nil
		}
	}
	out := []byte("feature\tweight\tgain\tcover\ttotal_gain\ttotal_cover\n")
	for _, s := range slices.SortedFunc(maps.Values(scores), byRank) {
		out = appendInt(append(plain.AppendEscaped(out, m.featureName(s.feature)), '\t'), s.splits)
		for _, value := range [...]float32{s.gain / float32(s.splits), s.cover / float32(s.splits), s.gain, s.cover} {
			if out = append(out, '\t'); hasStatistics {
				out = appendShortest(out, value)
			}
		}
		out = append(out, '\n')
	}
	if faults > 0 {
		out = fmt.Appendf(out, "# leaves out %d of %d trees; %v\n", faults, len(m.trees), firstFault)
	}
	return out, nil
}

func byRank(a, b *score) int {
	return cmp.Or(cmp.Compare(b.gain, a.gain), cmp.Compare(b.splits, a.splits), cmp.Compare(a.feature, b.feature))
}

func (t *decisionTree) addScores(scores map[int]*score, id int) {
	if t.isLeaf(id) {
		return
	}
	s := scores[t.feature[id]]
	if s == nil {
		s = &score{feature: t.feature[id]}
		scores[s.feature] = s
	}
	if s.splits++; t.gain != nil {
		s.gain, s.cover = s.gain+t.gain[id], s.cover+t.cover[id]
	}
	t.addScores(scores, t.right[id])
	t.addScores(scores, t.left[id])
}

// linearImportance gives each feature's coefficients, one for each output. The
// biases, which come last, are no feature's.
func (m *Model) linearImportance() []byte {
	out := []byte("feature\tweight\n")
	if len(m.coefficients)%m.outputs != 0 || len(m.coefficients)/m.outputs != m.features+1 {
		return fmt.Appendf(out, "# cannot show %d weights for %d features and %d outputs\n", len(m.coefficients), m.features, m.outputs)
	}
	for feature := range m.features {
		out = append(plain.AppendEscaped(out, m.featureName(feature)), '\t')
		out = append(appendJoined(out, m.coefficients[feature*m.outputs:][:m.outputs], ", ", appendShortest), '\n')
	}
	return out
}
