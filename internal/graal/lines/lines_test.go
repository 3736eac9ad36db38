package lines

import (
	"bytes"
	"math"
	"regexp"
	"strings"
	"testing"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/graaltest"
	"bgvfs/internal/graal/ir"
	"bgvfs/testdata"
)

func newWriter() *writer { return &writer{layouts: map[layoutKey]*lineLayout{}} }

func (w *writer) textOf(g *bgv.Graph) string {
	w.out = w.out[:0]
	defer w.forgetStacks()
	w.graph("", ir.New(g))
	return string(w.appendStacks(w.out))
}

func TestAReusedWriterRendersAsANewOne(t *testing.T) {
	graphs := append(graaltest.Load(t, testdata.Path("shop.bgv")), graaltest.Load(t, testdata.Path("truffle.bgv.gz"))...)
	node := graaltest.Parse(t, `{"id": 1, "class": "A", "inputs": {"v": [1], "w": [1]}}`).Nodes[0]
	for _, value := range []bgv.Value{bgv.Double(0), bgv.Double(math.Copysign(0, -1)), bgv.Int(0), bgv.Ints{1}, bgv.Ints{2}, nil, nil} {
		for _, inputs := range [][][]int32{{{1}, {2, 3}}, {{1, 2}, {3}}} {
			for _, key := range []string{"a", "b"} {
				node.Props, node.Inputs = bgv.Props{{Key: key, Value: value}}, inputs
				graphs = append(graphs, &bgv.Graph{Nodes: []bgv.Node{node}})
			}
		}
	}
	for _, step := range []int{1, 2, 4} { // so that neighbours differ in one thing at a time
		reused := newWriter()
		for i := 0; i < len(graphs); i += step {
			if got, want := reused.textOf(graphs[i]), newWriter().textOf(graphs[i]); got != want {
				t.Fatalf("graph %d is\n%s\nwant\n%s", i, got, want)
			}
		}
	}
}

func TestTagsLeadThroughWholeStacks(t *testing.T) {
	tag, stacks := regexp.MustCompile(`nodeSourcePosition=[^\t]* (@\w{12})`), 0
	for _, g := range graaltest.Load(t, testdata.Path("truffle.bgv.gz")) {
		text, frames := Graph("", ir.New(g)), map[string][]string{}
		for line := range strings.Lines(string(text)) {
			if fields := strings.Split(strings.TrimSuffix(line, "\n")+"\t", "\t"); strings.HasPrefix(line, "#@") {
				frames[fields[0][1:]] = fields[1:]
			}
		}
		for _, n := range g.Nodes {
			position, ok := n.Props.Get("nodeSourcePosition").(*bgv.Position)
			if !ok {
				continue
			}
			stacks++
			for p, at := position, string(tag.FindSubmatch(AppendNode(nil, "", &n))[1]); p != nil; p, at = p.Caller, frames[at][1] {
				if frames[at] == nil || frames[at][0] != p.Text() {
					t.Fatalf("%s is %q, want %q", at, frames[at], p.Text())
				}
			}
			for guest := range position.Guests() {
				if !bytes.Contains(text, append(guest.AppendText([]byte("#guest\t")), '\n')) {
					t.Errorf("%v is missing", guest)
				}
			}
		}
	}
	if stacks == 0 {
		t.Error("the sample has no positions")
	}
}
