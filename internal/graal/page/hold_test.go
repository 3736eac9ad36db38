package page

import (
	"fmt"
	"strings"

	"github.com/chromedp/chromedp/kb"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/graaltest"
	"bgvfs/testdata"
)

// isInSight holds if the first element that a selector matches lies wholly within the height of another.
func isInSight(selector, within string) string {
	return fmt.Sprintf(`((a, b) => a.height > 0 && a.top >= b.top - 1 && a.bottom <= b.bottom + 1)(
		...[%q, %q].map((selector) => document.querySelector(selector).getBoundingClientRect()))`, selector, within)
}

// straightLine returns a graph in which each node follows the one before it, with some runs of ids.
// It returns v500 or, if it has that, v1500, so that the one counts as replaced by the other.
func straightLine(b *browser, runs ...[2]int) *bgv.Graph {
	ids := []int{0}
	for _, firstAndLast := range runs {
		for id := firstAndLast[0]; id <= firstAndLast[1]; id++ {
			ids = append(ids, id)
		}
	}
	const user, value, heir = 9999, 500, 1500
	nodes := []string{fixedNode(0, "Start", ids[1])}
	used := value
	for i, id := range ids[1:] {
		nodes = append(nodes, fixedNode(id, "Blackhole", append(ids, user)[i+2]))
		if id == heir {
			used = heir
		}
	}
	return graaltest.Parse(b.t, append(nodes, fmt.Sprintf(`{"id": %d, "class": "ReturnNode", "inputs": {"result": %d}}`, user, used))...)
}

// replacedNode has v500 replaced by v1500 in its second graph, along with all the nodes around it.
// Each later graph has many new lines between v1500 and the lines above it.
func replacedNode(b *browser) []Graph {
	return graphsOf([]*bgv.Graph{
		straightLine(b, [2]int{400, 600}),
		straightLine(b, [2]int{1400, 1600}),
		straightLine(b, [2]int{1400, 1499}, [2]int{2000, 2199}, [2]int{1500, 1600}),
		straightLine(b, [2]int{1400, 1499}, [2]int{2000, 2399}, [2]int{1500, 1600}),
	})
}

func aNodeIsHeldAfterALinkAndAfterBack(b *browser) {
	graphs := graphsOf([]*bgv.Graph{
		straightLine(b, [2]int{400, 600}),
		straightLine(b, [2]int{400, 499}, [2]int{1500, 1500}, [2]int{501, 600}),
		straightLine(b, [2]int{400, 499}, [2]int{2000, 2199}, [2]int{1500, 1500}, [2]int{501, 600}),
	})
	b.open("link", graphs, "#phase=0&node=499")
	b.click(`#stage .line[data-node="500"] .value`)
	b.run(`document.querySelector('#inspector a[href$="node=1500"]').click()`)
	b.run(theStage + `.focus()`)
	b.press(kb.ArrowDown)
	b.wantNodes(".line.selected", 1500)
	b.wantTrue(isInSight(".line.selected", "#stage"))

	b.open("back", graphs, "#phase=1&node=1500")
	b.click(`#stage .line[data-node="499"] .value`)
	b.press(kb.ArrowUp)
	b.run(`history.back()`)
	b.await(`location.hash === "#phase=1&node=1500" && document.querySelector('.selected[data-node="1500"]')`)
	b.press(kb.ArrowDown)
	b.wantTrue(isInSight(".line.selected", "#stage"))
}

func theViewStaysByTheHeir(b *browser) {
	for _, view := range []string{"code", "flow"} {
		b.open("heir", replacedNode(b), "#phase=0&node=500&view="+view)
		b.press(kb.ArrowDown)
		b.wantTrue(isInSight(".line.selected.removed", "#stage"))
		for range 2 {
			b.press(kb.ArrowDown)
			b.wantNodes(".line.heir", 1500)
			b.wantTrue(isInSight(".line.heir", "#stage"))
		}
	}
}

// wantSeen compares the text of each element that a selector matches and that is not hidden.
func (b *browser) wantSeen(selector string, texts ...string) {
	b.t.Helper()
	got := evaluate[[]string](b, fmt.Sprintf(`Array.from(document.querySelectorAll(%q)).filter((e) => e.checkVisibility()).map((e) => e.textContent)`, selector))
	testdata.Same(b.t, selector, got, append([]string{}, texts...))
}

func aNarrowWindowSaysWhatItsPanelsHide(b *browser) {
	const notices = "#notices > div"
	b.resize(700, 600)
	b.open("shop", shop(b.t), "#phase=50&node=73")
	b.wantTrue(`/^v73 .*Removed in \d+ /.test(document.querySelector("#absent-node").innerText)`)
	b.click(`[data-panel="left-panel"]`)
	b.wantTrue(isInSight("#phases [aria-current]", "#left-panel"))

	b.open("shop", shop(b.t), "#phase=20&node=33")
	b.wantSeen("#absent-node div", "Removed in 14 After phase FinalPartialEscape", "is now v73 Alloc 70")
	b.click(`#absent-node a[href$="node=73"]`)
	b.wantSeen(notices)
	b.search("no such text")
	b.wantSeen(notices, "No node of any graph matches.")
	b.click(`[data-panel="right-panel"]`)
	b.wantSeen(notices)

	b.openWithGaps("#phase=20")
	b.wantSeen(notices, "49 of 53 graphs are left out. Phases says which.")
}

func aNumberFindsItsNodeAndItsConstants(b *browser) {
	var nodes []string
	for i, constant := range []string{"500", "1500", "0.500", "7", "-500"} {
		nodes = append(nodes,
			fmt.Sprintf(`{"id": %d, "class": "ConstantNode", "props": {"rawvalue": %q}}`, 20+i, constant),
			fmt.Sprintf(`{"id": %d, "class": "BlackholeNode", "inputs": {"value": %d}, "successors": {"next": %d}}`, 3+i, 20+i, 4+i))
	}
	g := graaltest.Parse(b.t, append(nodes, fixedNode(0, "Start", 3), lastNode(8, "Return"))...)
	b.open("constants", graphsOf([]*bgv.Graph{g}), "")
	b.search("500")
	b.wantNodes(".match", 3, 7)
	b.search("-500")
	b.wantNodes(".match", 7)
	b.search("1_500")
	b.wantNodes(".match", 4)
	b.search("v7")
	b.wantNodes(".match", 7)
	b.search("7")
	b.want("#list a", "v7", "v6")
	for _, id := range []int{7, 6} {
		b.press(kb.Enter)
		b.wantNodes(".selected", id)
	}
}

func backUndoesAJumpToAMatch(b *browser) {
	b.open("shop", shop(b.t), "#phase=40")
	b.search("Return")
	b.press(kb.Enter)
	b.wantTrue(theStage + `.scrollTop > 1000`)
	b.run(`history.back()`)
	b.await(`location.hash === "#phase=40" && !document.querySelector(".selected") && ` + theStage + `.scrollTop === 0`)
}

func flowShowsTheWholeEntryBlock(b *browser) {
	const cutOff = `((card, stage) => card.left < stage.left || card.right > stage.right)(
		...[".card", "#stage"].map((selector) => document.querySelector(selector).getBoundingClientRect()))`
	b.open("shop", shop(b.t), "#phase=0")
	for range 53 {
		b.press("v")
		testdata.Same(b.t, "cut off in "+evaluate[string](b, `document.querySelector("#phase-title").textContent`), evaluate[bool](b, cutOff), false)
		b.press("v" + kb.ArrowDown)
		b.run(theStage + `.scrollTo(0, 0)`)
	}
}

func keysListsAndNamesKeepWhatTheyShould(b *browser) {
	graphs := replacedNode(b)
	for i := range graphs {
		graphs[i].Title = fmt.Sprint("After phase ", strings.Repeat("LongName", 6), i)
	}
	b.open("small", graphs, "#phase=1&node=1500")
	b.wantTrue(`Array.from(document.querySelectorAll("#phases .name")).every((name) => name.scrollWidth <= name.clientWidth)`)

	b.click(`[popovertarget="help"]`)
	b.press(kb.Escape)
	b.want("#help:popover-open")
	b.wantNodes(".line.selected", 1500)
	b.press(kb.Escape)
	b.wantNodes(".line.selected")

	b.click(`[data-tab="changes"]`)
	b.click("#list li > button")
	b.click(`[data-view="flow"]`)
	b.want("#list details:first-child li:last-child a", "v1600")

	call := `{"id": 0, "class": "CallNode", "props": {"directCallTarget": "price", "state": "Inlined", "Frequency": 0.49965437257100725},
		"successors": {"children": []}}`
	b.open("calls", graphsOf([]*bgv.Graph{graaltest.Parse(b.t, call)}), "")
	b.want(".line .comment", "  ; Inlined, x0.5")
}
