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
// Malformed trees are left out, and a last line says how many.
func (m *Model) Importance() ([]byte, error) {
	if m.booster == "gblinear" {
		return m.linearImportance(), nil
	}
	scores := map[int]*score{}
	hasStatistics := true
	var firstFault error
	faults := 0
	for n := range m.trees {
		switch t, err := m.tree(n); {
		case IsMalformed(err):
			firstFault = cmp.Or(firstFault, err)
			faults++
		case err != nil:
			return nil, err
		default:
			t.addScores(scores, 0)
			hasStatistics = hasStatistics && t.gain != nil
		}
	}
	out := []byte("feature\tweight\tgain\tcover\ttotal_gain\ttotal_cover\n")
	for _, s := range slices.SortedFunc(maps.Values(scores), byRank) {
		out = plain.AppendEscaped(out, m.featureName(s.feature))
		out = appendInt(append(out, '\t'), s.splits)
		for _, value := range [...]float32{s.gain / float32(s.splits), s.cover / float32(s.splits), s.gain, s.cover} {
			out = append(out, '\t')
			if hasStatistics {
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
	s.splits++
	if t.gain != nil {
		s.gain += t.gain[id]
		s.cover += t.cover[id]
	}
	t.addScores(scores, t.right[id])
	t.addScores(scores, t.left[id])
}

// linearImportance gives each feature's coefficients, one for each output. The
// biases, which come last, are left out.
func (m *Model) linearImportance() []byte {
	out := []byte("feature\tweight\n")
	if len(m.coefficients)%m.outputs != 0 || len(m.coefficients)/m.outputs != m.features+1 {
		return fmt.Appendf(out, "# cannot show %d weights for %d features and %d outputs\n", len(m.coefficients), m.features, m.outputs)
	}
	for feature := range m.features {
		out = plain.AppendEscaped(out, m.featureName(feature))
		out = append(out, '\t')
		out = appendJoined(out, m.coefficients[feature*m.outputs:][:m.outputs], ", ", appendShortest)
		out = append(out, '\n')
	}
	return out
}
