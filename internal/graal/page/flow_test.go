package page

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/graaltest"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/listing"
	"bgvfs/testdata"
)

func fixedNode(id int, class string, next int) string {
	return fmt.Sprintf(`{"id": %d, "class": "%sNode", "successors": {"next": %d}}`, id, class, next)
}

func lastNode(id int, class string) string {
	return fmt.Sprintf(`{"id": %d, "class": "%sNode"}`, id, class)
}

func branchNode(id int, source string, probability float64, yes, no int) string {
	return fmt.Sprintf(`{"id": %d, "class": "IfNode", "successors": {"trueSuccessor": %d, "falseSuccessor": %d},
		"props": {"profileData": "%s designatedSuccessorProbability: %[5]v", "trueSuccessorProbability": %[5]v}}`, id, yes, no, source, probability)
}

// rareBranches has a measured and a guessed rare block, and then a return that is reached in under half of all calls.
func rareBranches(t testing.TB) []Graph {
	return graphsOf([]*bgv.Graph{graaltest.Parse(t,
		fixedNode(0, "Start", 1), branchNode(1, "PROFILED", 0.001, 2, 3), lastNode(2, "Return"),
		branchNode(3, "INJECTED", 0.001, 4, 5), lastNode(4, "Return"),
		branchNode(5, "PROFILED", 0.7, 6, 7), lastNode(6, "Deoptimize"), lastNode(7, "Return"))})
}

// wantNodes compares the node of each element that a selector matches.
func (b *browser) wantNodes(selector string, ids ...int) {
	b.t.Helper()
	got := evaluate[[]int](b, fmt.Sprintf(`Array.from(document.querySelectorAll(%q), (e) => Number(e.dataset.node))`, selector))
	testdata.Same(b.t, selector, got, append([]int{}, ids...))
}

func (b *browser) wantTrue(condition string) {
	b.t.Helper()
	testdata.Same(b.t, condition, evaluate[bool](b, condition), true)
}

const selectionIsSeen = `(() => {
	const line = document.querySelector(".line.selected");
	const { left, top, width, height } = line.getBoundingClientRect();
	return line.contains(document.elementFromPoint(left + width / 2, top + height / 2));
})()`

func TestALongLoopIsLikelierThanARareEarlyReturn(t *testing.T) {
	g := graaltest.Parse(t,
		fixedNode(0, "Start", 1), branchNode(1, "PROFILED", 0.1, 2, 3), lastNode(2, "Return"), lastNode(3, "End"),
		`{"id": 4, "class": "LoopBeginNode", "inputs": {"ends": [3]}, "successors": {"next": 5}}`,
		branchNode(5, "PROFILED", 0.999, 6, 7), `{"id": 6, "class": "LoopEndNode", "inputs": {"loopBegin": 4}}`, lastNode(7, "Return"))
	blocks := listing.Of(ir.New(g)).Blocks
	likeliest := likeliestWay(blocks, func(*listing.Block) int { return 0 })
	var names []string
	for _, b := range blocks {
		if likeliest.blocks[b] {
			names = append(names, b.Name())
		}
	}
	graaltest.Want(t, names, "b0", "b3", "b4", "b6", "b7")
}

func TestFlowMarksTheLikeliestWayAndNoGuessAsCold(t *testing.T) {
	b := newBrowser(t)
	b.open("rare", rareBranches(t), "")
	b.wantNodes(".block.cold > .heading", 2)
	b.press("v")
	b.wantNodes(".card.likeliest > .heading", 0, 3, 5, 7)
	b.want(".exits > .likeliest", "b3", "b5", "b7")
	b.want(".exits > .cold", "b2")
	b.click(`[data-fold="cold"]`)
	b.wantNodes(".fold .heading", 2)
	b.click(`[data-fold="side"]`)
	b.wantTrue(`document.querySelectorAll(".fold").length === 3`)
	b.wantNodes(".picture > .card > .heading", 0, 3, 5, 7)
}

func TestFlowFoldsLoops(t *testing.T) {
	b := newBrowser(t)
	b.open("shop", shop(t), "#phase=26&view=flow")
	b.click(".picture > .loop > button")
	b.want(".picture > .loop")
	b.press(kb.ArrowDown)
	b.click(".fold.of-loop > button")
	b.want(".picture > .loop", "loop b9")
	b.click(`[data-fold="loops"]`)
	b.wantNodes(`.fold [data-node="12"]`, 12)
	b.search("v12")
	b.press(kb.Enter)
	b.want(".fold")
	b.await(selectionIsSeen)
}

func TestFlowEdgesLeadToTheirTargets(t *testing.T) {
	b := newBrowser(t)
	b.open("rare", rareBranches(t), "#view=flow")
	b.click(`.exits [data-names="3"]`)
	b.wantNodes(".heading.selected", 3)
	point := evaluate[[]float64](b, `(() => {
		const path = document.querySelector('.edge[data-names="5"]');
		const { x, y } = path.getPointAtLength(20).matrixTransform(path.getScreenCTM());
		return [x, y];
	})()`)
	b.do(chromedp.MouseClickXY(point[0], point[1]))
	b.wantNodes(".heading.selected", 5)

	b.open("shop", shop(t), "#phase=52&view=flow")
	target := evaluate[int](b, `Number(document.querySelector(".sign").textContent.slice(1))`)
	b.await(`(document.querySelector(".sign").click(), true)`)
	b.wantNodes(".heading.selected", target)
	b.await(selectionIsSeen)
}

func TestFlowOverviewAndZoom(t *testing.T) {
	b := newBrowser(t)
	graphs := shop(t)
	graphs[52].Group = 1
	b.open("shop", graphs, "#phase=50&view=flow")
	b.press("-0")
	b.wantTrue(`/^loop b\d+x\d/.test(document.querySelector("#map.covers .of-loop")?.textContent)`)
	b.click("#map .of-loop")
	b.want("#map.covers")
	b.want("#zoom-full", "100%")
	b.await(selectionIsSeen)
	b.press("-" + kb.ArrowDown)
	b.want("#zoom-full", "80%")
	b.press(kb.ArrowDown)
	b.want("#zoom-full", "100%")
	b.press(kb.ArrowUp)
	b.click("#zoom-full")
	b.want("#zoom-full", "100%")

	b.open("shop", graphs, "#phase=26&view=flow")
	b.press("0")
	b.wantTrue(`document.querySelector("#zoom-full").textContent !== "100%"`)
	b.press(kb.ArrowDown)
	b.want("#zoom-full", "100%")
}

func TestFlowKeepsTheTargetOfALongCase(t *testing.T) {
	var keys []string
	for i := range 40 {
		keys = append(keys, fmt.Sprint(100+2*i))
	}
	g := graaltest.Parse(t, fixedNode(0, "Start", 1), lastNode(2, "Return"), lastNode(3, "Return"), fmt.Sprintf(
		`{"id": 1, "class": "IntegerSwitchNode", "props": {"keys": {"ints": [%s]}, "keySuccessors": {"ints": [%s1]}}, "successors": {"successors": [2, 3]}}`,
		strings.Join(keys, ","), strings.Repeat("0,", len(keys))))
	b := newBrowser(t)
	b.open("switch", graphsOf([]*bgv.Graph{g}), "#view=flow")
	b.want(`[data-node="1"] .target`, "b2", "b3")
	b.wantTrue(`Array.from(document.querySelectorAll('[data-node="1"] .target')).every((target) => {
		const [own, card] = [target, target.closest(".card")].map((e) => e.getBoundingClientRect());
		return own.right <= card.right && own.bottom <= card.bottom;
	})`)
}

func TestFlowOfTrees(t *testing.T) {
	b := newBrowser(t)
	b.open("calls", graphsOf(graaltest.Groups(t, testdata.Path("truffle.bgv.gz"))...), "#phase=1&view=flow")
	b.want(".card.inlined .code", "v0 price", "v1 twice")
	b.want(".card.not-inlined .code", "v2 tax")
	b.wantTrue(`Array.from(document.querySelectorAll(".card .code")).every((code) => code.scrollWidth <= code.clientWidth)`)

	branch := func(id int, children string) string {
		return fmt.Sprintf(`{"id": %d, "class": "N", "props": {"label": "n%[1]d"}, "successors": {"children": [%s]}}`, id, children)
	}
	leaves := graaltest.Many(1, 49, `"class": "N", "props": {"label": "leaf %[2]d"}`)
	var ids []string
	for i := range leaves {
		ids = append(ids, fmt.Sprint(i+1))
	}
	wide := graaltest.Parse(t, append([]string{branch(0, strings.Join(ids, ","))}, leaves...)...)
	b.open("wide", graphsOf([]*bgv.Graph{wide}), "#view=flow")
	b.wantTrue(`document.querySelectorAll(".card").length === 50 && document.querySelector(".sheet").offsetWidth < 400`)

	// Node 2 goes, and node 1 gains the child 3, which must not appear to be the child of node 2.
	before := graaltest.Parse(t, branch(0, "1, 2"), branch(1, ""), branch(2, ""))
	after := graaltest.Parse(t, branch(0, "1"), branch(1, "3"), branch(3, ""))
	b.open("removed", graphsOf([]*bgv.Graph{before, after}), "#phase=1")
	b.wantNodes(".line.removed", 2)
	b.wantNodes(".line", 0, 1, 3, 2)
	b.press("v")
	b.wantNodes(".line", 0, 1, 3, 2)
}

func TestFlowHasRoomInANarrowWindow(t *testing.T) {
	b := newBrowser(t)
	b.resize(640, 720)
	b.open("shop", shop(t), "#phase=26&view=flow")
	b.wantTrue(`document.querySelector("#stage").offsetWidth > 500 && document.documentElement.scrollWidth === 640`)
	for _, panel := range []string{"left-panel", "right-panel"} {
		b.click(fmt.Sprintf("[data-panel=%q]", panel))
		b.wantTrue(fmt.Sprintf(`document.getElementById(%q).offsetWidth > 200`, panel))
		b.wantTrue(`document.querySelector("#stage").offsetWidth >= 400`)
		b.wantTrue(`document.querySelector("#zoom-fit").getBoundingClientRect().right <= document.querySelector("main").getBoundingClientRect().right`)
	}
}
