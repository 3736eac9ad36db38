package xgboost

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"
	"testing"

	"bgvfs/cache"
	"bgvfs/codec/ubjson"
	"bgvfs/testdata"
)

func fixture(t testing.TB, name string) []byte {
	t.Helper()
	return testdata.Read(t, testdata.Path("xgboost/"+name))
}

func read(t testing.TB, encoded []byte) *Model {
	t.Helper()
	store := testdata.NewStore(encoded)
	summary, err := ubjson.Scan(bytes.NewReader(encoded), store)
	testdata.Must(t, err)
	m, err := Read(ubjson.NewDocument(store, summary, cache.New(8<<20)))
	testdata.Must(t, err)
	return m
}

func readJSON(t *testing.T, text string) *Model {
	t.Helper()
	var encoded bytes.Buffer
	testdata.Must(t, ubjson.MirrorJSON(&encoded, strings.NewReader(text)))
	return read(t, encoded.Bytes())
}

var forests = []string{"binary", "categorical", "dart", "multiclass", "vector"}

// The fixtures named importance.json hold what XGBoost's get_score returned.
func TestSplitsAgreeWithXGBoost(t *testing.T) {
	for _, name := range forests {
		var scores struct{ Weight map[string]float64 }
		testdata.Must(t, json.Unmarshal(fixture(t, name+".importance.json"), &scores))
		m := read(t, fixture(t, name+".ubj"))
		splits := map[string]float64{}
		for n := range m.Trees {
			testdata.Must(t, m.VisitNodes(n, func(node *Node) {
				if !node.IsLeaf() {
					splits[node.Feature]++
				}
			}))
		}
		testdata.Same(t, "the splits of "+name, splits, scores.Weight)
	}
}

const stump = `{"left_children":[1,-1,-1],"right_children":[2,-1,-1],"split_indices":[0,0,0],
	"split_conditions":[0.5,-1,1],"default_left":[1,0,0],"tree_param":{"size_leaf_vector":"1"}}`

func TestEveryLayoutGivesTheSameModel(t *testing.T) {
	const trees = `"trees":[` + stump + `],"tree_info":[0]`
	const flat = `{"learner":{"gradient_booster":{"model":{"weight_drop":[0.25],` + trees + `}}}}`
	const nested = `{"learner":{"gradient_booster":{"weight_drop":[0.25],"gbtree":{"model":{` + trees + `}}}}}`
	for _, text := range []string{flat, nested, `{"Model":` + flat + `}`, `{"Model":` + nested + `}`} {
		m := readJSON(t, text)
		testdata.Same(t, "whether it is pickled", m.Parts.IsPickled(), strings.HasPrefix(text, `{"Model"`))
		testdata.Same(t, "the weights", m.treeWeights, []float32{0.25})
		dump, err := m.Text(0)
		testdata.Must(t, err)
		testdata.Same(t, "the tree", string(dump), "0:[f0<0.5] yes=1,no=2,missing=1\n\t1:leaf=-1\n\t2:leaf=1\n")
	}
}

func TestMalformedTreesNameTheirFault(t *testing.T) {
	for _, c := range []struct{ old, edited, fault string }{
		{"[1,-1,-1]", "[7,-1,-1]", "node 0 has child 7, but there are 3 nodes"},
		{"[1,-1,-1]", "[0,-1,-1]", "node 0 has child 0, which is already in the tree"},
		{"[1,-1,-1]", "[1.5,-1,-1]", "left_children[0] is not an integer"},
		{"[0.5,-1,1]", "[0.5]", "split_conditions has 1 values for 3 nodes"},
		{"size_leaf_vector", "size", "it is incomplete"},
	} {
		tree := strings.Replace(stump, c.old, c.edited, 1)
		_, err := readJSON(t, `{"learner":{"gradient_booster":{"model":{"trees":[`+tree+`]}}}}`).Nodes(0)
		testdata.WantError(t, err, "tree 0: "+c.fault)
		testdata.Same(t, "whether it is malformed", IsMalformed(err), true)
	}
}

// appendRowByFields is the plain form of Node.AppendRow, for names that need no escaping.
func appendRowByFields(n *Node, dst []byte) []byte {
	for c := range ColumnTreeWeight + 1 {
		for i := range n.Count(c) {
			if i > 0 {
				dst = append(dst, listSeparator...)
			}
			dst = n.AppendValue(dst, c, i)
		}
		dst = append(dst, '\t')
	}
	return append(dst[:len(dst)-1], '\n')
}

func TestRowIsItsFields(t *testing.T) {
	for _, name := range forests {
		testdata.Must(t, read(t, fixture(t, name+".ubj")).VisitNodes(0, func(n *Node) {
			testdata.Same(t, name+" node "+strconv.Itoa(n.ID), string(n.AppendRow(nil)), string(appendRowByFields(n, nil)))
		}))
	}
}

func BenchmarkRow(b *testing.B) {
	nodes, err := read(b, fixture(b, "binary.ubj")).Nodes(0)
	testdata.Must(b, err)
	for name, appendRow := range map[string]func(*Node, []byte) []byte{"spelt out": (*Node).AppendRow, "by fields": appendRowByFields} {
		b.Run(name, func(b *testing.B) {
			var row []byte
			for b.Loop() {
				for i := range nodes {
					row = appendRow(&nodes[i], row[:0])
				}
			}
		})
	}
}

func TestIntIsDecimal(t *testing.T) {
	for _, n := range []int{-1, 0, 9, 10, 99, 100, 987, 1000, 9876, 10000} {
		testdata.Same(t, "the digits", string(appendInt(nil, n)), strconv.Itoa(n))
	}
}

func BenchmarkInt(b *testing.B) {
	byStrconv := func(dst []byte, n int) []byte { return strconv.AppendInt(dst, int64(n), 10) }
	for name, appendOne := range map[string]func([]byte, int) []byte{"own": appendInt, "strconv": byStrconv} {
		b.Run(name, func(b *testing.B) {
			var text []byte
			for n := 0; b.Loop(); n++ {
				text = appendOne(text[:0], n%4096)
			}
		})
	}
}
