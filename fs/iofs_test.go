package fs_test

import (
	"errors"
	iofs "io/fs"
	"log"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"bgvfs/fs"
	"bgvfs/testdata"
)

func openSample(t *testing.T, name string) *fs.Dumps {
	t.Helper()
	dumps, err := fs.Open(t.Context(), testdata.Path(name), fs.Options{Index: t.TempDir(), CacheSize: 64 << 20})
	testdata.Must(t, err)
	t.Cleanup(func() { testdata.Must(t, dumps.Close()) })
	return dumps
}

func TestFSPassesFSTest(t *testing.T) {
	for _, name := range []string{"kinds.bgv", "model.ubj", "run.mix"} {
		t.Run(name, func(t *testing.T) {
			files := openSample(t, "frozen/"+name).FS()
			testdata.Must(t, fstest.TestFS(files, "dumps/"+name+"/info", "text", "search"))
		})
	}
}

func TestFSFindsUnlistedFilesAndLinks(t *testing.T) {
	dumps := openSample(t, "shop.bgv")
	files := dumps.FS()
	for _, name := range []string{"3/graph.txt", "3/nodes/4/edges", "3/../timeline.tsv"} {
		var want strings.Builder
		testdata.Must(t, dumps.Cat(&want, name))
		got, err := iofs.ReadFile(files, "dumps/shop.bgv/"+name)
		if !iofs.ValidPath(name) {
			testdata.Same(t, name+" is invalid", errors.Is(err, iofs.ErrInvalid), true)
			continue
		}
		testdata.Must(t, err)
		testdata.Same(t, name, string(got), want.String())
	}
	target, err := iofs.ReadLink(files, "text")
	testdata.Must(t, err)
	testdata.Same(t, "the target of text", target, ".text")
	if _, err := iofs.ReadLink(files, "dumps"); !errors.Is(err, iofs.ErrInvalid) {
		t.Errorf("a directory read as a link: %v", err)
	}
	if _, err := files.Open("dumps/shop.bgv/9999"); !errors.Is(err, iofs.ErrNotExist) {
		t.Errorf("a graph that is not there: %v", err)
	}
}

// TestMain keeps the examples' indexes out of the user's cache.
func TestMain(m *testing.M) {
	caches, err := os.MkdirTemp("", "bgvfs-test-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(caches)
	os.Setenv("XDG_CACHE_HOME", caches)
	m.Run()
}
