package run_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"bgvfs/internal/graal/beside"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/graal/run/runtest"
	"bgvfs/internal/graal/textlog"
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
