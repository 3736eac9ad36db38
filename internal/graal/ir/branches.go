package ir

import (
	"strconv"
	"strings"
)

// IsBranch reports whether n chooses between successors by a value.
func (n *Node) IsBranch() bool {
	class := n.ShortClass()
	return class == "If" || strings.HasSuffix(class, "Switch")
}

// Probability returns how often an If takes its true successor, if that is known.
func (n *Node) Probability() (float64, bool) {
	text := n.Text("trueSuccessorProbability")
	if text == "" {
		_, text, _ = strings.Cut(n.Text("profileData"), "designatedSuccessorProbability: ")
	}
	p, err := strconv.ParseFloat(text, 64)
	return p, err == nil
}
