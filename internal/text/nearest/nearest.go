// Package nearest finds the texts that a misspelt word may stand for. It ranks the texts that
// it is offered by their edit distance from the word, without regard to case, and keeps a few.
package nearest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/xrash/smetrics"

	"bgvfs/internal/lists"
)

const (
	maxKept  = 4
	maxEdits = 3
	maxWord  = 100
)

// Texts keeps the few texts that are the fewest edits from a word. The zero value has no
// word, and keeps nothing.
type Texts struct {
	word  string // in lower case
	Found []Text // the nearest first
}

// Text is a text with its distance from the word.
type Text struct {
	Text  string
	Edits int
}

// To returns an empty collection of the texts that are near to word.
func To(word string) Texts { return Texts{word: strings.ToLower(word)} }

// HasWord reports whether there is a word to compare texts with.
func (n *Texts) HasWord() bool { return n.word != "" }

func (n *Texts) tolerance() int { return min(maxEdits, (len(n.word)+1)/3) }

// Fits reports whether a text of this length can be near to the word.
func (n *Texts) Fits(length int) bool {
	return n.HasWord() && length <= maxWord && max(length-len(n.word), len(n.word)-length) <= n.tolerance()
}

// Offer keeps text if it is among the nearest so far.
func (n *Texts) Offer(text string) {
	if !n.Fits(len(text)) {
		return
	}
	candidate := Text{text, smetrics.WagnerFischer(n.word, strings.ToLower(text), 1, 1, 1)}
	if candidate.Edits > n.tolerance() || slices.Contains(n.Found, candidate) {
		return
	}
	n.Found = append(n.Found, candidate)
	slices.SortFunc(n.Found, func(a, b Text) int { return cmp.Or(a.Edits-b.Edits, cmp.Compare(a.Text, b.Text)) })
	n.Found = n.Found[:min(len(n.Found), maxKept)]
}

// Best returns the texts that were kept, the nearest first.
func (n *Texts) Best() []string { return n.Within(maxEdits) }

// Within returns those of the best texts that are at most some edits from the word.
func (n *Texts) Within(edits int) []string {
	near := lists.Where(n.Found, func(t Text) bool { return t.Edits <= edits })
	return lists.Map(near, func(t Text) string { return t.Text })
}
