package fs_test

import (
	"fmt"
	iofs "io/fs"
	"path"
	"strings"
	"testing"

	"bgvfs/fs"
	"bgvfs/testdata"
)

func openTree(t testing.TB, source string) iofs.FS {
	dumps, err := fs.Open(t.Context(), source, fs.Options{Index: t.TempDir()})
	testdata.Must(t, err)
	t.Cleanup(func() { testdata.Must(t, dumps.Close()) })
	return dumps.FS()
}

// A file in phases/ takes its text from an earlier graph if the two seem equal, and code.txt
// in dumps/ never does. Each must be the same as the other.
func TestPhasesHaveTheCodeOfTheirGraphs(t *testing.T) {
	for _, name := range []string{"shop.bgv", "shop-slow.bgv.gz"} {
		tree := openTree(t, testdata.Path(name))
		phases, err := iofs.Glob(tree, "methods/Shop.checkout/last/phases/*.txt")
		testdata.Must(t, err)
		testdata.Same(t, "phases", len(phases), 53)
		for n, phase := range phases {
			got, err := iofs.ReadFile(tree, phase)
			testdata.Must(t, err)
			want, err := iofs.ReadFile(tree, fmt.Sprintf("dumps/%s/%d/code.txt", name, n))
			testdata.Must(t, err)
			testdata.Same(t, phase, string(got), string(want))
		}
	}
}

func TestPhasesAnswerOnlyToTheirNames(t *testing.T) {
	tree := openTree(t, testdata.Path("shop.bgv"))
	for _, name := range strings.Fields("3.txt 003.txt 03-After_parsing.txt 003-After_parsing 053-x.txt 99999999999999999999-x.diff -1.txt x") {
		_, err := iofs.Stat(tree, path.Join("methods/Shop.checkout/1/phases", name))
		testdata.WantError(t, err, "not exist")
	}
}
