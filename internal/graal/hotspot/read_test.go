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
</tty>` + trap
	want := &Log{Process: "77", Started: 1000, Arguments: "-Xbatch -Da=<b", Compilations: []*Compilation{
		{ID: 5, Method: "p.A f (I)V", Entry: "9", Bytes: 250, Traps: []run.Trap{
			{Reason: "BoundsCheckException", DebugID: 67, Frames: []ir.Frame{{Method: "p.A.<init>", BCI: 6}}, Times: 2},
		}},
		{ID: 7, Method: "t.OptimizedCallTarget profiledPERoot ()V", Guest: "root a", Tier: 2, Bytes: 40},
		{ID: 8, Method: "p.A h ()V", Refusal: "MethodCompilable_not_at_tier"},
	}}
	testdata.Same(t, "the log", logOf(text), want)
	testdata.Same(t, "the log as Windows saves it", logOf("\uFEFF"+strings.ReplaceAll(text, "\n", "\r\n")), want)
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
	f.Fuzz(func(t *testing.T, text string) {
		log := logOf(text)
		times := 0
		for _, c := range log.Compilations {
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
				for range pieces {
					readers = append(readers, strings.NewReader(piece))
				}
				read(io.MultiReader(readers...), maxKept)
			}
		})
	}
}
