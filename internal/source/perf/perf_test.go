package perf

import (
	"strings"
	"testing"

	"bgvfs/testdata"
)

func samplesIn(text string) (all []Sample, err error) {
	err = Read(strings.NewReader(text), func(s Sample) error {
		all = append(all, s)
		return nil
	})
	return all, err
}

var inCode = []Frame{{0x7f4b72d4cf99, "", "/tmp/perf-7.map"}}

var forms = map[string]Sample{
	"  java  7/9  115.5:  2004008 cpu-clock:  7f4b72d4cf99 [unknown] (/tmp/perf-7.map)\n":          {"java", "7", "9", 115.5, "cpu-clock", inCode},
	"\ufeffjava 9 [001] 115.500000000: 1 cycles:Pu:  7f4b72d4cf99 [unknown] (/tmp/perf-7.map)\r\n": {"java", "", "9", 115.5, "cycles:Pu", inCode},
	"pool: 1.5 x 2  7/9  115.5: 7f4b72d4cf99 [unknown] (/tmp/perf-7.map)":                          {"pool: 1.5 x 2", "7", "9", 115.5, "", inCode},
	"java 7/9 115.5: 250000 7f4b72d4cf99 [unknown] (/tmp/perf-7.map)":                              {"java", "7", "9", 115.5, "", inCode},
	"java 7/9 115.5: 401000 add (/bin/a)":                                                          {"java", "7", "9", 115.5, "", []Frame{{0x401000, "add", "/bin/a"}}},
	"C1 CompilerThre 9 1.25: 5 cpu-clock: ab12 f<a, b>::g(int (*)(int))+0x1f (/a (b)/c.so (deleted))": {
		"C1 CompilerThre", "", "9", 1.25, "cpu-clock", []Frame{{0xab12, "f<a, b>::g(int (*)(int))", "/a (b)/c.so (deleted)"}},
	},
	"# ========\n# captured on : Fri\n#\njava 9 1.25: 5 cpu-clock: \n\t  12 g+0x1 (inlined)\n\t  12 f+0x1 (/l.so)\n\tffffffff81920f19 k ([kernel.kallsyms])\n\n": {
		"java", "", "9", 1.25, "cpu-clock", []Frame{{0x12, "f", "/l.so"}, {0xffffffff81920f19, "k", "[kernel.kallsyms]"}},
	},
}

func TestEachFormOfASample(t *testing.T) {
	for text, want := range forms {
		got, err := samplesIn(text)
		testdata.Must(t, err)
		testdata.Same(t, text, got, []Sample{want})
		testdata.Same(t, "recognised: "+text, Recognises([]byte(text)), true)
	}
}

func TestOtherTextIsNoProfile(t *testing.T) {
	for _, text := range []string{"", "# a title\n", "worker 1 12.5: started\n", "[engine] opt done 1 0.5: x\n", "java 9 1.25: PERF_RECORD_COMM exec: java:9/9\n"} {
		testdata.Same(t, text, Recognises([]byte(text)), false)
	}
	_, err := samplesIn("PERFILE2h\x00")
	testdata.WantError(t, err, "run perf script")
}

func FuzzRead(f *testing.F) {
	for text := range forms {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if all, _ := samplesIn(text); len(all) > 1+strings.Count(text, "\n") {
			t.Errorf("%d samples in %q", len(all), text)
		}
	})
}
