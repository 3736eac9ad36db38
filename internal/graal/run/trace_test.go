package run_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"bgvfs/internal/graal/beside"
	"bgvfs/internal/graal/hotspot"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/graal/run/runtest"
	"bgvfs/internal/graal/textlog"
	"bgvfs/internal/lists"
	"bgvfs/testdata"
)

// guestDump returns the dump of a compilation of f, whose only graph has some nodes.
func guestDump(t *testing.T, folder string, id int, title string, nodes int) *run.Source {
	t.Helper()
	var texts []string
	for node := range nodes {
		texts = append(texts, fmt.Sprintf(`{"id": %d, "class": "ReturnNode"}`, node))
	}
	graph := fmt.Sprintf(`{"title": %q, "group": 0, "nodes": [%s]}`, title, strings.Join(texts, ","))
	name := fmt.Sprintf("%s/TruffleHotSpotCompilation-%d[f].bgv", folder, id)
	return sourceOfJSON(t, name, []string{`{"name": "TruffleIR::f()"}`}, []string{graph})
}

func doneLine(tier, nodes int, more string) string {
	return fmt.Sprintf("[engine] opt done   id=1 f |Tier %d|IR 1/ %d|CodeSize 9%s|Src n/a\n", tier, nodes, more)
}

const (
	invalidationLine = "[engine] opt inval. id=1 f |Src n/a|Reason Profiled Return Type\n"
	deoptLine        = "[engine] opt deopt  id=1 f |    |Timestamp 1|Src n/a\n"
	failureLine      = "[engine] opt failed id=1 f |Tier 2|Reason: Too deep|Src n/a\n"
)

var uncheckedInStory = regexp.MustCompile(`(?m)^(?:changed|#).*\n|\t(?:nodes|calls|allocs|bytes)=\d+`)

// storyWith returns the story of some dumps with some files beside them, without its figures.
func storyWith(t *testing.T, sources []*run.Source, files ...*run.File) string {
	t.Helper()
	slices.SortFunc(files, beside.Compare)
	dumped := runtest.Of(t, sources, files...).Compilations
	story, err := run.StoryOf(t.Context(), run.WithUndumped(dumped))
	testdata.Must(t, err)
	return strings.ReplaceAll(uncheckedInStory.ReplaceAllString(string(story.Text()), ""), "\t", " ")
}

func TestTraceExplainsEachRecompilationOnce(t *testing.T) {
	text := doneLine(1, 2, "") + invalidationLine + invalidationLine + doneLine(1, 2, "") + doneLine(2, 4, "") + deoptLine + failureLine
	sources := []*run.Source{
		guestDump(t, "d", 100, "After low tier", 2), guestDump(t, "d", 101, "After low tier", 4),
		guestDump(t, "d", 102, "After TruffleTier", 3), guestDump(t, "d", 99, "After low tier", 2),
	}
	log := runtest.File("d/engine.log", textlog.TraceKind, text)
	testdata.Same(t, "story", storyWith(t, sources, log, runtest.File("d/copy.log", textlog.TraceKind, text)), `compiled 1 done - id=99 tier=1
invalidated 1 Profiled Return Type -
compiled 2 done - id=100 tier=1
invalidated 2 replaced by tier 2 -
compiled 3 done - id=101 tier=2
deopt 3 - - times=1
compiled 4 failed - id=102 tier=2
failed 4 Too deep -
`)
	testdata.Same(t, "state", log.State(), "joined")
}

func TestTraceOfAnotherRunIsNotJoined(t *testing.T) {
	for text, reason := range map[string]string{
		doneLine(1, 3, ""):                                   "another run: it has f with 3 nodes, and the dumps have f with 2 nodes",
		doneLine(1, 3, "|CompId 7"):                          "another run: it has f with 3 nodes as compilation 7",
		doneLine(1, 2, "|CompId 8"):                          "another run: it has f with 2 nodes as compilation 8",
		strings.Replace(doneLine(1, 2, ""), " f ", " g ", 1): "none of its compilations",
		"": "no compilation",
	} {
		log := runtest.File("d/engine.log", textlog.TraceKind, text+invalidationLine)
		story := storyWith(t, []*run.Source{guestDump(t, "d", 7, "After low tier", 2)}, log)
		testdata.Same(t, "story", story, "compiled 1 done - id=7\n")
		if !strings.Contains(log.State(), reason) {
			t.Errorf("the state is %q, and lacks %q", log.State(), reason)
		}
	}
}

func TestRetryLogBelongsToItsFolder(t *testing.T) {
	const text = "Thread[1]: Compilation of f failed:\nToo deep\n\tat F.run(F.java:3)\n"
	const folder = "d/graal_diagnostics_1@0/"
	own := runtest.File(folder+"f/retry.log", textlog.RetryKind, text)
	other := runtest.File(folder+"g/retry.log", textlog.RetryKind, strings.Replace(text, "deep", "large", 1))
	trace := runtest.File("d/engine.log", textlog.TraceKind, failureLine)
	story := storyWith(t, []*run.Source{guestDump(t, folder+"f", 7, "After TruffleTier", 2)}, own, other, trace)
	testdata.Same(t, "story", story, "compiled 1 failed - id=7 tier=2\nfailed 1 Too deep F.run(F.java:3)\n")
	testdata.Same(t, "state", other.State(), "not joined: its folder has no dump of a failed compilation")
}

func TestTraceCountsCompilationsThatTheDumpsLack(t *testing.T) {
	text := doneLine(1, 5, "") + invalidationLine + doneLine(1, 2, "") + failureLine
	log := runtest.File("d/engine.log", textlog.TraceKind, text)
	story := storyWith(t, []*run.Source{guestDump(t, "d", 7, "After low tier", 2)}, log, log)
	testdata.Same(t, "story", story, `compiled - done - tier=1 dumped=no
invalidated - Profiled Return Type -
compiled 1 done - id=7 tier=1
compiled - failed - tier=2 dumped=no
failed - Too deep -
`)
}

func TestAPrintedFailureNeedsNoTrace(t *testing.T) {
	log := runtest.File("d/engine.log", textlog.TraceKind, "[engine] opt fail     f   |AST 1\nx.TooBig: Too big\n")
	sources := []*run.Source{guestDump(t, "d", 7, "After low tier", 2), guestDump(t, "d", 8, "After TruffleTier", 2)}
	testdata.Same(t, "story", storyWith(t, sources, log), "compiled 1 done - id=7\ncompiled 2 failed - id=8\nfailed 2 x.TooBig: Too big -\n")
}

// guestCode is HotSpot's tag for the code of f.
func guestCode(id, tier int) string {
	return fmt.Sprintf("<nmethod compile_id='%d' compiler='jvmci' jvmci_mirror_name='f#%d' entry='%#x' method='t.OptimizedCallTarget profiledPERoot ()V'/>\n", id, tier, id)
}

func TestAGuestCompilationIsDoneOnlyIfItWasInstalled(t *testing.T) {
	dumps := func() (sources []*run.Source) {
		for id := 7; id <= 10; id++ {
			sources = append(sources, guestDump(t, "d", id, "After low tier", id))
		}
		return sources
	}
	outcomes := func(file *run.File) []run.Outcome {
		return lists.Map(runtest.Of(t, dumps(), file).Compilations, func(c *run.Compilation) run.Outcome { return c.Outcome })
	}
	// Truffle's log may be cut, so it does not tell of the last.
	trace := runtest.File("d/engine.log", textlog.TraceKind, doneLine(1, 7, "")+doneLine(1, 9, ""))
	testdata.Same(t, "by Truffle's log", outcomes(trace), []run.Outcome{run.Done, run.Unfinished, run.Done, run.Done})
	open := "<hotspot_log process='77'><tty>" + guestCode(7, 1) + guestCode(9, 1)
	testdata.Same(t, "by a cut log", outcomes(runtest.File("d/a.log", hotspot.Kind, open)), []run.Outcome{run.Done, run.Done, run.Done, run.Done})
	testdata.Same(t, "by a whole log", outcomes(runtest.File("d/a.log", hotspot.Kind, open+"</tty>")),
		[]run.Outcome{run.Done, run.Unfinished, run.Done, run.Unfinished})
}

func TestTwoLogsWithNoDumpsAreOfOneVMIfTheyShareCode(t *testing.T) {
	vmLog := runtest.File("d/hotspot.log", hotspot.Kind, "<hotspot_log process='77'><tty>"+guestCode(7, 1)+guestCode(8, 1)+guestCode(9, 2)+"</tty>")
	own := runtest.File("d/engine.log", textlog.TraceKind, doneLine(1, 2, "|Addr 0x7")+failureLine+doneLine(1, 2, "|Addr 0x0")+invalidationLine+doneLine(2, 2, "|Addr 0x9"))
	other := runtest.File("d/other.log", textlog.TraceKind, doneLine(1, 2, "|Addr 0x70"))
	vms, err := run.JoinLogs(t.Context(), "d", []*run.File{vmLog, own, other})
	testdata.Must(t, err)
	got := lists.Map(run.Of(nil, vms).Logged, func(c *run.Compilation) string { return fmt.Sprint(c.ID, " ", c.Nth, " ", c.Outcome, " ", c.Events) })
	testdata.Same(t, "compilations", got, []string{
		"7 1 done []", " 2 failed [{Too deep }]", "8 3 done [{Profiled Return Type false}]", "9 4 done []", " 1 done []",
	})
}
