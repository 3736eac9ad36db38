package page

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"bgvfs/internal/graal/hotspot"
	"bgvfs/internal/graal/inlining"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/graal/run/runtest"
	"bgvfs/internal/graal/sourcefile"
	"bgvfs/internal/lists"
	"bgvfs/testdata"
)

// sampleRun returns the run in an archive of testdata/, with the dumps and the other files that match some patterns.
func sampleRun(t testing.TB, archive, dumps string, beside map[string]*run.Kind) *run.Run {
	t.Helper()
	testdata.Tool(t, "xz")
	folder := t.TempDir()
	testdata.Must(t, exec.Command("tar", "-xJf", testdata.Path(archive), "-C", folder).Run())
	matching := func(pattern string) []string {
		paths, err := filepath.Glob(filepath.Join(folder, pattern))
		testdata.Must(t, err)
		return paths
	}
	var files []*run.File
	for pattern, kind := range beside {
		for _, path := range matching(pattern) {
			files = append(files, runtest.File(path, kind, string(testdata.Read(t, path))))
		}
	}
	sources := lists.Map(matching(dumps), func(path string) *run.Source { return runtest.Source(t, path, testdata.Read(t, path)) })
	return runtest.Of(t, sources, files...)
}

func logsAndCode() map[string]*run.Kind {
	return map[string]*run.Kind{"*.cfg": run.CFG, "hotspot.log": hotspot.Kind, "optimization_log/*": inlining.LogKind}
}

// sourcesIn returns nil for "".
func sourcesIn(t testing.TB, sourceDir string) *sourcefile.Dir {
	t.Helper()
	if sourceDir == "" {
		return nil
	}
	sources, err := sourcefile.Open(sourceDir)
	testdata.Must(t, err)
	t.Cleanup(func() { sources.Close() })
	return sources
}

// fare returns the graphs of the second compilation of Fare.fare, with the files beside its dump.
// They include the source files in a directory, unless that is "".
func fare(t testing.TB, sourceDir string) []Graph {
	t.Helper()
	_, graphs := graphsOfCompilation(sampleRun(t, "why.tar.xz", "*-46*.bgv", logsAndCode()).Compilations[0], sourcesIn(t, sourceDir))
	return graphs
}

func TestABlockIsShownInTheGraphAndInTheAssembly(t *testing.T) {
	b := newBrowser(t)
	b.open("fare", fare(t, ""), "#phase=0")
	b.want("#assembly .machine-block")
	b.click("#assembly .pane-body button")
	b.want("#phase-title", "After low tier")

	b.click(`#stage .line[data-node="13"] .value`)
	b.want("#assembly .machine-block:has(.current) .heading", "b70  x1  B5")
	b.await(`document.querySelector("#assembly .current").textContent.includes("imul edx")`)
	b.click(`#assembly [data-block="b25"] .heading`)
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
	b.want("#inlining .entry > div:first-child", "devirtualized Fare$Ticket.zone()", "inlined Fare$Single.zone()", "inlined Fare$Season.zone()")
	b.wantTrue(`document.querySelector("#inlining .entry:last-child > :nth-child(2)").textContent.startsWith("relevance-based")`)
	b.want("#inlining .receivers li", "50% Fare$Single", "50% Fare$Season")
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

func (b *browser) sizeOf(selector string) (width, height int) {
	size := evaluate[[2]int](b, fmt.Sprintf(`((part) => [part.offsetWidth, part.offsetHeight])(document.querySelector(%q))`, selector))
	return size[0], size[1]
}

// dragDividerBefore drags the divider that stands before a part.
func (b *browser) dragDividerBefore(part string, right, down float64) {
	from := evaluate[[2]float64](b, fmt.Sprintf(`((area) => [area.left + area.width / 2, area.top + area.height / 2].map(Math.round))(
		document.querySelector(%q).previousElementSibling.getBoundingClientRect())`, part))
	testdata.Must(b.t, b.driver.drag(from, [2]float64{from[0] + right, from[1] + down}))
}

func dividersCanBeDragged(b *browser) {
	b.resize(1280, 720)
	b.open("kiosk", kioskGraphs(b.t, "Kiosk.sell", "perf.txt"), "")
	graph, _ := b.sizeOf("#stage")
	source, sourceHeight := b.sizeOf("#source")
	side, _ := b.sizeOf("#left-side")
	testdata.Same(b.t, fmt.Sprintf("the widths %d and %d are ample", graph, source), min(graph, source) >= 480, true)

	isNear := func(what string, got, want int) {
		b.t.Helper()
		testdata.Same(b.t, fmt.Sprintf("%s is %d, and should be %d", what, got, want), max(got-want, want-got) <= 2, true)
	}
	b.dragDividerBefore(".panes", -150, 0)
	b.dragDividerBefore("#assembly", 0, -90)
	width, height := b.sizeOf("#source")
	isNear("the source's width", width, source+150)
	isNear("its height", height, sourceHeight-90)
	b.dragDividerBefore("main", 200, 0)
	width, _ = b.sizeOf("#left-side")
	isNear("the side's width", width, side+200)

	_, list := b.sizeOf("#list")
	b.dragDividerBefore("#inspector", 0, 60)
	_, height = b.sizeOf("#list")
	isNear("the list's height", height, list+60)
	b.click("#source .pane-title button")
	b.reload()
	width, _ = b.sizeOf("#left-side")
	isNear("the side's width in the file loaded again", width, side+200)
	b.wantSeen("#source .pane-body")

	b.run(`document.querySelector("main").previousElementSibling.focus()`)
	b.press(kb.ArrowLeft)
	width, _ = b.sizeOf("#left-side")
	isNear("the side's width after a key", width, side+176)
	b.want("#phase-title", "After low tier")
	b.run(`document.activeElement.dispatchEvent(new MouseEvent("dblclick"))`)
	width, _ = b.sizeOf("#left-side")
	isNear("the side's width once it is restored", width, side)
}
