package query

import (
	"slices"
	"strings"
	"testing"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/graaltest"
	"bgvfs/internal/graal/ir"
	"bgvfs/testdata"
)

func termOf(t *testing.T, text string) Term {
	t.Helper()
	term, err := Parse(text)
	testdata.Must(t, err)
	return term
}

// matcherOf takes terms with spaces between them.
func matcherOf(t *testing.T, query string) *Matcher {
	t.Helper()
	var terms []Term
	for text := range strings.FieldsSeq(query) {
		terms = append(terms, termOf(t, text))
	}
	return NewMatcher(terms)
}

func matches(m *Matcher, g *ir.Graph) (nodes []*ir.Node) {
	tester := m.In(g)
	return slices.DeleteFunc(slices.Clone(g.Nodes), func(n *ir.Node) bool { return !tester.Matches(n) })
}

// loop is "for (i = 0; i < p; i += 1) new Box(); return i", and goes round three times out of four.
var loop = []string{
	`{"id": 0, "class": "p.StartNode", "successors": {"next": 1}}`,
	`{"id": 1, "class": "p.EndNode"}`,
	`{"id": 2, "class": "p.LoopBeginNode", "inputs": {"ends": [1]}, "successors": {"next": 3}}`,
	`{"id": 3, "class": "p.IfNode", "props": {"trueSuccessorProbability": 0.75}, "inputs": {"condition": 13},
		"successors": {"trueSuccessor": 4, "falseSuccessor": 7}}`,
	`{"id": 4, "class": "p.BeginNode", "successors": {"next": 5}}`,
	`{"id": 5, "class": "p.NewInstanceNode", "props": {"instanceClass": "Box", "class": "own", "sizes": {"ints": [8, 24]}}, "successors": {"next": 6}}`,
	`{"id": 6, "class": "p.LoopEndNode", "inputs": {"loopBegin": 2}}`,
	`{"id": 7, "class": "p.LoopExitNode", "inputs": {"loopBegin": 2}, "successors": {"next": 8}}`,
	`{"id": 8, "class": "p.ReturnNode", "inputs": {"result": 12}}`,
	`{"id": 9, "class": "p.ConstantNode", "props": {"rawvalue": "0", "stamp": "i32 [0]"}}`,
	`{"id": 10, "class": "p.ConstantNode", "props": {"rawvalue": "1", "stamp": "i32 [1]"}}`,
	`{"id": 11, "class": "p.ParameterNode", "props": {"index": 0, "stamp": "i32"}}`,
	`{"id": 12, "class": "p.ValuePhiNode", "inputs": {"merge": 2, "values": [9, 14]}}`,
	`{"id": 13, "class": "p.IntegerLessThanNode", "inputs": {"x": 12, "y": 11}}`,
	`{"id": 14, "class": "p.AddNode", "inputs": {"x": 12, "y": 10}}`,
}

func TestTermsFindTheirNodes(t *testing.T) {
	g := ir.New(graaltest.Parse(t, loop...))
	for query, want := range map[string][]int32{
		"class=If":                 {3},
		"class=IfNode":             {3},
		"class=p.IfNode":           {3},
		"class~^Loop":              {2, 6, 7},
		"class~^EndNode$":          nil, // An expression is not tried on the simple name.
		"class~^Loop class!~Exit":  {2, 6},
		"prop.class=own":           {5},
		"id>=13":                   {13, 14},
		"label=Return":             {8},
		"stamp=i32":                {11},
		"stamp~i32 rawvalue!=0":    {10, 11},
		"stamp=i32%20[1]":          {10},
		"sizes=24":                 {5},
		"sizes>8 sizes<24":         {5}, // Each term may be met by another element.
		"sizes>24":                 nil,
		"any=0":                    {9, 11},
		"any=0.75":                 {3},
		"title=none class=Add":     {14}, // A term on graphs is left to PassesTitle.
		"@kind=alloc":              {5},
		"@kind~^(loop|branch)$":    {2, 3},
		"@depth=1 class~Begin|End": {2, 4, 6},
		"@depth=0 class~Exit|End":  {1, 7},
		"@freq=4 class~Begin|If":   {2, 3},
		"@freq=3 @kind=alloc":      {5},
		"@measured=no":             nil,
		"@measured=yes @kind=loop": {2},

		"@input.y.class=Constant":                        {14},
		"@input.values[0].class=Constant":                {12},
		"@input.values.1.class=Constant":                 nil,
		"@input.any.class!=ValuePhi id>12":               {13, 14},
		"@input.x.class!=ValuePhi":                       nil, // A node that lacks the input has no such neighbour.
		"@usage.result.class=Return":                     {12},
		"@usage.next.class=Start":                        nil, // A successor is no input.
		"@successor.any.class=LoopExit":                  {3},
		"@successor.trueSuccessor.@successor.next.id=5":  {3},
		strings.Repeat("@input.any.", maxSteps) + "id=9": {8, 13, 14}, // An even number of steps, round the cycle of 12 and 14.
	} {
		var got []int32
		for _, n := range matches(matcherOf(t, query), g) {
			got = append(got, n.ID)
		}
		testdata.Same(t, query, got, want)
	}
}

// The expectations are those of testdata/src/Shop.java.
func TestTheFinalCodeOfShop(t *testing.T) {
	graphs := graaltest.Load(t, testdata.Path("shop.bgv"))
	first := ir.New(graphs[0])
	last := ir.New(graphs[len(graphs)-1])
	for query, want := range map[string][2]int{
		"@kind=alloc @source~Shop.java:24":                        {1, 0}, // Escape analysis removes the Total.
		"@kind=call @input.callTarget.targetMethod~Shop.audit":    {1, 1},
		"@kind=call @input.callTarget.targetMethod~Shop.discount": {1, 0},
		"@kind=call @depth>0":                                     {1, 0},
		"@kind=loop":                                              {1, 1},
	} {
		m := matcherOf(t, query)
		testdata.Same(t, query, [2]int{len(matches(m, first)), len(matches(m, last))}, want)
	}
}

func TestTermsOnGraphsNeedNoNode(t *testing.T) {
	m := matcherOf(t, "@run=r dump~^a title!~Before @method~f @tier=2 @outcome!=failed @graph=last class=If")
	testdata.Same(t, "dumps", []bool{m.PassesDump("r", "x/a.bgv", "a.bgv"), m.PassesDump("r", "b.bgv"), m.PassesDump("s", "a.bgv")}, []bool{true, false, false})
	testdata.Same(t, "titles", []bool{m.PassesTitle("After parsing"), m.PassesTitle("Before lowering")}, []bool{true, false})
	testdata.Same(t, "graphs", []bool{m.PassesGraph(true), m.PassesGraph(false)}, []bool{true, false})
	passes := func(method, tier, outcome string) bool { return m.PassesCompilation([]string{method}, tier, outcome) }
	testdata.Same(t, "compilations",
		[]bool{passes("f", "2", "done"), passes("g", "2", "done"), passes("f", "1", "done"), passes("f", "2", "failed")},
		[]bool{true, false, false, false})
	for query, want := range map[string][2]bool{
		"title=a dump=b class=If": {false, false}, "@method=f": {true, false}, "@graph=last": {true, false}, "@outcome=done": {true, true},
	} {
		m := matcherOf(t, query)
		testdata.Same(t, query, [2]bool{m.AsksOfCompilations(), m.AsksOfRun()}, want)
	}
}

// postings are those of four graphs, of which the last is an AST.
var postings = slices.Values([]bgv.Posting{
	{Kind: bgv.PostedClass, Text: []byte("p.IfNode"), Graphs: 0b0011},
	{Kind: bgv.PostedClass, Text: []byte("p.LoopBeginNode"), Graphs: 0b0110},
	{Kind: bgv.PostedText, Text: []byte("stamp"), Graphs: 0b0011},
	{Kind: bgv.PostedText, Text: []byte("void"), Graphs: 0b0110},
	{Kind: bgv.PostedText, Text: []byte("frequency"), Graphs: 0b0101},
	{Kind: bgv.PostedFloatKey, Text: []byte("frequency"), Graphs: 0b0101},
	{Kind: bgv.PostedText, Text: []byte(ir.CodeKey), Graphs: 0b0100},
	{Kind: bgv.PostedText, Text: []byte(astClassKey), Graphs: 0b1000},
})

func TestPostingsRuleOutOnlyGraphsWithNoMatch(t *testing.T) {
	for query, want := range map[string]uint64{
		"class=If":            0b1011, // The class of an AST's node is a property, so it may be any.
		"class=If class~Loop": 0b1010,
		"@input.x.class=If":   0b1011,
		"class!=If":           0b1111,
		"label=If id=3":       0b1111,
		"stamp=void":          0b0010,
		"stamp=i64":           0,
		"any=void":            0b0110,
		"frequency>0.5":       0b0101, // Floating-point values are not posted.
		"frequency=high":      0,
		"any=0.5":             0b0101,
		"@kind=loop":          0b1110,
		"@kind=deopt":         0b1100,
	} {
		testdata.Same(t, query, matcherOf(t, query).Choose(postings)&0b1111, want)
	}
}
