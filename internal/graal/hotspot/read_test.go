package hotspot

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/graal/run/runtest"
	"bgvfs/testdata"
)

const (
	header = `<?xml version='1.0' encoding='UTF-8'?>
<hotspot_log version='160 1' process='77' time_ms='1000'>
<args>
-Xbatch -Da=&lt;b
</args>
<tty>
<task_queued compile_id='5' compile_kind='osr' method='p.A f (I)V' osr_bci='9'/>
<nmethod compile_id='5' compile_kind='osr' compiler='jvmci' level='4' size='900' insts_offset='400' stub_offset='650' method='p.A f (I)V'/>
`
	trap = `<uncommon_trap reason='range_check' action='none' debug_id='67' compile_id='5' compiler='jvmci' level='4'>
<jvms bci='6' method='p.A &lt;init&gt; ()V'/>
</uncommon_trap>
`
	ofC1 = `<task_queued compile_id='6' method='p.A g ()V' bytes='34' count='256' iicount='256' level='3' stamp='0.262' comment='tiered'/>
<nmethod compile_id='6' compiler='c1' level='3' entry='0x00007f8c0321d640' size='1344' insts_offset='432' stub_offset='976' method='p.A g ()V'/>
`
	dependency = "<dependency_failed type='leaf_type' ctxk='p/A' witness='p/B' stamp='1.000'/>\n"
)

func notEntrant(attributes string) string {
	return "<make_not_entrant compile_id='5' compiler='jvmci' " + attributes + "/>\n"
}

func read(r io.Reader, room int) *Log {
	scanner := newReader(room)
	scanner.ReadOn(r)
	return scanner.Facts().(*Log)
}

func logOf(text string) *Log { return read(strings.NewReader(text), maxKept) }

func TestAGrowingLogIsReadOn(t *testing.T) {
	text := header + trap + "text of the VM" + trap + dependency + notEntrant("stamp='1.001'") + "</tty>" + trap
	runtest.CheckReadingOn(t, Kind, text)
	testdata.Same(t, "traps", logOf(text).Compilations[0].Traps[0].Times, 2)
}

func TestRead(t *testing.T) {
	text := header + ofC1 + trap + "text of the VM" + trap + `
<nmethod compile_id='7' compiler='jvmci' level='4' jvmci_mirror_name='root a#2' size='90' insts_offset='40' metadata_offset='-8' oops_offset='80' method='t.OptimizedCallTarget profiledPERoot ()V'/>
<task_queued compile_id='8' method='p.A h ()V'/>
<make_not_compilable osr='0' level='4' reason='MethodCompilable_not_at_tier' method='p.A h ()V'/>
<task_queued compile_id='9' method='p.A i ()V'/>
<make_not_compilable osr='0' level='4' reason='excluded by CompileCommand' method='p.A i ()V'/>
<make_not_compilable osr='0' level='3' reason='of C1' method='p.A f (I)V'/>
<make_not_compilable osr='0' level='4' reason='decompile_count > PerMethodRecompilationCutoff' method='p.A f (I)V'/>
</tty>` + trap
	want := &Log{Process: "77", Started: 1000, Arguments: "-Xbatch -Da=<b", QueueCompiler: run.Graal, IsClosed: true, Compilations: []*Compilation{
		{
			ID: 5, Method: "p.A f (I)V", Stage: Installed, Compiler: run.Graal, Entry: "9", Bytes: 250,
			Abandoned: "decompile_count > PerMethodRecompilationCutoff",
			Traps:     []run.Trap{{Reason: "BoundsCheckException", Action: "None", DebugID: 67, Frames: []ir.Frame{{Method: "p.A.<init>", BCI: 6}}, Times: 2}},
		},
		{ID: 7, Method: "t.OptimizedCallTarget profiledPERoot ()V", Stage: Installed, Compiler: run.Graal, Guest: "root a", Tier: 2, Bytes: 40},
		{ID: 8, Method: "p.A h ()V", Stage: Failed, Abandoned: "MethodCompilable_not_at_tier"},
		{ID: 9, Method: "p.A i ()V"},
	}}
	testdata.Same(t, "the log", logOf(text), want)
	testdata.Same(t, "the log as Windows saves it", logOf("\uFEFF"+strings.ReplaceAll(text, "\n", "\r\n")), want)
}

// ofC2 is a whole log of a stock JDK. Each method is named for what becomes of its task.
const ofC2 = `<hotspot_log process='7' time_ms='1'><tty>
<task_queued compile_id='1' method='A retried ()V'/>
<task_queued compile_id='2' method='A failed ()V'/>
<task_queued compile_id='3' method='A stale ()V'/>
<task_queued compile_id='4' method='A cut ()V'/>
<task_queued compile_id='5' method='A waiting ()V'/>
<nmethod compile_id='1' compiler='c2' method='A retried ()V' stamp='1.250'/>
<uncommon_trap reason='bimorphic_or_optimized_type_check' action='maybe_recompile' compile_id='1' compiler='c2'><jvms bci='1' method='A retried ()V'/></uncommon_trap>
</tty>
<compilation_log thread='1'><start_compile_thread name='C1 CompilerThread0'/>
<task compile_id='6' method='A ofC1 ()V' level='3' stamp='1.000'><failure reason='of C1'/><task_done success='0' stamp='1.001'/></task>
</compilation_log>
<compilation_log thread='2'><start_compile_thread name='C2 CompilerThread0'/>
<task compile_id='1' method='A retried ()V' stamp='1.000'>
<uncommon_trap bci='3' reason='unstable_if' action='reinterpret'/>
<failure reason='retry without subsuming loads' phase='compile'/>
<task_done success='1' stamp='1.251'/></task>
<task compile_id='2' method='A failed ()V' stamp='2.000'>
<failure reason='out of &lt;nodes&gt;
  in a second line
'/>
<task_done success='0' stamp='2.000'/></task>
<task compile_id='3' method='A stale ()V' stamp='3.000'><failure reason='stale task'/><task_done success='0' stamp='3.000'/></task>
<fragment><![CDATA[
<task compile_id='4' method='A cut ()V' stamp='4.000'>
]]></fragment></compilation_log></hotspot_log>
`

func TestTasksTellHowEachCompilationEnded(t *testing.T) {
	log := logOf(ofC2)
	trapOfC2 := run.Trap{Reason: "bimorphic", Action: "RecompileIfTooManyDeopts", Frames: []ir.Frame{{Method: "A.retried", BCI: 1}}, Times: 1}
	testdata.Same(t, "compilations", log.Compilations, []*Compilation{
		{ID: 1, Method: "A retried ()V", Stage: Installed, Compiler: run.C2, Seconds: 1.25, Took: run.Timing{Milliseconds: 251, IsKnown: true}, Traps: []run.Trap{trapOfC2}},
		{ID: 2, Method: "A failed ()V", Stage: Failed, Failure: "out of <nodes>; in a second line", Seconds: 2, Took: run.Timing{IsKnown: true}},
		{ID: 3, Method: "A stale ()V", Stage: Dropped},
		{ID: 4, Method: "A cut ()V", Stage: Started},
		{ID: 5, Method: "A waiting ()V"},
	})
	runtest.CheckReadingOn(t, Kind, ofC2)
}

const printing = `<task_queued compile_id='6' method='p.A g ()V'/><task_queued compile_id='7' method='p.A h ()V'/>
<writer thread='1'/>
@ 1  p.A.ofG():void (1 bytes)   trivial
<writer thread='2'/>
@ 1  p.A.ofH():void (1 bytes)   trivial
<nmethod compile_id='7' compiler='jvmci' method='p.A h ()V'/>
@ 1  p.A.ofNone():void (1 bytes)   trivial
<writer thread='1'/>
<nmethod compile_id='8' compiler='jvmci' method='p.A stub ()V'/>
@ 2  p.A.ofG():void (1 bytes)   trivial
<nmethod compile_id='6' compiler='jvmci' method='p.A g ()V'/>
`

func TestInliningLinesGoByTheirThread(t *testing.T) {
	text := header + printing
	got := map[Method][]string{}
	for _, c := range logOf(text).Compilations {
		for _, extent := range c.Printed {
			_, lines, _ := strings.Cut(text[extent.Offset:][:extent.Length], "\n")
			got[c.Method] = append(got[c.Method], strings.TrimSuffix(lines, "():void (1 bytes)   trivial\n"))
		}
	}
	testdata.Same(t, "lines", got, map[Method][]string{"p.A g ()V": {"@ 1  p.A.ofG", "@ 2  p.A.ofG"}, "p.A h ()V": {"@ 1  p.A.ofH"}})
	runtest.CheckReadingOn(t, Kind, text)
}

func TestWhyThereAreNoDumps(t *testing.T) {
	const graal = "-XX:+EnableJVMCIProduct "
	for _, c := range []struct {
		release, arguments, want string
		isMistake                bool
	}{
		{"21.0.2+13", "-Xmx1g", "compiled with C2", false},
		{"21.0.2+13", "-Dgraal.Dump=:1", "compiled with C2", true},
		{"17.0.7+4-jvmci-23.0-b10", graal, "add -Dgraal.Dump=:1", false},
		{"25.0.3+9-LTS", graal, "add -Djdk.graal.Dump=:1", false},
		{"17.0.7+4-jvmci-23.0-b10", graal + "-Djdk.graal.Dump=:1", "write -Dgraal.* instead", true},
		{"25.302-b06-jvmci-21.2-b08", graal + "-Djdk.graal.Dump=:1", "write -Dgraal.* instead", true},
		{"25.0.3+9-LTS", graal + "-Dgraal.Dump=:1 -Djdk.graal.PrintGraph=Network", "-Djdk.graal.PrintGraph=File", false},
		{"25.0.3+9-LTS", graal + "-XX:-UseJVMCICompiler -Djdk.graal.Dump=:1", "turned Graal off", false},
		{"25.0.3+9-LTS", graal + "-Djdk.graal.Dump=:1 -Djdk.graal.MethodFilter=A.f", "MethodFilter=A.f", false},
		{"25.0.3+9-LTS", graal + "-Djdk.graal.Dump=:1", "into graal_dumps/", false},
	} {
		start := fmt.Sprintf("<hotspot_log process='1'><release>%s</release><args>%s</args><tty>\n<x/>", c.release, c.arguments)
		// The mount waits for the heading, so the rest must stay unread.
		rest := strings.NewReader(strings.Repeat(trap, 1000))
		heading, err := peek(io.MultiReader(strings.NewReader(start), rest))
		testdata.Must(t, err)
		if !strings.Contains(heading.WhyNoDumps, c.want) || heading.IsMistake != c.isMistake || int64(rest.Len()) != rest.Size() {
			t.Errorf("%+v: got %+v, with %d bytes left", c, heading, rest.Len())
		}
	}
}

func TestWhyCodeWasDiscarded(t *testing.T) {
	for tags, want := range map[string]*Discard{
		dependency + notEntrant("stamp='1.001'"):                           {Dependency: "leaf_type p.A, broken by p.B"},
		dependency + notEntrant("stamp='2.000'"):                           {},
		dependency + notEntrant("reason='JVMCI invalidate' stamp='1.001'"): {Reason: "JVMCI invalidate"},
		trap + notEntrant(""):                                              {},
		strings.Replace(trap, "none", "reinterpret", 1) + notEntrant(""):   nil,
		notEntrant("zombie='1'"):                                           nil,
	} {
		testdata.Same(t, tags, logOf(header + tags).Compilations[0].Discarded, want)
	}
}

func TestCutOrDamagedLogGivesWhatIsWhole(t *testing.T) {
	for cut := range len(trap) - 2 {
		testdata.Same(t, "traps before a cut", logOf(header + trap + trap[:cut]).Compilations[0].Traps[0].Times, 1)
		testdata.Same(t, "traps around damage", logOf(header + trap + trap[:cut] + "\x00\xff\n" + trap).Compilations[0].Traps[0].Times, 2)
	}
	long := "<x " + strings.Repeat("y", 3*maxTag)
	testdata.Same(t, "traps after a long tag", len(logOf(header + long + trap).Compilations[0].Traps), 1)
	testdata.Same(t, "the process of another file", logOf("<html>").Process, "")
}

func TestMemoryIsBounded(t *testing.T) {
	const room = 10 * recordSize
	repeated := read(strings.NewReader(header+strings.Repeat(ofC1+trap, 1000)), room)
	testdata.Same(t, "repeats of a trap", repeated.Compilations[0].Traps[0].Times, 1000)

	text := header
	for id := range 100 {
		text += strings.Replace(trap, "67", fmt.Sprint(id), 1)
	}
	distinct := read(strings.NewReader(text), room)
	if kept := len(distinct.Compilations[0].Traps); !distinct.IsPartial || kept > 10 {
		t.Errorf("kept %d traps, and IsPartial is %v", kept, distinct.IsPartial)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(header + ofC1 + trap + dependency + notEntrant("stamp='1.001'"))
	f.Add(header + printing)
	f.Add(ofC2)
	f.Add("<hotspot_log process='1'><release>17</release><args>-XX:+EnableJVMCI -Djdk.graal.Dump=:1</args>")
	f.Fuzz(func(t *testing.T, text string) {
		log := logOf(text)
		if heading, err := peek(strings.NewReader(text)); err == nil && (log.Process == "" || heading.WhyNoDumps == "") {
			t.Errorf("the process %q has the heading %+v", log.Process, heading)
		}
		times := 0
		for _, c := range log.Compilations {
			if c.Took.Milliseconds < 0 || len(c.Failure) > maxMessage+len("...") || strings.Contains(c.Failure, "\n") || c.unit().Name == "" {
				t.Errorf("kept %+v", c)
			}
			for _, extent := range c.Printed {
				if !hasInliningLines([]byte(text[extent.Offset:][:extent.Length])) {
					t.Errorf("%+v has no lines", extent)
				}
			}
			for _, trap := range c.Traps {
				times += trap.Times
			}
		}
		if tags := strings.Count(text, "<uncommon_trap") + strings.Count(text, "<deoptimized"); times > tags {
			t.Errorf("%d traps from %d tags", times, tags)
		}
	})
}

func BenchmarkRead(b *testing.B) {
	piece := strings.Repeat(strings.Repeat(ofC1, 10)+trap, 300)
	for _, megabytes := range []int{75, 750} {
		b.Run(fmt.Sprint(megabytes, "MB"), func(b *testing.B) {
			pieces := megabytes * 1e6 / len(piece)
			b.SetBytes(int64(pieces * len(piece)))
			for b.Loop() {
				readers := []io.Reader{strings.NewReader(header)}
				for i := range pieces {
					if i == pieces/5 { // The tasks of a real log are most of it.
						readers = append(readers, strings.NewReader(ofC2[strings.Index(ofC2, "</tty>"):strings.Index(ofC2, "<task ")]))
					}
					readers = append(readers, strings.NewReader(piece))
				}
				read(io.MultiReader(readers...), maxKept)
			}
		})
	}
}

func TestNamesAreSpeltAsInTheDumps(t *testing.T) {
	for logged, want := range map[string]string{
		`p.Maß gr\u00f6\u00dfe (Lp/Ma\u00df;)I`: "p.Maß.größe (Lp/Maß;)I",
		`p.A \ud835\udcb2 ()V`:                  "p.A.𝒲 ()V",
		"p.\xed\xa0\xb5\xed\xb2\xb2 f ()V":      "p.𝒲.f ()V",
		"p.A$B adds two (or three) (I)V":        "p.A$B.adds two (or three) (I)V",
		"p.A$adds two$1 invoke ()V":             "p.A$adds two$1.invoke ()V",
		"p.A lambda$f$0 ()V":                    "p.A.lambda$f$0 ()V",
	} {
		method := logOf(strings.ReplaceAll(header, "p.A f (I)V", logged)).Compilations[0].Method
		_, descriptor := method.parts()
		testdata.Same(t, logged, method.Name()+" "+descriptor, want)
	}
}
