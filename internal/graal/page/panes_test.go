package page

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/hotspot"
	"bgvfs/internal/graal/inlining"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/graal/run/runtest"
	"bgvfs/internal/graal/sourcefile"
	"bgvfs/testdata"
)

// fare returns the graphs of the second compilation of Fare.fare, with the files beside its dump.
// They include the source files in a directory, unless that is "".
func fare(t *testing.T, sourceDir string) []Graph {
	t.Helper()
	testdata.Tool(t, "xz")
	folder := t.TempDir()
	testdata.Must(t, exec.Command("tar", "-xJf", testdata.Path("why.tar.xz"), "-C", folder).Run())
	var files []*run.File
	for pattern, kind := range map[string]*run.Kind{"*-46*.cfg": run.CFG, "hotspot.log": hotspot.Kind, "optimization_log/*": inlining.LogKind} {
		paths, err := filepath.Glob(filepath.Join(folder, pattern))
		testdata.Must(t, err)
		for _, path := range paths {
			files = append(files, runtest.File(path, kind, string(testdata.Read(t, path))))
		}
	}
	path := filepath.Join(folder, "HotSpotCompilation-46[Fare.fare(Fare$Ticket,_int)int].bgv")
	source := runtest.Source(t, path, testdata.Read(t, path))
	extras := Extras{Compilations: runtest.Of(t, []*run.Source{source}, files...).Compilations}
	var err error
	if sourceDir != "" {
		extras.Sources, err = sourcefile.Open(sourceDir)
		testdata.Must(t, err)
		t.Cleanup(func() { extras.Sources.Close() })
	}
	contents := extras.Compilations[0].Last().Contents
	graphs := appendGraphs(nil, contents, bgv.NoGroup, 0, "")
	extras.addTo(graphs, contents)
	return graphs
}

func TestABlockIsShownInTheGraphAndInTheAssembly(t *testing.T) {
	b := newBrowser(t)
	b.open("fare", fare(t, ""), "#phase=0")
	b.want("#assembly .machine-block")
	b.click("#assembly .pane-body button")
	b.want("#phase-title", "After low tier")

	b.click(`#stage .line[data-node="13"] .value`)
	b.want("#assembly .current .heading", "b70  x1  B5")
	b.await(`document.querySelector("#assembly .current").textContent.includes("imul edx")`)
	b.click(`#assembly [data-block="b25"]`)
	b.want("#stage .selected .target:first-child", "b25")
	b.want("#source:not([hidden])")
}

func TestALineAndItsNodesSelectEachOther(t *testing.T) {
	folder := t.TempDir()
	const markup = `</div><script>alert(1)</script>`
	text := markup + string(testdata.Read(t, testdata.Path("src/Fare.java")))
	testdata.Must(t, os.WriteFile(filepath.Join(folder, "Fare.java"), []byte(text), 0o666))
	b := newBrowser(t)
	b.open("fare", fare(t, folder), "#phase=4&node=98")
	b.want("#source .current > span", "×0.5", "9")
	b.want(".source-line:nth-child(18) .heat", "")
	b.await(`document.querySelector(".source-line").textContent.includes("` + markup + `")`)

	b.click(".source-line:nth-child(20) .number")
	b.want("#stage .chosen:not(.heading) .code", "v13 = v2 * v99", "v14 Return v13")
	b.want("#stage .selected .code", "v13 = v2 * v99")
	b.click(".source-line:nth-child(20) .number")
	b.want("#stage .selected .code", "v14 Return v13")

	// A line with a call has the nodes that were inlined there.
	b.click(".source-line:nth-child(15) .number")
	b.await(`document.querySelector('.chosen[data-node="97"]') && document.querySelector('.chosen[data-node="98"]')`)
	b.want("#source .current .number", "15")
}

func TestAFailedCheckAndAnInlinedCallLeadToTheirNodes(t *testing.T) {
	b := newBrowser(t)
	b.open("fare", fare(t, ""), "#phase=0")
	b.want("#failed .detail", "Fare.fare(Fare.java:17) bci=16", "test v2 < 10", "times 1")
	b.click("#failed .entry")
	b.want("#stage .selected .code", "v69 If v11 -> b66 100%, b68 0%")
	b.await(`(history.back(), true)`)
	b.await(`document.querySelector("#phase-title").textContent === "After parsing"`)

	b.click("#inlining .pane-title button")
	b.want("#inlining .entry > div", "devirtualized Fare$Ticket.zone()", "inlined Fare$Single.zone()", "inlined Fare$Season.zone()")
	b.await(`document.querySelector("#inlining .entry:last-child").textContent.includes("reason relevance-based")`)
	b.click("#inlining .entry:last-child")
	b.want("#stage .selected .code", "v98 = Read Fare$Season.zone [v1 + 12]")
}

func TestOnlyAPageWithPanesHasTheirScripts(t *testing.T) {
	for want, graphs := range map[bool][]Graph{true: fare(t, ""), false: shop(t)[:1]} {
		html, err := HTML(t.Context(), "", graphs)
		testdata.Must(t, err)
		testdata.Same(t, "has the scripts", strings.Contains(string(html), `"page/panes/main.js":`), want)
	}
}
