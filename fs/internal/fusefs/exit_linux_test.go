package fusefs

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"bgvfs/fs/internal/mounts"
	"bgvfs/fs/internal/tree"
	"bgvfs/testdata"
)

// slowToRead returns a small file that is rendered at once for its size, and then waits in the one
// rendering that is for its first READ.
func slowToRead(wait func(context.Context)) tree.Entry {
	var renderings atomic.Int32
	return tree.Entry{Name: "small", File: tree.Rendered(func(ctx context.Context) ([]byte, error) {
		if renderings.Add(1) == 2 {
			wait(ctx)
		}
		return []byte("small\n"), ctx.Err()
	})}
}

func TestAListingDoesNotStoreBehindASlowRead(t *testing.T) {
	g := newGate()
	point := mountTree(t, tree.Fixed{slowToRead(func(ctx context.Context) { _, _ = g.pass(ctx) })}, false)
	reader := start(t, "cat", point+"/small")
	await(t, g.started, "the READ starts")
	start(t, "ls", point).wantOutput(t, "small\n")
	close(g.open)
	reader.wantOutput(t, "small\n")
}

func TestAReadDuringAStoreGetsItsBytes(t *testing.T) {
	var s stores
	testdata.Same(t, "the first store begins", s.begin(1, tree.Bytes("a")), true)
	data, isBeingStored := s.beginRead(1)
	testdata.Same(t, "the read", fmt.Sprint(string(data), isBeingStored), "atrue")
	s.end(1)
	_, isBeingStored = s.beginRead(1)
	testdata.Same(t, "a later read is answered by the store", isBeingStored, false)
	testdata.Same(t, "a store during that read begins", s.begin(1, data), false)
	s.endRead(1)
	testdata.Same(t, "a store after it begins", s.begin(1, data), true)
}

func TestStopFailsWhatIsPending(t *testing.T) {
	for _, c := range slowRequests {
		t.Run(c.request, func(t *testing.T) {
			g := newGate()
			f := mountFailing(t, g.tree(), false, func(err error) { t.Error(err) })
			p := start(t, c.command, filepath.Join(f.site.Point, c.path))
			await(t, g.started, "the load starts")
			testdata.Must(t, f.Stop())
			await(t, p.exited, "the caller exits")
			if c.path != "sized" && !strings.Contains(p.output.String(), "not connected") { // A listing needs no sizes.
				t.Errorf("the caller printed %q", p.output.String())
			}
		})
	}
}

const stuckPointVariable = "BGVFS_TEST_STUCK_POINT"

// serveAndGetStuck is a daemon that stores a file behind a READ that it never answers.
func serveAndGetStuck(t *testing.T, point string) {
	session, lock, err := mounts.NewSession(false)
	testdata.Must(t, err)
	defer lock.Close()
	reading := make(chan struct{})
	file := slowToRead(func(context.Context) {
		close(reading)
		time.Sleep(time.Hour)
	})
	f := newTreeFS(Site{Point: point, Session: session}, tree.Fixed{file}, func(error) {})
	testdata.Must(t, f.serve(f))
	fmt.Println("mounted")
	<-reading
	id, _ := spell(1, &file)
	f.kernel.InodeNotifyStoreCache(id, 0, []byte("small\n"))
}

func TestAMountWhoseKilledDaemonCannotExitIsAborted(t *testing.T) {
	if point := os.Getenv(stuckPointVariable); point != "" {
		serveAndGetStuck(t, point)
		return
	}
	if os.Geteuid() != 0 {
		t.Skip("needs root, who can always abort a connection")
	}
	mountTree(t, tree.Fixed{}, false) // This skips the test if there is no FUSE.
	point := mounts.Real(t.TempDir())
	temporary := t.TempDir()
	daemon := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	daemon.Env = append(os.Environ(), stuckPointVariable+"="+point, "TMPDIR="+temporary)
	output, err := daemon.StdoutPipe()
	testdata.Must(t, err)
	testdata.Must(t, daemon.Start())
	t.Cleanup(func() { _ = syscall.Unmount(point, syscall.MNT_FORCE|syscall.MNT_DETACH) }) // for a failure
	line, _ := bufio.NewReader(output).ReadString('\n')
	testdata.Same(t, "the daemon's word", line, "mounted\n")
	reader := start(t, "cat", point+"/small")
	eventually(t, "a thread of the daemon is stuck", func() bool { return hasStuckThread(daemon.Process.Pid) })
	testdata.Must(t, daemon.Process.Kill())

	mount, _ := mounts.Find(point)
	wasDead, err := mount.ClearIfDead()
	testdata.Must(t, err)
	testdata.Same(t, "the mount was dead", wasDead, true)
	await(t, reader.exited, "the reader exits")
	_ = daemon.Wait() // It was killed.
	left, err := os.ReadDir(temporary)
	testdata.Must(t, err)
	_, isMounted := mounts.Find(point)
	testdata.Same(t, "sessions left, and whether it is mounted", fmt.Sprint(len(left), isMounted), "0 false")
}

// hasStuckThread reports whether a thread of a process is in a writev that no signal ends.
func hasStuckThread(process int) bool {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*", process))
	for _, thread := range threads {
		status, _ := os.ReadFile(thread + "/status")
		call, _ := os.ReadFile(thread + "/syscall")
		if strings.Contains(string(status), "State:\tD") && strings.HasPrefix(string(call), fmt.Sprint(syscall.SYS_WRITEV, " ")) {
			return true
		}
	}
	return false
}
