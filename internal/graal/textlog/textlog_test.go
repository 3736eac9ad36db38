package textlog

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"bgvfs/internal/graal/run"
	"bgvfs/internal/graal/run/runtest"
	"bgvfs/testdata"
)

const sampleTrace = `[engine] opt queued id=7     a|b    |Tier 1|Count/Thres  400/  400|Queue: Size 0 Change +1|Timestamp 1|Src n/a
total: 3[engine] opt done   id=7     a|b    |Tier 1|Time 9( 6+3 )ms|AST 1|Inlined 0Y 0N|IR  88/ 168|CodeSize  618|Addr 0x10|Timestamp 2|Src n/a
[engine] opt done   engine=1  id=8     a|b  |Tier 1|Time 9( 6+3 )ms|IR 5/ 6|CodeSize 7|Addr 0x20|CompId 31   |UTC 2026-01-01T00:00:00.000|Src a.sl:2 0x1
[engine] opt deopt  id=7     a|b    |         |Timestamp 3|Src n/a
[engine] opt inval. id=7     a|b              |Timestamp 3|Src n/a|Reason Profiled Return Type
[engine] opt inval. id=7     a|b              |Timestamp 4|Src n/a|Reason Profiled Return Type
[engine] opt unque. id=7     a|b    |Tier 2|Count/Thres 1/ 2|Timestamp 5|Src n/a|Reason Stale compilation task
[engine] opt unque. id=7     a|b    |Tier 2|Count/Thres 1/ 2|Timestamp 5|Src n/a|Reason Non permanent bailout: stale
java.lang.Exception: the program's own
	at Own.main(Own.java:1)
[engine] opt done   id=7     a|b    |Tier 2|IR 15/ 77|CodeSize 306|Addr 0x30|Timestamp 6|Src n/a
[engine] opt failed id=1     deep   |Tier 1|Time 4(4+0)ms|Reason: x.Bailout: Too deep.
Deep.down(int) [999]
java.lang.Math.abs(Math.java:5)
Deep.down(Deep.java:10)
Deep.execute(Deep.java:11)|Timestamp 7|Src n/a
[engine] opt failed id=2     leak   |Tier 1|Time 4(4+0)ms|Reason: x.Bailout: A frame escapes:|Timestamp 8|Src n/a
[engine] opt fail     leak          |AST      1
x.Bailout: A frame escapes:
	at org.graalvm.truffle/com.oracle.truffle.api.CompilerAsserts.neverPartOfCompilation(CompilerAsserts.java:9)
	at app//Leak.execute(Leak.java:13)
[engine] opt done         old       |ASTSize 17/ 17 |Time 1( 1+0 )ms |GraalNodes 222/ 266 |CodeSize 691 |CodeAddress 0x40 |Source a.js:5
[engine] opt fail     table         |AST      1
x.TooBig:x.Bailout:java.lang.Exception:
x.TooBig: Graph too big to safely compile.
A second line.
	at java.base/java.lang.Math.abs(Math.java:5)
	at Table.execute(Table.java:7)
`

var sampleCompilations = []Compilation{
	{
		Function: "a|b", Target: "id=7", Tier: 1, TruffleNodes: 88, FinalNodes: 168, Bytes: 618, Took: took(9), Address: 0x10,
		Invalidations: []string{"Profiled Return Type"}, Deopts: 1, NextTier: 2,
	},
	{Function: "a|b", Target: "engine=1 id=8", Source: "a.sl:2", ID: "31", Tier: 1, TruffleNodes: 5, FinalNodes: 6, Bytes: 7, Took: took(9), Address: 0x20},
	{Function: "a|b", Target: "id=7", Tier: 2, Failure: run.Failure{Message: "Non permanent bailout: stale"}},
	{Function: "a|b", Target: "id=7", Tier: 2, TruffleNodes: 15, FinalNodes: 77, Bytes: 306, Address: 0x30},
	{Function: "deep", Target: "id=1", Tier: 1, Took: took(4), Failure: run.Failure{Message: "x.Bailout: Too deep.", Source: "Deep.down(Deep.java:10)"}},
	{Function: "leak", Target: "id=2", Tier: 1, Took: took(4), Failure: run.Failure{Message: "x.Bailout: A frame escapes", Source: "Leak.execute(Leak.java:13)"}},
	{Function: "old", TruffleNodes: 222, FinalNodes: 266, Bytes: 691, Took: took(1), Address: 0x40},
	{Function: "table", Failure: run.Failure{Message: "x.TooBig: Graph too big to safely compile.", Source: "Table.execute(Table.java:7)"}},
}

func took(milliseconds int) run.Timing { return run.Timing{Milliseconds: milliseconds, IsKnown: true} }

const sampleRetry = `[[[Graal compilation failure]]]
Thread[#23,TruffleCompilerThread-23,10,main]: Compilation of leak failed:
x.Bailout: A frame escapes:
	at jdk.graal.compiler/jdk.graal.compiler.Phase.run(Phase.java:4)
	at Leak.execute(Leak.java:13)
	at Leak.caller(Leak.java:20)
Retrying compilation of leak
`

func TestTraceIsReadHoweverItWasSaved(t *testing.T) {
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sampleTrace)
	testdata.Must(t, err)
	for name, text := range map[string]string{
		"plain":       sampleTrace,
		"CRLF":        strings.ReplaceAll(sampleTrace, "\n", "\r\n"),
		"BOM":         "\uFEFF" + sampleTrace,
		"UTF-16":      wide,
		"a long line": strings.Repeat("x", 3*maxLine) + "\n" + sampleTrace,
		"a cut line":  sampleTrace + "[engine] opt done   id=9  cut  |Tier 1|IR 15/ 7",
	} {
		trace := runtest.Facts[*Trace](TraceKind, text)
		testdata.Same(t, name, trace.Compilations, sampleCompilations)
		testdata.Same(t, name+" is a trace", isTrace("", []byte(text)), true)
	}
}

func TestRetryGivesTheInnermostFrameOfTheUser(t *testing.T) {
	failure := runtest.Facts[*retry](RetryKind, sampleRetry).Failure
	testdata.Same(t, "failure", failure, run.Failure{Message: "x.Bailout: A frame escapes", Source: "Leak.execute(Leak.java:13)"})
}

func TestAGrowingLogIsReadOn(t *testing.T) {
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sampleTrace[:600])
	testdata.Must(t, err)
	runtest.CheckReadingOn(t, TraceKind, sampleTrace)
	runtest.CheckReadingOn(t, TraceKind, wide)
	runtest.CheckReadingOn(t, RetryKind, sampleRetry)
}

func TestOtherOutputsAreNamed(t *testing.T) {
	for line, want := range map[string]string{
		"    944   19    b  3       java.lang.System::getSecurityManager (12 bytes)":       "-XX:+PrintCompilation",
		"     41    7 %           a.B::f @ 4 (60 bytes)   made not entrant":                "-XX:+PrintCompilation",
		"[0.031s][debug][jit,compilation]    1       3       a.B::f (12 bytes)":            "-Xlog:jit",
		"HotSpotCompilation-63          La/B;  f  (I)I  | 4700us 27B bytecodes":            "Graal's PrintCompilation",
		"                              @ 25  a.B.f(int):int (74 bytes)   trivial":          "PrintInlining",
		"               !m             @ 2   a.B::f (12 bytes)   inline (hot)":             "PrintInlining",
		"<hotspot_log version='160 1' process='2'>":                                        "as the VM wrote it",
		"<nmethod compile_id='3' compiler='c2'/>":                                          "the whole file",
		"compilation of a.B.f(int):":                                                       "TraceInlining",
		"UNCOMMON TRAP method=a.B.f(I)I pc=0x1":                                            "TraceDeoptimization",
		"<start_compile_thread name='C2 CompilerThread0' thread='1' process='2'/>":         "one compiler thread",
		"# A fatal error has been detected by the Java Runtime Environment:":               "crashed",
		"[engine] WARNING: The polyglot context is using an implementation that does not…": "engine.TraceCompilation",
		sampleRetry:             "graal_diagnostics",
		"12 34 some other text": run.ErrNoLog.Error(),
	} {
		text := "the program's own output\r\n" + line + "\r\n"
		if _, err := peekTrace(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q is refused with %v, which lacks %q", line, err, want)
		}
		_, err := peekTrace(strings.NewReader(text + strings.Repeat("more output\n", 20_000) + sampleTrace))
		testdata.Must(t, err)
	}
}

func FuzzLogs(f *testing.F) {
	f.Add(sampleTrace)
	f.Add(sampleRetry)
	f.Fuzz(func(t *testing.T, text string) {
		trace := runtest.Facts[*Trace](TraceKind, text)
		if _, err := peekTrace(strings.NewReader(text)); (err == nil) != (len(trace.Compilations) > 0) {
			t.Fatalf("%d compilations are refused with %v", len(trace.Compilations), err)
		}
		failure := runtest.Facts[*retry](RetryKind, text).Failure
		texts := []string{failure.Message, failure.Source}
		for _, c := range trace.Compilations {
			texts = append(texts, c.Function, c.Failure.Message, c.Failure.Source)
			texts = append(texts, c.Invalidations...)
		}
		for _, kept := range texts {
			// A byte that is not UTF-8 is replaced by three bytes.
			if len(kept) > 3*maxText || strings.Contains(kept, "\n") {
				t.Fatalf("kept %q", kept)
			}
		}
	})
}
