package page

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/graaltest"
	"bgvfs/testdata"
)

func followAnAllocation(b *browser) {
	b.open("shop", shop(b.t), "#phase=20")
	b.want("#phase-title", "After high tier")

	b.click(`#list a[href$="node=73"]`)
	b.await(`document.querySelector(".selected") !== null`)
	b.want(".selected .code", "v73 = New Shop$Receipt {cents: v66, items: v72}")
	b.want(".input .value:first-child", "v66", "v72")
	b.want(".use .value:first-child", "v96")
	b.want("#phases .note:not(:empty)", "+v73", "~v73", "~v73", "−v73")

	b.click("#inspector .event > a")
	b.await(`document.querySelector("#phase-title").textContent === "After phase FinalPartialEscape"`)
	b.want("#inspector li:first-child .event > div", "+ added", "replaces v33 New Shop$Receipt")
	b.want(".added:not(.heading) .value:first-child", "v66", "v72", "v73")
	b.want(`.removed[data-node="4"] .code`, "v4 = New Shop$Total")

	b.click(`.removed[data-node="4"] .value`)
	b.want("#inspector li:last-child .event > div", "− removed, Shop$Total eliminated")
	b.press(kb.ArrowLeft)
	b.want(".selected:not(.removed) .code", "v4 = New Shop$Total")
	b.await(`location.hash === "#phase=13&node=4"`)
	b.reload()
	b.await(`document.querySelector("#inspector h2")?.textContent === "v4 New Shop$Total"`)
	b.await(`document.querySelector("#inspector").textContent.includes("Shop.checkout(Shop.java:24) bci=0")`)
}

func TestALinkOutlastsALateWriteOfTheFragment(t *testing.T) {
	b := newBrowser(t)
	b.open("shop", shop(t), "#phase=20")
	b.await(`(location.hash = "#phase=14", history.replaceState(null, "", "#phase=20"), true)`)
	b.await(`document.querySelector("#phase-title").textContent === "After phase FinalPartialEscape"`)
	b.await(`location.hash === "#phase=14"`)
}

func steppingHoldsTheSelectionInPlace(b *browser) {
	const top = `Math.round(document.querySelector(".selected").getBoundingClientRect().top)`
	for _, view := range []string{"code", "flow"} {
		b.open("shop", shop(b.t), "#phase=39&node=42&view="+view)
		before := evaluate[int](b, top)
		b.press(kb.ArrowDown)
		b.want("#phase-title", "After phase LowTierLowering")
		testdata.Same(b.t, "the line's place in "+view, evaluate[int](b, top), before)
		testdata.Same(b.t, "scrolled far", evaluate[bool](b, `document.querySelector("#stage").scrollTop > 1000`), true)
	}
}

func (b *browser) search(query string) {
	b.t.Helper()
	b.press("/")
	// Unlike a keyboard, chromedp also types a key that the page has taken.
	b.run(`document.activeElement.select()`)
	b.press(query)
}

func searchByIDSourceAndText(b *browser) {
	b.open("shop", shop(b.t), "#phase=14")
	for query, want := range map[string][]string{
		"v51":            {"v51"},
		"Shop.java:15":   {"v51", "v54", "v56", "v60"},
		"shop.AUDIT(v66": {"v31"},
	} {
		b.run(theStage + `.scrollTo(0, 0)`)
		b.search(query)
		b.want(".match:not(.heading) .value:first-child", want...)
		b.press(kb.Enter + kb.Escape)
		b.want(".selected:not(.heading) .value:first-child", want[0])
		b.press(kb.Escape)
	}
	b.search("Shop.java:1")
	b.want(".match")
	b.want("#list", "No node of this graph matches.")
}

// faultsOfPicture lists the cards that overlap or have no place, and the loops that lack their header.
const faultsOfPicture = `(() => {
	const area = (e) => ({ e, ...Object.fromEntries(["left", "top", "width", "height"].map((k) => [k, parseFloat(e.style[k])])) });
	const meet = (a, b) => a.left < b.left + b.width && b.left < a.left + a.width && a.top < b.top + b.height && b.top < a.top + a.height;
	const cards = Array.from(document.querySelectorAll(".card"), area);
	const loops = Array.from(document.querySelectorAll(".picture > .loop"), area);
	return [
		...cards.filter((a) => cards.filter((b) => meet(a, b)).length !== 1),
		...loops.filter((loop) => !cards.some((card) => meet(loop, card) && "loop b" + card.e.firstChild.dataset.node === loop.e.textContent)),
	].map(({ e }) => e.textContent);
})()`

func TestPicture(t *testing.T) {
	b := newBrowser(t)
	b.open("shop", shop(t), "#phase=26")
	b.press("v")
	b.want(".picture > .loop", "loop b9")
	b.want(".card.cold .deopt .value", "v117", "v121")
	const width = `document.querySelector(".sheet").getBoundingClientRect().width`
	before := evaluate[float64](b, width)
	b.press("0")
	testdata.Same(t, "shrinks to fit", evaluate[float64](b, width) < before, true)
	b.click(`.card [data-node="12"] .value`)
	b.want(".card .input .value:first-child", "v2", "v10")
	b.await(`location.hash === "#phase=26&node=12&view=flow"`)
}

// stepThrough shows every phase in both views.
func stepThrough(b *browser, graphs []Graph, checksPictures bool) {
	b.t.Helper()
	b.open("all", graphs, "#phase=0")
	for _, g := range graphs {
		b.press("jv")
		if checksPictures {
			testdata.Same(b.t, "faults of "+g.Title, evaluate[[]string](b, faultsOfPicture), []string{})
		}
		b.want("#phases [aria-current] .index", fmt.Sprint(g.Index))
		b.press("v" + kb.ArrowRight)
	}
}

func TestTreesAndLoweredGraphs(t *testing.T) {
	b := newBrowser(t)
	graphs := graphsOf(graaltest.Groups(t, testdata.Path("truffle.bgv.gz"))...)
	stepThrough(b, graphs, true)
	b.open("tree", graphs[:1], "#view=flow")
	b.want(".card .code", "v0 price", "v1 twice", "v2 tax")
}

func TestMalformedGraphs(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	graphs := []*bgv.Graph{graaltest.Parse(t)}
	for range 40 {
		graphs = append(graphs, graaltest.Odd(t, r))
	}
	stepThrough(newBrowser(t), graphsOf(graphs), false)
}

func TestEachEdition(t *testing.T) {
	paths := append(testdata.Corpus(t, "bgv/seafoam/*/fib-ruby.bgv.gz"), testdata.Cases(t, "graal/*/[ft]*[sl].bgv.gz")...)
	b := newBrowser(t)
	for _, path := range paths {
		t.Log(filepath.Base(path))
		graphs := graphsOf(graaltest.Groups(t, path)...)
		stepThrough(b, graphs[:min(len(graphs), 8)], true)
	}
}

func textStaysText(b *browser) {
	const text = `</title></script></div><img src=x onerror=console.error(1)>&amp;{{.Data}}<!--`
	g := graaltest.Parse(b.t, fmt.Sprintf(`{"id": 1, "class": %q, "props": {%q: %q}, "inputs": {%q: 1}}`, text, text, text, text))
	graphs := graphsOf([]*bgv.Graph{g})
	graphs[0].Title = text
	graphs[0].GroupTitle = text
	b.open(text, graphs, "#node=1")
	b.want("img")
	b.want("h1, nav h3, #phase-title, #inspector ul:last-child span", text, text, text, text, text)
	testdata.Same(b.t, "title", strings.TrimSuffix(evaluate[string](b, "document.title"), " · bgvfs"), text)
}
