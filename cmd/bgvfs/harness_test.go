package main

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/moby/sys/mountinfo"

	"bgvfs/testdata"
)

// These tests use the real binary as a user would: from bash, through the kernel.
// docs/internals/testing.md says how to read and write them.

var update = flag.Bool("update", false, "rewrite the output in transcripts and in the docs' examples")

// binDir holds the binary under test, and helpers.sh.
var binDir string

func TestMain(m *testing.M) {
	err := install()
	code := 1
	if err == nil {
		code = m.Run()
	} else {
		fmt.Println(err)
	}
	_ = os.RemoveAll(binDir)
	os.Exit(code)
}

// install builds the binary, with the race detector if the tests have it.
func install() (err error) {
	binDir, err = os.MkdirTemp("", "bgvfs-bin-")
	if err != nil {
		return err
	}
	info, _ := debug.ReadBuildInfo()
	race := slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	out, err := exec.Command("go", "build", "-buildvcs=false", fmt.Sprint("-race=", race), "-o", binDir, ".").CombinedOutput()
	if err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return errors.Join(os.WriteFile(filepath.Join(binDir, "helpers.sh"), helpers, 0o644), os.Chmod(binDir, 0o755))
}

//go:embed testdata/helpers.sh
var helpers []byte

// sandbox is a working directory with its own cache and TMPDIR.
type sandbox struct {
	t    testing.TB
	root string
	dir  string   // where commands run
	env  []string // on top of the test's own environment

	placeholders []string // pairs of a path and the variable that stands for it in output
}

// newSandbox takes over a directory. The caller arranges for sweep to run before it is removed.
func newSandbox(t testing.TB, root string) *sandbox {
	t.Helper()
	testdata.Must(t, os.MkdirAll(root+"/.tmp", 0o777))
	s := &sandbox{t: t, root: root, dir: root, env: []string{
		"PATH=" + binDir + ":" + os.Getenv("PATH"),
		"HELPERS=" + binDir + "/helpers.sh",
		"LC_ALL=C.UTF-8",
		"XDG_CACHE_HOME=" + root + "/.cache",
		"TMPDIR=" + root + "/.tmp",
		"GORACE=atexit_sleep_ms=0 log_path=" + root + "/.race",
	}}
	s.namePath("WORK", root)
	s.namePath("T", testdata.Path(""))
	return s
}

// namePath lets a variable stand for a path, in commands and in their output.
func (s *sandbox) namePath(variable, path string) {
	s.env = append(s.env, variable+"="+path)
	s.placeholders = append(s.placeholders, path, "$"+variable)
}

// tempSandbox is for tests that are written in Go.
func tempSandbox(t *testing.T) *sandbox {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	testdata.Must(t, err)
	s := newSandbox(t, root)
	t.Cleanup(s.sweep)
	return s
}

// sweep ends the mounts that are left, and reports the races that any bgvfs has logged.
func (s *sandbox) sweep() {
	s.dir = s.root
	left, err := mountinfo.GetMounts(mountinfo.PrefixFilter(s.root))
	if err != nil {
		s.t.Error(err)
	}
	for _, mount := range slices.Backward(left) {
		if _, err := os.Lstat(mount.Mountpoint); os.IsNotExist(err) { // An inbox goes with its tree.
			continue
		}
		r := s.run(fmt.Sprintf("bgvfs unmount %q || fusermount3 -uz %[1]q || umount -l %[1]q", mount.Mountpoint))
		if r.status != 0 {
			s.t.Errorf("cannot unmount %s: %s", mount.Mountpoint, r.stderr)
		}
	}
	races, _ := filepath.Glob(s.root + "/.race.*")
	for _, path := range races {
		s.t.Errorf("%s", testdata.Read(s.t, path))
	}
}

// need skips the test for want of something. In CI, a want of FUSE or a tool is a failure.
func (s *sandbox) need(what string) {
	s.t.Helper()
	var err error
	switch what {
	case "root":
		if os.Geteuid() != 0 {
			s.t.Skip("needs root")
		}
	case "corpus":
		s.namePath("CORPUS", testdata.Corpus(s.t, ".")[0])
	case "cases":
		s.namePath("CASES", testdata.Cases(s.t, ".")[0])
	case "fuse":
		s.need("fusermount3")
		var device *os.File
		device, err = os.OpenFile("/dev/fuse", os.O_RDWR, 0)
		device.Close()
	default:
		_, err = exec.LookPath(what)
	}
	if err != nil && os.Getenv("CI") != "" {
		s.t.Fatalf("CI needs %s: %v", what, err)
	}
	if err != nil {
		s.t.Skipf("needs %s: %v", what, err)
	}
}

type result struct {
	stdout, stderr string
	status         int
	process        *os.ProcessState
}

// run gives a script to a new bash, in which any failure counts.
func (s *sandbox) run(script string) result {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 4*time.Minute)
	defer cancel()
	var stdout, stderr bytes.Buffer
	bash := exec.CommandContext(ctx, "bash", "-c", `source "$HELPERS"; `+script)
	bash.Dir = s.dir
	bash.Env = append(os.Environ(), s.env...)
	bash.Stdout = &stdout
	bash.Stderr = &stderr
	bash.WaitDelay = time.Second
	bash.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	bash.Cancel = func() error { return syscall.Kill(-bash.Process.Pid, syscall.SIGKILL) }
	err := bash.Run()
	if bash.ProcessState == nil {
		s.t.Fatal(err)
	}
	return result{stdout.String(), stderr.String(), bash.ProcessState.ExitCode(), bash.ProcessState}
}

// output runs a script that must succeed.
func (s *sandbox) output(script string) string {
	s.t.Helper()
	r := s.run(script)
	if r.status != 0 {
		s.t.Fatalf("%s\nexit status %d\n%s%s", script, r.status, r.stdout, r.stderr)
	}
	return r.stdout
}
