package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"

	"bgvfs/testdata"
)

func TestTranscripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir:                "testdata",
		UpdateScripts:      *update,
		RequireUniqueNames: true,
		Setup:              setUpTranscript,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"needs":  forEachArgument((*transcript).need),
			"replay": forEachArgument((*transcript).replaySection),
		},
	})
}

// transcript is the state of one .txtar file.
type transcript struct {
	*sandbox
	path    string
	waiting map[string]string // the .console sections that have not been replayed
	changed map[string]string // those that -update is to rewrite
}

type transcriptKey struct{}

func setUpTranscript(env *testscript.Env) error {
	t := env.T().(testing.TB)
	tr := &transcript{
		sandbox: newSandbox(t, env.WorkDir),
		path:    filepath.Join("testdata", filepath.Base(t.Name())+".txtar"),
		waiting: map[string]string{},
		changed: map[string]string{},
	}
	env.Vars = append(env.Vars, tr.env...)
	env.Values[transcriptKey{}] = tr
	env.Defer(tr.finish)
	env.Defer(tr.sweep)

	// Sessions are no input, and would show in the listings of the working directory.
	sessions, err := filepath.Glob(filepath.Join(env.WorkDir, "*.console"))
	for _, path := range sessions {
		tr.waiting[filepath.Base(path)] = string(testdata.Read(t, path))
		testdata.Must(t, os.Remove(path))
	}
	return err
}

func forEachArgument(run func(*transcript, string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated || len(args) == 0 {
			ts.Fatalf("this command takes arguments, and no !")
		}
		for _, arg := range args {
			run(ts.Value(transcriptKey{}).(*transcript), arg)
		}
	}
}

func (tr *transcript) replaySection(name string) {
	session := tr.waiting[name]
	delete(tr.waiting, name)
	fresh := tr.replay(tr.path+": "+name, session, inFull)
	if *update && fresh != session {
		tr.changed[name] = fresh
	}
}

func (tr *transcript) finish() {
	if len(tr.waiting) > 0 && !tr.t.Skipped() && !tr.t.Failed() {
		tr.t.Errorf("%s has a session that it never replays", tr.path)
	}
	if len(tr.changed) == 0 {
		return
	}
	archive, err := txtar.ParseFile(tr.path)
	testdata.Must(tr.t, err)
	for i, file := range archive.Files {
		if fresh, ok := tr.changed[file.Name]; ok {
			archive.Files[i].Data = []byte(fresh)
		}
	}
	testdata.Must(tr.t, os.WriteFile(tr.path, txtar.Format(archive), 0o666))
}
