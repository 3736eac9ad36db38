package run

import (
	"fmt"
	"strings"
	"testing"

	"bgvfs/internal/graal/beside"
	"bgvfs/internal/graal/beside/besidetest"
	"bgvfs/testdata"
)

// loggedRun returns the compilation 5 of A.f, which process 77 dumped 10 seconds after 1970, with some logs.
func loggedRun(t *testing.T, document string, logs ...string) ([]*Compilation, []*beside.File) {
	t.Helper()
	source := sourceOfDocument(t, "a.bgv", `{"document": {"props": {`+document+`}},
		"groups": [{"name": "5:A.f()", "props": {"date": "Thu Jan 01 00:00:10 UTC 1970"}}],
		"graphs": [{"title": "After low tier", "group": 0, "nodes": [{"id": 0, "class": "ReturnNode"}]}]}`)
	var files []*beside.File
	for i, log := range logs {
		files = append(files, besidetest.File(fmt.Sprint(i, ".log"), beside.HotSpotLog, log))
	}
	source.FilesBeside = func(string) []*beside.File { return files }
	return compilationsOf(t, source), files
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
		testdata.Same(t, "the log's failure counts, if "+c.state, all[0].Outcome == Failed, c.state == "joined")
	}
}

func TestLogTellsWhatTheDumpsLack(t *testing.T) {
	all, _ := loggedRun(t, ofProcess77, logOf("77", 6000, "A f ()V"))
	story, err := StoryOf(t.Context(), all)
	testdata.Must(t, err)
	testdata.Same(t, "story.txt", string(story.Text()), `compiled	-	done	-	id=3	dumped=no
deopt	-	ArithmeticException	-	times=1	resumes=A.f bci=4
compiled	1	failed	-	id=5	nodes=1	calls=0	allocs=0
failed	1	the VM gave up on the method (MethodCompilable_not_at_tier)	-
`)
	table, err := DeoptsTable(t.Context(), all)
	testdata.Must(t, err)
	_, rows, _ := strings.Cut(string(table), "\n")
	testdata.Same(t, "deopts.tsv", rows, "1\trun\tA.f\tArithmeticException\t-\t-\t1\t3\t-\t-\t-\t-\tA.f bci=4\n")
	flags, err := all[0].Flags(t.Context())
	testdata.Must(t, err)
	testdata.Same(t, "flags", flags, []string{"-Xbatch", "-Xmx1g", "-Dkey=<masked>"})
}

func TestFailuresOfOneCheckAreAddedUp(t *testing.T) {
	failure := func(source, path string, times int) failedCheck {
		f := failedCheck{path: path, compilations: 1}
		f.Source, f.Times = source, times
		return f
	}
	var got []string
	for _, c := range addUp([]failedCheck{
		failure("A.java:3", "a", 1), failure("A.java:3", "a", 2), failure("", "a", 1), failure("A.java:3", "b", 4), failure("", "b", 1),
	}) {
		got = append(got, fmt.Sprint(c.Source, " ", c.Times, " ", c.compilations, " ", c.path))
	}
	testdata.Same(t, "checks", got, []string{"A.java:3 7 2 b", " 1 1 a", " 1 1 b"})
}
