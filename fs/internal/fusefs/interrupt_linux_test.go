package fusefs

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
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

func (r gatedRead) ReadAt(ctx context.Context, _ []byte, _ int64) (int, error) {
	if _, err := r.pass(ctx); err != nil {
		return 0, err
	}
	return 0, io.EOF
}

// mountGate returns a mount in which everything waits for one gate.
func mountGate(t *testing.T, openless bool) (point string, g *gate) {
	t.Helper()
	g = &gate{
		table:   cache.NewTable[int, []byte](cache.New(1 << 20)),
		started: make(chan struct{}, 99), stopped: make(chan struct{}, 99), open: make(chan struct{}),
	}
	slow := tree.Rendered(g.pass)
	root := tree.Fixed{
		{Name: "file", File: slow, Costly: true},
		{Name: "twin", File: slow, Costly: true},
		{Name: "sized", Dir: tree.Fixed{{Name: "file", File: slow}}},
		{Name: "dir", Dir: gatedDir{gate: g}},
		{Name: "search", Dir: gatedSearch{gatedDir{gate: g}}},
		{Name: "read", Changing: true, File: func(context.Context) (tree.Content, error) { return gatedRead{tree.Bytes("?"), g}, nil }},
	}
	return mountTree(t, root, openless), g
}

func mountTree(t *testing.T, root tree.Dir, openless bool) (point string) {
	t.Helper()
	point = t.TempDir()
	server, err := Mount(point, Options{Root: root, FixedListings: openless, Failed: func(err error) { t.Error(err) }})
	if err != nil && os.Getenv("CI") == "" {
		t.Skipf("needs FUSE: %v", err)
	}
	testdata.Must(t, err)
	t.Cleanup(func() { testdata.Must(t, server.Unmount()) })
	return point
}

// await has a limit only so that a failure ends.
func await(t *testing.T, event <-chan struct{}, what string) {
	t.Helper()
	select {
	case <-event:
	case <-time.After(time.Minute):
		t.Fatal("waited in vain until " + what)
	}
}

type reader struct {
	*exec.Cmd
	output bytes.Buffer
	exited chan struct{}
}

func startReader(t *testing.T, command string, args ...string) *reader {
	t.Helper()
	if _, err := exec.LookPath(command); err != nil {
		t.Skip("needs " + command)
	}
	r := &reader{Cmd: exec.CommandContext(t.Context(), command, args...), exited: make(chan struct{})}
	r.Stdout = &r.output
	r.Stderr = &r.output
	testdata.Must(t, r.Start())
	go func() {
		_ = r.Wait() // the tests look at the output
		close(r.exited)
	}()
	return r
}

func (r *reader) wantOutput(t *testing.T, want string) {
	t.Helper()
	await(t, r.exited, "the reader exits")
	if got := r.output.String(); got != want {
		t.Errorf("the reader printed %q, want %q", got, want)
	}
}

func TestAKilledReaderExitsAndItsWorkStops(t *testing.T) {
	for _, c := range []struct{ request, command, path string }{
		{"lookup of a file", "cat", "file"},
		{"lookup in a directory", "cat", "dir/any"},
		{"read", "cat", "read"},
		{"readdir", "ls", "dir"},
		{"sizes in readdirplus", "ls", "sized"},
		{"snapshot", "ls", "search"},
	} {
		for _, openless := range []bool{false, true} {
			t.Run(fmt.Sprint(c.request, ", openless ", openless), func(t *testing.T) {
				point, g := mountGate(t, openless)
				r := startReader(t, c.command, filepath.Join(point, c.path))
				await(t, g.started, "the load starts")
				testdata.Must(t, r.Process.Signal(syscall.SIGTERM))
				r.wantOutput(t, "")
				await(t, g.stopped, "the load stops")
			})
		}
	}
}

func TestAnotherReaderOutlivesAKilledOne(t *testing.T) {
	for _, name := range []string{"file", "twin"} {
		t.Run(name, func(t *testing.T) {
			point, g := mountGate(t, false)
			first := startReader(t, "cat", filepath.Join(point, "file"))
			await(t, g.started, "the load starts")
			second := startReader(t, "cat", filepath.Join(point, name))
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
	start := func(t *testing.T) (*reader, *gate) {
		point, g := mountGate(t, false)
		r := startReader(t, "perl", "-e", handling, filepath.Join(point, "file"))
		await(t, g.started, "the load starts")
		for _, harmless := range []syscall.Signal{syscall.SIGURG, syscall.SIGCHLD, syscall.SIGWINCH} {
			testdata.Must(t, r.Process.Signal(harmless))
		}
		time.Sleep(5 * recheck) // for a wrong answer to be given
		return r, g
	}
	t.Run("harmless", func(t *testing.T) {
		r, g := start(t)
		close(g.open)
		r.wantOutput(t, "done\n")
	})
	t.Run("and then SIGINT", func(t *testing.T) {
		r, g := start(t)
		testdata.Must(t, r.Process.Signal(syscall.SIGINT))
		r.wantOutput(t, "interrupted")
		await(t, g.stopped, "the load stops")
	})
}

func TestBlockedAndCaughtSignals(t *testing.T) {
	bit := func(s syscall.Signal) uint64 { return 1 << (s - 1) }
	for _, c := range []struct {
		pending, blocked, caught uint64
		want                     bool
	}{
		{pending: bit(syscall.SIGINT), caught: bit(syscall.SIGINT), want: true},
		{pending: bit(syscall.SIGINT), blocked: bit(syscall.SIGINT)},
		{pending: bit(syscall.SIGHUP), want: true},
		{pending: bit(syscall.SIGQUIT), caught: bit(syscall.SIGQUIT)}, // a JVM prints its threads
	} {
		status := fmt.Appendf(nil, "\nShdPnd:\t%016x\nSigBlk:\t%016x\nSigCgt:\t%016x\n", c.pending, c.blocked, c.caught)
		if isToldToStop(status) != c.want {
			t.Errorf("wrong for %+v", c)
		}
	}
}
