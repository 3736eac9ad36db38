package run_test

import (
	"fmt"
	"strings"
	"testing"

	"bgvfs/internal/graal/hotspot"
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
	text := `{"groups": [` + strings.Join(groupTexts, ",") + `], "graphs": [` + strings.Join(graphTexts, ",") + `]}`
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

func TestCompareFindsTheFirstAndTheLastingDifference(t *testing.T) {
	a := compilationsOf(t, sourceOf(t, "a.bgv", testGroup{"1:A.f()", []int{1, 2, 3, 4}}, testGroup{"2:A.g()", []int{1}}))
	b := compilationsOf(t, sourceOf(t, "b.bgv", testGroup{"7:A.g()", []int{5}}, testGroup{"8:A.g()", []int{1}}, testGroup{"9:A.f()", []int{1, 9, 3, 9}}))
	result, err := run.Compare(t.Context(), a, b, false)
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
		b[0].Phases[phase] = run.Graph{Source: broken, Contents: contents}
		if _, err := run.Compare(t.Context(), a, b, false); err == nil || !strings.HasPrefix(err.Error(), "broken.bgv: ") {
			t.Errorf("with phase %d broken, the error is %v", phase, err)
		}
	}
}

// compilationOf returns a dump whose file is named after a method, and whose graph returns its id.
func compilationOf(t *testing.T, id int, title, method string) *run.Source {
	t.Helper()
	return runtest.SourceOfJSON(t, fmt.Sprintf("HotSpotCompilation-%d[%s].bgv", id, method), fmt.Sprintf(`{
		"document": {"props": {"vm.uuid": "77"}}, "groups": [{"name": %q}],
		"graphs": [{"title": "After low tier", "group": 0, "nodes": [{"id": 0, "class": "ReturnNode", "inputs": {"result": 1}},
		{"id": 1, "class": "ConstantNode", "props": {"rawvalue": "%d"}}]}]}`, title, id))
}

func TestMethodsOfOneNameAreNotRecompilations(t *testing.T) {
	const overloads = `<hotspot_log process='77'><tty>
<nmethod compile_id='1' compiler='jvmci' method='A f (Ljava/util/Date;)V'/>
<nmethod compile_id='2' compiler='jvmci' method='A f (Ljava/sql/Date;)V'/>
<nmethod compile_id='3' compiler='jvmci' method='A f (Ljava/util/Date;)V'/>`
	for name, c := range map[string]struct{ title, file, otherTitle, otherFile, log string }{
		"a bridge":        {"A.f()", "A.f()String", "A.f()", "A.f()Object", ""},
		"lambdas":         {"A$$Lambda$1.f()", "f", "A$$Lambda$2.f()", "f", ""},
		"guest functions": {"TruffleIR::<bytecode_f_at_16d7374a>()", "f", "TruffleIR::<bytecode_f_at_26d7374b>()", "f", ""},
		"overloads":       {"A.f(Date)", "A.f(Date)void", "A.f(Date)", "A.f(Date)void", overloads},
	} {
		sources := []*run.Source{
			compilationOf(t, 1, c.title, c.file), compilationOf(t, 2, c.otherTitle, c.otherFile), compilationOf(t, 3, c.title, c.file),
		}
		all := runtest.Of(t, sources, runtest.File("hotspot.log", hotspot.Kind, c.log)).Compilations
		testdata.Same(t, name+" share a name", all[0].Method, all[1].Method)
		testdata.Same(t, name+": nth", []int{all[0].Nth, all[1].Nth, all[2].Nth}, []int{1, 1, 2})
		story, err := run.StoryOf(t.Context(), all)
		testdata.Must(t, err)
		var compared [][2]int
		for _, row := range story {
			if change, ok := row.Event.(run.Recompiled); ok {
				compared = append(compared, [2]int{change.Since, row.Number})
			}
		}
		testdata.Same(t, name+": compared", compared, [][2]int{{1, 3}})
	}
}
