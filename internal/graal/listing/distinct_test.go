package listing

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"bgvfs/internal/graal/graaltest"
	"bgvfs/internal/graal/ir"
	"bgvfs/testdata"
)

var (
	// incidental matches the properties that do not change what a node computes. It is kept apart
	// from silentKeys, so that a key which is wrongly silenced there fails the test.
	incidental = regexp.MustCompile(`^(category|nodeSourcePosition|(unchecked|pi)Stamp|stamp|valueDescription|bci|uniqueId|callerMethod|` +
		`deopt.*|noDeoptSuccessorPosition|debugId|action|speculation|canDeopt|mayConvertToGuard|(usedAsN|n)ullCheck|` +
		`profile(Data)?|.*Probabilit(y|ies)|inlineControl|useForInlining|polymorphic|get(Reverse)?Op|foreignCalls|registerSupplier|` +
		`killedLocation.*|location(Identity|Identities)?|identity|barrierType|force.*|noAntiDependency|inputAlwaysPositive|` +
		`emitMemoryBarrier|ensureVirtual|lockIndexes|validateDeoptFrameStates|intrinsify.*|frameSlotKinds|object\(\d+\)|value\[\d+\])$`)
	// variant matches the parts of a class's name that say only where a node may stand or lead.
	variant = regexp.MustCompile(`Floating|Fixed|Optimistic|^Dynamic(Deoptimize)$|WithException|Split$|^(?:Object|Pointer|Integer)Equals$`)
	exits   = regexp.MustCompile(` -> .*`)
	hash    = regexp.MustCompile(`@[0-9a-f]+`)
)

// meaning describes what a node computes, from its class and properties alone.
func meaning(n *ir.Node) []string {
	parts := []string{"class=" + variant.ReplaceAllString(n.ShortClass(), "$1"), "width=" + width(n)}
	for _, prop := range n.Props {
		value := hash.ReplaceAllString(n.Text(prop.Key), "")
		if prop.Key == "accessStamp" {
			value = primitive.FindString(value)
		}
		if !incidental.MatchString(prop.Key) && !ir.IsBookkeeping(prop.Key) && value != "" && value != "false" {
			parts = append(parts, prop.Key+"="+value)
		}
	}
	if n.IsCall() {
		parts = append(parts, "callee="+n.Call().Target)
	}
	if n.IsStore() {
		parts = append(parts, "stored="+width(n.Input("value")))
	}
	return parts
}

var primitive = regexp.MustCompile(`^[if]\d+`)

func width(n *ir.Node) string { return primitive.FindString(n.Text("stamp")) }

// difference returns the first part of a that b gives another value. A property that only one of
// two classes has is no difference.
func difference(a, b []string, sameClass bool) string {
	for _, part := range a {
		key, _, _ := strings.Cut(part, "=")
		hasKey := slices.ContainsFunc(b, func(other string) bool { return strings.HasPrefix(other, key+"=") })
		if !slices.Contains(b, part) && (hasKey || sameClass) {
			return part
		}
	}
	return ""
}

// collisions returns the lines of a graph that read like an earlier line with another meaning.
// Operands are replaced by their widths, so that nodes need not share inputs to be compared.
func collisions(g *ir.Graph) (found []string) {
	first := map[string]*ir.Node{}
	for _, b := range Of(g).Blocks {
		for _, line := range b.Lines {
			n := line.Node
			// A condition that is written in place, and the keys of a switch, are checked in listing_test.go.
			if n.IsGuard() || n.IsSwitch() {
				continue
			}
			_, code, _ := strings.Cut(exits.ReplaceAllString(line.Code, ""), " ")
			text := reference.ReplaceAllStringFunc(code, func(operand string) string {
				id, _ := strconv.ParseInt(operand[1:], 10, 32)
				return "v:" + width(g.Node(int32(id)))
			})
			text = fmt.Sprint(text, line.More, line.Type, line.Remarks)
			other := first[text]
			if other == nil {
				first[text] = n
				continue
			}
			own, others, sameClass := meaning(n), meaning(other), n.ShortClass() == other.ShortClass()
			if part := difference(own, others, sameClass) + difference(others, own, sameClass); part != "" {
				found = append(found, fmt.Sprintf("%s and %s differ in %s, but both read %s", other.Name(), n.Name(), part, text))
			}
		}
	}
	return found
}

func TestLinesSayWhatSetsANodeApart(t *testing.T) {
	const (
		call  = `"class": "InvokeNode", "inputs": {"callTarget": %d}`
		field = `"class": "LoadFieldNode", "props": {"field": "%s"}, "inputs": {"object": 1}`
	)
	for _, c := range []struct{ node, want string }{
		{`"class": "IntegerNormalizeCompareNode", "props": {"unsigned": true}, "inputs": {"x": 1}`, "IntegerNormalizeCompare(x: v1, unsigned)"},
		{`"class": "IntegerNormalizeCompareNode", "props": {"unsigned": false}, "inputs": {"x": 1}`, "IntegerNormalizeCompare(x: v1)"},
		{`"class": "RoundNode", "props": {"mode": "DOWN", "relativeFrequency": 1}, "inputs": {"value": 1}`, "Round(value: v1, mode=DOWN)"},
		{`"class": "MembarNode", "props": {"fence": "STORE_LOAD", "barriers": 4}`, "Membar(fence=STORE_LOAD)"},
		{`"class": "MembarNode", "props": {"barriers": 4}`, "Membar(barriers=4)"},
		{`"class": "SimdCutNode", "props": {"offset": 0, "length": 4}`, "SimdCut(offset=0, length=4)"},
		{`"class": "SimdBroadcastNode", "props": {"stamp": "<i8 [0],i8 [0]>"}`, "= SimdBroadcast ; <2 x i8>"},
		{`"class": "NovelNode", "props": {"how": "v1;"}`, `Novel(how=\x761\x3b)`},
		{`"class": "FloatConvertNode", "props": {"op": "D2UI"}, "inputs": {"value": 1}`, "FloatConvert v1 (op=D2UI)"},
		{`"class": "UnboxNode", "props": {"boxingKind": "Boolean"}, "inputs": {"value": 1}`, "Unbox v1 ; boolean"},
		{`"class": "ReadNode", "props": {"extendKind": "SIGN_64", "accessStamp": "i8"}, "inputs": {"address": 1}`, "Read [v1] ; sign-extends i8"},
		{`"class": "ReadNode", "props": {"stamp": "Klass*!(compressed base: 8 shift: 0)"}, "inputs": {"address": 1}`, "= Read [v1] ; compressed Klass*"},
		{`"class": "WriteNode", "props": {"location": "INIT_LOCATION"}, "inputs": {"address": 1, "value": 2}`, "Write init [v1] <- -8 ; i64"},
		{`"class": "LeftShiftNode", "props": {"stamp": "i64"}, "inputs": {"x": 2, "y": 1}`, "= LeftShift(x: -8, y: v1) ; i64"},
		{`"class": "CommitAllocationNode", "inputs": {"virtualObjects": [3], "values": [1, 4, 4, 4, 2]}`, "= New byte[5] {v1 over 4 entries, -8}"},
		{`"class": "BlackholeNode", "inputs": {"value": 5}`, "Blackhole <null>"},
		{fmt.Sprintf(call, 6), "Invoke A.f() ; takes (char)"},
		{fmt.Sprintf(call, 8), "Invoke A.g()"},
		{fmt.Sprintf(field, "p.A.size"), "LoadField v1.size ; A.size"},
		{fmt.Sprintf(field, "p.B.size"), "LoadField v1.size"},
	} {
		g := straight(t, []string{c.node},
			`{"id": 3, "class": "VirtualArrayNode", "props": {"componentType": "byte", "length": 5}}`,
			`{"id": 4, "class": "ConstantNode", "props": {"rawvalue": "illegal", "stamp": "ILLEGAL"}}`,
			`{"id": 5, "class": "ConstantNode", "props": {"rawvalue": "null", "stamp": "a!# java.lang.String"}}`,
			`{"id": 6, "class": "MethodCallTargetNode", "props": {"targetMethod": "p.A.f(char)"}}`,
			`{"id": 7, "class": "MethodCallTargetNode", "props": {"targetMethod": "p.A.f(int)"}}`,
			`{"id": 8, "class": "MethodCallTargetNode", "props": {"targetMethod": "p.A.g(int)"}}`,
			`{"id": 9, `+fmt.Sprintf(field, "p.B.size")+`}`)
		_, rest, _ := strings.Cut(string(Text(ir.New(g))), "v100 ")
		line, _, _ := strings.Cut(rest, "\n")
		testdata.Same(t, c.node, strings.Join(strings.Fields(line), " "), c.want)
	}
}

func TestMaskedAccessesAreLoadsAndStores(t *testing.T) {
	g := ir.New(straight(t, []string{`"class": "SimdMaskedReadNode"`, `"class": "SimdMaskedWriteNode"`}))
	read, write := g.Node(100), g.Node(101)
	if !read.IsLoad() || read.IsStore() || !write.IsStore() || write.IsLoad() {
		t.Error("a masked read must be only a load, and a masked write only a store")
	}
}

func checkDistinct(t *testing.T, paths ...string) {
	t.Helper()
	for _, path := range paths {
		for i, dumped := range graaltest.Load(t, path) {
			if g := ir.New(dumped); g.Kind() == ir.IR {
				for _, collision := range collisions(g) {
					t.Errorf("%s:%d: %s", path, i, collision)
				}
			}
		}
	}
}

func TestDifferentOperationsReadDifferentlyInSamples(t *testing.T) {
	checkDistinct(t, testdata.Path("shop.bgv"), testdata.Path("truffle.bgv.gz"))
}

func TestDifferentOperationsReadDifferentlyInCorpus(t *testing.T) {
	checkDistinct(t, append(graaltest.Corpus(t), graaltest.Cases(t)...)...)
}
