package bgvview

import (
	"bytes"
	"compress/gzip"
	"io"
	"slices"
	"strings"
	"testing"

	"bgvfs/codec/bgv"
	"bgvfs/fs/internal/view/viewtest"
	"bgvfs/internal/graal/dump"
	"bgvfs/internal/graal/graaltest"
	"bgvfs/internal/graal/ir"
	"bgvfs/testdata"
)

const callClasses = `"classes": [
	{"name": "p.j", "template": "Sg({p#nodeCount}) #{p#targetMethod}", "successors": [{"name": "Af", "list": true}]},
	{"name": "p.b", "template": "Cutoff [P = ?]"}]`

// inlining is shaped as Oracle GraalVM's dumps are: call trees lie among the IR.
const inlining = `{"groups": [], "graphs": [
	{"title": "parsed", "group": null, "nodes": [{"id": 0, "class": "ReturnNode", "inputs": {"result": 1}}, {"id": 1, "class": "ConstantNode"}]},
	{"title": "before", "props": {"graph": "call-tree[A.f]"}, ` + callClasses + `, "nodes": [
		{"id": 0, "class": "p.j",
			"props": {"targetMethod": "A.f()", "nodeCount": 2}, "successors": {"Af": [1, 2]}},
		{"id": 1, "class": "p.b", "props": {"targetMethod": "A.g"}},
		{"id": 2, "class": "p.j", "props": {"targetMethod": "A.h()", "nodeCount": 7}}]},
	{"title": "cleaned", "nodes": [{"id": 0, "class": "ReturnNode", "inputs": {"result": 1}}, {"id": 1, "class": "ConstantNode"}]},
	{"title": "after", "props": {"graph": "call-tree[A.f]"}, ` + callClasses + `, "nodes": [
		{"id": 1, "class": "p.b", "props": {"targetMethod": "A.g"}}]}]}`

func mustOpen(t *testing.T, data []byte) *Dump {
	t.Helper()
	d, err := openBytes(t, data)
	testdata.Must(t, err)
	return d
}

func TestCallTreesAmongIR(t *testing.T) {
	var data bytes.Buffer
	if err := bgv.FromJSON(&data, func() (io.Reader, error) { return strings.NewReader(inlining), nil }, bgv.Version{}); err != nil {
		t.Fatal(err)
	}
	d := mustOpen(t, data.Bytes())
	rows := func(path string, kinds ...string) []string {
		return graaltest.Rows([]byte(viewtest.Cat(t, d, path)), kinds...)
	}
	graaltest.Want(t, rows("1/summary.txt"),
		"callee | 0-j | A.f() | - | depth=0 | nodes=2",
		"callee |   1-b | A.g | - | depth=1 | state=Cutoff",
		"callee |   2-j | A.h() | - | depth=1 | state=Expanded | nodes=7")
	graaltest.Want(t, rows("1/diff.txt", "before", "removed"), "before | - | -")
	graaltest.Want(t, rows("2/diff.txt", "before", "removed", "added"), "before | 0 | parsed")
	graaltest.Want(t, rows("3/diff.txt", "before", "added"), "before | 1 | before")
	graaltest.Want(t, rows("timeline.tsv", "1", "2", "3"),
		"1 | 3 | 3 | 3 | 0 | 0 | 0 | 0 | before",
		"2 | 2 | 0 | 0 | 0 | 0 | 0 | 0 | cleaned",
		"3 | 1 | -2 | 0 | 2 | 0 | 0 | 0 | after")
	graaltest.Want(t, rows("history/1"), "0 | parsed | added | 1-Constant | Constant | -", "2 | cleaned | same | 1-Constant")
	graaltest.Want(t, rows("3/nodes/1/history.txt"), "1 | before | added | 1-b | Cutoff [P = ?] | -", "3 | after | same | 1-b")
	if dot := viewtest.Cat(t, d, "1/graph.dot"); !strings.Contains(dot, `"1 A.g\nCutoff"`) || strings.Contains(dot, "Af") {
		t.Errorf("the picture is\n%s", dot)
	}
}

// The "graph" property is Graal's own word for what it dumped, and so also
// tells a method's IR from that of a callee or a snippet.
func TestCorpusNoDiffComparesTwoKindsOfGraph(t *testing.T) {
	steppedOver := 0
	for _, path := range slices.Concat(graaltest.Corpus(t), graaltest.Cases(t)) {
		d := mustOpen(t, uncompressed(t, path))
		c, err := d.Contents()
		testdata.Must(t, err)
		for n := range c.NumGraphs() {
			after, err := d.cachedGraph(t.Context(), n)
			if err != nil {
				t.Fatal(err)
			}
			name := after.Dumped.Props.Text("graph")
			kind, err := c.Kind(t.Context(), n)
			if err != nil || kind != after.Kind() || (kind == ir.IR) != strings.HasPrefix(name, "StructuredGraph") {
				t.Errorf("%s:%d, %q, is of kind %d (%v)", path, n, name, kind, err)
			}
			earlier, err := c.Before(t.Context(), n)
			testdata.Must(t, err)
			if earlier == dump.None {
				continue
			}
			before, err := d.cachedGraph(t.Context(), earlier)
			testdata.Must(t, err)
			if before.Kind() != kind || kind == ir.IR && before.Dumped.Props.Text("graph") != name {
				t.Errorf("%s: graph %d is compared with %d", path, n, earlier)
			}
			if earlier < n-1 {
				steppedOver++
			}
		}
	}
	if steppedOver == 0 {
		t.Error("no diff stepped over a graph")
	}
}

func uncompressed(t *testing.T, path string) []byte {
	t.Helper()
	data := testdata.Read(t, path)
	if !strings.HasSuffix(path, ".gz") {
		return data
	}
	r, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	data, err = io.ReadAll(r)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestRealCallTree(t *testing.T) {
	d := mustOpen(t, uncompressed(t, testdata.Cases(t, "graal/oracle-24.0/java/exampleCatch.bgv.gz")[0]))
	graaltest.Want(t, graaltest.Rows([]byte(viewtest.Cat(t, d, "16/summary.txt"))),
		"callee | 0-j | JavaExamples.exampleCatch() | - | depth=0 | nodes=21",
		"callee |   2-e | JavaExamples.exampleThrow | JavaExamples.exampleCatch(JavaExamples.java:267) bci=0 | depth=1 | state=Generic")
}
