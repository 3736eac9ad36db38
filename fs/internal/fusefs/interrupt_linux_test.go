package fusefs

import (
	"context"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"bgvfs/cache"
	"bgvfs/fs/internal/tree"
	"bgvfs/testdata"
)

// gate is a load that goes on until it is opened or stopped.
type gate struct {
	table            *cache.Table[int, []byte]
	started, stopped chan struct{} // one value for each load
	open             chan struct{}
}

func (g *gate) pass(ctx context.Context) ([]byte, error) {
	return g.table.GetContext(ctx, 0, func(ctx context.Context) ([]byte, int, error) {
		g.started <- struct{}{}
		select {
		case <-g.open:
			return []byte("done\n"), 5, nil
		case <-ctx.Done():
			g.stopped <- struct{}{}
			return nil, 0, ctx.Err()
		}
	})
}

// gatedDir is an empty directory behind a gate.
type gatedDir struct {
	tree.Fixed
	*gate
}

func (d gatedDir) At(ctx context.Context, position int) (tree.Entry, error) {
	if _, err := d.pass(ctx); err != nil {
		return tree.Entry{}, err
	}
	return d.Fixed.At(ctx, position)
}

func (d gatedDir) Lookup(ctx context.Context, _ string) (tree.Entry, error) {
	return d.At(ctx, 0)
}

type gatedSearch struct{ gatedDir }

func (s gatedSearch) Snapshot() tree.Dir { return s.gatedDir }

// gatedRead has a size, and bytes behind a gate.
type gatedRead struct {
	tree.Content
	*gate
}

func (r gatedRead) ReadAt(ctx context.Context, p []byte, offset int64) (int, error) {
	if _, err := r.pass(ctx); err != nil {
		return 0, err
	}
	return r.Content.ReadAt(ctx, p, offset)
}

func newGate() *gate {
	return &gate{
		table:   cache.NewTable[int, []byte](cache.New(1 << 20)),
		started: make(chan struct{}, 99), stopped: make(chan struct{}, 99), open: make(chan struct{}),
	}
}

// tree returns a tree in which everything waits for the gate.
func (g *gate) tree() tree.Dir {
	slow := tree.Rendered(g.pass)
	return tree.Fixed{
		{Name: "file", File: slow, Costly: true},
		{Name: "twin", File: slow, Costly: true},
		{Name: "sized", Dir: tree.Fixed{{Name: "file", File: slow}}},
		{Name: "dir", Dir: gatedDir{gate: g}},
		{Name: "search", Dir: gatedSearch{gatedDir{gate: g}}, Changing: true},
		{Name: "read", File: func(context.Context) (tree.Content, error) { return gatedRead{tree.Bytes("done\n"), g}, nil }},
	}
}

func mountGate(t *testing.T, needsOpen bool) (point string, g *gate) {
	t.Helper()
	g = newGate()
	return mountTree(t, g.tree(), needsOpen), g
}

// slowRequests are the ways to wait for the gate in its tree.
var slowRequests = []struct{ request, command, path string }{
	{"lookup of a file", "cat", "file"},
	{"lookup in a directory", "cat", "dir/any"},
	{"read", "cat", "read"},
	{"readdir", "ls", "dir"},
	{"sizes in readdirplus", "ls", "sized"},
	{"snapshot", "ls", "search"},
}

func TestAKilledReaderExitsAndItsWorkStops(t *testing.T) {
	inEachKindOfMount(t, func(t *testing.T, needsOpen bool) {
		for _, c := range slowRequests {
			t.Run(c.request, func(t *testing.T) {
				point, g := mountGate(t, needsOpen)
				r := start(t, c.command, filepath.Join(point, c.path))
				await(t, g.started, "the load starts")
				testdata.Must(t, r.Process.Signal(syscall.SIGTERM))
				r.wantOutput(t, "")
				await(t, g.stopped, "the load stops")
			})
		}
	})
}

func TestAnInterruptedReadLeavesTheFileWhole(t *testing.T) {
	inEachKindOfMount(t, func(t *testing.T, needsOpen bool) {
		point, g := mountGate(t, needsOpen)
		first := start(t, "cat", point+"/read")
		await(t, g.started, "the load starts")
		testdata.Must(t, first.Process.Signal(syscall.SIGINT))
		first.wantOutput(t, "")
		close(g.open)
		start(t, "cat", point+"/read").wantOutput(t, "done\n")
	})
}

func TestAnotherReaderOutlivesAKilledOne(t *testing.T) {
	for _, name := range []string{"file", "twin"} {
		t.Run(name, func(t *testing.T) {
			point, g := mountGate(t, false)
			first := start(t, "cat", filepath.Join(point, "file"))
			await(t, g.started, "the load starts")
			second := start(t, "cat", filepath.Join(point, name))
			time.Sleep(5 * recheck) // for it to arrive; if it is late, less is tested
			testdata.Must(t, first.Process.Kill())
			first.wantOutput(t, "")
			close(g.open)
			second.wantOutput(t, "done\n")
		})
	}
}

// handling opens a file once, with no retry, and has handlers for signals.
const handling = `$SIG{INT} = $SIG{URG} = $SIG{CHLD} = $SIG{WINCH} = sub {};
	print open(F, "<", $ARGV[0]) ? <F> : $!{EINTR} ? "interrupted" : $!`

func TestOnlySomeHandledSignalsInterrupt(t *testing.T) {
	signalled := func(t *testing.T) (*process, *gate) {
		point, g := mountGate(t, false)
		r := start(t, "perl", "-e", handling, filepath.Join(point, "file"))
		await(t, g.started, "the load starts")
		for _, harmless := range []syscall.Signal{syscall.SIGURG, syscall.SIGCHLD, syscall.SIGWINCH} {
			testdata.Must(t, r.Process.Signal(harmless))
		}
		time.Sleep(5 * recheck) // for a wrong answer to be given
		return r, g
	}
	t.Run("harmless", func(t *testing.T) {
		r, g := signalled(t)
		close(g.open)
		r.wantOutput(t, "done\n")
	})
	t.Run("and then SIGINT", func(t *testing.T) {
		r, g := signalled(t)
		testdata.Must(t, r.Process.Signal(syscall.SIGINT))
		r.wantOutput(t, "interrupted")
		await(t, g.stopped, "the load stops")
	})
}

func TestAKilledWriterExitsAndTheEncodingGoesOn(t *testing.T) {
	const write = `open(F, ">", $ARGV[0]) or die $!; syswrite(F, "drop dir/any\n");`
	for name, script := range map[string]string{
		"close":  write + `close(F)`,
		"rename": `$name = $ARGV[0]; $ARGV[0] .= "~";` + write + `close(F); rename($ARGV[0], $name)`,
		"exit":   write + `kill("TERM", $$); sleep`,
	} {
		t.Run(name, func(t *testing.T) {
			g := newGate()
			out := t.TempDir()
			dir, _ := mountInbox(t, out, g.tree())
			writer := start(t, "perl", "-e", script, dir+"/x.bgv.edits")
			await(t, g.started, "the encoding starts")
			_ = writer.Process.Signal(syscall.SIGTERM) // One writer has sent it to itself.
			writer.wantOutput(t, "")
			close(g.open)
			eventually(t, "the encoding ends", func() bool { return lstat(out+"/x.bgv.edits.rejected") == nil })
		})
	}
}

func TestAKilledProcessDoesNotWaitForAnothersEncoding(t *testing.T) {
	for _, command := range [][]string{{"cat"}, {"rm"}, {"truncate", "-s0"}} {
		t.Run(command[0], func(t *testing.T) {
			g := newGate()
			dir, _ := mountInbox(t, t.TempDir(), g.tree())
			path := dir + "/x.bgv.edits"
			writer := start(t, "sh", "-c", `echo drop dir/any > "$0"`, path)
			await(t, g.started, "the encoding starts")
			other := start(t, command[0], append(command[1:], path)...)
			time.Sleep(5 * recheck) // for it to arrive; if it is late, less is tested
			testdata.Must(t, other.Process.Kill())
			other.wantOutput(t, "")
			close(g.open)
			await(t, writer.exited, "the writer exits")
			testdata.Same(t, "the file", string(testdata.Read(t, path)), "drop dir/any\n")
		})
	}
}
