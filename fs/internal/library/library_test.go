package library

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"bgvfs/cache"
	"bgvfs/fs/internal/tree"
	"bgvfs/internal/format"
	"bgvfs/testdata"
)

const document = "{i\x01aZ}"

// rig is a directory of sources.
type rig struct {
	*testing.T
	dir string
}

func newRig(t *testing.T, files map[string]string) rig {
	t.Setenv("TMPDIR", t.TempDir())
	dir, err := filepath.EvalSymlinks(t.TempDir())
	testdata.Must(t, err)
	r := rig{t, dir}
	for name, content := range files {
		r.write(name, content)
	}
	return r
}

func (r rig) path(name string) string { return filepath.Join(r.dir, name) }

func (r rig) write(name, content string) {
	testdata.Must(r, os.MkdirAll(filepath.Dir(r.path(name)), 0o700))
	testdata.Must(r, os.WriteFile(r.path(name), []byte(content), 0o600))
}

func (r rig) open(options Options, sources ...string) *Library {
	for _, source := range sources {
		options.Sources = append(options.Sources, r.path(source))
	}
	options.IndexRoot = r.TempDir()
	options.Cache = cache.New(8 << 20)
	options.Progress = func(int64, int64) {}
	options.Warn = func(message string) { r.Log(message) }
	l, err := Open(r.Context(), options)
	testdata.Must(r, err)
	r.Cleanup(func() { testdata.Must(r, l.Close()) })
	return l
}

func sample(t *testing.T, name string) string { return string(testdata.Read(t, testdata.Path(name))) }

func listed(t *testing.T, dir tree.Dir) (names []string) {
	for entry, err := range tree.List(t.Context(), dir) {
		if err != nil {
			t.Error(err)
		}
		names = append(names, entry.Name)
	}
	return names
}

func formatsByName(l *Library) map[string]string {
	formats := map[string]string{}
	for _, dump := range l.Dumps() {
		formats[dump.Name] = dump.Format
	}
	return formats
}

func TestEveryFormatHasAView(t *testing.T) {
	for _, name := range format.Names() {
		testdata.Same(t, name+" has a view", views[name] != nil, true)
	}
}

func TestWhichFilesAreTaken(t *testing.T) {
	capture := sample(t, "run.mix")
	r := newRig(t, map[string]string{
		"graphs.json": sample(t, "frozen/kinds.bgv"), "a.UBJSON": document, "b.json": `{"a":1}`,
		"capture": capture, "capture.bgv": capture, "settings": `{"a":1}`, "notes": "This is text", "bad.bgv": "text",
	})
	for asked, more := range map[string]map[string]string{"": {}, "bgv": {}, "JSON": {"b.json": "json"}, "mix": {"capture": "mix"}} {
		more["graphs.json"], more["a.UBJSON"], more["capture.bgv"] = "bgv", "ubj", "mix"
		testdata.Same(t, "with --format "+asked, formatsByName(r.open(Options{Format: asked}, ".")), more)
	}
	testdata.Same(t, "named", formatsByName(r.open(Options{}, "capture", "b.json")), map[string]string{"capture": "mix", "b.json": "json"})
}

func TestNames(t *testing.T) {
	r := newRig(t, map[string]string{"d/a(1).ubj": document, "d/sub/x.ubj": document, "d/none/notes": "text", "x.ubj": document, "e/x.ubj": document})
	l := r.open(Options{}, "d", "x.ubj", "e", "x.ubj")
	testdata.Same(t, "dumps/", listed(t, l.DumpsDir()), []string{"a_1_.ubj", "sub", "x.ubj", "x.ubj~2"})
	testdata.Same(t, "text/", listed(t, l.TextDir()), []string{"a_1_.ubj.txt", "sub", "x.ubj.txt", "x.ubj~2.txt"})
	testdata.Same(t, "in a folder", l.Numbered(1).Name, "sub/x.ubj")
	alias, err := l.DumpsDir().Lookup(t.Context(), "a(1).ubj")
	testdata.Must(t, err)
	testdata.Same(t, "the exact name's link", alias.Link, "a_1_.ubj")
}

func TestNoNameBecomesHidden(t *testing.T) {
	for name, want := range map[string]string{
		"\xff\xfe.ubj": "_.ubj", "().ubj": "_.ubj", " .a.ubj": "_.a.ubj", "\xff/a.ubj": "_", "#.d/a.ubj": "_.d",
		".ubj": ".ubj", ".a b.ubj": ".a_b.ubj", "\xffa.ubj": "a.ubj",
	} {
		l := newRig(t, map[string]string{name: document}).open(Options{}, ".")
		testdata.Same(t, name+" in dumps/", listed(t, l.DumpsDir()), []string{want})
	}
	l := newRig(t, map[string]string{"\xff.ubj": document}).open(Options{}, "\xff.ubj")
	testdata.Same(t, "runs/", listed(t, l.RunsDir()), []string{"_.ubj"})
}

func TestAFolderLastsAsLongAsItsDumps(t *testing.T) {
	r := newRig(t, map[string]string{"z.ubj": document})
	l := r.open(Options{Watched: true}, ".")
	r.write("a/b/x.ubj", document)
	testdata.Must(t, l.Refresh(r.path("a/b/x.ubj")))
	testdata.Same(t, "the new dump", l.Numbered(1).Name, "a/b/x.ubj")
	underWay := l.DumpsDir().(tree.Snapshotter).Snapshot()

	testdata.Must(t, os.RemoveAll(r.path("a")))
	testdata.WantError(t, l.Refresh(r.path("a/b/x.ubj")), "no such file")
	testdata.Same(t, "dumps/", listed(t, l.DumpsDir()), []string{"z.ubj"})
	testdata.Same(t, "an earlier listing", listed(t, underWay), []string{"z.ubj", "a"})
	testdata.Same(t, "the files known", l.Known(r.dir), []string{r.path("z.ubj")})
}

func TestAGrownFileStaysTheSameDump(t *testing.T) {
	whole := sample(t, "shop.bgv")
	r := newRig(t, map[string]string{"a.bgv": whole[:len(whole)/2]})
	l := r.open(Options{Watched: true}, ".")
	first := l.Numbered(0)
	r.write("a.bgv", whole)
	testdata.Must(t, l.Refresh(r.path("a.bgv")))
	testdata.Same(t, "it is the same", l.Numbered(0) == first, true)
	testdata.Same(t, "its contents", first.View.Overview().Contents, "53 graphs")

	r.write("a.bgv", sample(t, "frozen/kinds.bgv"))
	testdata.Must(t, l.Refresh(r.path("a.bgv")))
	testdata.Same(t, "a rewritten file has a later version", l.Numbered(0).Version > first.Version, true)
}

func (r rig) openWithOutput(name string) *Library {
	l := r.open(Options{})
	l.Expect(r.path(name), false)
	testdata.Must(r, l.Refresh(r.path(name)))
	return l
}

func TestALookupNoticesAChangedOutput(t *testing.T) {
	r := newRig(t, map[string]string{"out.ubj": document})
	l := r.openWithOutput("out.ubj")
	r.write("out.ubj", document+document)
	_, err := l.DumpsDir().Lookup(t.Context(), "out.ubj")
	testdata.Must(t, err)
	testdata.Same(t, "its contents", l.Numbered(0).View.Overview().Contents, "2 documents")

	testdata.Must(t, os.Remove(r.path("out.ubj")))
	_, err = l.DumpsDir().Lookup(t.Context(), "out.ubj")
	testdata.WantError(t, err, fs.ErrNotExist.Error())
}

func TestAFailedReadNoticesAChangedOutput(t *testing.T) {
	r := newRig(t, map[string]string{"out.ubj": document})
	l := r.openWithOutput("out.ubj")
	first := l.Numbered(0)
	r.write("out.ubj", "[TTTTTTTT]")
	testdata.WantError(t, first.View.Text().File.Copy(t.Context(), io.Discard), "has changed")
	for start := time.Now(); l.Numbered(0) == first; time.Sleep(time.Millisecond) {
		if time.Since(start) > time.Minute {
			t.Fatal("the output was not mounted again")
		}
	}
}

func TestConcurrentRefreshesMountEachFileOnce(t *testing.T) {
	r := newRig(t, nil)
	l := r.open(Options{Watched: true}, ".")
	want := map[string]string{"a.ubj": "ubj", "sub/b.ubj": "ubj", "sub/c.ubj": "ubj"}
	var group sync.WaitGroup
	for name := range want {
		r.write(name, document)
		for range 4 {
			group.Go(func() {
				if err := l.Refresh(r.path(name)); err != nil {
					t.Error(err)
				}
				listed(t, l.TextDir())
				l.States()
			})
		}
	}
	group.Wait()
	testdata.Same(t, "the dumps", formatsByName(l), want)
	testdata.Same(t, "how many", len(l.Dumps()), len(want))
}
