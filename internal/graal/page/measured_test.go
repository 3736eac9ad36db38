package page

import (
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"bgvfs/internal/graal/graaltest"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/listing"
	"bgvfs/internal/graal/profile"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/lists"
	"bgvfs/testdata"
)

// kiosk returns the sample run with some of its profiles.
func kiosk(t testing.TB, profiles ...string) *run.Run {
	t.Helper()
	beside := logsAndCode()
	for _, name := range profiles {
		beside[name] = map[string]*run.Kind{"perf.txt": profile.PerfKind, "run.jfr": profile.JFRKind}[name]
	}
	return sampleRun(t, "kiosk.tar.xz", "*.bgv", beside)
}

func compilationOf(r *run.Run, method string) *run.Compilation {
	return lists.Find(r.Compilations, func(c *run.Compilation) bool { return c.Name == method })
}

func kioskGraphs(t testing.TB, method string, profiles ...string) []Graph {
	t.Helper()
	_, graphs := graphsOfCompilation(compilationOf(kiosk(t, profiles...), method), sourcesIn(t, testdata.Path("src")))
	return graphs
}

// samplesByOffset counts the lines of perf.txt whose address lies in a compilation's code.
func samplesByOffset(t *testing.T, c *run.Compilation) map[int]int {
	t.Helper()
	text, err := exec.Command("tar", "-xOJf", testdata.Path("kiosk.tar.xz"), "./perf.txt").Output()
	testdata.Must(t, err)
	backend, err := c.Backend(t.Context())
	testdata.Must(t, err)
	counted := map[int]int{}
	for _, match := range regexp.MustCompile(`cpu-clock: +([0-9a-f]+) `).FindAllSubmatch(text, -1) {
		address, err := strconv.ParseUint(string(match[1]), 16, 64)
		testdata.Must(t, err)
		if offset := address - backend.Start; offset < uint64(c.Bytes) {
			counted[int(offset)]++
		}
	}
	return counted
}

func TestEachInstructionShowsTheSamplesThatPerfTookThere(t *testing.T) {
	c := compilationOf(kiosk(t, "perf.txt"), "Kiosk.sell")
	_, graphs := graphsOfCompilation(c, nil)
	b := newBrowser(t)
	b.open("sell", graphs, "")
	shown := evaluate[map[int]int](b, `Object.fromEntries(Array.from(document.querySelectorAll(".instruction > .share"),
		(label) => [Number(/0x\w+/.exec(label.parentNode.textContent)[0]), Number(/\d+/.exec(label.title)[0])]))`)
	testdata.Same(t, "samples", shown, samplesByOffset(t, c))
	testdata.Same(t, "many instructions have some", len(shown) > 30, true)
}

func TestAProfiledPageOpensAtItsHottestPlace(t *testing.T) {
	b := newBrowser(t)
	b.open("sell", kioskGraphs(t, "Kiosk.sell", "perf.txt"), "")
	b.want("#phase-title", "After low tier")
	b.want("#list details:first-child li:first-child > :not(a)", "Kiosk.java:23 in discount", "31.96%")
	b.want("#source .current .share, #source .current .number", "31.96%", "23")
	b.want(".source-line:nth-child(29) .of-inlined", "31.96%")
	b.want(`.heading[data-node="860"] .share`, "31.92%")
	b.wantTrue(isInSight(".line.selected", "#stage"))
	b.wantTrue(isInSight("#source .current", "#source .pane-body"))
	b.wantTrue(isInSight("#assembly .current:has(.large)", "#assembly .pane-body"))
	b.want("#legend", "43.23% of perf’s 2,362 samples are in this code. Filled labels are measured; ×1 and the odds of branches are the compiler’s estimates.")
	b.want(".line.removed")

	b.click(`[data-tab="changes"]`)
	b.want("#stage .share")
	b.wantTrue(`document.querySelector(".line.removed") !== null`)
	b.wantTrue(isInSight(".line.selected", "#stage"))

	// An earlier graph has only estimates, and a way back.
	b.press(kb.Escape + kb.ArrowUp + kb.ArrowUp)
	b.want("#stage .share, #source .share, #list .share")
	b.wantTrue(`document.querySelector(".source-line:nth-child(23) .heat").textContent.startsWith("×")`)
	b.click("#legend button")
	b.want(".block:has(.selected) > .heading .share", "31.92%")
}

func TestJFRGivesLinesAndBlocksButNoInstructions(t *testing.T) {
	r := kiosk(t, "run.jfr")
	c := compilationOf(r, "Kiosk.sell")
	_, graphs := graphsOfCompilation(c, sourcesIn(t, testdata.Path("src")))
	b := newBrowser(t)
	b.open("sell", graphs, "")
	b.want("#assembly .share")
	b.wantTrue(`document.querySelector("#legend").textContent.includes("JFR tells no instructions")`)
	table, err := profile.HotTable(t.Context(), r)
	testdata.Must(t, err)
	rows := regexp.MustCompile(`(?m)^(\S+)\t\d+\tKiosk\.\w+\(Kiosk\.java:(\d+)\)\t[^\t]+\t`+c.ID+`\t`).FindAllStringSubmatch(string(table), -1)
	testdata.Same(t, "hot.tsv has some lines", len(rows) > 2, true)
	for _, row := range rows {
		b.want(fmt.Sprintf(".source-line:nth-child(%s) .own", row[2]), row[1]+"%")
	}
	b.want(".source-line:nth-child(29) .of-inlined", evaluate[string](b, `document.querySelector(".source-line:nth-child(23) .own").textContent`))
}

func TestSamplesThatFitSeveralCompilationsAreToldOf(t *testing.T) {
	// Without HotSpot's log, nothing tells which code of the method JFR saw.
	r := sampleRun(t, "kiosk.tar.xz", "*.bgv", map[string]*run.Kind{"run.jfr": profile.JFRKind})
	_, graphs := graphsOfCompilation(compilationOf(r, "Kiosk.sell"), nil)
	b := newBrowser(t)
	b.open("sell", graphs, "#phase=4")
	b.want("#stage .share")
	b.wantTrue(`/^No sample of JFR is known to be in this code\. [1-9]\d\.\d\d% are in this method/.test(document.querySelector("#legend").textContent)`)
}

func TestTheWayAndTheOverviewFollowTheSamples(t *testing.T) {
	// The compiler guesses that b811 runs nine times as often as b812, but only b812 has samples.
	const either = `.card.likeliest > .heading:is([data-node="811"], [data-node="812"])`
	b := newBrowser(t)
	b.open("estimated", kioskGraphs(t, "Kiosk.sell"), "#phase=4&view=flow")
	b.wantNodes(either, 811)
	b.want("#map .of-hot")
	b.open("measured", kioskGraphs(t, "Kiosk.sell", "perf.txt"), "#phase=4&view=flow")
	b.wantNodes(either, 812)
	b.wantNodes(".card.hot > .heading")
	b.press("0")
	b.want("#map .of-hot .share", "31.92%")
	b.click("#map .of-hot")
	b.wantNodes(".heading.selected", 860)
}

func TestAWayThroughALoopHasItsSamplesOnce(t *testing.T) {
	// b2 is a loop of b4 and b6, and b10 is the likelier way around it. Only a deoptimization leaves the loop.
	g := graaltest.Parse(t,
		fixedNode(0, "Start", 1), branchNode(1, "PROFILED", 0.1, 2, 10), lastNode(2, "End"), lastNode(10, "Return"),
		`{"id": 4, "class": "LoopBeginNode", "inputs": {"ends": [2]}, "successors": {"next": 5}}`,
		branchNode(5, "PROFILED", 1, 6, 7), `{"id": 6, "class": "LoopEndNode", "inputs": {"loopBegin": 4}}`, lastNode(7, "Deoptimize"))
	blocks := listing.Of(ir.New(g)).Blocks
	for want, samples := range map[string]map[string]int{
		"b0 b10":      {"b4": 20, "b6": 10, "b10": 40},
		"b0 b2 b4 b6": {"b4": 20, "b6": 30, "b10": 40},
	} {
		found := likeliestWay(blocks, func(b *listing.Block) int { return samples[b.Name()] })
		names := lists.Map(lists.Where(blocks, func(b *listing.Block) bool { return found.blocks[b] }), (*listing.Block).Name)
		testdata.Same(t, fmt.Sprint("the way with ", samples), strings.Join(names, " "), want)
	}
}

func TestANodeAndItsInstructionsSelectEachOther(t *testing.T) {
	const mnemonics = `Array.from(document.querySelectorAll(%q), (row) => /0x\w+ +(\w+)/.exec(row.textContent)[1])`
	b := newBrowser(t)
	b.open("tax", kioskGraphs(t, "Kiosk.tax"), "#phase=4&node=319")
	b.want("#stage .selected .code", "v319 = v1 * v318")
	testdata.Same(t, "its own", evaluate[[]string](b, fmt.Sprintf(mnemonics, "#assembly .current")), []string{"mov", "imul"})
	b.wantTrue(isInSight("#assembly .current", "#assembly .pane-body"))
	multiplications := func(selector string) int {
		return lists.Count(evaluate[[]string](b, fmt.Sprintf(mnemonics, selector)), func(name string) bool { return name == "imul" })
	}
	testdata.Same(t, "those of the loop's other rounds", multiplications("#assembly .kin"), 63)

	b.click("#assembly .kin")
	b.want("#stage .selected .code", "v59 = v1 * v58")
	b.wantTrue(isInSight("#assembly .current", "#assembly .pane-body"))

	b.search("0x0253")
	b.press(kb.Enter)
	b.wantTrue(`Array.from(document.querySelectorAll("#assembly .current")).some((row) => row.textContent.includes("0x0253"))`)

	b.click(".source-line:nth-child(14) .number")
	testdata.Same(t, "those of the line", multiplications("#assembly :is(.current, .kin)"), 64)
}
