package ubjview

import (
	"fmt"
	"strings"
	"testing"

	"bgvfs/cache"
	"bgvfs/fs/internal/view"
	"bgvfs/fs/internal/view/viewtest"
	"bgvfs/internal/text/plain"
	"bgvfs/internal/xgboost"
	"bgvfs/testdata"
)

func TestRowsOfSeveralPieces(t *testing.T) {
	trees := make([]string, 12_000)
	for n := range trees {
		trees[n] = []string{stump, vectorStump, categoricalStump}[n%3] + fmt.Sprintf(`,"sum_hessian":[%d,4,6]`, n)
	}
	source, err := index(asJSON, []byte(model(`,"feature_names":["a\t`+strings.Repeat("b", 990)+`"]`, trees...)))
	testdata.Must(t, err)
	source.Cache = cache.New(1 << 20) // so that pieces are rendered again after the size is known
	d := open(t, source)
	m, err := d.(view.ModelHolder).Model()
	testdata.Must(t, err)
	want := []byte(strings.Join(xgboost.Columns, "\t") + "\n")
	for n := range trees {
		nodes, err := m.Nodes(n)
		testdata.Must(t, err)
		for _, node := range nodes {
			for c := range xgboost.Columns {
				want = append(plain.AppendEscaped(want, node.Field(xgboost.Column(c))), '\t')
			}
			want[len(want)-1] = '\n'
		}
	}
	if len(want) < 5*rowsPerPiece {
		t.Fatalf("%d bytes are too few pieces", len(want))
	}
	if got := viewtest.Cat(t, d, "nodes.tsv"); got != string(want) {
		t.Errorf("nodes.tsv (%d bytes) is not the rows of its trees (%d bytes)", len(got), len(want))
	}
}
