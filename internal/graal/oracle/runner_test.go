// This file runs generated programs on GraalVM, many in one VM, and reads what the VM itself
// reported: the driver's rows, and the traps in HotSpot's log.

package oracle

import (
	"bytes"
	"crypto/sha256"
	"encoding/xml"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"bgvfs/testdata"
)

// openDirectives lets the programs ask whether they run as compiled code.
var openDirectives = []string{
	"--add-modules=jdk.internal.vm.compiler",
	"--add-exports=jdk.internal.vm.compiler/org.graalvm.compiler.api.directives=ALL-UNNAMED",
}

// setting is a way to run the VM.
type setting struct {
	level int  // of the dumps
	batch bool // the program waits for each compilation
}

func (s setting) String() string {
	if s.batch {
		return fmt.Sprintf("level%d-batch", s.level)
	}
	return fmt.Sprintf("level%d-background", s.level)
}

// workspace is a directory with compiled programs and their runs.
type workspace struct {
	graalVM, dir string
}

// newWorkspace compiles the programs in a directory under parent. The directory is named after the
// sources, so that what an earlier test left there is used again only for the same programs.
func newWorkspace(t *testing.T, graalVM, parent string, programs []*program) workspace {
	files := []string{"Driver.java"}
	sources := [][]byte{testdata.Read(t, "testdata/Driver.java")}
	for _, p := range programs {
		files = append(files, p.class+".java")
		sources = append(sources, []byte(p.source()))
	}
	sum := sha256.Sum256(bytes.Join(sources, nil))
	w := workspace{graalVM, filepath.Join(parent, fmt.Sprintf("%x", sum[:4]))}
	once(t, filepath.Join(w.dir, "classes"), func(dir string) {
		for i, file := range files {
			testdata.Must(t, os.WriteFile(filepath.Join(dir, file), sources[i], 0o644))
		}
		w.execute(t, dir, "javac", append([]string{"-J-XX:TieredStopAtLevel=1"}, files...))
	})
	return w
}

// once has fill make the contents of a directory, unless an earlier test has finished that.
func once(t *testing.T, dir string, fill func(dir string)) {
	finished := filepath.Join(dir, "finished")
	if _, err := os.Stat(finished); err == nil {
		return
	}
	testdata.Must(t, os.RemoveAll(dir))
	testdata.Must(t, os.MkdirAll(dir, 0o755))
	fill(dir)
	testdata.Must(t, os.WriteFile(finished, nil, 0o644))
}

func (w workspace) execute(t *testing.T, dir, tool string, args []string) []byte {
	cmd := exec.CommandContext(t.Context(), filepath.Join(w.graalVM, "bin", tool), openDirectives...)
	cmd.Args = append(cmd.Args, args...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", tool, err, output)
	}
	return output
}

// run is what one VM did.
type run struct {
	dumps     string // a directory
	programs  []*program
	allocated map[string]int   // bytes, by class, in the first compiled code
	failed    map[string]check // by the thread in which the check was made to fail
	traps     []trap
}

// trap is a deoptimization in HotSpot's log.
type trap struct {
	Thread    string `xml:"thread,attr"`
	Reason    string `xml:"reason,attr"`
	DebugID   string `xml:"debug_id,attr"`
	CompileID string `xml:"compile_id,attr"`
}

// run runs programs in one VM, whose files go to the directory of the given name.
func (w workspace) run(t *testing.T, name string, s setting, programs []*program) *run {
	dir := filepath.Join(w.dir, name)
	once(t, dir, func(dir string) {
		output := w.execute(t, dir, "java", javaArguments(s, programs))
		testdata.Must(t, os.WriteFile(filepath.Join(dir, "output"), output, 0o644))
	})
	r := &run{dumps: filepath.Join(dir, "dumps"), programs: programs}
	r.readOutput(t, filepath.Join(dir, "output"))
	r.readLog(t, filepath.Join(dir, "hotspot.log"))
	// The mount joins a log that lies beside the dumps. The VM cannot write it there, as
	// it opens the log before Graal makes the directory.
	if err := os.Link(filepath.Join(dir, "hotspot.log"), filepath.Join(r.dumps, "hotspot.log")); !os.IsExist(err) {
		testdata.Must(t, err)
	}
	return r
}

func javaArguments(s setting, programs []*program) []string {
	args := []string{
		"-cp", "../classes",
		"-XX:+UnlockDiagnosticVMOptions", "-XX:+LogCompilation", "-XX:LogFile=hotspot.log",
		// Graal then compiles a program's method run only as a whole and on its own.
		"-XX:-UseOnStackReplacement", "-XX:CompileCommand=quiet", "-XX:CompileCommand=exclude,Driver::*",
		"-XX:CompileCommand=dontinline,Callee::*",
		"-Dgraal.Dump=:" + strconv.Itoa(s.level), "-Dgraal.DumpPath=dumps", "-Dgraal.MethodFilter=Seed*.run",
		"-Dgraal.TrackNodeSourcePosition=true", "-Dgraal.PrintBackendCFG=false",
	}
	if s.batch {
		args = append(args, "-Xbatch")
	}
	args = append(args, "Driver")
	for _, p := range programs {
		args = append(args, p.class)
	}
	return args
}

func (r *run) program(class string) *program {
	for _, p := range r.programs {
		if p.class == class {
			return p
		}
	}
	return nil
}

func (r *run) readOutput(t *testing.T, path string) {
	r.allocated = map[string]int{}
	r.failed = map[string]check{}
	for _, row := range readRows(t, path) {
		switch row[0] {
		case "bytes":
			r.allocated[row[1]] = number(t, row[2])
		case "trip":
			r.failed[row[3]] = r.program(row[1]).trips[number(t, row[2])]
		}
	}
	testdata.Same(t, "programs that the driver measured", len(r.allocated), len(r.programs))
}

func (r *run) readLog(t *testing.T, path string) {
	// After the tty element come the compilers' own logs, which the VM's exit can cut short.
	log := testdata.Read(t, path)
	var tty struct {
		Traps []trap `xml:"uncommon_trap"`
	}
	testdata.Must(t, xml.Unmarshal(log[max(0, bytes.Index(log, []byte("<tty>"))):], &tty))
	r.traps = tty.Traps
}
