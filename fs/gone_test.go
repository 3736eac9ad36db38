package fs

import (
	"context"
	"errors"
	"io"
	iofs "io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bgvfs/fs/internal/grep"
	"bgvfs/fs/internal/library"
	"bgvfs/fs/internal/tree"
	"bgvfs/fs/internal/view/bgvview"
	"bgvfs/testdata"
)

// watchedDir is a directory of dumps that is opened as for --watch, but has no watcher. So it
// stays in the state that a mount is in between the change of a file and its watcher's update.
type watchedDir struct {
	*testing.T
	*Dumps
	dir string
}

// newWatchedDir opens a directory in which each name is a copy of a sample.
func newWatchedDir(t *testing.T, watched bool, sample string, names ...string) watchedDir {
	t.Setenv("TMPDIR", t.TempDir())
	parent, err := filepath.EvalSymlinks(t.TempDir())
	testdata.Must(t, err)
	w := watchedDir{T: t, dir: filepath.Join(parent, "run")}
	testdata.Must(t, os.Mkdir(w.dir, 0o700))
	for _, name := range names {
		w.write(name, sample)
	}
	w.Dumps, err = Options{Index: t.TempDir()}.open(t.Context(), library.Options{Sources: []string{w.dir}, Watched: watched})
	testdata.Must(t, err)
	t.Cleanup(func() { testdata.Must(t, w.Close()) })
	return w
}

func (w watchedDir) path(name string) string { return filepath.Join(w.dir, name) }

func (w watchedDir) write(name, sample string) {
	testdata.Must(w, os.WriteFile(w.path(name), testdata.Read(w, testdata.Path(sample)), 0o600))
}

// show returns a file's content, or a directory's names without the dump numbers of matches.
func (w watchedDir) show(path string) (string, error) {
	dir, isDir := strings.CutSuffix(path, "/")
	if !isDir {
		content, err := iofs.ReadFile(w.FS(), path)
		return string(content), err
	}
	entries, err := iofs.ReadDir(w.FS(), dir)
	var names []string
	for _, entry := range entries {
		names = append(names, strings.TrimLeft(entry.Name(), "0123456789"))
	}
	return strings.Join(names, "\n"), err
}

// grep searches as the daemon does for the command.
func (w watchedDir) grep(start string) (all grep.Result) {
	path, err := grep.Request{Options: grep.Options{Pattern: "Return|1", NamesOnly: true}, Start: start, Shown: start}.Path()
	testdata.Must(w, err)
	trail, err := tree.Resolve(w.Context(), tree.Fixed{grep.Service(w.views(), bgvview.GrepShortcut)}, path)
	testdata.Must(w, err)
	replies, err := trail[len(trail)-1].File(w.Context())
	testdata.Must(w, err)
	next := grep.Replies(tree.Reader(w.Context(), replies, 1<<40))
	for {
		result, err := next(context.Background())
		if errors.Is(err, io.EOF) {
			return all
		}
		testdata.Must(w, err)
		all.Output = append(all.Output, result.Output...)
		all.Faults = append(all.Faults, result.Faults...)
	}
}

func extensionOf(sample string) string {
	_, extension, _ := strings.Cut(sample, ".")
	return "." + extension
}

var waysToGo = map[string]func(w watchedDir, name string){
	"removed":   func(w watchedDir, name string) { testdata.Must(w, os.Remove(w.path(name))) },
	"truncated": func(w watchedDir, name string) { testdata.Must(w, os.Truncate(w.path(name), 0)) },
	"replaced":  func(w watchedDir, name string) { w.write(name, "frozen/wire.exact.json") },
}

func TestViewsOfAllDumpsLeaveOutOneThatHasGone(t *testing.T) {
	for path, sample := range map[string]string{
		"compilations.tsv":                "shop.bgv",
		"phases.tsv":                      "shop.bgv",
		"deopts.tsv":                      "truffle.bgv.gz",
		"methods/":                        "truffle.bgv.gz",
		"methods/at/1000":                 "truffle.bgv.gz",
		"methods/Shop.checkout/story.txt": "shop.bgv",
		"search/class=StartNode/":         "shop.bgv",
		"search/@outcome~./@graph=last/class~Ret/": "truffle.bgv.gz",
		"search/class=Leaf/":                       "frozen/model.ubj",
		"dumps/weights.tsv":                        "run.mix",
	} {
		extension := extensionOf(sample)
		want, err := newWatchedDir(t, true, sample, "b"+extension).show(path)
		testdata.Must(t, err)
		for way, change := range waysToGo {
			t.Run(path+" "+way, func(t *testing.T) {
				w := newWatchedDir(t, true, sample, "a"+extension, "b"+extension)
				change(w, "a"+extension)
				got, err := w.show(path)
				testdata.Must(t, err)
				testdata.Same(t, path, got, want)
			})
		}
	}
}

func TestAListingOfMatchesGoesOnPastADumpThatHasGone(t *testing.T) {
	w := newWatchedDir(t, true, "shop.bgv", "a.bgv", "b.bgv", "c.bgv")
	trail, err := tree.Resolve(t.Context(), w.views(), "search/class=StartNode")
	testdata.Must(t, err)
	matches := map[string]int{}
	for entry, err := range tree.List(t.Context(), trail[len(trail)-1].Dir) {
		testdata.Must(t, err)
		if len(matches) == 0 {
			waysToGo["removed"](w, "b.bgv")
			_ = w.library.Refresh(w.path("b.bgv"))
		}
		matches[strings.Split(entry.Name, ":")[1]]++
	}
	testdata.Same(t, "matches in the last dump", matches["c.bgv"], matches["a.bgv"])
}

func TestGrepLeavesOutADumpThatHasGone(t *testing.T) {
	for _, c := range []struct{ start, sample string }{
		{"dumps", "shop.bgv"}, {"text", "shop.bgv"}, {"methods", "shop.bgv"}, {"dumps", "truffle.bgv.gz"},
		{"dumps", "frozen/model.ubj"}, {"text", "frozen/model.ubj"}, {"dumps", "frozen/wire.ubj"}, {"dumps", "run.mix"}, {"text", "run.mix"},
	} {
		extension := extensionOf(c.sample)
		for way, change := range waysToGo {
			t.Run(c.start+" "+c.sample+" "+way, func(t *testing.T) {
				w := newWatchedDir(t, true, c.sample, "a"+extension, "b"+extension)
				change(w, "a"+extension)
				result := w.grep(c.start)
				testdata.Same(t, "faults", result.Faults, nil)
				testdata.Same(t, "there are matches", len(result.Output) > 0, true)
			})
		}
	}
}

func TestGrepWithinADumpThatHasGoneFails(t *testing.T) {
	w := newWatchedDir(t, true, "shop.bgv", "a.bgv")
	waysToGo["removed"](w, "a.bgv")
	testdata.Same(t, "there are faults", len(w.grep("dumps/a.bgv/3").Faults) > 0, true)
}

func TestTheErrorsOfAMountedDumpAreNotHidden(t *testing.T) {
	w := newWatchedDir(t, false, "shop.bgv", "a.bgv", "b.bgv")
	waysToGo["truncated"](w, "a.bgv")
	for _, path := range []string{"compilations.tsv", "phases.tsv", "search/class=StartNode/"} {
		_, err := w.show(path)
		testdata.WantError(t, err, "has changed since it was indexed")
	}
	testdata.Same(t, "grep has faults", len(w.grep("dumps").Faults) > 0, true)
}

// Without room for the temporary index, a watched dump stays mounted as it was.
func TestTheErrorsOfADumpThatCannotBeReplacedAreNotHidden(t *testing.T) {
	w := newWatchedDir(t, true, "shop.bgv", "a.bgv", "b.bgv")
	testdata.Must(t, os.Remove(os.TempDir()))
	waysToGo["replaced"](w, "a.bgv")
	for _, path := range []string{"compilations.tsv", "search/class=StartNode/"} {
		_, err := w.show(path)
		testdata.WantError(t, err, "has changed since it was indexed")
	}
	testdata.Same(t, "grep has faults", len(w.grep("dumps").Faults) > 0, true)
}
