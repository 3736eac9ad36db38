// Package graaltest gives the tests of the analyses their graphs. [Parse] builds a graph from
// nodes in JSON, [Load] and [Groups] read real dumps, and [Odd] makes random malformed graphs.
// [Rows] and [Want] compare the rows of a rendered file with those expected.
package graaltest

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"bgvfs/codec/bgv"
	"bgvfs/testdata"
)

// Parse returns a graph of nodes that are written as for the inbox.
func Parse(t testing.TB, nodes ...string) *bgv.Graph {
	t.Helper()
	text := `{"format": "bgv", "graphs": [{"nodes": [` + strings.Join(nodes, ",") + `]}]}`
	var dump bytes.Buffer
	if err := bgv.FromJSON(&dump, func() (io.Reader, error) { return strings.NewReader(text), nil }, bgv.Version{}); err != nil {
		t.Fatal(err)
	}
	graphs, _ := decode(&dump)
	return graphs[0]
}

// Load returns the whole graphs of a dump, in order.
func Load(t testing.TB, path string) []*bgv.Graph {
	t.Helper()
	graphs, _ := decode(open(t, path))
	return graphs
}

// Groups returns the whole graphs of a dump by innermost group.
func Groups(t testing.TB, path string) [][]*bgv.Graph {
	t.Helper()
	_, groups := decode(open(t, path))
	return groups
}

// Corpus returns the paths of the real compilers' dumps in the corpus.
func Corpus(t testing.TB) (paths []string) {
	t.Helper()
	for _, pattern := range []string{"igv/*.bgv*", "openjdk/*.bgv", "seafoam/*/*.bgv.gz", "seafoam/*/*/*.bgv.gz"} {
		paths = append(paths, testdata.Corpus(t, "bgv/"+pattern)...)
	}
	return paths
}

func open(t testing.TB, path string) io.Reader {
	t.Helper()
	file := bytes.NewReader(testdata.Read(t, path))
	if !strings.HasSuffix(path, ".gz") {
		return file
	}
	r, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func decode(r io.Reader) (graphs []*bgv.Graph, groups [][]*bgv.Graph) {
	groups, open := [][]*bgv.Graph{nil}, []int{0}
	for decoder := bgv.NewDecoder(r); ; {
		switch record, err := decoder.Next(); {
		case err != nil:
			return graphs, slices.DeleteFunc(groups, func(g []*bgv.Graph) bool { return g == nil })
		case record.Group != nil:
			open, groups = append(open[:record.Depth+1], len(groups)), append(groups, nil)
		case record.Graph != nil:
			graphs, groups[open[record.Depth]] = append(graphs, record.Graph), append(groups[open[record.Depth]], record.Graph)
		}
	}
}

// Rows returns the lines whose first field is one of kinds, with " | " for tabs.
func Rows(text []byte, kinds ...string) (rows []string) {
	for line := range strings.Lines(string(text)) {
		if fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t"); len(kinds) == 0 || slices.Contains(kinds, fields[0]) {
			rows = append(rows, strings.Join(fields, " | "))
		}
	}
	return rows
}

// Want fails the test unless the rows are as given.
func Want(t testing.TB, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

// Many returns count nodes from a format in which %[1]d is the id, and %[2]d the next.
func Many(first, count int, format string) []string {
	nodes := make([]string, count)
	for i := range nodes {
		nodes[i] = fmt.Sprintf(`{"id": %[1]d, `+format+`}`, first+i, first+i+1)
	}
	return nodes
}

// Odd returns a small graph that no compiler would write: the classes, ports and
// keys that the analyses know, joined at random, with cycles, missing nodes,
// repeated ids, overlapping blocks and awkward values.
func Odd(t testing.TB, r *rand.Rand) *bgv.Graph {
	t.Helper()
	pick := func(choices string) string {
		all := strings.Fields(choices)
		return all[r.IntN(len(all))]
	}
	const (
		classes = `Start Begin End Merge LoopBegin LoopEnd LoopExit If ValuePhi Constant Parameter Pi Invoke MethodCallTarget ForeignCall
			NewInstance Box CommitAllocation AllocatedObject VirtualInstance FrameState Guard Deoptimize DynamicDeoptimize NullCheck a\t\"b\\N`
		ports = `values value object ends merge loopBegin callTarget arguments commit virtualObjects actionAndReason condition x\ny`
		keys  = `rawvalue stamp label state reason debugId descriptor targetMethod category trueSuccessorProbability deoptReasonAndAction
			nodeToBlock nodeSourcePosition type k\t`
		values = `null "" "-2059" "deoptimize(" "new_array(" "fixed" "phi" "a!#\u0020[[" "\"\n\t\\<&\u0000" 7 true {"double":"NaN"} {"ints":[1,2]}
			{"position":{"bci":1}} {"graph":{"nodes":[{"id":1,"class":"Sub"}]}}`
	)
	size, isTree := 1+r.IntN(14), r.IntN(5) == 0
	object := func(most int, keys string, value func() string) string {
		var members []string
		for seen := map[string]bool{}; most > 0; most-- {
			if key := pick(keys); !seen[key] {
				seen[key], members = true, append(members, `"`+key+`":`+value())
			}
		}
		return "{" + strings.Join(members, ",") + "}"
	}
	target := func() string {
		if r.IntN(3) == 0 {
			return fmt.Sprintf("[%d,null,%d]", r.IntN(size+1), r.IntN(size+1))
		}
		return fmt.Sprint(r.IntN(size + 1))
	}
	nodes := make([]string, size)
	for i := range nodes {
		inputs, props := object(r.IntN(3), ports, target), object(r.IntN(4), keys, func() string { return pick(values) })
		if isTree {
			inputs, props = "{}", `{"label": "a"}`
		}
		nodes[i] = fmt.Sprintf(`{"id":%d,"class":"%s","props":%s,"inputs":%s,"successors":%s}`, i, pick(classes), props, inputs,
			object(r.IntN(2), "next trueSuccessor falseSuccessor exceptionEdge children", target))
	}
	g := Parse(t, nodes...)
	for range r.IntN(3) {
		g.Blocks = append(g.Blocks, bgv.Block{Nodes: []int32{r.Int32N(15), r.Int32N(15), r.Int32N(15)}})
	}
	if r.IntN(4) == 0 {
		g.Nodes[r.IntN(size)].ID = r.Int32N(4) - 1
	}
	return g
}

// Cases returns the paths of the Graal dumps among the hard cases.
func Cases(t testing.TB) (paths []string) {
	t.Helper()
	for _, pattern := range []string{"*.bgv.gz", "*/*.bgv.gz", "*/*/*.bgv.gz"} {
		paths = append(paths, testdata.Cases(t, "graal/"+pattern)...)
	}
	return paths
}

// Stack returns a position from its frames, outermost first. A frame is
// "package.Class.method", and then the line of a.rb that it carries, if any.
// As in Graal's dumps, each frame also lists the guest lines of its callers.
func Stack(frames ...string) (position *bgv.Position) {
	var guests []bgv.Location
	for _, frame := range frames {
		name, guest, _ := strings.Cut(frame, " ")
		if line, err := strconv.ParseInt(guest, 10, 32); err == nil {
			guests = append([]bgv.Location{{URI: "file:/a.rb", Language: "ruby", Line: int32(line)}}, guests...)
		}
		dot := strings.LastIndexByte(name, '.')
		method := &bgv.Method{Class: &bgv.Class{Name: name[:dot]}, Name: name[dot+1:], Signature: &bgv.Signature{Returns: "V"}}
		position = &bgv.Position{Method: method, BCI: 1, Locations: guests, Caller: position}
	}
	return position
}

// Placed returns a graph with a node at each position.
func Placed(positions ...*bgv.Position) *bgv.Graph {
	g := &bgv.Graph{}
	class := &bgv.NodeClass{Name: "AddNode"}
	for id, position := range positions {
		g.Nodes = append(g.Nodes, bgv.Node{ID: int32(id), Class: class, Props: bgv.Props{{Key: "nodeSourcePosition", Value: position}}})
	}
	return g
}
