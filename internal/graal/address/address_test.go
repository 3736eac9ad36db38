package address

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"bgvfs/internal/graal/asm"
	"bgvfs/internal/graal/cfg"
	"bgvfs/internal/graal/ir"
	"bgvfs/testdata"
)

func TestParseTakesWhatProfilersPrint(t *testing.T) {
	for _, name := range []string{"7fbeb2ccdda8", "0x7fbeb2ccdda8", "00007FBEB2CCDDA8", "0X000000007fbeb2ccdda8"} {
		number, ok := Parse(name)
		testdata.Same(t, name, ok && number == 0x7fbeb2ccdda8, true)
	}
	for _, name := range []string{"", "0x", "-1", "+1", "1_0", "0x0x1", "info", "10000000000000000"} {
		_, ok := Parse(name)
		testdata.Same(t, name, ok, false)
	}
}

// If a pass has removed an operation, the remaining operations of that name must not be paired.
func TestTracePairsOnlyEqualCounts(t *testing.T) {
	nodes := []node{{id: 1, variable: "v1"}, {id: 2, variable: "v2"}, {id: 3, variable: "v3"}, {id: 4, emission: ir.EmissionOf("org.graalvm.compiler.nodes.memory.WriteNode")}}
	first := []cfg.Operation{{Name: "ADD", Result: "v1|DWORD"}, {Name: "ADD", Result: "v2|DWORD"}, {Name: "SUB", Result: "v3|DWORD"}, {Name: "MOV"}}
	final := []cfg.Operation{{Name: "ADD", Result: "rax"}, {Name: "MOVE", Result: "rbx"}, {Name: "SUB", Result: "rbx"}, {Name: "MOV"}}
	want := []*node{nil, nil, &nodes[2], &nodes[3]}
	testdata.Same(t, "the nodes are the wanted ones", slices.Equal(trace(final, first, nodes), want), true)
}

// Graal writes the state of a call for the VM, apart from the positions of the nodes. So the stack
// that tracing finds for a call must be the stack of that state. BGVFS_CFG names a run's folder.
func TestCallsAreTracedToTheirStates(t *testing.T) {
	folder := os.Getenv("BGVFS_CFG")
	if folder == "" {
		testdata.Tool(t, "xz")
		folder = t.TempDir()
		testdata.Must(t, exec.Command("tar", "-xJf", testdata.Path("why.tar.xz"), "-C", folder).Run())
	}
	paths, err := filepath.Glob(filepath.Join(folder, "*.cfg"))
	testdata.Must(t, err)
	calls := 0
	for _, path := range paths {
		content := testdata.Read(t, path)
		for _, c := range cfg.Scan(bytes.NewReader(content)) {
			c.File = bytes.NewReader(content)
			// Higher dump levels start with such a pass, which has no nodes.
			c.Passes = slices.Insert(c.Passes, 0, cfg.Section{Title: "After LIRGeneration"})
			if c.Bytes > 0 {
				calls += checkCalls(t, c)
			}
		}
	}
	t.Logf("%d calls in %d files", calls, len(paths))
	testdata.Same(t, "some call was traced", calls > 0, true)
}

func checkCalls(t *testing.T, c *cfg.Compilation) (calls int) {
	code, err := c.Code()
	testdata.Must(t, err)
	listing, err := asm.Of(c, nil, nil)
	testdata.Must(t, err)
	for in := range listing.All() {
		operations, current := operationsAround(code, in)
		if in.Stack == nil || current < 0 || !isJavaCall(operations[current]) {
			continue
		}
		found, err := sourceInNodes(c, in.Block.ID, operations, current)
		testdata.Must(t, err)
		if found.node == nil || found.doubt != "" {
			continue
		}
		calls++
		if !slices.Equal(found.stack, in.Stack) {
			t.Errorf("%s at %#x: traced to %v, but the state is %v", c.Title, in.Offset, found.stack, in.Stack)
		}
	}
	return calls
}
