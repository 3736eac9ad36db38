// This file judges a log of C2, which has no dumps, by what the same VM prints with -XX:+PrintCompilation.

package oracle

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"bgvfs/testdata"
)

// As in "   812  645 %     4       java.lang.String::hashCode @ 12 (60 bytes)   made not entrant". The parts are
// the id, the class, the method, the loop and the event.
var printedCompilation = regexp.MustCompile(`(?m)^ *\d+ +(\d+) [ %s!b]{5} +4 +([^\s$/]+)::(\S+)(?: @ (\d+))? \(\d+ bytes\) *(.*)$`)

func TestALogOfC2AgainstPrintCompilation(t *testing.T) {
	graalVM := graalVMOrSkip(t)
	dir := t.TempDir()
	args := []string{
		"-XX:-UseJVMCICompiler", "-XX:+PrintCompilation", "-XX:+UnlockDiagnosticVMOptions", "-XX:+LogCompilation", "-XX:LogFile=hotspot.log",
		"-m", "jdk.compiler/com.sun.tools.javac.Main", "-nowarn", "-proc:none", "-d", "classes", "--patch-module", "java.base=java.base",
	}
	printed := workspace{graalVM, dir}.execute(t, dir, "java", append(args, unpackSources(t, graalVM, dir, "java.base/java/util/Hash*.java")...))
	point := mount(t, bgvfsBinary(t), filepath.Join(dir, "hotspot.log"))
	byID := map[string]map[string]string{}
	for _, columns := range readTable(t, filepath.Join(point, "compilations.tsv")) {
		byID[columns["id"]] = columns
	}
	var result tally
	for _, parts := range printedCompilation.FindAllStringSubmatch(string(printed), -1) {
		id, name, loop, event := parts[1], parts[2]+"."+parts[3], parts[4], parts[5]
		got := byID[id]
		if got == nil {
			result.blank() // The VM was exiting.
			continue
		}
		_, gotLoop, _ := strings.Cut(got["method"], " OSR@")
		story := string(testdata.Read(t, filepath.Join(point, "methods", got["method"], "story.txt")))
		switch {
		case !strings.HasPrefix(got["method"], name+"(") || gotLoop != loop || got["compiler"] != "c2" || !strings.Contains(story, "\tid="+id+"\t"),
			strings.HasPrefix(event, "COMPILE SKIPPED") && got["outcome"] != "failed",
			strings.HasPrefix(event, "made not entrant") && got["outcome"] != "done":
			result.wrong("%s: %v\n%s", parts[0], got, story)
		default:
			result.right()
		}
	}
	result.report(t, "compilations", 0.05)
}
