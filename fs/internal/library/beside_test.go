package library

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"bgvfs/internal/graal/run"
	"bgvfs/internal/graal/textlog"
	"bgvfs/testdata"
)

// copier is a scanner whose facts are the content of its file.
type copier struct {
	run.Anonymous
	Content string
	read    *atomic.Int64
}

func (c *copier) ReadOn(r io.Reader) {
	part, _ := io.ReadAll(r)
	c.Content += string(part)
	c.read.Add(int64(len(part)))
}

func (c *copier) Facts() run.Facts { return &copier{Content: c.Content} }

// countScanned gives a retry.log the scanner above, and counts the bytes that are scanned.
func countScanned(t *testing.T) *atomic.Int64 {
	var read atomic.Int64
	original := *textlog.RetryKind
	t.Cleanup(func() { *textlog.RetryKind = original })
	textlog.RetryKind.NewScanner = func() run.Scanner { return &copier{read: &read} }
	textlog.RetryKind.Join = func(context.Context, *run.VM, *run.File) error { return nil }
	return &read
}

// expectBeside checks the files beside the dumps. Each is wanted as PATH=CONTENT.
func (r rig) expectBeside(l *Library, want ...string) {
	r.Helper()
	var got []string
	for _, f := range l.FilesBeside() {
		facts, store, err := run.FactsOf[*copier](r.Context(), f)
		testdata.Must(r, err)
		content, err := io.ReadAll(io.NewSectionReader(store, 0, 1<<20))
		testdata.Must(r, err)
		if string(content) != facts.Content {
			r.Errorf("%s: scanned %q, but read back %q", f.Path, facts.Content, content)
		}
		got = append(got, strings.TrimPrefix(f.Path, r.dir+"/")+"="+string(content))
	}
	if !slices.Equal(got, want) {
		r.Errorf("got %q, want %q", got, want)
	}
}

func gzipped(t *testing.T, content string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := io.WriteString(w, content)
	testdata.Must(t, errors.Join(err, w.Close()))
	return packed.String()
}

func TestFilesBesideAreFoundWhereAVMWritesThem(t *testing.T) {
	countScanned(t)
	r := newRig(t, map[string]string{
		"run/a.bgv":                           sample(t, "shop.bgv"),
		"run/retry.log.gz":                    gzipped(t, "packed"),
		"run/graal_diagnostics_1/m/retry.log": "failure",
		"run/Main.java":                       "class Main {}",
		"run/other/retry.log":                 "of a folder with no dump",
		"far/retry.log":                       "given",
	})
	for _, source := range []string{"run", "run/a.bgv"} {
		r.expectBeside(r.open(Options{}, source), "run/graal_diagnostics_1/m/retry.log=failure", "run/retry.log.gz=packed")
	}
	for _, with := range []string{"far", "far/retry.log"} {
		l := r.open(Options{With: []string{r.path(with)}}, "run")
		r.expectBeside(l, "far/retry.log=given", "run/graal_diagnostics_1/m/retry.log=failure", "run/retry.log.gz=packed")
	}
}

func TestFoldersOfAVMMayHoldAnything(t *testing.T) {
	countScanned(t)
	const run = "graal_diagnostics_1"
	r := newRig(t, map[string]string{run + "/a.bgv": sample(t, "shop.bgv"), run + "/retry.log": "once"})
	testdata.Must(t, os.Symlink(".", r.path(run+"/optimization_log")))
	testdata.Must(t, os.Symlink(".", r.path(run+"/graal_diagnostics_2")))
	r.expectBeside(r.open(Options{}, run), run+"/retry.log=once")
}

func TestFilesBesideAreFoundInArchives(t *testing.T) {
	scanned := countScanned(t)
	var zipped, tarred bytes.Buffer
	zipper := zip.NewWriter(&zipped)
	tarrer := tar.NewWriter(&tarred)
	for _, member := range [][2]string{{"d/retry.log", "first"}, {"d/a.bgv", sample(t, "shop.bgv")}, {"e/retry.log", "apart"}} {
		w, err := zipper.Create(member[0])
		testdata.Must(t, errors.Join(err, tarrer.WriteHeader(&tar.Header{Name: member[0], Size: int64(len(member[1]))})))
		_, err = io.WriteString(io.MultiWriter(w, tarrer), member[1])
		testdata.Must(t, err)
	}
	testdata.Must(t, errors.Join(zipper.Close(), tarrer.Close()))
	r := newRig(t, map[string]string{"run/a.zip": zipped.String(), "run/b.tar.gz": gzipped(t, tarred.String())})
	l := r.open(Options{}, "run")
	if len(l.Dumps()) != 2 || scanned.Load() != 0 {
		t.Errorf("opening gave %d dumps and scanned %d bytes of logs, want 2 and 0", len(l.Dumps()), scanned.Load())
	}
	r.expectBeside(l, "run/a.zip/d/retry.log=first", "run/b.tar.gz/d/retry.log=first")
}

func TestAFileBesideIsScannedOnceAndOnlyWhenRead(t *testing.T) {
	scanned := countScanned(t)
	r := newRig(t, map[string]string{"run/a.bgv": sample(t, "shop.bgv"), "run/retry.log": "text"})
	first := r.open(Options{}, "run")
	if found := len(first.FilesBeside()); found != 1 || scanned.Load() != 0 {
		t.Errorf("listing found %d files and scanned %d, want 1 and 0", found, scanned.Load())
	}
	r.expectBeside(first, "run/retry.log=text")
	second, err := Open(t.Context(), first.options)
	testdata.Must(t, err)
	r.expectBeside(second, "run/retry.log=text")
	testdata.Must(t, second.Close())
	if scanned.Load() != int64(len("text")) {
		t.Errorf("two libraries scanned %d bytes, want the log once", scanned.Load())
	}
}

func TestAFileBesideThatCannotBeReadSaysWhyEachTime(t *testing.T) {
	r := newRig(t, map[string]string{"run/a.bgv": sample(t, "shop.bgv"), "run/retry.log": "text"})
	f := r.open(Options{}, "run").FilesBeside()[0]
	testdata.Must(t, os.Remove(f.Path))
	for range 2 {
		if _, _, err := f.Read(t.Context()); err == nil || f.State() != "not joined: no such file or directory" {
			t.Errorf("got the error %v and the state %q", err, f.State())
		}
	}
}

func TestAChangeCostsWhatItTouches(t *testing.T) {
	scanned := countScanned(t)
	text := strings.Repeat("a line\n", 50_000)
	r := newRig(t, map[string]string{"one/a.bgv": sample(t, "shop.bgv"), "one/retry.log": text, "two/a.bgv": sample(t, "shop.bgv")})
	l := r.open(Options{Watched: true}, ".")
	vmOf := func(folder string) *run.VM {
		covered, err := l.Run(t.Context(), Scope{Path: folder})
		testdata.Must(t, err)
		return covered.Compilations[0].VM
	}
	one, two := vmOf("one"), vmOf("two")
	for range 3 {
		log, err := os.OpenFile(r.path("one/retry.log"), os.O_APPEND|os.O_WRONLY, 0)
		testdata.Must(t, err)
		_, err = log.WriteString("more\n")
		testdata.Must(t, errors.Join(err, log.Close()))
		text += "more\n"
		l.NoticeBeside(r.path("one/retry.log"))
		r.expectBeside(l, "one/retry.log="+text)
	}
	testdata.Same(t, "bytes scanned", scanned.Load(), int64(len(text)))
	testdata.Same(t, "the log's VM is as it was", vmOf("one") == one, false)

	r.write("out/a.bgv", sample(t, "shop.bgv"))
	l.Expect(r.path("out/a.bgv"), false)
	testdata.Must(t, l.Refresh(r.path("out/a.bgv")))
	testdata.Same(t, "the other VM is as it was, also after an output", vmOf("two") == two, true)

	r.write("one/retry.log", "rewritten"+text)
	l.NoticeBeside(r.path("one/retry.log"))
	r.expectBeside(l, "one/retry.log=rewritten"+text)
}

func TestFilesBesideComeGrowAndGo(t *testing.T) {
	countScanned(t)
	r := newRig(t, map[string]string{"run/a.bgv": sample(t, "shop.bgv")})
	l := r.open(Options{Watched: true, With: []string{r.path("retry.log")}}, "run/a.bgv")
	r.expectBeside(l)
	notice := func(name string, want ...string) {
		t.Helper()
		before := l.Changes()
		l.NoticeBeside(r.path(name))
		if l.Changes() == before {
			t.Errorf("a change to %s did not outdate the tables", name)
		}
		r.expectBeside(l, want...)
	}
	r.write("run/retry.log", "one")
	notice("run/retry.log", "run/retry.log=one")
	r.write("run/retry.log", "one two")
	notice("run/retry.log", "run/retry.log=one two")
	testdata.Must(t, os.Remove(r.path("run/retry.log")))
	notice("run/retry.log")
	r.write("retry.log", "given")
	notice("retry.log", "retry.log=given")
	r.write("run/graal_diagnostics_1/m/retry.log", "late")
	notice("run/graal_diagnostics_1", "retry.log=given", "run/graal_diagnostics_1/m/retry.log=late")
}

func TestRemovedFilesBesideAreForgotten(t *testing.T) {
	countScanned(t)
	r := newRig(t, map[string]string{"run/a.bgv": sample(t, "shop.bgv"), "run/retry.log": "one", "run/retry.log.gz": gzipped(t, "two")})
	l := r.open(Options{Watched: true}, ".")
	r.expectBeside(l, "run/retry.log=one", "run/retry.log.gz=two")
	s := l.neighbours.shelves[textlog.RetryKind]

	testdata.Must(t, os.Remove(r.path("run/retry.log.gz")))
	l.NoticeBeside(r.path("run/retry.log.gz"))
	r.write("run/retry.log", "three")
	l.NoticeBeside(r.path("run/retry.log"))
	r.expectBeside(l, "run/retry.log=three")
	testdata.Same(t, "scanned files", len(s.files), 1)

	testdata.Must(t, os.RemoveAll(r.path("run")))
	l.NoticeBeside(r.path("run"))
	testdata.Same(t, "files on the shelf", len(s.files), 0)

	r.write("run/retry.log", "four")
	l.NoticeBeside(r.path("run"))
	r.expectBeside(l, "run/retry.log=four")
}

func TestAFileThatChangesAfterTheMountIsRecognisedAnew(t *testing.T) {
	r := newRig(t, map[string]string{"run/a.bgv": sample(t, "shop.bgv"), "run/a.cfg": "begin_compilation\n", "run/b.cfg": "begin_compilation\n"})
	l := r.open(Options{}, "run")
	testdata.Same(t, "labelled files", len(l.neighbours.labelled), 2)
	r.write("run/b.cfg", "<hotspot_log version='160 1'>")
	files := l.FilesBeside()
	testdata.Same(t, "kinds", []string{files[0].Kind.Name, files[1].Kind.Name}, []string{run.CFG.Name, "HotSpot log"})
}
