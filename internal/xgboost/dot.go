package xgboost

import (
	"fmt"
	"math"
	"strconv"

	"bgvfs/codec"
	"bgvfs/internal/text/graphviz"
)

const dotHead = `digraph tree {
	graph [fontname="Helvetica", labelloc=t, ordering=out, nodesep=0.2, ranksep=0.35]
	node [fontname="Helvetica", fontsize=11, shape=box, style=filled, fillcolor="#f2f2f2", color="#777777"]
	edge [fontname="Helvetica", fontsize=9, color="#777777", arrowsize=0.6]
`

// Dot returns tree n in Graphviz's language. For a malformed tree it draws a
// note that says what is wrong.
func (m *Model) Dot(n int) ([]byte, error) {
	out := []byte(dotHead)
	t, err := m.tree(n)
	if IsMalformed(err) {
		out = graphviz.AppendQuoted(append(out, "\tfault [label="...), "cannot show "+err.Error())
		return append(out, "]\n}\n"...), nil
	}
	if err != nil {
		return nil, err
	}
	out = graphviz.AppendQuoted(append(out, "\tlabel="...), m.title(n, t))
	out = append(out, '\n')
	largest := t.largestLeaf()
	var label []byte
	for _, at := range t.Order {
		label = m.appendLabel(label[:0], t, at.ID)
		label = t.appendStatistics(label, at.ID)
		out = appendInt(append(out, '\t'), at.ID)
		out = graphviz.AppendQuoted(append(out, " [label="...), string(label))
		if t.IsLeaf(at.ID) {
			out = appendColour(append(out, `, style="filled,rounded", fillcolor="`...), t.firstLeafValue(at.ID)/largest, t.LeafSize)
			out = append(out, "\"]\n"...)
			continue
		}
		s := m.split(t, at.ID)
		out = s.appendEdge(append(out, "]\n"...), at.ID, s.yes, "yes")
		out = s.appendEdge(out, at.ID, s.no, "no")
	}
	return append(out, "}\n"...), nil
}

func (s split) appendEdge(dst []byte, from, to int, answer string) []byte {
	dst = appendInt(append(dst, '\t'), from)
	dst = appendInt(append(dst, " -> "...), to)
	dst = append(dst, ` [label=" `...)
	dst = append(dst, answer...)
	if to == s.missing {
		dst = append(dst, ", missing"...)
	}
	return append(dst, " \"]\n"...)
}

func (m *Model) title(n int, t *Tree) string {
	title := fmt.Sprint("tree ", n)
	if m.outputs > 1 && t.LeafSize == 1 && n < len(m.treeOutputs) {
		title += fmt.Sprint(", output ", m.treeOutputs[n])
	}
	if n < len(m.treeWeights) {
		title += fmt.Sprint(", weight ", m.treeWeights[n])
	}
	return title
}

func appendShortest(dst []byte, f float32) []byte { return codec.AppendFloat(dst, float64(f), 32) }

func (m *Model) appendLabel(label []byte, t *Tree, id int) []byte {
	if t.IsLeaf(id) {
		return appendJoined(label, t.appendLeaf(nil, id), "\n", appendShortest)
	}
	label = append(label, m.FeatureName(t.Feature(id))...)
	switch m.split(t, id).test {
	case isLess:
		label = appendShortest(append(label, " < "...), t.threshold(id))
	case isLessWhole:
		label = appendCeiling(append(label, " < "...), t.threshold(id))
	case isAmong:
		label = m.appendCategories(append(label, " in {"...), t.Feature(id), t.Categories[id])
		label = append(label, '}')
	}
	return label
}

func (t *Tree) appendStatistics(dst []byte, id int) []byte {
	dst = appendInt(append(dst, "\n#"...), id)
	if t.hasStatistics() && !t.IsLeaf(id) {
		dst = strconv.AppendFloat(append(dst, "  gain "...), float64(t.gain(id)), 'g', 6, 32)
	}
	if t.hasStatistics() {
		dst = strconv.AppendFloat(append(dst, "  cover "...), float64(t.cover(id)), 'g', 6, 32)
	}
	return dst
}

func (t *Tree) firstLeafValue(id int) float64 {
	return float64(float32(t.Leaves.Numbers[t.LeafStart(id)]))
}

func (t *Tree) largestLeaf() (largest float64) {
	for _, at := range t.Order {
		if t.IsLeaf(at.ID) {
			largest = max(largest, math.Abs(t.firstLeafValue(at.ID)))
		}
	}
	return largest
}

// appendColour appends a leaf's colour as Graphviz's hue, saturation and value. A
// positive leaf is blue and a negative leaf orange, and a larger leaf has a deeper
// colour. share is the leaf's value divided by the size of the largest leaf.
func appendColour(dst []byte, share float64, leafSize int) []byte {
	switch {
	case leafSize > 1 || math.IsNaN(share):
		return append(dst, "white"...)
	case share < 0:
		dst = append(dst, "0.08 "...)
	default:
		dst = append(dst, "0.58 "...)
	}
	dst = strconv.AppendFloat(dst, 0.05+0.5*math.Abs(share), 'f', 2, 64)
	return append(dst, " 1"...)
}
