package inlining

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/mikelolasagasti/xz"

	"bgvfs/internal/graal/graaltest"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/graal/run/runtest"
	"bgvfs/internal/graal/summary"
	"bgvfs/testdata"
)

// fareRun returns the dumps of the sample run by their names, and its optimization log.
func fareRun(t *testing.T) (dumps map[string][]byte, log string) {
	t.Helper()
	packed, err := os.ReadFile(testdata.Path("why.tar.xz"))
	testdata.Must(t, err)
	unpacked, err := xz.NewReader(bytes.NewReader(packed), 0)
	testdata.Must(t, err)
	dumps = map[string][]byte{}
	for archive := tar.NewReader(unpacked); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return dumps, log
		}
		testdata.Must(t, err)
		data, err := io.ReadAll(archive)
		testdata.Must(t, err)
		if name, ok := strings.CutSuffix(header.Name, ".bgv"); ok {
			id, _, _ := strings.Cut(strings.TrimPrefix(name, "./HotSpotCompilation-"), "[")
			dumps[id] = data
		} else if strings.Contains(header.Name, "optimization_log/") {
			log += string(data)
		}
	}
}

func treeOf(t *testing.T, data []byte, logs ...*run.File) Tree {
	t.Helper()
	all := runtest.Of(t, []*run.Source{runtest.Source(t, "a.bgv", data)}, logs...).Compilations
	tree, err := Of(t.Context(), all[0])
	testdata.Must(t, err)
	return tree
}

func rows(tree Tree) []string { return graaltest.Rows(tree.Text()) }

func logOf(text string) *run.File { return runtest.File("1", LogKind, text) }

func TestTheDumpAloneShowsWhatWasInlined(t *testing.T) {
	dumps, _ := fareRun(t)
	graaltest.Want(t, rows(treeOf(t, dumps["46"])),
		"# "+lacksLog,
		"inlined | Fare$Single.zone() | Fare.fare(Fare.java:15) bci=1",
		"inlined | Fare$Season.zone() | Fare.fare(Fare.java:15) bci=1")
}

func TestTheLogGivesTheReasons(t *testing.T) {
	dumps, text := fareRun(t)
	log := logOf(text)
	graaltest.Want(t, graaltest.Rows(treeOf(t, dumps["54"], log).Text(), "direct"),
		"direct |           Fare.stops(int) | Fare.stops(Fare.java:24) bci=12 | node=59-Invoke | freq=0.222 | "+
			"reason=it exceeds the maximum recursive inlining depth")
	graaltest.Want(t, rows(treeOf(t, dumps["46"], log))[:1],
		"devirtualized | Fare$Ticket.zone() | Fare.fare(Fare.java:15) bci=1 | receivers=Fare$Single:0.5,Fare$Season:0.5")
	testdata.Same(t, "state", log.State(), "joined")
}

func TestALogOfAnotherRunIsNotJoined(t *testing.T) {
	dumps, text := fareRun(t)
	for conflict, other := range map[string]string{
		"the log's method is Fare.cost(Fare$Ticket, int)": strings.ReplaceAll(text, "Fare.fare(", "Fare.cost("),
		"Fare$Season.zone() is inlined only in the dump":  strings.ReplaceAll(text, "Fare$Season", "Fare$Return"),
	} {
		log := logOf(other)
		graaltest.Want(t, rows(treeOf(t, dumps["46"], log))[1:], rows(treeOf(t, dumps["46"]))[1:]...)
		testdata.Same(t, "state", log.State(), "not joined: it is of another run: in compilation 46, "+conflict)
		// A later run appends to the same file.
		testdata.Same(t, "lack", treeOf(t, dumps["46"], logOf(text+other)).Lack, "")
	}
}

func TestGuestCallsAreNamed(t *testing.T) {
	packed, err := os.ReadFile(testdata.Path("truffle.bgv.gz"))
	testdata.Must(t, err)
	unpacked, err := gzip.NewReader(bytes.NewReader(packed))
	testdata.Must(t, err)
	data, err := io.ReadAll(unpacked)
	testdata.Must(t, err)
	graaltest.Want(t, rows(treeOf(t, data)),
		"inlined | twice | - | tier=2",
		"direct | tax | guest file:/price.guest:1 | node=330-InvokeWithException | freq=1 | reason=Expanded | tier=2")
}

func TestAGuestCallIsNamedOnlyIfThatIsCertain(t *testing.T) {
	root := &guestSite{Site: &Site{}}
	f := &guestSite{Site: &Site{Callee: "f"}, parent: root}
	g := &guestSite{Site: &Site{Callee: "g"}, parent: root}
	call := &Site{Callee: "callBoundary", Call: &Call{ID: 5}}
	testdata.Same(t, "joined to one of two", join(call, "", []*guestSite{f, g}), false)
	testdata.Same(t, "callee", call.Callee, "callBoundary")
	testdata.Same(t, "joined to the only site", join(call, "", []*guestSite{g}), true)
	testdata.Same(t, "node", g.Call.ID, 5)
}

func TestReceivers(t *testing.T) {
	g := ir.New(graaltest.Parse(t,
		`{"id": 0, "class": "InvokeNode", "inputs": {"callTarget": 1}}`,
		`{"id": 1, "class": "MethodCallTargetNode", "props": {"invokeKind": "Interface", "targetMethod": "a.B.f()", "typeProfile":
			"JavaTypeProfile<nullSeen=FALSE, types=[0.700000:HotSpotType<La/C;, resolved>, 0,100000:HotSpotType<[I, resolved>], notRecorded:0.200000>"}}`))
	const receivers = "receivers=a.C:0.7,int[]:0.1,(other):0.2"
	graaltest.Want(t, graaltest.Rows(summary.Text(g), "call"), "call | 0-Invoke | a.B.f() | - | kind=Interface | "+receivers)
	graaltest.Want(t, rows(Tree{Sites: []*Site{remaining(g.Calls()[0])}}), "indirect | a.B.f() | - | node=0-Invoke | "+receivers)
}

func TestTheRemarkAsksOnlyForWhatIsMissing(t *testing.T) {
	dumps, _ := fareRun(t)
	testdata.Same(t, "with a call that remains", treeOf(t, dumps["54"]).Lack, lacksLog+" "+lacksRefusals)
	testdata.Same(t, "with a log of other compilations", treeOf(t, dumps["46"], logOf("")).Lack, notLogged)
}
