// This file reads the probabilities of branches. Older releases of Graal dump them as
// properties of their own, and newer releases within the text of "profileData".

package ir

import (
	"math"
	"strconv"
	"strings"

	"bgvfs/codec/bgv"
	"bgvfs/internal/text/java"
)

// exceptionProbability is what Graal assumes of an exception edge.
const exceptionProbability = 1e-5

// IsBranch reports whether n chooses between successors by a value.
func (n *Node) IsBranch() bool { return MayBranch(n.ShortClass()) }

// IsSwitch reports whether n chooses a successor by a number or a type.
func (n *Node) IsSwitch() bool { return n.classEndsWith("Switch") }

// IsTypeSwitch reports whether n chooses a successor by a type.
func (n *Node) IsTypeSwitch() bool { return n.Is("TypeSwitch") }

// Probability returns how often an If takes its true successor, if that is known.
func (n *Node) Probability() (float64, bool) {
	text := n.Text("trueSuccessorProbability")
	if text == "" {
		_, text, _ = strings.Cut(n.Text("profileData"), "designatedSuccessorProbability: ")
	}
	p, err := strconv.ParseFloat(text, 64)
	return p, err == nil
}

// Case is a key of a switch.
type Case struct {
	Key         string // a number, a type, or "default"
	Successor   int    // the index of the successor that the key leads to
	Probability float64
}

// Cases returns the keys of a switch in order, or nothing if the dump lacks them.
// A probability that the dump lacks is NaN.
func (n *Node) Cases() (cases []Case) {
	successors, _ := n.Props.Get("keySuccessors").(bgv.Ints)
	if len(successors) == 0 {
		return nil
	}
	var keys []string
	for key := range bgv.Items(n.Props.Get("keys"), nil) {
		keys = append(keys, java.WithoutPackage(head(string(key))))
	}
	if len(keys)+1 != len(successors) {
		return nil
	}
	keys = append(keys, "default")
	probabilities := n.keyProbabilities()
	for i, key := range keys {
		c := Case{key, int(successors[i]), math.NaN()}
		if len(probabilities) == len(keys) {
			c.Probability = probabilities[i]
		}
		cases = append(cases, c)
	}
	return cases
}

func (n *Node) keyProbabilities() []float64 {
	if probabilities, ok := n.Props.Get("keyProbabilities").(bgv.Doubles); ok {
		return probabilities
	}
	_, list, _ := strings.Cut(n.Text("profileData"), "keyProbabilities: [")
	var probabilities []float64
	for text := range strings.SplitSeq(strings.TrimSuffix(list, "]"), ", ") {
		p, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return nil
		}
		probabilities = append(probabilities, p)
	}
	return probabilities
}

// certain is the list of probabilities of a node that has at most one way out.
var certain = []float64{1}

// probabilities returns the probability that n takes each of its control edges. An unknown
// probability is NaN.
func (n *Node) probabilities(edges []controlEdge) []float64 {
	if len(edges) <= 1 {
		return certain
	}
	bySlot := map[int]float64{}
	for _, c := range n.Cases() {
		bySlot[c.Successor] += c.Probability
	}
	taken, known := n.Probability()
	switch {
	case known:
	case edges[0].port == "overflowSuccessor" || edges[1].port == "overflowSuccessor":
		taken = 1
	case edges[0].port == "exceptionEdge" || edges[1].port == "exceptionEdge":
		taken = 1 - exceptionProbability
	default:
		taken = math.NaN()
	}
	all := make([]float64, len(edges))
	for i, edge := range edges {
		switch {
		case edge.port == "trueSuccessor" || edge.port == "next":
			all[i] = taken
		case len(bySlot) > 0:
			all[i] = bySlot[edge.slot]
		default:
			all[i] = 1 - taken
		}
	}
	return all
}
