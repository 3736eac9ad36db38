package ubjview

import (
	"bytes"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"bgvfs/cache"
	"bgvfs/fs/internal/tree"
	"bgvfs/fs/internal/view"
	"bgvfs/fs/internal/view/viewtest"
	"bgvfs/internal/format"
	"bgvfs/testdata"
)

const roomyCache = 64 << 20

func contains(t testing.TB, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%.1000s", want, got)
		}
	}
}

var asUBJSON, asJSON = format.Named(format.UBJSON), format.Named(format.JSON)

// index does to data what the real index does to a file.
func index(f *format.Format, data []byte) (source view.Source, err error) {
	if f.Mirror != nil {
		var mirrored bytes.Buffer
		if err := f.Mirror(&mirrored, bytes.NewReader(data)); err != nil && !errors.As(err, &source.Damage) {
			return source, err
		}
		data = mirrored.Bytes()
	}
	store := testdata.NewStore(data)
	source.Path, source.Store, source.Cache = "sample", store, cache.New(roomyCache)
	source.Format = f.Name
	source.Summary, err = f.Scan(bytes.NewReader(data), store)
	return source, err
}

func open(t testing.TB, source view.Source) view.Dump {
	t.Helper()
	source.Files = view.NewFiles(source.Cache)
	d, err := Open(source)
	testdata.Must(t, err)
	return d
}

func load[T string | []byte](t testing.TB, f *format.Format, data T) view.Dump {
	t.Helper()
	source, err := index(f, []byte(data))
	testdata.Must(t, err)
	return open(t, source)
}

func loadFile(t testing.TB, path string) view.Dump {
	t.Helper()
	if filepath.Ext(path) == ".json" {
		return load(t, asJSON, testdata.Read(t, path))
	}
	return load(t, asUBJSON, testdata.Read(t, path))
}

// list also checks that each entry is found again by its name and by its slot.
func list(t testing.TB, dir tree.Dir) (entries []tree.Entry) {
	t.Helper()
	for entry, err := range tree.List(t.Context(), dir) {
		testdata.Must(t, err)
		byName, err := dir.Lookup(t.Context(), entry.Name)
		testdata.Must(t, err)
		bySlot, err := dir.At(t.Context(), entry.Slot)
		testdata.Must(t, err)
		if byName.Slot != entry.Slot || bySlot.Name != entry.Name {
			t.Fatalf("%s in slot %d is found again in slot %d, and as %s", entry.Name, entry.Slot, byName.Slot, bySlot.Name)
		}
		entries = append(entries, entry)
	}
	return entries
}

func ls(t testing.TB, d view.Dump, path string) (listed []string) {
	t.Helper()
	for _, entry := range list(t, viewtest.Find(t, d, path).Dir) {
		listed = append(listed, entry.Name)
	}
	return listed
}

// file is a file and its content, or with a final slash an empty directory.
type file struct{ Path, Content string }

func walk(t testing.TB, path string, entry tree.Entry) (files []file) {
	t.Helper()
	if entry.File != nil {
		return []file{{path, viewtest.Content(t, entry.File)}}
	}
	for _, child := range list(t, entry.Dir) {
		files = append(files, walk(t, path+"/"+child.Name, child)...)
	}
	if files == nil {
		return []file{{Path: path + "/"}}
	}
	return files
}

func walkData(t testing.TB, d view.Dump) []file {
	t.Helper()
	return walk(t, "data", viewtest.Find(t, d, "data"))
}

// checkText wants a line of text for each file under data, in order.
func checkText(t testing.TB, d view.Dump) {
	t.Helper()
	var got, want []string
	for line := range strings.Lines(viewtest.Content(t, d.Text().File)) {
		path, _, _ := strings.Cut(line, "\t")
		got = append(got, path)
	}
	for _, f := range walkData(t, d) {
		if !strings.HasSuffix(f.Path, "/") {
			want = append(want, f.Path)
		}
	}
	testdata.Same(t, "the paths in text", strings.Join(got, "\n"), strings.Join(want, "\n"))
}
