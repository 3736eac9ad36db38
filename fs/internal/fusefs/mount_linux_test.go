package fusefs

import (
	"bytes"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"bgvfs/fs/internal/mounts"
	"bgvfs/fs/internal/tree"
	"bgvfs/testdata"
)

// inEachKindOfMount runs a test as Linux mounts a tree, and as a kernel does that needs OPEN.
func inEachKindOfMount(t *testing.T, test func(t *testing.T, needsOpen bool)) {
	t.Run("without OPEN", func(t *testing.T) { test(t, false) })
	t.Run("with OPEN", func(t *testing.T) { test(t, true) })
}

// mountTree mounts a tree until the test ends. An EIO fails the test.
func mountTree(t *testing.T, root tree.Dir, needsOpen bool) (point string) {
	t.Helper()
	return mountFailing(t, root, needsOpen, func(err error) { t.Error(err) }).site.Point
}

func mountFailing(t *testing.T, root tree.Dir, needsOpen bool, failed func(error)) *treeFS {
	t.Helper()
	f := newTreeFS(Site{Point: mounts.Real(t.TempDir())}, root, failed)
	f.needsOpen = needsOpen
	keepMounted(t, f.Server, f.serve(f))
	return f
}

// keepMounted takes the result of a mount, and ends that mount with the test.
func keepMounted(t *testing.T, s *Server, err error) {
	t.Helper()
	if err != nil && os.Getenv("CI") == "" {
		t.Skipf("needs FUSE: %v", err)
	}
	testdata.Must(t, err)
	t.Cleanup(func() {
		if !isClosed(s.stopping) {
			testdata.Must(t, s.Stop())
		}
		await(t, s.ended, "the mount ends")
	})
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

// eventually has a limit only so that a failure ends.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(recheck) {
		if time.Now().After(deadline) {
			t.Fatal("waited in vain until " + what)
		}
	}
}

// process is a program that uses a mount.
type process struct {
	*exec.Cmd
	output bytes.Buffer
	exited chan struct{}
}

func start(t *testing.T, command string, args ...string) *process {
	t.Helper()
	if _, err := exec.LookPath(command); err != nil {
		t.Skip("needs " + command)
	}
	p := &process{Cmd: exec.CommandContext(t.Context(), command, args...), exited: make(chan struct{})}
	p.Env = append(os.Environ(), "LC_ALL=C")
	p.Stdout = &p.output
	p.Stderr = &p.output
	testdata.Must(t, p.Start())
	go func() {
		_ = p.Wait() // the tests look at the output
		close(p.exited)
	}()
	return p
}

func (p *process) wantOutput(t *testing.T, want string) {
	t.Helper()
	await(t, p.exited, p.Args[0]+" exits")
	if got := p.output.String(); got != want {
		t.Errorf("%s printed %q, want %q", p.Args[0], got, want)
	}
}

func TestChildrenDoNotInheritTheDevice(t *testing.T) {
	mountTree(t, tree.Fixed{}, false)
	descriptors, err := exec.CommandContext(t.Context(), "ls", "-l", "/proc/self/fd/").Output()
	testdata.Must(t, err)
	if strings.Contains(string(descriptors), "/dev/fuse") {
		t.Errorf("a child has:\n%s", descriptors)
	}
}

func TestOnlyMacOSGetsNovncache(t *testing.T) {
	for system, want := range map[string]bool{"darwin": true, "linux": false} {
		if got := (Site{}).forKernel(system).Options; slices.Contains(got, "novncache") != want {
			t.Errorf("%s gets %v", system, got)
		}
	}
}
