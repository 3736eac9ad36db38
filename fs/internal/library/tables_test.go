package library

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"bgvfs/cache"
	"bgvfs/internal/graal/report"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/lists"
	"bgvfs/testdata"
)

const (
	sellDump = "HotSpotCompilation-104[Kiosk.sell(List)long].bgv"
	sellCFG  = "HotSpotCompilation-104[Kiosk.sell(List)long].cfg"
	taxDump  = "HotSpotCompilation-97[Kiosk.tax(long)long].bgv"
)

// keptRun is a real run, on which one command after another is run with the same index.
type keptRun struct {
	rig
	options Options
	renders int
}

func newKeptRun(t *testing.T) *keptRun {
	r := &keptRun{rig: newRig(t, nil)}
	testdata.Must(t, os.Mkdir(r.path("run"), 0o700))
	testdata.Must(t, exec.Command("tar", "-xf", testdata.Path("kiosk.tar.xz"), "-C", r.path("run")).Run())
	r.options = Options{Sources: []string{r.path("run")}, IndexRoot: t.TempDir(), Progress: func(int64, int64) {}, Warn: func(string) {}}
	return r
}

func (r *keptRun) command(options Options, use func(*Library)) {
	r.Helper()
	options.Cache = cache.New(8 << 20)
	l, err := Open(r.Context(), options)
	testdata.Must(r, err)
	use(l)
	testdata.Must(r, l.Close())
}

// tableIn returns compilations.tsv, followed by what has come of each file beside the dumps.
func (r *keptRun) tableIn(l *Library) string {
	r.Helper()
	counted := report.Table{Name: "counted", Render: func(ctx context.Context, s report.Subject) ([]byte, error) {
		r.renders++
		return run.CompilationsTable(ctx, s.Run)
	}}
	text, err := l.Table(r.Context(), Scope{}, counted)
	testdata.Must(r, err)
	return string(text) + strings.Join(lists.Map(l.FilesBeside(), (*run.File).State), "\n")
}

func (r *keptRun) table() (text string) {
	r.Helper()
	r.command(r.options, func(l *Library) { text = r.tableIn(l) })
	return text
}

func (r *keptRun) tableWithNoIndex() (text string) {
	r.Helper()
	options := r.options
	options.IndexRoot = r.TempDir()
	r.command(options, func(l *Library) { text = r.tableIn(l) })
	return text
}

// replace keeps the size and the time of the file, if the texts are equally long.
func (r *keptRun) replace(name, old, replacement string) {
	r.Helper()
	info, err := os.Stat(r.path(name))
	testdata.Must(r, err)
	r.write(name, strings.ReplaceAll(string(testdata.Read(r, r.path(name))), old, replacement))
	testdata.Must(r, os.Chtimes(r.path(name), info.ModTime(), info.ModTime()))
}

func (r *keptRun) move(from, to string) { testdata.Must(r, os.Rename(r.path(from), r.path(to))) }

func TestASecondCommandTakesATableFromTheIndex(t *testing.T) {
	r := newKeptRun(t)
	r.replace("run/"+sellCFG, "HotSpotCompilation-104", "HotSpotCompilation-105")
	first := r.table()
	testdata.Same(t, "a file is refused", strings.Contains(first, "not joined: the file has no compilation with the id"), true)
	testdata.Same(t, "the second table", r.table(), first)
	testdata.Same(t, "renders", r.renders, 1)
}

func TestAKeptTableIsNeverStale(t *testing.T) {
	for name, change := range map[string]func(r *keptRun){
		"a dump is edited":  func(r *keptRun) { r.replace("run/"+taxDump, "Kiosk.tax", "Kiask.tax") },
		"a dump goes":       func(r *keptRun) { r.move("run/"+taxDump, "gone") },
		"a dump is renamed": func(r *keptRun) { r.move("run/"+sellDump, "run/sell.bgv") },
		"a dump comes":      func(r *keptRun) { r.write("run/shop.bgv", sample(r.T, "shop.bgv")) },
		"the log is edited": func(r *keptRun) { r.replace("run/hotspot.log", "compile_id='97'", "compile_id='79'") },
		"the log goes":      func(r *keptRun) { r.move("run/hotspot.log", "gone") },
		"a .cfg is edited":  func(r *keptRun) { r.replace("run/"+sellCFG, "HotSpotCompilation-104", "HotSpotCompilation-105") },
		"a .cfg is emptied": func(r *keptRun) { r.write("run/"+sellCFG, "") },
		"the profile goes":  func(r *keptRun) { r.move("run/perf.txt", "gone") },
		"a log is given": func(r *keptRun) {
			r.write("other.log", string(testdata.Read(r, r.path("run/hotspot.log"))))
			r.options.With = []string{r.path("other.log")}
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newKeptRun(t)
			before := r.table()
			change(r)
			want := r.tableWithNoIndex()
			testdata.Same(t, "the change shows", want != before, true)
			testdata.Same(t, "the table", r.table(), want)
		})
	}
}

func TestAMountThatHasReadAnOlderLogKeepsNoTable(t *testing.T) {
	r := newKeptRun(t)
	r.command(r.options, func(l *Library) {
		_, err := l.Run(t.Context(), Scope{})
		testdata.Must(t, err)
		r.replace("run/hotspot.log", "compile_id='97'", "compile_id='79'")
		r.tableIn(l)
	})
	results, err := filepath.Glob(r.options.IndexRoot + "/*/result-*")
	testdata.Must(t, err)
	testdata.Same(t, "results", len(results), 0)
}

func TestATableThatLacksALogForAPassingFaultIsNotKept(t *testing.T) {
	r := newKeptRun(t)
	want := r.tableWithNoIndex()
	r.command(r.options, func(l *Library) {
		// The logs can then get neither a lasting index nor a temporary one.
		l.options.IndexRoot = os.DevNull
		t.Setenv("TMPDIR", os.DevNull)
		testdata.Same(t, "the fault shows", r.tableIn(l) != want, true)
	})
	t.Setenv("TMPDIR", r.dir)
	testdata.Same(t, "the table", r.table(), want)
}

func TestManyCFGFilesGetALastingIndexOnlyWhenManyAreRead(t *testing.T) {
	r := newKeptRun(t)
	for n := range 2 * maxSingles {
		r.write(fmt.Sprintf("run/%d.cfg", n), string(testdata.Read(t, r.path("run/"+sellCFG))))
	}
	r.command(r.options, func(l *Library) {
		files := lists.Where(l.FilesBeside(), func(f *run.File) bool { return f.Kind == run.CFG })
		for n, f := range files {
			testdata.Same(t, "there is a lasting index", l.neighbours.shelves[run.CFG].index.Load() != nil, n > maxSingles)
			backends, err := run.Backends(t.Context(), f)
			testdata.Must(t, err)
			testdata.Same(t, "compilations", len(backends), 1)
		}
		early, err := run.Backends(t.Context(), files[0])
		testdata.Must(t, err)
		_, err = early[0].Pass(early[0].Schedule)
		testdata.Must(t, err)
	})
}
