package page

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bgvfs/internal/graal/profile"
	"bgvfs/internal/graal/report"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/lists"
	"bgvfs/testdata"
)

func (b *browser) openReport(r *run.Run, fragment string) {
	b.t.Helper()
	subject := report.Subject{Run: r, MethodDir: func(name string) string { return name }, CompilationDir: func(c *run.Compilation) string { return c.Name }}
	whole, err := report.Of(b.t.Context(), subject)
	testdata.Must(b.t, err)
	html, err := OfReport(b.t.Context(), whole, sourcesIn(b.t, testdata.Path("src")))
	testdata.Must(b.t, err)
	b.show(html, fragment)
}

// follow clicks the first link of the report that starts with a text.
func (b *browser) follow(text string) {
	b.t.Helper()
	b.run(fmt.Sprintf(`Array.from(document.querySelectorAll("#front a")).find((a) => a.textContent.startsWith(%q)).id = "followed"`, text))
	b.replacePage(func() { b.click("#followed") })
}

func (b *browser) goBack() {
	b.t.Helper()
	b.replacePage(func() { b.run(`history.back()`) })
}

func findingsLeadToTheirPagesAndBack(b *browser) {
	b.resize(1280, 480)
	b.openReport(kiosk(b.t, "perf.txt", "run.jfr"), "")
	b.want("#front .method", "43%Kiosk.sell(List)", "28%Kiosk.tax(long)")
	for finding, line := range map[string]string{"Kiosk.sell": "23", "Kiosk.java:28": "28", "is within its call of Kiosk.tax": "32", "of the allocated bytes": "30"} {
		b.follow(finding)
		b.want("header h1", "104:Kiosk.sell(List)")
		b.want("#source .current .number", line)
		b.goBack()
	}

	b.follow("Kiosk.java:28")
	b.want("#list details:first-child li:nth-child(3) > :not(a)", "Kiosk.java:28 in sell, with the JDK's code that it inlines", "3.18%")
	b.goBack()
	b.follow("instructions that have no line, most at 0x02d7")
	b.wantTrue(`document.querySelector(".linked").textContent.includes("0x02d7")`)
	b.wantTrue(isInSight(".linked", "#assembly .pane-body"))
	b.goBack()

	b.follow("compilation 97")
	b.want("#source .current .number", "17")
	b.click("#phases li:first-child button")
	b.await(`location.hash.startsWith("#page=1&phase=0")`)
	b.reload()
	b.want("header h1, #phase-title", "97:Kiosk.tax(long)", "After parsing")
	b.replacePage(func() { b.click("#to-report") })
	b.goBack()
	b.want("#phase-title", "After parsing")
	b.run(`history.back()`)
	b.await(`document.querySelector("#phase-title").textContent === "After low tier"`)
	b.goBack()
	b.wantTrue(`document.querySelector("#front").scrollTop > 100`)
}

func TestTheFlameGraphHasTheSharesOfTheReport(t *testing.T) {
	const sell = `.flame [title*=" Kiosk.sell "]`
	isWhole := fmt.Sprintf(`document.querySelector(%q).style.width === "100%%"`, sell)
	b := newBrowser(t)
	b.openReport(kiosk(t, "perf.txt", "run.jfr"), "#page=99")
	b.want(`.flame button:first-child span, `+sell+` span`, "all", "100.00%", "Kiosk.sell", "43.23%")
	b.want(`.flame [title*=" Kiosk.discount "] span:last-child`, "31.96%")
	b.want(`.flame [title*="(compiler)"], .flame [title*="Kiosk.main"]`)
	b.click(sell)
	b.wantTrue(isWhole)
	b.want(`.flame [title*=" Kiosk.tax "]`)
	b.run(`history.back()`)
	b.await("!(" + isWhole + ")")
	b.click("#front .switch button:last-child")
	b.wantTrue(`document.querySelector(".flame button:nth-child(2)").title.includes("Kiosk.main")`)
}

func TestWithNoProfileAFindingLeadsToTheLastGraph(t *testing.T) {
	b := newBrowser(t)
	b.openReport(kiosk(t), "")
	b.want(".flame")
	b.follow("Kiosk.sell")
	b.want("#phase-title", "After low tier")
}

func TestTroubleLeadsToTheCheckThatFailed(t *testing.T) {
	b := newBrowser(t)
	b.openReport(sampleRun(t, "trouble.tar.xz", "*.bgv", logsAndCode()), "")
	b.follow("Depot.route(int) was compiled")
	b.want("#source .current .number", "32")
}

func TestTextStaysTextInAReport(t *testing.T) {
	const text = `</title></script></div><img src=x onerror=console.error(1)>&amp{{.Front}}<!--`
	statement := entry{Kind: "method", Figure: text, Text: text, Links: []link{{"#", text}}}
	path := entry{Kind: "of-method", Text: text, IsPath: true, Links: statement.Links}
	stacks := profile.Stacks{Samples: run.Samples{Tool: profile.Perf, Total: 1}, Folded: map[string]int{text: 1}}
	packed, err := pack(&front{Title: text, Flames: []flame{flameOf(stacks)}, Findings: [][]entry{{{Text: text}, statement, path}}})
	testdata.Must(t, err)
	html, err := assemble(text, packed, nil, "front")
	testdata.Must(t, err)
	b := newBrowser(t)
	b.show(html, "")
	b.want("img")
	b.want("#front h1, section > h2, .statement :is(.share, a, code)", text, text, text, text, text, text)
	b.wantTrue(fmt.Sprintf(`document.querySelector(".flame button:last-child").title.includes(%q)`, text))
}

func TestALargeFlameGraphKeepsItsHottestFrames(t *testing.T) {
	stacks := profile.Stacks{Folded: map[string]int{"main;hot": 5, "main;warm;leaf": 3}}
	for i := range mostFrames {
		stacks.Folded[fmt.Sprint("main;cool", i)] = 1
	}
	frames := lists.Map(flameOf(stacks).Frames, func(f flameFrame) string { return fmt.Sprint(f.Name, " ", f.Depth, f.Start, f.Samples) })
	testdata.Same(t, "frames", frames, []string{"all 0 0 20008", "main 1 0 20008", "hot 2 0 5", "warm 2 5 3", "leaf 3 5 3"})
}

// BenchmarkOpening times how long Chromium takes to show each of the files in BGVFS_PAGES. Those are
// absolute paths with spaces between them, and each may end in a fragment.
func BenchmarkOpening(b *testing.B) {
	pages := strings.Fields(os.Getenv("BGVFS_PAGES"))
	if len(pages) == 0 {
		b.Skip("BGVFS_PAGES is not set")
	}
	started := newBrowser(b)
	for _, page := range pages {
		b.Run(filepath.Base(page), func(b *testing.B) {
			tab := &browser{b, started.driver}
			for b.Loop() {
				b.StopTimer()
				testdata.Must(b, tab.driver.navigate("about:blank"))
				b.StartTimer()
				tab.replacePage(func() { testdata.Must(b, tab.driver.navigate("file://"+page)) })
				tab.run(`requestAnimationFrame(() => setTimeout(() => (window.isPainted = true)))`)
				tab.await("window.isPainted")
			}
		})
	}
}
