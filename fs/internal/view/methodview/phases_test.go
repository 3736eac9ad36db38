package methodview

import (
	"context"
	"strings"
	"testing"

	"bgvfs/cache"
	"bgvfs/fs/internal/library"
	"bgvfs/internal/graal/listing"
	"bgvfs/internal/graal/run"
	"bgvfs/testdata"
)

// A graph takes its code from an earlier graph if the survey finds the two equal. That code
// must be what the graph itself would give.
func checkSharedCode(t *testing.T, sources []string) {
	c := cache.New(96 << 20)
	l, err := library.Open(t.Context(), library.Options{
		Sources: sources, IndexRoot: t.TempDir(), Cache: c, Progress: func(int64, int64) {}, Warn: func(string) {},
	})
	testdata.Must(t, err)
	defer l.Close()
	find := func(ctx context.Context, _ library.Scope) ([]*run.Compilation, error) {
		return run.Of(ctx, l.Sources())
	}
	x, err := place{View: New(l, find, c)}.index(t.Context())
	testdata.Must(t, err)
	shared := 0
	for _, m := range x.walk {
		for position, phase := range m.Phases {
			s, err := m.survey(t.Context(), nil)
			testdata.Must(t, err)
			if s.steps[position].Origin == position {
				continue
			}
			shared++
			got, err := m.phaseText(t.Context(), position, false)
			testdata.Must(t, err)
			g, err := phase.Load(t.Context())
			testdata.Must(t, err)
			testdata.Same(t, phase.Path(), string(got), string(listing.Text(g)))
		}
	}
	if shared == 0 {
		t.Error("no graph shares its code")
	}
	t.Logf("%d graphs share their code", shared)
}

func TestSharedCode(t *testing.T) { checkSharedCode(t, []string{testdata.Path("shop.bgv")}) }

func TestSharedCodeOfCorpus(t *testing.T) { checkSharedCode(t, testdata.Corpus(t, "bgv")) }

func TestDirName(t *testing.T) {
	long := strings.Repeat("a", 100)
	for method, want := range map[string]string{
		"java.util.HashMap.putVal": "java.util.HashMap.putVal",
		"Shop$Total.<init>":        "Shop_Total._init",
		"root total":               "root_total",
		long + "Node.execute":      long + ".execute",
		"":                         "_",
		"..":                       "_..",
		"-":                        "_-",
		"a/b":                      "a_b",
	} {
		testdata.Same(t, method, dirName(method), want)
	}
}
