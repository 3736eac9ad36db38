// Package record runs a command so that each JVM which it starts leaves all that bgvfs can use.
//
// The environment gives every JVM the same options (options.go), so all of them write into one
// directory. perf samples them from outside (perf.go). When the command has ended, each JVM's files
// get their final names (jvm.go), and the dumps of several JVMs are parted (dumps.go).
package record

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Options say what to record, and where.
type Options struct {
	// Dir must be missing or empty. If it is "", a new directory is made in the current one.
	Dir string
	// Method is a value for Graal's MethodFilter, or "" for all methods.
	Method        string
	Phases, NoAsm bool
	// Say is given each remark for the user.
	Say func(message string)
}

// Result is what a command left.
type Result struct {
	// Dir is "" if no JVM ran.
	Dir string
	// Status is the command's exit status, or 128+N if signal N ended it.
	Status int
}

const (
	defaultDir = "bgvfs-run"
	// workFolder lies in the run's directory, and has the files that only the recording itself needs.
	workFolder = ".record"
)

type recording struct {
	Options
	path    string // Dir as an absolute path, because a JVM may run in another directory
	isOwn   bool   // the directory did not exist before
	started time.Time
	perf    *perf // nil if perf does not run
}

// Run runs a command with the standard streams of this process. An error means that the command
// did not start. Any later trouble is only said, so that the caller can pass the status on.
func Run(words []string, options Options) (Result, error) {
	command := exec.Command(words[0], words[1:]...)
	if command.Err != nil {
		return Result{}, command.Err
	}
	r := &recording{Options: options, started: time.Now()}
	if err := r.makeDir(); err != nil {
		return Result{}, err
	}
	// Signals stay caught after the command has ended, so that a second Ctrl-C cannot leave the files half sorted.
	signals := catchSignals()
	defer signal.Stop(signals)
	if err := r.start(command); err != nil {
		r.perf.stop()
		r.discard()
		return Result{}, err
	}
	status := wait(command, signals)
	hasJVMs, err := r.collect(command.Process.Pid)
	if err != nil {
		r.Say("some files in " + r.Dir + " are left as the JVM wrote them: " + err.Error())
	} else if !hasJVMs {
		r.discard()
		return Result{Status: status}, nil
	}
	return Result{r.Dir, status}, nil
}

func (r *recording) makeDir() (err error) {
	isGiven := r.Dir != ""
	for n := 1; ; n++ {
		if !isGiven {
			r.Dir = defaultDir
		}
		if n > 1 {
			r.Dir += "-" + strconv.Itoa(n)
		}
		if r.path, err = filepath.Abs(r.Dir); err != nil {
			return err
		}
		if err := checkPath(r.path); err != nil {
			return err
		}
		_ = os.MkdirAll(filepath.Dir(r.path), 0o777) // If it fails, so does the next call.
		err = os.Mkdir(r.path, 0o700)
		if isGiven || !errors.Is(err, fs.ErrExist) {
			break
		}
	}
	r.isOwn = err == nil
	if errors.Is(err, fs.ErrExist) {
		err = takeEmpty(r.Dir)
	}
	if err != nil {
		return err
	}
	// This fails for the later of two recordings that both found the directory empty.
	return os.Mkdir(r.workFile(""), 0o700)
}

func takeEmpty(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	if len(entries) > 0 {
		return fmt.Errorf("%s is not empty, and a run needs a directory of its own", dir)
	}
	return os.Chmod(dir, 0o700)
}

func (r *recording) workFile(name string) string { return filepath.Join(r.path, workFolder, name) }

// discard removes the traces of a recording in which no JVM ran.
func (r *recording) discard() {
	_ = os.RemoveAll(r.workFile(""))
	if r.isOwn {
		_ = os.Remove(r.path) // It stays if the command put something there.
	}
}

func (r *recording) start(command *exec.Cmd) (err error) {
	// A process inherits perf's events from the thread that starts it, and perf may miss a thread that is new.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if r.perf, err = startPerf(r.workFile("perf.data")); err != nil {
		r.Say("time is sampled by JFR alone, as " + err.Error())
	}
	if command.Env, err = r.environment(command.Args); err != nil {
		return err
	}
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
	return command.Start()
}

func catchSignals() chan os.Signal {
	signals := make(chan os.Signal, 8)
	for _, each := range []os.Signal{syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP} {
		if !signal.Ignored(each) { // Under nohup, the command must inherit that SIGHUP is ignored.
			signal.Notify(signals, each)
		}
	}
	return signals
}

// wait passes signals on to a command until it has ended, and returns its status as a shell would.
func wait(command *exec.Cmd, signals chan os.Signal) int {
	ended := make(chan error)
	go func() { ended <- command.Wait() }()
	for {
		select {
		case received := <-signals:
			isKey := received == syscall.SIGINT || received == syscall.SIGQUIT
			if !isKey || !isInForeground() { // The terminal sends a key's signal to the command too.
				_ = command.Process.Signal(received)
			}
		case <-ended:
			status := command.ProcessState.Sys().(syscall.WaitStatus)
			if status.Signaled() {
				return 128 + int(status.Signal())
			}
			return status.ExitStatus()
		}
	}
}

func isInForeground() bool {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer terminal.Close()
	group, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && group == syscall.Getpgrp()
}
