package bgvview

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"testing"

	"bgvfs/fs/internal/tree"
	"bgvfs/fs/internal/view/viewtest"
	"bgvfs/index"
	"bgvfs/internal/edit"
	"bgvfs/internal/edit/bgvedit"
	"bgvfs/testdata"
)

// These tests of bgvedit are here because they compare whole trees, which only this package makes.

// dumpedFiles returns, by path, the files that show what was dumped. It leaves out those that
// are computed from properties, such as labels and listings.
func dumpedFiles(t *testing.T, data []byte) map[string]string {
	t.Helper()
	dump, err := openBytes(t, data)
	testdata.Must(t, err)
	files := map[string]string{}
	var read func(dir tree.Dir, prefix string)
	read = func(dir tree.Dir, prefix string) {
		for position := 0; ; position++ {
			entry, err := dir.At(t.Context(), position)
			if errors.Is(err, io.EOF) {
				return
			}
			testdata.Must(t, err)
			name := path.Join(prefix, entry.Name)
			switch {
			case entry.Hidden || name == "info":
			case entry.Dir != nil:
				read(entry.Dir, name)
			case isProperty(name) || slices.Contains([]string{"info", "class", "edges", "blocks"}, entry.Name):
				files[name] = viewtest.Content(t, entry.File)
			}
		}
	}
	read(dump.Dir(), "")
	return files
}

func isProperty(name string) bool { return path.Base(path.Dir(name)) == "props" }

func applyEdits(data []byte, edits ...edit.Edit) ([]byte, error) {
	var out bytes.Buffer
	_, err := bgvedit.Apply(&out, func() (io.Reader, error) { return index.Decompress(bytes.NewReader(data)) }, edits, bgvedit.Options{Unmasked: true})
	return out.Bytes(), err
}

func TestRandomEditsChangeOnlyWhatTheyName(t *testing.T) {
	for _, sample := range []string{"frozen/kinds.bgv", "truffle.bgv.gz"} {
		plain, err := index.Decompress(bytes.NewReader(testdata.Read(t, testdata.Path(sample))))
		testdata.Must(t, err)
		data, err := io.ReadAll(plain)
		testdata.Must(t, err)
		before := dumpedFiles(t, data)
		// A dropped key that repeats renames its twin, and an AST node is named after nodeClassName.
		properties := slices.DeleteFunc(slices.Sorted(maps.Keys(before)), func(name string) bool {
			return !isProperty(name) || strings.Contains(name, "twice") || path.Base(name) == "nodeClassName"
		})
		for seed := range uint64(4) {
			random := rand.New(rand.NewPCG(seed, 0))
			want := maps.Clone(before)
			var edits []edit.Edit
			for range 30 {
				name := properties[random.IntN(len(properties))]
				e := edit.Edit{Verb: edit.Set, Value: strings.TrimSuffix(before[name], "\n")}
				switch choice := random.IntN(4); {
				case choice == 0:
					e.Verb = edit.Drop
				case choice == 1:
					name, e.Value = path.Dir(name)+"/a%20note%2F", " look here"
				case e.Value == "true":
					e.Value = "false"
				case strings.Trim(e.Value, "-0123456789") == "":
					e.Value = "12345"
				}
				want[name] = e.Value + "\n"
				if e.Verb == edit.Drop {
					delete(want, name)
				}
				e.Path, e.Where = strings.Split(name, "/"), name
				edits = append(edits, e)
			}
			edited, err := applyEdits(data, edits...)
			testdata.Must(t, err)
			got := dumpedFiles(t, edited)
			testdata.Same(t, "the number of files", len(got), len(want))
			for name, content := range want {
				if got[name] != content {
					t.Fatalf("%s, seed %d: %s holds %q, want %q", sample, seed, name, got[name], content)
				}
			}
		}
	}
}
