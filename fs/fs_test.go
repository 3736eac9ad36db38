package fs

import (
	"os"
	"path/filepath"
	"testing"

	"bgvfs/testdata"
)

func TestZeroOptionsKeepTheIndexInTheUsersCache(t *testing.T) {
	caches := t.TempDir()
	t.Setenv("XDG_CACHE_HOME", caches)
	t.Chdir(t.TempDir())
	dumps, err := Open(t.Context(), testdata.Path("shop.bgv"), Options{})
	testdata.Must(t, err)
	defer dumps.Close()
	testdata.Same(t, "the index's parent", filepath.Dir(dumps.library.IndexLocation()), filepath.Join(caches, "bgvfs"))
	if litter, _ := os.ReadDir("."); len(litter) > 0 {
		t.Errorf("the working directory holds %v", litter)
	}
}
