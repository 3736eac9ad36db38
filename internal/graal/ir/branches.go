package ir

import (
	"strconv"
	"strings"

	"bgvfs/codec/bgv"
)

// IsBranch reports whether n chooses between successors by a value.
func IsBranch(n *bgv.Node) bool {
	class := n.ShortClass()
	return class == "If" || strings.HasSuffix(class, "Switch")
}

// Probability returns how often an If takes its true successor, if that is known.
func Probability(n *bgv.Node) (float64, bool) {
	text := n.Props.Text("trueSuccessorProbability")
	if text == "" {
		_, text, _ = strings.Cut(n.Props.Text("profileData"), "designatedSuccessorProbability: ")
	}
	p, err := strconv.ParseFloat(text, 64)
	return p, err == nil
}
