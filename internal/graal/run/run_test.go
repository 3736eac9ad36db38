package run

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"

	"bgvfs/cache"
	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/dump"
	"bgvfs/testdata"
)

// sourceOf indexes a dump that is given as JSON.
func sourceOf(t *testing.T, name string, groups ...testGroup) *Source {
	t.Helper()
	var groupTexts, graphTexts []string
	for i, group := range groups {
		groupTexts = append(groupTexts, fmt.Sprintf(`{"name": %q}`, group.title))
		for phase, constant := range group.constants {
			graphTexts = append(graphTexts, fmt.Sprintf(`{"title": "phase %d", "group": %d, "nodes": [
				{"id": 0, "class": "ReturnNode", "inputs": {"result": 1}},
				{"id": 1, "class": "ConstantNode", "props": {"rawvalue": "%d"}}]}`, phase, i, constant))
		}
	}
	return sourceOfJSON(t, name, groupTexts, graphTexts)
}

// sourceOfJSON indexes a dump whose groups and graphs are given as JSON.
func sourceOfJSON(t *testing.T, name string, groupTexts, graphTexts []string) *Source {
	t.Helper()
	text := `{"groups": [` + strings.Join(groupTexts, ",") + `], "graphs": [` + strings.Join(graphTexts, ",") + `]}`
	return sourceOfDocument(t, name, text)
}

// sourceOfDocument indexes a whole dump that is given as JSON.
func sourceOfDocument(t *testing.T, name, text string) *Source {
	t.Helper()
	var data bytes.Buffer
	testdata.Must(t, bgv.FromJSON(&data, func() (io.Reader, error) { return strings.NewReader(text), nil }, bgv.Version{}))
	store := testdata.NewStore(data.Bytes())
	scanned, err := bgv.Scan(&data, store)
	testdata.Must(t, err)
	c := cache.New(1 << 20)
	return NewSource(dump.New(name, store, scanned, c), "run", name, c)
}

// testGroup is a compilation whose graph returns a constant after each phase.
type testGroup struct {
	title     string
	constants []int
}

func compilationsOf(t *testing.T, sources ...*Source) []*Compilation {
	t.Helper()
	all, err := Of(t.Context(), sources)
	testdata.Must(t, err)
	return all
}

func TestCompilationsAreNumberedByID(t *testing.T) {
	all := compilationsOf(t,
		sourceOf(t, "a.bgv", testGroup{"100:A.f()", []int{1, 2}}, testGroup{"101:A.g()", []int{1}}),
		sourceOf(t, "b.bgv", testGroup{"99:A.f()", []int{1}}))
	var got []string
	for _, c := range all {
		got = append(got, fmt.Sprint(c.Method, " ", c.ID, " ", c.Nth, " ", c.Last().Path()))
	}
	testdata.Same(t, "compilations", got, []string{
		"A.f() 100 2 a.bgv/g000-100_A.f/0001-phase_1",
		"A.g() 101 1 a.bgv/g001-101_A.g/0002-phase_0",
		"A.f() 99 1 b.bgv/g000-99_A.f/0000-phase_0",
	})
}

func TestCompareFindsTheFirstAndTheLastingDifference(t *testing.T) {
	a := compilationsOf(t, sourceOf(t, "a.bgv", testGroup{"1:A.f()", []int{1, 2, 3, 4}}, testGroup{"2:A.g()", []int{1}}))
	b := compilationsOf(t, sourceOf(t, "b.bgv", testGroup{"7:A.g()", []int{5}}, testGroup{"8:A.g()", []int{1}}, testGroup{"9:A.f()", []int{1, 9, 3, 9}}))
	result, err := Compare(t.Context(), a, b, false)
	testdata.Must(t, err)
	testdata.Same(t, "counts", []int{result.Same, len(result.Changed), len(result.OnlyA), len(result.OnlyB)}, []int{1, 1, 0, 1})
	testdata.Same(t, "unpaired", result.OnlyB[0].ID, "7")
	testdata.Same(t, "first", result.Changed[0].First.Title(), "phase 1")
	testdata.Same(t, "lasting", result.Changed[0].Lasting.Title(), "phase 3")
}
