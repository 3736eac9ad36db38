package page

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"bgvfs/internal/graal/graaltest"
	"bgvfs/testdata"
)

const (
	theStage = `document.querySelector("#stage")`
	theList  = `document.querySelector("#list")`
	scrolled = `[` + theStage + `.scrollLeft, ` + theStage + `.scrollTop].map(Math.round)`
	// selectionIsInSight holds if the selected line overlaps the stage.
	selectionIsInSight = `((a, b) => a.bottom > b.top && a.top < b.bottom && a.right > b.left && a.left < b.right)(
		document.querySelector(".line.selected").getBoundingClientRect(), ` + theStage + `.getBoundingClientRect())`
)

func backRestoresEachPlace(b *browser) {
	b.open("shop", shop(b.t), "#phase=20&node=73")
	b.search("Shop.java:15")
	b.press(kb.Escape)
	b.run(theStage + `.scrollTo(0, 300)`)
	b.click("#phases li:nth-child(15) button")
	b.click(`#stage .line[data-node="66"] .value`)
	b.search("audit")
	for _, fragment := range []string{"#phase=14&node=73", "#phase=20&node=73"} {
		b.run(`history.back()`)
		b.await(fmt.Sprintf(`location.hash === %q && document.querySelector("#search").value === "Shop.java:15"`, fragment))
	}
	b.want("#phase-title", "After high tier")
	testdata.Same(b.t, "scroll position", evaluate[[]int](b, scrolled), []int{0, 300})
}

func stepsThereAndBackChangeNothing(b *browser) {
	// The steps lead through other series and through far shorter graphs.
	ours := shop(b.t)
	tree := graphsOf(graaltest.Groups(b.t, testdata.Path("truffle.bgv.gz"))...)[0]
	graphs := []Graph{ours[0], ours[4], tree, ours[20], ours[52]}
	for i := range graphs {
		graphs[i].Index = i
	}
	for _, view := range []string{"code", "flow"} {
		b.open("shop", graphs, "#phase=4&view="+view)
		b.run(theStage + `.scrollBy(90, 1500)`)
		for _, selects := range []string{"", "j"} {
			b.press(selects)
			before := evaluate[[]int](b, scrolled)
			testdata.Same(b.t, "scrolled far", before[1] > 1000, true)
			b.press(strings.Repeat(kb.ArrowUp, 4) + strings.Repeat(kb.ArrowDown, 4))
			testdata.Same(b.t, "scroll position in "+view, evaluate[[]int](b, scrolled), before)
		}
	}
}

func theSelectionStaysAtHand(b *browser) {
	b.open("shop", shop(b.t), "#phase=40&node=42&view=flow")
	b.press("---++++++")
	testdata.Same(b.t, "in sight after zooming", evaluate[bool](b, selectionIsInSight), true)
	b.run(theStage + `.scrollTo(0, 0)`)
	b.click(`#inspector h2 a`)
	testdata.Same(b.t, "in sight after a click on its link", evaluate[bool](b, selectionIsInSight), true)

	b.press("v")
	b.run(theStage + `.scrollTo(0, 600)`)
	b.press("j")
	testdata.Same(b.t, "j stays in sight", evaluate[[]int](b, scrolled), []int{0, 600})
}

func aGoneNodeSaysWhatItWas(b *browser) {
	b.open("shop", shop(b.t), "#phase=20&node=33")
	b.want("#inspector h2", "v33 New Shop$Receipt")
	b.want(".fate > div", "Removed in 14 After phase FinalPartialEscape", "is now v73 Alloc 70")
	b.open("shop", shop(b.t), "#phase=3&node=73")
	b.want(".fate", "Not yet added. It comes in 14 After phase FinalPartialEscape")
}

func anAbsentGraphIsNamed(b *browser) {
	b.open("shop", shop(b.t)[10:15], "#phase=30")
	b.want("#absent:not([hidden])", "This page has no graph 30. It shows graph 14 instead.")
	b.press(kb.ArrowUp)
	b.want("#absent:not([hidden])")
}

func (b *browser) openWithGaps(fragment string) {
	d, err := documentOf(b.t.Context(), "shop", shop(b.t), limits{graphs: 4, nodes: 1000, nodesOfOne: 1000})
	testdata.Must(b.t, err)
	html, err := d.html()
	testdata.Must(b.t, err)
	b.show(html, fragment)
}

func gapsAreMarked(b *browser) {
	b.openWithGaps("#phase=20")
	b.want("#phases .index, #phases .gap", "0", "2 left out", "3", "16 left out", "20", "31 left out", "52")
	b.await(`document.querySelector("#phase-figures").textContent.endsWith("since graph 3")`)
}

func searchFindsHeadingsAndNodesWithNoLine(b *browser) {
	b.open("shop", shop(b.t), "#phase=26")
	b.search("b9")
	b.want(`.heading.match[data-node="9"] .target:first-of-type`, "b9")
	b.press(kb.Escape)
	b.search("FrameState")
	b.press(kb.Enter)
	b.await(`document.querySelector("#inspector p")?.textContent.startsWith("FrameState")`)
	first := evaluate[string](b, `document.querySelector("#inspector h2").textContent`)
	b.press(kb.Enter)
	b.await(fmt.Sprintf(`document.querySelector("#inspector h2").textContent !== %q`, first))
}

func listsFoldAndKeepTheirOwnPositions(b *browser) {
	b.open("shop", shop(b.t), "#phase=40")
	hottest := evaluate[[]float64](b, `Array.from(document.querySelectorAll("#list li:first-child .figure"), (e) => -parseFloat(e.textContent.slice(1)))`)
	testdata.Same(b.t, fmt.Sprint("hottest first in ", hottest), len(hottest) > 1 && slices.IsSorted(hottest), true)

	b.click(`[data-tab="changes"]`)
	b.run(theList + `.scrollTo(0, 200)`)
	b.click(`[data-tab="summary"]`)
	testdata.Same(b.t, "the summary's position", evaluate[int](b, theList+".scrollTop"), 0)
	b.click(`[data-tab="changes"]`)
	testdata.Same(b.t, "the position in Changes", evaluate[int](b, theList+".scrollTop"), 200)
	counts := `Array.from(document.querySelectorAll(%q), (e) => e.textContent.slice(1)).slice(-3)`
	testdata.Same(b.t, "counts", evaluate[[]string](b, fmt.Sprintf(counts, "#list h3 .quiet")), evaluate[[]string](b, fmt.Sprintf(counts, "#phase-figures span")))

	b.click("#list summary")
	b.click(`[data-tab="summary"]`)
	b.click(`[data-tab="changes"]`)
	testdata.Same(b.t, "folded", evaluate[int](b, `document.querySelectorAll("#list details:not([open])").length`), 1)
	b.await(`document.querySelector(".heading.changed")`)
}

func focusThemeAndCopying(b *browser) {
	b.open("shop", shop(b.t), "#phase=20&node=73")
	b.run(`document.querySelector('#inspector a:not([href$="node=73"])').focus()`)
	b.press(kb.Enter)
	b.await(`!location.hash.endsWith("node=73") && document.activeElement.closest("#inspector")`)
	b.click(`#stage .line[data-node="73"] .value`)

	b.run(`getSelection().selectAllChildren(document.querySelector(".selected").parentNode)`)
	lines := strings.Split(evaluate[string](b, `String(getSelection())`), "\n")
	whole := evaluate[string](b, `document.querySelector(".selected").textContent`)
	testdata.Same(b.t, fmt.Sprintf("%q is among %q", whole, lines), strings.Contains(whole, ";") && slices.Contains(lines, whole), true)
	testdata.Same(b.t, fmt.Sprintf("%q is indented", whole), strings.HasPrefix(whole, "  v73 "), true)

	const theme = `document.documentElement.style.colorScheme`
	b.press("t")
	chosen := evaluate[string](b, theme)
	b.reload()
	testdata.Same(b.t, "theme", evaluate[string](b, theme), chosen)
	testdata.Same(b.t, "a theme is chosen", chosen != "", true)
}

// TestInEachBrowser starts each browser once, because starting takes longer than any use.
func TestInEachBrowser(t *testing.T) {
	for name, start := range map[string]func(testing.TB) *browser{"chromium": newBrowser, "firefox": newFirefox} {
		t.Run(name, func(t *testing.T) {
			started := start(t)
			for name, use := range map[string]func(*browser){
				"allocation": followAnAllocation,
				"stepping":   steppingHoldsTheSelectionInPlace,
				"search":     searchByIDSourceAndText,
				"text":       textStaysText,
				"back":       backRestoresEachPlace,
				"round trip": stepsThereAndBackChangeNothing,
				"selection":  theSelectionStaysAtHand,
				"gone":       aGoneNodeSaysWhatItWas,
				"absent":     anAbsentGraphIsNamed,
				"gaps":       gapsAreMarked,
				"headings":   searchFindsHeadingsAndNodesWithNoLine,
				"lists":      listsFoldAndKeepTheirOwnPositions,
				"focus":      focusThemeAndCopying,
				"link":       aNodeIsHeldAfterALinkAndAfterBack,
				"heir":       theViewStaysByTheHeir,
				"notices":    aNarrowWindowSaysWhatItsPanelsHide,
				"constants":  aNumberFindsItsNodeAndItsConstants,
				"match":      backUndoesAJumpToAMatch,
				"entry":      flowShowsTheWholeEntryBlock,
				"small":      keysListsAndNamesKeepWhatTheyShould,
				"dividers":   dividersCanBeDragged,
				"report":     findingsLeadToTheirPagesAndBack,
			} {
				t.Run(name, func(t *testing.T) { use(&browser{t, started.driver}) })
			}
		})
	}
}
