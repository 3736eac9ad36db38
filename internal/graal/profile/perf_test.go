package profile_test

import (
	"fmt"
	"strings"
	"testing"

	"bgvfs/internal/graal/hotspot"
	"bgvfs/internal/graal/profile"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/graal/run/runtest"
	"bgvfs/testdata"
)

const base = 0x7f0000000000

// nmethod has 0x100 bytes of header, 0x100 of instructions and 0x200 of data.
func nmethod(id int, compiler, method string, offset uint64, stamp float64) string {
	level := map[string]int{"c1": 3, "c2": 4}[compiler]
	return fmt.Sprintf("<nmethod compile_id='%d' compiler='%s' level='%d' size='1024' address='%#x' insts_offset='256' metadata_offset='512' method='A %s ()V' stamp='%.3f'/>\n",
		id, compiler, level, base+offset, method, stamp)
}

// logOf is of a VM that ran for 10 s. The code of A.late took the place of that of A.early.
func logOf(arguments string) *run.File {
	return runtest.File("hotspot.log", hotspot.Kind, "<hotspot_log process='7' time_ms='1000000'>\n<args>"+arguments+"</args><tty>\n"+
		nmethod(1, "c1", "early", 0, 1)+nmethod(2, "c2", "steady", 0x400, 2)+nmethod(3, "c2", "late", 0, 5)+
		"<tty_done stamp='10.000'/></tty><hotspot_log_done/></hotspot_log>")
}

// inCode is a sample at some seconds after the VM's start, which is at 500 on perf's clock.
func inCode(seconds float64, offset uint64) string {
	return fmt.Sprintf("java 7/8 %.6f: 1 cpu-clock: %x [unknown] (/tmp/perf-7.map)\n", 500+seconds, base+offset)
}

const launcher = "java 7/7 500.001000: 1 cpu-clock: 7e00 dl_main (/lib/ld.so)\n"

// joined returns the run of a log and some of perf's files, and the state of the last.
func joined(t *testing.T, log *run.File, texts ...string) (r *run.Run, state string) {
	files := []*run.File{log}
	for i, text := range texts {
		files = append(files, runtest.File(fmt.Sprint("perf", i), profile.PerfKind, text))
	}
	vms, err := run.JoinLogs(t.Context(), "run", files)
	testdata.Must(t, err)
	return run.Of(nil, vms), files[len(files)-1].State()
}

// hot returns the share, the samples and the method of each row.
func hot(t *testing.T, texts ...string) (rows []string) {
	r, state := joined(t, logOf(""), texts...)
	testdata.Same(t, "state", state, "joined")
	table, err := profile.HotTable(t.Context(), r)
	testdata.Must(t, err)
	for _, line := range strings.Split(strings.TrimSpace(string(table)), "\n")[1:] {
		fields := strings.Split(line, "\t")
		rows = append(rows, fields[0]+" "+fields[1]+" "+fields[3])
	}
	return rows
}

func TestAReusedAddressGoesByTime(t *testing.T) {
	text := launcher + inCode(2.01, 0x500) + inCode(3, 0x110) + inCode(4.9, 0x110) + inCode(5.001, 0x110) + strings.Repeat(inCode(5.1, 0x110), 3)
	testdata.Same(t, "from the start", hot(t, text),
		[]string{"37.50 3 A.late()", "25.00 2 A.early()", "12.50 1 (native)", "12.50 1 (unplaced code)", "12.50 1 A.steady()"})

	// Nothing shows whether this began 6 s after the VM, or 2 s.
	testdata.Same(t, "attached later", hot(t, inCode(6, 0x500)+inCode(6.5, 0x110)), []string{"50.00 1 (unplaced code)", "50.00 1 A.steady()"})
}

func TestEverySampleIsInOneRow(t *testing.T) {
	text := inCode(3, 0x500) + inCode(3, 0x9000) +
		"java 7/8 503.1: 1 cpu-clock: 7f0000009100 Interpreter (/tmp/perf-7.map)\n" +
		"java 7/8 503.1: 1 cpu-clock: 7f0000009200 Stub<Gen.equals(int)> (/tmp/perf-7.map)\n" +
		"java 7/8 503.2: 1 cpu-clock: ffffffff81920f19 k ([kernel.kallsyms])\n" +
		"GC Thread#0 7/9 503.3: 1 cpu-clock: 12 f (/j/libjvm.so)\n" +
		"VM Thread 7/10 503.3: 1 cpu-clock: 12 f (/j/libjvm.so)\n" +
		"java 7/8 503.4: 1 cpu-clock: 12 memcpy (/libc.so)\n" +
		"C2 CompilerThre 7/11 503.5: 1 cpu-clock: ffffffff81920f19 k ([kernel.kallsyms])\n" +
		"java 7/8 503.6: 1 cache-misses: 7f0000000500 [unknown] (/tmp/perf-7.map)\n" +
		"bash 3/3 503.7: 1 cpu-clock: 12 main (/bin/bash)\n"
	want := []string{
		"12.50 1 (gc)", "12.50 1 (interpreter or stub)", "12.50 1 (interpreter)", "12.50 1 (kernel)", "12.50 1 (native)", "12.50 1 (stub)",
		"12.50 1 (vm)", "12.50 1 A.steady()", "- 1 (compiler)", "- 2 (not of this run)",
	}
	testdata.Same(t, "with processes", hot(t, text), want)

	// That is perf's default. The compiler's only sample, in the kernel, does not show whose thread it is.
	want = append(want[:8:8], "- 3 (not of this run)")
	testdata.Same(t, "with threads alone", hot(t, strings.NewReplacer(" 7/", " ", " 3/", " ").Replace(text)), want)

	testdata.Same(t, "two periods", hot(t, inCode(3, 0x500), inCode(7, 0x500)), []string{"100.00 2 A.steady()"})
}

func TestAProfileOfAnotherRunIsRefused(t *testing.T) {
	own := inCode(3, 0x500) + inCode(4, 0x504)
	const notItsCode = "its process has the id of the VM, but its addresses or times are not those of the VM's code"
	for name, c := range map[string]struct {
		texts []string
		want  string
	}{
		"another process":      {[]string{strings.ReplaceAll(own, " 7/", " 70/")}, "it is of process 70, and the VM is process 7"},
		"other addresses":      {[]string{strings.ReplaceAll(own, " 7f00", " 7e55")}, notItsCode},
		"between instructions": {[]string{own + inCode(5, 0x700) + inCode(5, 0x708) + inCode(5, 0x410)}, notItsCode},
		"a longer run":         {[]string{own + inCode(30, 0x500)}, notItsCode},
		"a copy":               {[]string{own, own}, "it covers the same time as perf0"},
		"no time":              {[]string{strings.ReplaceAll(own, "cpu-clock", "page-faults")}, "its event page-faults does not measure time: record cpu-clock or cycles"},
		"no names":             {[]string{strings.ReplaceAll(own, "java", "")}, "it does not name its threads, so the compiler's cannot be told: run perf script -F +comm"},
	} {
		_, state := joined(t, logOf(""), c.texts...)
		testdata.Same(t, name, state, "not joined: "+c.want)
	}
}

func TestCallersNeedFramePointers(t *testing.T) {
	const text = "java 8 503.0: 1 cpu-clock:\n\t12 a;b (/j/libjvm.so)\n\t7f0000000600 [unknown] (/tmp/perf-7.map)\n\t34 start (/libc.so)\n\n" +
		"java 8 503.1: 1 cpu-clock:\n\t7f0000000500 [unknown] (/tmp/perf-7.map)\n\n"
	for arguments, want := range map[string]string{
		"-XX:+PreserveFramePointer": "A.steady 1\nstart;A.steady;(vm);a\\x3bb 1\n",
		"":                          "(vm);a\\x3bb 1\nA.steady 1\n",
	} {
		r, _ := joined(t, logOf(arguments), text)
		folded, err := profile.Folded(t.Context(), r)
		testdata.Must(t, err)
		testdata.Same(t, arguments, string(folded), want)
	}
}
