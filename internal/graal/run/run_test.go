package run_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/inlining"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/graal/run/runtest"
	"bgvfs/testdata"
)

// sourceOf indexes a dump that is given as JSON.
func sourceOf(t *testing.T, name string, groups ...testGroup) *run.Source {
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
func sourceOfJSON(t *testing.T, name string, groupTexts, graphTexts []string) *run.Source {
	t.Helper()
	text := `{"document": {"props": {"vm.uuid": "77"}}, "groups": [` + strings.Join(groupTexts, ",") + `], "graphs": [` + strings.Join(graphTexts, ",") + `]}`
	return runtest.SourceOfJSON(t, name, text)
}

// testGroup is a compilation whose graph returns a constant after each phase.
type testGroup struct {
	title     string
	constants []int
}

func compilationsOf(t *testing.T, sources ...*run.Source) []*run.Compilation {
	t.Helper()
	return runtest.Of(t, sources).Compilations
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

func TestAMethodThatIsParsedToNameALambdaIsNoCompilation(t *testing.T) {
	groups := []string{
		`{"name": "7:A.f()", "props": {"compilationId": "HotSpotCompilation-7[A.f()]"}}`,
		`{"name": "7:A$$Lambda$9/0x08.<init>()", "props": {"compilationId": "InvalidCompilationID"}}`,
		`{"name": "8:A$$Lambda$10/0x09.<init>()", "props": {"compilationId": "InvalidCompilationID"}}`,
		`{"name": "9:A$$Lambda$10/0x09.run()", "props": {"compilationId": "HotSpotCompilation-9[A$$Lambda$10/0x09.run()]"}}`,
	}
	var graphs []string
	for group := range groups {
		graphs = append(graphs, fmt.Sprintf(`{"title": "of group %d", "group": %[1]d, "nodes": [{"id": 0, "class": "ReturnNode", "inputs": {"result": 0}}]}`, group))
	}
	contents, err := sourceOfJSON(t, "a.bgv", groups[:3], graphs[:3]).Contents()
	testdata.Must(t, err)
	last, err := contents.LastIR(t.Context(), bgv.NoGroup)
	testdata.Must(t, err)
	testdata.Same(t, "the last graph", last, 0)
	var got []string
	for _, c := range compilationsOf(t, sourceOfJSON(t, "a.bgv", groups, graphs)) {
		got = append(got, c.ID+" "+c.Last().Title())
	}
	testdata.Same(t, "compilations", got, []string{"7 of group 0", "9 of group 3"})
}

func TestCompareFindsTheFirstAndTheLastingDifference(t *testing.T) {
	a := compilationsOf(t, sourceOf(t, "a.bgv", testGroup{"1:A.f()", []int{1, 2, 3, 4}}, testGroup{"2:A.g()", []int{1}}))
	b := compilationsOf(t, sourceOf(t, "b.bgv", testGroup{"7:A.g()", []int{5}}, testGroup{"8:A.g()", []int{1}}, testGroup{"9:A.f()", []int{1, 9, 3, 9}}))
	result, err := run.Compare(t.Context(), a, b, false, inlining.Refusals)
	testdata.Must(t, err)
	testdata.Same(t, "counts", []int{result.Same, len(result.Changed), len(result.OnlyA), len(result.OnlyB)}, []int{1, 1, 0, 1})
	testdata.Same(t, "unpaired", result.OnlyB[0].ID, "7")
	testdata.Same(t, "first", result.Changed[0].First.Title(), "phase 1")
	testdata.Same(t, "lasting", result.Changed[0].Lasting.Title(), "phase 3")
}

func TestCompareReportsAGraphThatCannotBeDecoded(t *testing.T) {
	data := testdata.Read(t, testdata.Path("shop.bgv"))
	broken := runtest.Source(t, "broken.bgv", data)
	contents, err := broken.Contents()
	testdata.Must(t, err)
	clear(data)
	for phase := range 2 {
		a := compilationsOf(t, sourceOf(t, "a.bgv", testGroup{"1:A.f()", []int{1, 2}}))
		b := compilationsOf(t, sourceOf(t, "b.bgv", testGroup{"1:A.f()", []int{1, 9}}))
		b[0].Phases = slices.Clone(b[0].Phases)
		b[0].Phases[phase] = run.Graph{Source: broken, Contents: contents}
		if _, err := run.Compare(t.Context(), a, b, false, inlining.Refusals); err == nil || !strings.HasPrefix(err.Error(), "broken.bgv: ") {
			t.Errorf("with phase %d broken, the error is %v", phase, err)
		}
	}
}
