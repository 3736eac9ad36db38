package library

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"bgvfs/codec"
	"bgvfs/internal/graal/beside"
	"bgvfs/testdata"
)

// countScans makes the scan of a retry.log give its content as the summary, and counts those scans.
func countScans(t *testing.T) *atomic.Int32 {
	var scans atomic.Int32
	original := beside.RetryLog.Scan
	t.Cleanup(func() { beside.RetryLog.Scan = original })
	beside.RetryLog.Scan = func(r io.Reader, _ codec.Sink) ([]byte, error) {
		scans.Add(1)
		content, err := io.ReadAll(r)
		if string(content) == "refused" {
			return nil, errors.New("no good")
		}
		return content, err
	}
	return &scans
}

// expectBeside checks the files beside the dumps. Each is wanted as PATH=CONTENT.
func (r rig) expectBeside(l *Library, want ...string) {
	r.Helper()
	var got []string
	for _, f := range l.FilesBeside() {
		store, summary, err := f.Open(r.Context())
		testdata.Must(r, err)
		content, err := io.ReadAll(io.NewSectionReader(store, 0, 1<<20))
		testdata.Must(r, err)
		if !bytes.Equal(content, summary) {
			r.Errorf("%s: scanned %q, but read back %q", f.Path, summary, content)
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
	countScans(t)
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

func TestFilesBesideAreFoundInArchives(t *testing.T) {
	scans := countScans(t)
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
	if len(l.Dumps()) != 2 || scans.Load() != 0 {
		t.Errorf("opening gave %d dumps and scanned %d logs, want 2 and 0", len(l.Dumps()), scans.Load())
	}
	r.expectBeside(l, "run/a.zip/d/retry.log=first", "run/b.tar.gz/d/retry.log=first")
}

func TestAFileBesideIsScannedOnceAndOnlyWhenRead(t *testing.T) {
	scans := countScans(t)
	r := newRig(t, map[string]string{"run/a.bgv": sample(t, "shop.bgv"), "run/retry.log": "text"})
	first := r.open(Options{}, "run")
	if found := len(first.FilesBeside()); found != 1 || scans.Load() != 0 {
		t.Errorf("listing found %d files and scanned %d, want 1 and 0", found, scans.Load())
	}
	r.expectBeside(first, "run/retry.log=text")
	second, err := Open(t.Context(), first.options)
	testdata.Must(t, err)
	r.expectBeside(second, "run/retry.log=text")
	testdata.Must(t, second.Close())
	if scans.Load() != 1 {
		t.Errorf("two libraries scanned the log %d times, want once", scans.Load())
	}
}

func TestARefusedFileBesideSaysWhyEachTime(t *testing.T) {
	countScans(t)
	r := newRig(t, map[string]string{"run/a.bgv": sample(t, "shop.bgv"), "run/retry.log": "refused"})
	f := r.open(Options{}, "run").FilesBeside()[0]
	for range 2 {
		if _, _, err := f.Open(t.Context()); err == nil || f.State() != "not joined: no good" {
			t.Errorf("got the error %v and the state %q", err, f.State())
		}
	}
}

func TestFilesBesideComeGrowAndGo(t *testing.T) {
	countScans(t)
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
	countScans(t)
	r := newRig(t, map[string]string{"run/a.bgv": sample(t, "shop.bgv"), "run/retry.log": "one", "run/retry.log.gz": gzipped(t, "two")})
	l := r.open(Options{Watched: true}, ".")
	r.expectBeside(l, "run/retry.log=one", "run/retry.log.gz=two")
	s := l.neighbours.shelves[shelfKey{r.path("run"), beside.RetryLog}]

	testdata.Must(t, os.Remove(r.path("run/retry.log.gz")))
	l.NoticeBeside(r.path("run/retry.log.gz"))
	r.write("run/retry.log", "three")
	l.NoticeBeside(r.path("run/retry.log"))
	r.expectBeside(l, "run/retry.log=three")
	testdata.Same(t, "scanned files", len(s.sources), 1)

	testdata.Must(t, os.RemoveAll(r.path("run")))
	l.NoticeBeside(r.path("run"))
	l.neighbours.closing.Wait()
	testdata.Same(t, "shelves", len(l.neighbours.shelves), 0)
	testdata.Same(t, "the index is closed", s.index == nil, true)

	r.write("run/retry.log", "four")
	l.NoticeBeside(r.path("run"))
	r.expectBeside(l, "run/retry.log=four")
}
