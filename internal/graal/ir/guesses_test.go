package ir

import (
	"fmt"
	"strings"
	"testing"

	"bgvfs/internal/graal/graaltest"
	"bgvfs/testdata"
)

func TestOnlyFrequenciesThatRestOnAGuessAreMarked(t *testing.T) {
	const branch = `{"id": %d, "class": "IfNode", "successors": {"trueSuccessor": %d, "falseSuccessor": %d},
		"props": {"profileData": "%s designatedSuccessorProbability: %v"}}`
	// Node 1 splits into the blocks 2 and 3, which meet in block 4. Then block 6 heads a loop,
	// whose body is block 8 and whose exit is block 9.
	guessed := func(splitSource string, split float64, loopSource string, repeat float64) string {
		g := New(graaltest.Parse(t,
			`{"id": 0, "class": "StartNode", "successors": {"next": 1}}`,
			fmt.Sprintf(branch, 1, 2, 3, splitSource, split),
			`{"id": 2, "class": "EndNode"}`, `{"id": 3, "class": "EndNode"}`,
			`{"id": 4, "class": "MergeNode", "inputs": {"ends": [2, 3]}, "successors": {"next": 5}}`,
			`{"id": 5, "class": "EndNode"}`,
			`{"id": 6, "class": "LoopBeginNode", "inputs": {"ends": [5]}, "successors": {"next": 7}}`,
			fmt.Sprintf(branch, 7, 8, 9, loopSource, repeat),
			`{"id": 8, "class": "LoopEndNode", "inputs": {"loopBegin": 6}}`,
			`{"id": 9, "class": "ReturnNode"}`))
		var names []string
		for _, b := range g.Flow().Blocks {
			if b.IsGuess {
				names = append(names, b.Name())
			}
		}
		return strings.Join(names, " ")
	}
	testdata.Same(t, "all measured", guessed("PROFILED", 0.5, "PROFILED", 0.9), "")
	testdata.Same(t, "an unknown split", guessed("UNKNOWN", 0.5, "PROFILED", 0.9), "b2 b3")
	testdata.Same(t, "a slow path", guessed("INJECTED", 0.99, "PROFILED", 0.9), "b3")
	testdata.Same(t, "a check that never fails", guessed("INJECTED", 1, "PROFILED", 0.9), "")
	testdata.Same(t, "a loop that is said to be short", guessed("PROFILED", 0.5, "INJECTED", 0.01), "b6 b8")
	testdata.Same(t, "a loop that is said to be long", guessed("PROFILED", 0.5, "INJECTED", 0.999), "b6 b8")
}
