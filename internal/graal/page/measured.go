// This file tells of the samples that a profile has in a compilation. The rows of the document hold
// numbers of samples, so that the script can add them up.

package page

import (
	"cmp"
	"slices"

	"bgvfs/internal/graal/profile"
	"bgvfs/internal/lists"
)

// measured belongs to the last graph of a compilation whose VM has a profile.
type measured struct {
	Tool string `json:"tool"`
	// Total has the samples of the VM, Own those of the compilation, and Placed those of Own that have a block or a line.
	Total  int `json:"total"`
	Own    int `json:"own"`
	Placed int `json:"placed"`
	// InBlocks has those of Own that have a block.
	InBlocks int `json:"inBlocks"`
	// Unsure has those of the method that cannot be given to one of its compilations.
	Unsure int `json:"unsure"`
	// Many is how many samples make a block or a line hot.
	Many int `json:"many"`
	// Hottest is the hottest first.
	Hottest []hotPlace `json:"hottest"`
}

// hotPlace is a line of the source, or else the instructions of one block that have no line. As in the
// report, what a line of the user's has inlined from the platform counts as that line.
type hotPlace struct {
	Text    string `json:"text"`
	Samples int    `json:"samples"`
	// Node is the one with most of the samples, or none.
	Node int `json:"node"`
}

// isNotable reports whether some samples are at least a fifth of many. Fewer are often noise.
func (m *measured) isNotable(samples int) bool { return m != nil && 5*samples >= m.Many }

// manyIn returns a twentieth of a compilation's samples, or less if they are spread so evenly that no block would be hot.
func manyIn(shares *profile.Shares) int {
	many := shares.Own / 20
	if inBlocks := lists.Where(shares.Places, func(s profile.Sampled) bool { return s.Block != "" }); len(inBlocks) > 0 {
		hottest := slices.Max(lists.Map(inBlocks, func(s profile.Sampled) int { return shares.InBlock(s.Block) }))
		many = min(many, hottest/2)
	}
	return max(many, 1)
}

func samplesOf(s profile.Sampled) int { return s.Samples }

func measuredOf(shares *profile.Shares) *measured {
	if shares == nil {
		return nil
	}
	placed := lists.Where(shares.Places, func(s profile.Sampled) bool { return s.Block != "" || len(s.Lines) > 0 })
	made := &measured{
		Tool: shares.Tool, Total: shares.Total, Own: shares.Own, Unsure: shares.Unsure(),
		Placed: lists.Sum(placed, samplesOf), InBlocks: shares.Own - shares.InBlock(""), Many: manyIn(shares),
	}
	for _, together := range lists.Group(placed, keyOfPlace) {
		made.Hottest = append(made.Hottest, hotPlace{shown(textOfPlaces(together)), lists.Sum(together, samplesOf), hottestNode(together)})
	}
	slices.SortFunc(made.Hottest, func(a, b hotPlace) int { return cmp.Or(b.Samples-a.Samples, cmp.Compare(a.Text, b.Text)) })
	for len(made.Hottest) > 1 && !made.isNotable(made.Hottest[len(made.Hottest)-1].Samples) {
		lists.Pop(&made.Hottest)
	}
	return made
}

func lineOfPlace(s profile.Sampled) profile.Line {
	if len(s.Lines) == 0 {
		return profile.Line{}
	}
	return cmp.Or(s.Via, s.Lines[0])
}

func keyOfPlace(s profile.Sampled) string {
	return cmp.Or(lineOfPlace(s).WithoutFile().Text(), s.Block)
}

// textOfPlaces names some places that have one key. Only some of JFR's may know their file.
func textOfPlaces(places []profile.Sampled) string {
	line := slices.MaxFunc(lists.Map(places, lineOfPlace), func(a, b profile.Line) int { return cmp.Compare(a.File, b.File) })
	switch {
	case line == profile.Line{}:
		return "instructions with no line, in " + places[0].Block
	case slices.ContainsFunc(places, func(s profile.Sampled) bool { return s.Via != profile.Line{} }):
		return line.Brief() + ", with the JDK's code that it inlines"
	}
	return line.Brief()
}

func hottestNode(places []profile.Sampled) int {
	hottest := none
	most := 0
	for node, together := range lists.Group(places, func(s profile.Sampled) int { return s.Nearest }) {
		if samples := lists.Sum(together, samplesOf); node != none && cmp.Or(samples-most, hottest-node) > 0 {
			hottest = node
			most = samples
		}
	}
	return hottest
}
