package run_test

import (
	"fmt"
	"strings"
	"testing"

	"bgvfs/internal/graal/hotspot"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/graal/run/runtest"
	"bgvfs/testdata"
)

// loggedRun returns the compilation 5 of A.f, which process 77 dumped 10 seconds after 1970, with some logs.
func loggedRun(t *testing.T, document string, logs ...string) ([]*run.Compilation, []*run.File) {
	t.Helper()
	source := runtest.SourceOfJSON(t, "a.bgv", `{"document": {"props": {`+document+`}},
		"groups": [{"name": "5:A.f()", "props": {"date": "Thu Jan 01 00:00:10 UTC 1970"}}],
		"graphs": [{"title": "After low tier", "group": 0, "nodes": [{"id": 0, "class": "ReturnNode"}]}]}`)
	var files []*run.File
	for i, log := range logs {
		files = append(files, runtest.File(fmt.Sprint(i, ".log"), hotspot.Kind, log))
	}
	return runtest.Of(t, []*run.Source{source}, files...).Compilations, files
}

const ofProcess77 = `"vm.uuid": "77"`

func logOf(process string, startedMillis int, method string) string {
	return fmt.Sprintf(`<hotspot_log process='%s' time_ms='%d'><args>-Xbatch -Xmx1g -Dkey=a&amp;b</args><tty>
<task_queued compile_id='3' method='A f ()V'/>
<nmethod compile_id='3' compiler='jvmci' method='A f ()V' stamp='1'/>
<uncommon_trap reason='div0_check' action='reinterpret' compile_id='3' compiler='jvmci'><jvms bci='4' method='A f ()V'/></uncommon_trap>
<task_queued compile_id='5' method='%[3]s'/>
<make_not_compilable level='4' reason='MethodCompilable_not_at_tier' method='%[3]s' stamp='5'/>
`, process, startedMillis, method)
}

func TestLogOfAnotherRunIsNotJoined(t *testing.T) {
	own := logOf("77", 6000, "A f ()V")
	for _, c := range []struct {
		document string
		logs     []string
		state    string
	}{
		{ofProcess77, []string{own}, "joined"},
		{ofProcess77, []string{own, own, logOf("77", 99000, "A f ()V"), logOf("78", 6000, "A f ()V")}, "joined"},
		{ofProcess77, []string{logOf("78", 6000, "A f ()V")}, "not joined: it is of process 78"},
		{ofProcess77, []string{logOf("77", 6000, "A g ()V")}, "not joined: its compilation 5 is of A.g"},
		{ofProcess77, []string{logOf("77", 99000, "A f ()V")}, "not joined: its process has the id"},
		{ofProcess77, []string{logOf("77", 1, "A f ()V")}, "not joined: its process has the id"},
		{ofProcess77, []string{own, logOf("77", 7000, "A f ()V")}, "not joined: several logs"},
		{"", []string{own}, "not joined: the dumps do not name their VM"},
	} {
		all, files := loggedRun(t, c.document, c.logs...)
		if state := files[0].State(); !strings.HasPrefix(state, c.state) {
			t.Errorf("the state is %q, want %q", state, c.state)
		}
		testdata.Same(t, "the log's failure counts, if "+c.state, all[0].Outcome == run.Failed, c.state == "joined")
	}
}

func TestLogTellsWhatTheDumpsLack(t *testing.T) {
	all, _ := loggedRun(t, ofProcess77, logOf("77", 6000, "A f ()V"))
	story, err := run.StoryOf(t.Context(), run.WithUndumped(all))
	testdata.Must(t, err)
	testdata.Same(t, "story.txt", string(story.Text()), `compiled	-	done	-	id=3	dumped=no
deopt	-	ArithmeticException	-	times=1	resumes=A.f bci=4	action=InvalidateReprofile
compiled	1	failed	-	id=5	nodes=1	calls=0	allocs=0
failed	1	no code was installed; HotSpot's log lacks the message, which the VM adds when it exits	-
abandoned	1	MethodCompilable_not_at_tier	-
`)
	table, err := run.DeoptsTable(t.Context(), run.Of(all[0].Sources(), []*run.VM{all[0].VM}))
	testdata.Must(t, err)
	_, rows, _ := strings.Cut(string(table), "\n")
	testdata.Same(t, "deopts.tsv", rows, "1\trun\tA.f()\tArithmeticException\t-\t-\t1\t3\t-\t-\t-\t-\tA.f bci=4\tInvalidateReprofile\n")
	flags, err := all[0].Flags(t.Context())
	testdata.Must(t, err)
	testdata.Same(t, "flags", flags, []string{"-Xbatch", "-Xmx1g", "-Dkey=<masked>"})
}

// dumpBy returns a dump of A.f() that a process made some seconds after 1970.
func dumpBy(t *testing.T, process string, id, seconds int) *run.Source {
	t.Helper()
	return runtest.SourceOfJSON(t, fmt.Sprintf("%s-%d-%d.bgv", process, id, seconds), fmt.Sprintf(`{"document": {"props": {"vm.uuid": %q}},
		"groups": [{"name": "%d:A.f()", "props": {"date": "Thu Jan 01 00:00:%02d UTC 1970"}}],
		"graphs": [{"title": "After low tier", "group": 0, "nodes": [{"id": 0, "class": "ReturnNode"}]}]}`, process, id, seconds))
}

func TestTheVMsOfOneDirectoryAreKeptApart(t *testing.T) {
	sources := []*run.Source{dumpBy(t, "77", 5, 50), dumpBy(t, "77", 9, 10), dumpBy(t, "78", 6, 20), dumpBy(t, "77", 5, 10)}
	log := runtest.File("hotspot.log", hotspot.Kind, logOf("77", 46000, "A f ()V"))
	var got []string
	for _, c := range run.InOrder(runtest.Of(t, sources, log).Compilations) {
		got = append(got, fmt.Sprint(c.Graphs[0].Source.Name, " ", c.Nth, " ", c.VM.Log != nil))
	}
	testdata.Same(t, "compilations", got, []string{"77-5-10.bgv 1 false", "77-9-10.bgv 2 false", "78-6-20.bgv 1 false", "77-5-50.bgv 1 true"})
}

func TestALineOfTheLogChangesOnlyTheVersionOfItsCompilation(t *testing.T) {
	const installed = `<hotspot_log process='77'><tty>
<nmethod compile_id='5' compiler='jvmci' method='A f ()V'/>
<nmethod compile_id='6' compiler='jvmci' method='A f ()V'/>
`
	const trap = "<uncommon_trap reason='div0_check' action='none' compile_id='6' compiler='jvmci'></uncommon_trap>\n"
	sources := []*run.Source{dumpBy(t, "77", 5, 10), dumpBy(t, "77", 6, 10)}
	with := func(log string) []*run.Compilation {
		return runtest.Of(t, sources, runtest.File("hotspot.log", hotspot.Kind, log)).Compilations
	}
	before := with(installed + trap)
	after := with(installed + trap + trap)
	testdata.Same(t, "the other compilation is the same", before[0].Version() == after[0].Version(), true)
	testdata.Same(t, "its own compilation is the same", before[1].Version() == after[1].Version(), false)
	testdata.Same(t, "the story is the same", run.StoryVersion(before) == run.StoryVersion(after), false)
}
