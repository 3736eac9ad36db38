package ubjview

import (
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"bgvfs/fs/internal/view/viewtest"
	"bgvfs/testdata"
)

func TestInfoAndRowsShowWhatDecidesAPrediction(t *testing.T) {
	const learner = `,"attributes":{"best_iteration":"0"},"objective":{"name":"count:poisson"},"learner_model_param":{"base_score":"2"}`
	for _, rounds := range []string{`"iteration_indptr":[0,2,3]`, `"gbtree_model_param":{"num_parallel_tree":"2"}`} {
		d := load(t, asJSON, strings.Replace(model(learner, stump, stump, stump), `"trees"`, rounds+`,"weight_drop":[0.5,1],"trees"`, 1))
		contains(t, viewtest.Cat(t, d, "info"),
			"base margin: ln of the base score\nbest iteration: 0\ntrees to best iteration: 2\ntree weights: 0.5 to 1.0\n")
		contains(t, viewtest.Cat(t, d, "nodes.tsv"), "cover\tround\ttree_weight\n", "\t6.0\t0\t0.5\n1\t", "\t6.0\t0\t1.0\n2\t", "\t6.0\t1\t\n")
	}
}

func TestCategoriesWithCommasCanBeToldApart(t *testing.T) {
	const names = `"cats":{"enc":[{"offsets":[0,0,0,0,4,4,4,4,5],"values":[97,44,32,98,99]}]},"trees"`
	d := load(t, asJSON, strings.Replace(model("", categoricalStump), `"trees"`, names, 1))
	contains(t, viewtest.Cat(t, d, "nodes.tsv"), "\ta\\x2c b, c\t")
	contains(t, viewtest.Cat(t, d, "nodes/0/0/label"), `f0 in {"a, b", c}`)
	contains(t, viewtest.Cat(t, d, "trees/0.dot"), `f0 in {\"a, b\", c}`)
	testdata.Same(t, "the names", viewtest.Cat(t, d, "nodes/0/0/props/categories"), "a, b\nc\n")
}

// trainScript saves a dart forest with boolean features, and prints rows with their margins at best_iteration.
const trainScript = `
import sys, numpy as np, xgboost as xgb
r = np.random.default_rng(1)
x = r.integers(0, 2, (300, 3)).astype(float)
y = (x @ [2, -2, 1] + r.normal(size=300) > 0).astype(float)
x[r.random(x.shape) < 0.2] = np.nan
data = xgb.DMatrix(x, y, feature_types=["i"] * 3)
booster = xgb.train(dict(booster="dart", rate_drop=0.5, num_parallel_tree=2, objective="binary:logistic", nthread=1), data, 5)
booster.set_attr(best_iteration="2")
booster.save_model(sys.argv[1])
for row, margin in zip(x, booster.predict(data, output_margin=True, iteration_range=(0, 3))):
    print(*row, margin)
`

func TestNodesPredictAsXGBoost(t *testing.T) {
	file := filepath.Join(t.TempDir(), "model.ubj")
	out, err := testdata.Peer(t, "XGBOOST_PYTHON", "-c", trainScript, file).Output()
	testdata.Must(t, err)
	d := loadFile(t, file)
	prop := func(tree, node int, key string) (value float64) {
		text := viewtest.Cat(t, d, fmt.Sprintf("nodes/%d/%d/props/%s", tree, node, key))
		_, err := fmt.Sscan(strings.TrimPrefix(text, "f"), &value)
		testdata.Must(t, err)
		return value
	}
	info := viewtest.Cat(t, d, "info")
	contains(t, info, "base margin: ln(p / (1 - p))", "best iteration: 2\ntrees to best iteration: 6\n")
	_, baseScore, _ := strings.Cut(info, "base score: ")
	var p float64
	_, err = fmt.Sscan(strings.TrimPrefix(baseScore, "["), &p)
	testdata.Must(t, err)
	for _, line := range strings.Split(string(out), "\n")[:40] {
		var row [3]float64
		var want float64
		_, err := fmt.Sscan(line, &row[0], &row[1], &row[2], &want)
		testdata.Must(t, err)
		margin := math.Log(p / (1 - p))
		for tree := 0; prop(tree, 0, "round") <= 2; tree++ {
			text := viewtest.Cat(t, d, fmt.Sprintf("trees/%d.txt", tree))
			node := 0
			for !strings.Contains(text, fmt.Sprintf("\t%d:leaf", node)) {
				at := func(key string) float64 { return prop(tree, node, key) }
				contains(t, text, fmt.Sprintf("%d:[f%v<%.9g] yes=%v,no=%v,missing=%v,",
					node, at("feature"), float32(at("threshold")), at("yes"), at("no"), at("missing")))
				switch value := row[int(at("feature"))]; {
				case math.IsNaN(value):
					node = int(at("missing"))
				case value < at("threshold"):
					node = int(at("yes"))
				default:
					node = int(at("no"))
				}
			}
			margin += prop(tree, node, "leaf") * prop(tree, node, "tree_weight")
		}
		if math.Abs(margin-want) > 1e-5 {
			t.Errorf("the margin of %v is %v, but XGBoost gives %v", row, margin, want)
		}
	}
}
