// This file gives the judges code that we did not write. A VM runs javac on some of the JDK's own
// sources, and dumps every compilation. Each judge then reads the whole run through a mount, and
// compares it with one source of truth.

package oracle

import (
	"archive/zip"
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"bgvfs/testdata"
)

// judge compares some answers of a mount with one source of truth.
type judge struct {
	name string
	// maxBlank has each answer that is judged, with the share of it that may be blank.
	maxBlank map[string]float64
	// judge is given a tally for each of those answers.
	judge func(*testing.T, *realRun, map[string]*tally)
}

var judges = []judge{javapJudge, listingJudge, logJudge, inlinerJudge, expectJudge, agreementJudge}

// realRun is a mounted run of a program that we did not write.
type realRun struct {
	graalVM, binary string
	// dir has the dumps and all other files of the run, and point is where it is mounted.
	dir, point   string
	compilations []*realCompilation
	// isGiven is set for a run that the test has not made itself.
	isGiven bool
}

// realCompilation is a row of compilations.tsv.
type realCompilation struct {
	columns map[string]string
	// dir is the compilation's directory in methods/.
	dir string
}

func (c *realCompilation) String() string { return c.columns["id"] + " " + c.columns["method"] }

func TestAgainstGraalVMOnRealCode(t *testing.T) {
	graalVM := graalVMOrSkip(t)
	dirs := filepath.SplitList(os.Getenv("BGVFS_REAL_RUNS"))
	isGiven := len(dirs) > 0
	if !isGiven {
		dirs = []string{runJavac(t, graalVM, cmp.Or(os.Getenv("BGVFS_ORACLE_RUNS"), t.TempDir()))}
	}
	binary := bgvfsBinary(t)
	for _, dir := range dirs {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			r := &realRun{graalVM: graalVM, binary: binary, dir: dir, point: mount(t, binary, dir), isGiven: isGiven}
			r.compilations = realCompilations(t, r.point)
			for _, j := range judges {
				t.Run(j.name, func(t *testing.T) { j.sit(t, r) })
			}
		})
	}
}

func (j judge) tallies(t *testing.T, r *realRun) map[string]*tally {
	tallies := map[string]*tally{}
	for answer := range j.maxBlank {
		tallies[answer] = &tally{}
	}
	j.judge(t, r, tallies)
	return tallies
}

func (j judge) sit(t *testing.T, r *realRun) {
	tallies := j.tallies(t, r)
	for _, answer := range slices.Sorted(maps.Keys(tallies)) {
		tallies[answer].report(t, answer, j.maxBlank[answer])
	}
}

// realCompilations returns the compilations of a mount, in the order of compilations.tsv.
func realCompilations(t *testing.T, point string) (all []*realCompilation) {
	dirs, err := fs.Glob(os.DirFS(point), "methods/*/[1-9]*")
	testdata.Must(t, err)
	byGroup := map[string]string{}
	for _, dir := range dirs {
		link, err := os.Readlink(filepath.Join(point, dir, "dump"))
		testdata.Must(t, err)
		byGroup[filepath.Join(dir, link)] = filepath.Join(point, dir)
	}
	for _, columns := range readTable(t, filepath.Join(point, "dumps", "compilations.tsv")) {
		dir := byGroup[filepath.Join("dumps", columns["path"])]
		if dir == "" {
			t.Fatalf("methods/ lacks %s", columns["path"])
		}
		all = append(all, &realCompilation{columns, dir})
	}
	return all
}

// runJavac has javac compile a part of the JDK's library, and returns the directory of the run.
func runJavac(t *testing.T, graalVM, parent string) string {
	w := workspace{graalVM, parent}
	dir := filepath.Join(parent, "javac")
	once(t, dir, func(dir string) {
		testdata.Must(t, os.Mkdir(filepath.Join(dir, "javac"), 0o755))
		args := []string{
			"-Dgraal.Dump=:1", "-Dgraal.DumpPath=javac", "-Dgraal.TrackNodeSourcePosition=true",
			"-Dgraal.PrintBackendCFG=true", "-Dgraal.OptimizationLog=Directory",
			"-Dgraal.HotSpotPrintInlining=true", "-Dgraal.Log=InliningDecisions",
			"-XX:+UnlockDiagnosticVMOptions", "-XX:+LogCompilation", "-XX:LogFile=javac/hotspot.log",
			"-XX:-DisplayVMOutput", "-XX:+DebugNonSafepoints",
			// HotSpot prints C1's code too, which would be 200 MB for all methods.
			"-XX:CompileCommand=print,java.*::*", "-XX:CompileCommand=print,com.sun.tools.javac.code.*::*",
			"-XX:CompileCommand=print,com.sun.tools.javac.tree.*::*", "-XX:CompileCommand=print,com.sun.tools.javac.util.*::*",
			"-m", "jdk.compiler/com.sun.tools.javac.Main",
			"-nowarn", "-proc:none", "-d", "classes", "--patch-module", "java.base=java.base",
		}
		w.execute(t, dir, "java", append(args, unpackSources(t, graalVM, dir, "java.base/java/util/*.java")...))
	})
	return filepath.Join(dir, "javac")
}

// unpackSources writes those of the JDK's sources that match a pattern into dir, and returns their names.
func unpackSources(t *testing.T, graalVM, dir, pattern string) []string {
	java, err := filepath.EvalSymlinks(filepath.Join(graalVM, "bin", "java"))
	testdata.Must(t, err)
	archive, err := zip.OpenReader(filepath.Join(java, "..", "..", "lib", "src.zip"))
	testdata.Must(t, err)
	defer archive.Close()
	names, err := fs.Glob(archive, pattern)
	testdata.Must(t, err)
	for _, name := range names {
		source, err := fs.ReadFile(archive, name)
		testdata.Must(t, err)
		testdata.Must(t, os.MkdirAll(filepath.Join(dir, filepath.Dir(name)), 0o755))
		testdata.Must(t, os.WriteFile(filepath.Join(dir, name), source, 0o644))
	}
	return names
}
