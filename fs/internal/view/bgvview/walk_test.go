package bgvview

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"bgvfs/codec/bgv"
	"bgvfs/fs/internal/tree"
	"bgvfs/fs/internal/view/viewtest"
	"bgvfs/internal/format"
	"bgvfs/testdata"
)

func openBytes(t testing.TB, data []byte) (*Dump, error) {
	t.Helper()
	store := testdata.NewStore(data)
	summary, err := format.Named(format.BGV).Scan(bytes.NewReader(data), store)
	if err != nil {
		return nil, err
	}
	dump, err := Open(viewtest.Source(store, summary, 8<<20))
	if err != nil {
		t.Fatal(err)
	}
	return dump.(*Dump), nil
}

// walk reads all but pictures, also what is not listed, and checks each name.
func walk(t *testing.T, dir tree.Dir, path string) {
	t.Helper()
	for position := 0; ; position++ {
		entry, err := dir.At(t.Context(), position)
		if err == io.EOF { //nolint:errorlint // one that is wrapped is a fault
			return
		}
		if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		if name := entry.Name; name == "" || name == "." || name == ".." || len(name) > 255 || strings.ContainsAny(name, "/\x00\n") {
			t.Fatalf("%s has an entry named %q", path, name)
		}
		if found, err := dir.Lookup(t.Context(), entry.Name); err != nil || found.Slot != position {
			t.Fatalf("%s/%s is in slot %d, but is found in %d (%v)", path, entry.Name, position, found.Slot, err)
		}
		if entry.Dir != nil {
			walk(t, entry.Dir, path+"/"+entry.Name)
		}
		if entry.File != nil && entry.Name != "graph.svg" {
			if err := entry.File.Copy(t.Context(), io.Discard); err != nil {
				t.Fatalf("%s/%s: %v", path, entry.Name, err)
			}
		}
	}
}

func FuzzWalk(f *testing.F) {
	f.Add(testdata.Read(f, testdata.Path("frozen/kinds.bgv")))
	f.Add(testdata.Read(f, testdata.Path("shop.bgv"))[:16000])
	f.Fuzz(func(t *testing.T, data []byte) {
		if dump, err := openBytes(t, data); err == nil {
			walk(t, dump.Dir(), "dumps")
			walk(t, dump.Text().Dir, "text")
		}
	})
}

func TestRepeatedKeysAndDanglingEdges(t *testing.T) {
	const text = `{"format":"bgv","graphs":[{"title":"","nodes":[
		{"id":5,"class":"a.B$CNode","inputs":{"x":9},"props":{"k":1,"k":2}}, {"id":2,"class":"D","inputs":{"v":[5,null,5]}}]}]}`
	var data bytes.Buffer
	if err := bgv.FromJSON(&data, func() (io.Reader, error) { return strings.NewReader(text), nil }, bgv.Version{}); err != nil {
		t.Fatal(err)
	}
	dump, err := openBytes(t, data.Bytes())
	if err != nil {
		t.Fatal(err)
	}
	walk(t, dump.Dir(), "dumps")
	for path, want := range map[string]string{
		"0/nodes/5/props/k~2":        "2\n",
		"0/nodes/2/inputs/v.2/label": "C\n",
		"0/nodes/5/edges":            "input\tx\t9\tValue\nusage\tv[0]\t2-D\tValue\nusage\tv[2]\t2-D\tValue\n",
		"0/graph.txt":                "#title\t\n2\tD\tD\tclass=D\t<v=5, null, 5\n5\tC\tC\tclass=a.B$CNode\tk=1\tk=2\t<x=9\n",
	} {
		testdata.Same(t, path, viewtest.Cat(t, dump, path), want)
	}
}
