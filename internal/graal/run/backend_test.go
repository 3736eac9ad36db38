package run_test

import (
	"fmt"
	"strings"
	"testing"

	"bgvfs/internal/graal/run"
	"bgvfs/internal/graal/run/runtest"
	"bgvfs/testdata"
)

func TestCFGOfAnotherCompilationIsNotJoined(t *testing.T) {
	for _, c := range []struct {
		path             string
		id, date, leader int
		state            string
	}{
		{"/d/a.cfg.gz", 5, 10400, 0, "joined"},
		{"/d/b.cfg", 5, 10400, 0, "not read yet"},
		{"/d/a.cfg", 6, 10400, 0, "not joined: the file has no compilation"},
		{"/d/a.cfg", 5, 910400, 0, "not joined: the file was written at another time"},
		{"/d/a.cfg", 5, 10400, 8, "not joined: the file's blocks"},
	} {
		source := runtest.SourceOfJSON(t, "/d/a.bgv", `{"groups": [{"name": "5:A.f()", "props": {"date": "Thu Jan 01 00:00:10 UTC 1970"}}],
			"graphs": [{"title": "After low tier", "group": 0, "nodes": [{"id": 0, "class": "StartNode"}]}]}`)
		file := runtest.File(c.path, run.CFG, fmt.Sprintf("begin_compilation\n  name \"HotSpotCompilation-%d[A.f()]\"\n  date %d\nend_compilation\n"+
			"begin_cfg\n  begin_block\n    name \"B0\"\n    begin_IR\n      HIR\nf <@~|@floating>@ <|@\ntid i9 <|@\nf <@#|@fixed>@ <|@\ntid v%d <|@\nend_cfg\n"+
			"begin_nmethod\n  HexCode 0 90c3  <||@\nend_nmethod\n", c.id, c.date, c.leader))
		compilation := runtest.Of(t, []*run.Source{source}, file).Compilations[0]
		testdata.Same(t, "state before it is needed", file.State(), "not read yet")
		size, err := compilation.CodeBytes(t.Context())
		testdata.Must(t, err)
		if !strings.HasPrefix(file.State(), c.state) || (size == 2) != (c.state == "joined") {
			t.Errorf("%+v: the state is %q, and the size is %d", c, file.State(), size)
		}
	}
}
