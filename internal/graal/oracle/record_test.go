// This file tries bgvfs record on a real VM, whose own tools read what it leaves.

package oracle

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"bgvfs/testdata"
)

// spinSource allocates for a second and prints its process id. With an argument it then crashes, or has itself killed.
const spinSource = `
public class Spin {
    static Object kept;
    static void work(int n) { for (int i = 0; i < n; i++) kept = new int[i % 9]; }
    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 20_000; i++) work(10);
        for (long end = System.nanoTime() + 1_000_000_000L; System.nanoTime() < end;) work(1000);
        System.out.println(ProcessHandle.current().pid());
        if (args.length > 0 && args[0].equals("kill")) {
            Thread.sleep(2000); // JFR writes once a second.
            new ProcessBuilder("sh", "-c", "kill -9 $PPID").start().waitFor();
        }
        if (args.length > 0) {
            var field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
            field.setAccessible(true);
            ((sun.misc.Unsafe) field.get(null)).putAddress(0, 0);
        }
    }
}`

// callersSource has a tiny method that two others call, and one with large code that three call.
const callersSource = `
public class Callers {
    static int[] values = new int[64];
    static int tiny(int n) { return n + values.length; }
    static long large(long n) {
        long sum = 0;
        for (int i = 0; i < values.length; i++) sum += values[i] * n;
        for (int i = 1; i < values.length; i++) sum ^= values[i - 1] + values[i] * sum;
        return sum;
    }
    static long first(int n) { return large(n) + tiny(n); }
    static long second(int n) { return large(n) * tiny(n); }
    static long third(int n) { return large(n) - n; }
    public static void main(String[] args) {
        for (int i = 0; i < 20_000; i++) large(i);
        for (int i = 0; i < 20_000; i++) values[0] = (int) (first(i) + second(i) + third(i));
    }
}`

const secret = "hunter2-of-the-environment"

func TestRecord(t *testing.T) {
	w := workspace{graalVMOrSkip(t), t.TempDir()}
	binary := bgvfsBinary(t)
	testdata.Must(t, os.WriteFile(filepath.Join(w.dir, "Spin.java"), []byte(spinSource), 0o644))
	w.execute(t, w.dir, "javac", []string{"Spin.java"})
	bgvfs := func(t *testing.T, wantStatus int, args ...string) string {
		t.Helper()
		command := exec.CommandContext(t.Context(), binary, args...)
		command.Dir = w.dir
		command.Env = append(os.Environ(), "PATH="+filepath.Join(w.graalVM, "bin")+":"+os.Getenv("PATH"),
			"XDG_CACHE_HOME="+filepath.Join(w.dir, "cache"), "LD_LIBRARY_PATH=/"+secret)
		var said strings.Builder
		command.Stderr = &said
		output, err := command.Output()
		if command.ProcessState.ExitCode() != wantStatus {
			t.Fatalf("bgvfs %v: %v, and not status %d\n%s%s", args, err, wantStatus, output, &said)
		}
		return string(output)
	}

	t.Run("two JVMs at once", func(t *testing.T) {
		printed := bgvfs(t, 0, "record", "-o", "a run", "--method", "Spin.work", "--",
			"sh", "-c", `java "$@" Spin & (cd / && java "$@" Spin); wait`, "sh",
			"-cp", w.dir, "-Xbatch", "-XX:CompileCommand=compileonly,Spin::work")
		processes := strings.Fields(printed)
		slices.Sort(processes)
		if got := entriesOf(t, filepath.Join(w.dir, "a run")); len(processes) != 2 || !slices.Equal(got, processes) {
			t.Fatalf("the run has %v, and the command printed %q", got, printed)
		}
		for _, process := range processes {
			dir := filepath.Join(w.dir, "a run", process)
			w.checkRecorded(t, dir, process)
			code := bgvfs(t, 0, "cat", dir, "../methods/Spin.work/last/asm.txt")
			address := regexp.MustCompile(`installed at 0x(\w+)`).FindStringSubmatch(code)
			if address == nil || !bytes.Contains(testdata.Read(t, filepath.Join(dir, "hotspot.log")), []byte(address[1]+"'")) {
				t.Errorf("process %s did not install this code:\n%s", process, code)
			}
			if !strings.Contains(code, "Spin.java:4") || len(entriesOf(t, filepath.Join(dir, "optimization_log"))) == 0 {
				t.Errorf("process %s has no source lines or no optimization log:\n%s", process, code)
			}
		}
	})

	t.Run("a crash without Graal", func(t *testing.T) {
		const aborted = 128 + 6
		printed := bgvfs(t, aborted, "record", "-o", "crash", "--", "sh", "-c", "ulimit -c 0; exec java -XX:-UseJVMCICompiler Spin crash")
		process, _, _ := strings.Cut(printed, "\n")
		w.checkRecorded(t, filepath.Join(w.dir, "crash"), process)
		if table := bgvfs(t, 0, "cat", "crash", "compilations.tsv"); !strings.Contains(table, "Spin.work(int)") {
			t.Errorf("the log does not list Spin.work:\n%s", table)
		}
	})

	t.Run("a recording of the program's own", func(t *testing.T) {
		bgvfs(t, 0, "record", "-o", "shared", "--method", "Spin.work", "--", "java", "-XX:StartFlightRecording=filename=own.jfr", "Spin")
		bgvfs(t, 128+9, "record", "-o", "killed", "--method", "Spin.work", "--", "java", "-XX:StartFlightRecording", "Spin", "kill")
		if !bytes.Contains(testdata.Read(t, filepath.Join(w.dir, "own.jfr")), []byte(secret)) {
			t.Fatal("the program's own recording lacks the environment")
		}
		for _, run := range []string{"shared", "killed"} {
			if bytes.Contains(testdata.Read(t, filepath.Join(w.dir, run, "run.jfr")), []byte(secret)) {
				t.Errorf("the environment is in the recording of %s", run)
			}
			if table := bgvfs(t, 0, "cat", run+"/run.jfr", "hot.tsv"); !strings.Contains(table, "Spin.work") {
				t.Errorf("%s has no samples of Spin.work:\n%s", run, table)
			}
		}
		if events := w.jfr(t, filepath.Join(w.dir, "shared"), "print"); !bytes.Contains(events, []byte("Spin.work")) {
			t.Error("the JDK finds no samples of Spin.work")
		}
	})

	t.Run("the findings", func(t *testing.T) {
		source := testdata.Path("src/Kiosk.java")
		w.execute(t, w.dir, "javac", []string{"-d", ".", source})
		bgvfs(t, 0, "record", "-o", "kiosk", "--method", "Kiosk.*", "--", "java", "-Xbatch", "-XX:CompileCommand=dontinline,Kiosk::tax", "Kiosk")
		lineOf := func(code string) string {
			before, _, _ := strings.Cut(string(testdata.Read(t, source)), code)
			return fmt.Sprintf("Kiosk.java:%d", strings.Count(before, "\n")+1)
		}
		table := func(source, name string) []map[string]string {
			return readTable(t, testdata.Save(t, name, []byte(bgvfs(t, 0, "cat", source, name))))
		}
		events := w.jfr(t, filepath.Join(w.dir, "kiosk"), "print", "--json", "--stack-depth", "1")
		byJFR := func(filter string) int {
			return number(t, strings.TrimSpace(string(testdata.JQ(t, events, ".recording.events | "+filter))))
		}

		samples := 0
		for _, row := range table("kiosk/run.jfr", "hot.tsv") {
			samples += number(t, row["samples"])
		}
		testdata.Same(t, "JFR's samples", samples, byJFR(`map(select(.type == "jdk.ExecutionSample")) | length`))

		allocations := table("kiosk", "allocations.tsv")
		allocated := 0
		for _, row := range allocations {
			if row["type"] == "Kiosk$Sale" {
				allocated += number(t, row["bytes"])
			}
		}
		testdata.Same(t, "the bytes of Sale", allocated, byJFR(`map(.values | select(.objectClass.name == "Kiosk$Sale").weight) | add`))
		testdata.Same(t, "the largest allocation", allocations[0]["source"], "Kiosk.sell("+lineOf("new Sale")+")")

		report := bgvfs(t, 0, "report", "kiosk")
		for _, finding := range []string{
			"call of Kiosk.tax at " + lineOf("tax(total)"),
			"Kiosk$Sale at " + lineOf("new Sale") + " in sell; it is stored in Kiosk.last",
		} {
			if !strings.Contains(report, finding) {
				t.Errorf("the report lacks %q:\n%s", finding, report)
			}
		}
	})

	t.Run("a planted call comes before one that timing leaves", func(t *testing.T) {
		testdata.Must(t, os.WriteFile(filepath.Join(w.dir, "Callers.java"), []byte(callersSource), 0o644))
		w.execute(t, w.dir, "javac", []string{"Callers.java"})
		// This limit has the effect that large is compiled after its callers.
		const inlinesLarge = "-Dgraal.SmallCompiledLowLevelGraphSize=100000"
		const planted = "-XX:CompileCommand=dontinline,Callers::tiny"
		for dir, option := range map[string]string{"before": inlinesLarge, "after": planted} {
			bgvfs(t, 0, "record", "-o", dir, "--no-asm", "--method", "Callers.*", "--", "java", "-Xbatch", option, "Callers")
		}
		diff := bgvfs(t, 1, "diff", "before", "after")
		flags := regexp.MustCompile(`(?m)^flag\t.*`).FindAllString(diff, -1)
		testdata.Same(t, "the flags", flags, []string{"flag\ta\t" + inlinesLarge, "flag\tb\t" + planted})
		if !regexp.MustCompile(`(?m)^cause\tCallers.third.*\tadded\t.*Callers.large`).MatchString(diff) {
			t.Fatalf("the call of large was not added:\n%s", diff)
		}
		first := regexp.MustCompile(`(?m)^common\t.*`).FindString(diff)
		if !regexp.MustCompile(`^common\t2\tadded\t\S*Callers.tiny\t.*reason=it is marked non-inlinable`).MatchString(first) {
			t.Errorf("the first common row is not the call of tiny:\n%s", diff)
		}
	})
}

// jfr runs the JDK's tool on the recording in a directory.
func (w workspace) jfr(t *testing.T, dir string, args ...string) []byte {
	output, err := exec.Command(filepath.Join(w.graalVM, "bin", "jfr"), append(args, filepath.Join(dir, "run.jfr"))...).CombinedOutput()
	if err != nil {
		t.Fatalf("jfr: %v\n%s", err, output)
	}
	return output
}

func entriesOf(t *testing.T, dir string) (names []string) {
	entries, err := os.ReadDir(dir)
	testdata.Must(t, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// checkRecorded checks that a directory has the profiles of one process, and nothing of its environment.
func (w workspace) checkRecorded(t *testing.T, dir, process string) {
	summary := w.jfr(t, dir, "summary")
	var events []string
	for _, parts := range regexp.MustCompile(`(?m)^ jdk\.(\w+) +[1-9]`).FindAllStringSubmatch(string(summary), -1) {
		if !slices.Contains([]string{"CheckPoint", "Checkpoint", "Metadata"}, parts[1]) {
			events = append(events, parts[1])
		}
	}
	slices.Sort(events)
	if !slices.Equal(events, []string{"ExecutionSample", "JVMInformation", "ObjectAllocationSample"}) {
		t.Errorf("%s has the events %v", dir, events)
	}
	if about := w.jfr(t, dir, "print", "--events", "JVMInformation"); !bytes.Contains(about, []byte("pid = "+process+"\n")) {
		t.Errorf("%s has another process's recording:\n%s", dir, about)
	}
	samples, _ := os.ReadFile(filepath.Join(dir, "perf.txt")) // The system may not have or permit perf.
	for line := range strings.Lines(string(samples)) {
		if !strings.Contains(line, " "+process+"/") {
			t.Fatalf("%s has another process's sample: %s", dir, line)
		}
	}
	if _, err := os.Stat(fmt.Sprintf("/tmp/perf-%s.map", process)); err == nil {
		t.Errorf("the map of process %s is left", process)
	}
	if found, _ := exec.Command("grep", "-rl", secret, dir).Output(); len(found) > 0 {
		t.Errorf("the environment is in %s", found)
	}
}
