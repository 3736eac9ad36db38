package run

import (
	"fmt"
	"testing"
	"time"

	"bgvfs/internal/graal/ir"
	"bgvfs/testdata"
)

func TestFlagsThatNameTheOutputAreLeftOut(t *testing.T) {
	flags := []string{"-Dgraal.Dump=:2", "-Dgraal.DumpPath=a", "-Djdk.graal.DumpPath=a", "-XX:LogFile=a.log", "-Dpolyglot.log.file=a", "-Xbatch", "-Xmx1g"}
	testdata.Same(t, "flags", flagsLacking(flags, []string{"-Xmx1g"}), []string{"-Dgraal.Dump=:2", "-Xbatch"})
}

func TestFailuresOfOneCheckAreAddedUp(t *testing.T) {
	vm := &VM{}
	a := &Compilation{VM: vm, Path: "a"}
	b := &Compilation{VM: vm, Path: "b"}
	bridge := &Compilation{VM: vm, Path: "bridge", Identity: Identity{Signature: "()Object"}}
	failure := func(source string, in *Compilation, times int) FailedCheck {
		f := FailedCheck{Last: in, Compilations: 1}
		f.Source, f.Times = source, times
		f.Frames = []ir.Frame{{Method: "A.f", BCI: int32(times)}}
		return f
	}
	var got []string
	for _, c := range addUp([]FailedCheck{
		failure("A.java:3", a, 1), failure("A.java:3", a, 2), failure("", a, 1), failure("A.java:3", b, 4), failure("", b, 1),
		failure("", b, 5), failure("A.java:3", bridge, 1),
	}) {
		got = append(got, fmt.Sprint(c.Source, " ", c.Times, " ", c.Compilations, " ", c.Last.Path))
	}
	testdata.Same(t, "checks", got, []string{"A.java:3 7 2 b", " 2 2 b", " 5 1 b", "A.java:3 1 1 bridge"})
}

func TestDatesInAnyZone(t *testing.T) {
	isNear := func(dumped string, seconds int64) bool {
		return parseDate(dumped).liesBetween(time.Unix(seconds-10, 0), time.Unix(seconds+10, 0))
	}
	const inNepal = "Thu Jan 01 05:45:10 NPT 1970"
	testdata.Same(t, "the same moment", isNear(inNepal, 10), true)
	testdata.Same(t, "a minute later", isNear(inNepal, 70), false)
	testdata.Same(t, "a day later", isNear(inNepal, 86410), false)
	testdata.Same(t, "a quarter of an hour later, in UTC", isNear("Thu Jan 01 00:00:10 UTC 1970", 910), false)
	testdata.Same(t, "no date", isNear("", 910), true)
}
