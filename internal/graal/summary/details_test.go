package summary

import (
	"slices"
	"strings"
	"testing"

	"bgvfs/internal/graal/graaltest"
	"bgvfs/internal/graal/ir"
	"bgvfs/testdata"
)

// details returns the node of each row, with those details that have one of the keys.
func details(rows []string, keys ...string) (cut []string) {
	for _, r := range rows {
		fields := strings.Split(r, " | ")
		kept := []string{strings.TrimSpace(fields[1])}
		for _, field := range fields[4:] {
			if key, _, _ := strings.Cut(field, "="); slices.Contains(keys, key) {
				kept = append(kept, field)
			}
		}
		cut = append(cut, strings.Join(kept, " "))
	}
	return cut
}

func TestFrequencyAndDepth(t *testing.T) {
	g := graaltest.Load(t, testdata.Path("shop.bgv"))[14]
	graaltest.Want(t, details(rows(g, "call", "virtual", "loop", "branch"), "freq", "depth", "java"),
		"31-Invoke freq=1 depth=0", "65-VirtualInstance", "9-LoopBegin freq=5.63 depth=1", "17-If freq=5.63 depth=1", "54-If freq=4.63 depth=1")
}

func TestLoweredAllocationIsAsHotAsBefore(t *testing.T) {
	graphs := graaltest.Load(t, testdata.Path("shop.bgv"))
	// The Integer is allocated only if it is not in the cache.
	graaltest.Want(t, details(rows(graphs[len(graphs)-1], "alloc"), "freq"), "192-ForeignCall freq=1", "346-ForeignCall freq=0.5")
}

func TestCorpusSlowPathsOfEveryRelease(t *testing.T) {
	for _, path := range graaltest.Corpus(t) {
		graphs := graaltest.Load(t, path)
		for _, a := range ir.New(graphs[len(graphs)-1]).Allocations() {
			if a.Node.RuntimeCall() != "" && !(a.Node.WorkBlock().Frequency >= a.Node.Block().Frequency && a.Node.WorkBlock() != a.Node.Block()) {
				t.Errorf("%s: %s has no fast path", path, a.Node.Name())
			}
		}
	}
}

func TestCostOfAnASTNode(t *testing.T) {
	g := graaltest.Parse(t,
		`{"id": 0, "class": "A", "props": {"label": "a", "cost": "NodeCost.MEGAMORPHIC"}, "successors": {"body": 1}}`,
		`{"id": 1, "class": "B", "props": {"label": "b", "cost": "NONE"}}`)
	graaltest.Want(t, details(rows(g), "cost"), "0-A cost=MEGAMORPHIC", "1-B cost=NONE")
}

func TestGuestAndJavaSources(t *testing.T) {
	const (
		call   = "com.oracle.truffle.runtime.OptimizedDirectCallNode.call"
		target = "com.oracle.truffle.runtime.OptimizedCallTarget.callDirect"
	)
	for _, c := range []struct {
		name, source, java string
		frames             []string
	}{
		{"call", "a.rb:7", "l.Call.run", []string{"l.Root.run 3", "l.Call.run 7", call + " 20", target}},
		{"call whose callee is on an inner frame", "a.rb:7", "l.Call.run", []string{"l.Call.run 7", call, target + " 20"}},
		{"inlined callee", "a.rb:21", "l.Add.run", []string{"l.Call.run 7", call + " 20", target, "l.Root.run 20", "l.Add.run 21", "java.lang.Math.abs"}},
		{"language in Truffle's package", "a.rb:1", "com.oracle.truffle.js.Add.run", []string{"com.oracle.truffle.js.Add.run 1", "com.oracle.truffle.api.Frame.get"}},
		{"snippet", "a.rb:1", "l.New.run", []string{"l.New.run 1", "jdk.graal.AllocationSnippets.allocate", "x.Word.read"}},
	} {
		n := ir.New(graaltest.Placed(graaltest.Stack(c.frames...))).Nodes[0]
		method := n.Origin().Language.Method
		java := method.Class.Name + "." + method.Name
		if n.Source() != "ruby file:/"+c.source || java != c.java {
			t.Errorf("%s: source %q and java %q, want %q and %q", c.name, n.Source(), java, c.source, c.java)
		}
	}
	calls := rows(graaltest.Load(t, testdata.Path("truffle.bgv.gz"))[2], "call")
	graaltest.Want(t, column(calls, 4, 4), "guest file:/price.guest:1")
	graaltest.Want(t, details(calls, "java"), "330-InvokeWithException java=Guest$ApplyNode.execute(Guest.java:39) bci=22")
}

func TestGuestCallsOfEveryReleaseAreOnTheirOwnLines(t *testing.T) {
	for name, line := range map[string]string{"fib-js": "fib.js:7", "fib-ruby": "fib.rb:7", "ruby/example_simple_call": "ruby_examples.rb:37"} {
		paths := slices.Concat(testdata.Corpus(t, "bgv/seafoam/graalvm*/"+name+".bgv.gz"), testdata.Cases(t, "graal/oracle-24.0/"+name+".bgv.gz"))
		seen := 0
		for _, path := range paths {
			for i, g := range graaltest.Load(t, path) {
				for _, r := range column(rows(g, "call"), 3, 4) {
					if !strings.Contains(r, "OptimizedCallTarget.call") || !strings.Contains(r, "examples/") {
						continue
					}
					seen++
					if !strings.HasSuffix(r, line) {
						t.Errorf("%s:%d has %s, want %s", path, i, r, line)
					}
				}
			}
		}
		if seen < len(paths) {
			t.Errorf("%s: only %d calls", name, seen)
		}
	}
}

func TestEachFormOfLock(t *testing.T) {
	g := graaltest.Parse(t,
		`{"id": 0, "class": "StartNode", "successors": {"next": 1}}`,
		`{"id": 1, "class": "BeginLockScopeNode", "successors": {"next": 2}}`,
		`{"id": 2, "class": "ForeignCallNode", "props": {"descriptor": "OSR_migration_end(long)void"}, "successors": {"next": 3}}`,
		`{"id": 3, "class": "OSRMonitorEnterNode", "successors": {"next": 4}}`,
		`{"id": 4, "class": "MonitorEnterNode", "inputs": {"object": 20}, "successors": {"next": 5}}`,
		`{"id": 5, "class": "BeginLockScopeNode", "successors": {"next": 6}}`,
		`{"id": 6, "class": "ForeignCallNode", "props": {"descriptor": "monitorenter(Object,Word)void"}, "inputs": {"arguments": [21]}, "successors": {"next": 7}}`,
		`{"id": 7, "class": "ForeignCallNode", "props": {"descriptor": "slowPathMonitorEnter(Object)void"}, "inputs": {"arguments": [20]}, "successors": {"next": 8}}`,
		`{"id": 8, "class": "CommitAllocationNode", "props": {"lockIndexes": "[0, 0, 1]"}, "inputs": {"virtualObjects": [22, 23], "locks": [24]}}`,
		`{"id": 20, "class": "ParameterNode"}`, `{"id": 21, "class": "ParameterNode"}`,
		`{"id": 22, "class": "VirtualInstanceNode"}`, `{"id": 23, "class": "VirtualInstanceNode"}`, `{"id": 24, "class": "MonitorIdNode"}`)
	graaltest.Want(t, column(rows(g, "lock"), 2, 3),
		"4-MonitorEnter | 20-Parameter", "5-BeginLockScope | 21-Parameter", "7-ForeignCall | 20-Parameter", "8-CommitAllocation | 23-VirtualInstance")
}

func TestOneLockThroughEveryPhaseOfEveryRelease(t *testing.T) {
	const name = "/java/exampleSynchronized.bgv.gz"
	for _, path := range slices.Concat(testdata.Corpus(t, "bgv/seafoam/*"+name), testdata.Cases(t, "graal/*"+name)) {
		for i, g := range graaltest.Load(t, path)[2:] {
			if !slices.ContainsFunc(ir.New(g).Nodes, func(n *ir.Node) bool { return n.Is("Return") }) {
				continue
			}
			locks := column(rows(g, "lock"), 3, 4)
			if len(locks) != 1 || strings.HasPrefix(locks[0], "-") || !strings.Contains(locks[0], "JavaExamples.exampleSynchronized(") {
				t.Errorf("%s:%d locks %q", path, i+2, locks)
			}
		}
	}
}
