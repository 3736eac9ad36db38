// This file names the outputs of a VM that people take for a log that bgvfs can use.

package textlog

import (
	"bytes"
	"regexp"

	"bgvfs/internal/lists"
)

// maxLinesOfStart is how many lines of a file are compared with those outputs.
const maxLinesOfStart = 200

const useLog = ": run with -XX:+UnlockDiagnosticVMOptions -XX:+LogCompilation -XX:LogFile=hotspot.log, and give that file"

var mistakes = []struct {
	line   *regexp.Regexp
	advice string
}{
	// As in "    944   19    b  3       java.lang.System::getSecurityManager (12 bytes)".
	{regexp.MustCompile(`^ *\d+ +\d+ [ %s!bn]{5} [ \d-]+\S+::.* \((\d+ bytes|native)\)`), "it is the output of -XX:+PrintCompilation, which lacks the reasons" + useLog},
	{regexp.MustCompile(`^(\[[^]]*\])*\[jit,\w+ *\]`), "it is the output of -Xlog:jit, which lacks the reasons" + useLog},
	{regexp.MustCompile(`^HotSpot(OSR)?Compilation-\d+ `), "it is the output of Graal's PrintCompilation, which lacks the reasons" + useLog},
	{regexp.MustCompile(`^ [ s!mn]+@ -?\d+  .* \(\d+ bytes\)`), "it is the output of PrintInlining, whose lines do not name their compilation" + useLog},
	{regexp.MustCompile(`^compilation of \S+\(.*\):$`), "it is the output of Graal's TraceInlining: dump with OptimizationLog=Directory and HotSpotPrintInlining=true instead"},
	{regexp.MustCompile(`^(UNCOMMON TRAP |DEOPT PACKING |Uncommon trap occurred in )`), "it is the output of -XX:+TraceDeoptimization" + useLog},
	{regexp.MustCompile(`^<hotspot_log `), "it is HotSpot's log, but saved again in UTF-16 or after other text: give the file as the VM wrote it"},
	{regexp.MustCompile(`^<(task_queued|nmethod) `), "it is a part of HotSpot's log, and lacks the start that names the VM: give the whole file"},
	{regexp.MustCompile(`^<start_compile_thread `), "it is the log of one compiler thread, which the VM adds to its own log when it exits: give the file of -XX:LogFile"},
	{regexp.MustCompile(`^# A fatal error has been detected by the Java Runtime`), "it is the report of a crashed VM" + useLog},
	{regexp.MustCompile(`^\[\[\[Graal compilation failure\]\]\]`), "it is Graal's retry.log, which needs its dump: give the whole graal_diagnostics_*.zip"},
	{regexp.MustCompile(`^\[engine\] `), "it is a log of Truffle that tells of no compilation: run with engine.TraceCompilation"},
}

// IsMistaken reports whether the start of a file has a line of such an output.
func IsMistaken(head []byte) bool {
	return lists.Any(bytes.Lines(decoded(head)), func(line []byte) bool { return mistakenFor(bytes.TrimRight(line, "\r\n")) != "" })
}

// mistakenFor returns the advice for a line of such an output, or "".
func mistakenFor(line []byte) string {
	for _, m := range mistakes {
		if m.line.Match(line) {
			return m.advice
		}
	}
	return ""
}
