package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// The daemon is this program, run again with the same arguments in a session of its own,
// and with daemonVariable set. It shares its parent's terminal until the tree is ready, so
// that progress and errors reach the user. It then redirects its output, and writes a word
// to the pipe at readyFD, upon which the parent exits.
const (
	daemonVariable = "_BGVFS_DAEMON"
	readyFD        = 3
)

// startDaemon starts the daemon, and waits until the tree is ready or the daemon has
// failed.
func startDaemon() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	ready, readyEnd, err := os.Pipe()
	if err != nil {
		return err
	}
	defer ready.Close()
	ctx, stop := untilSignalled()
	defer stop()
	daemon := exec.Command(self, os.Args[1:]...)
	daemon.Env = append(os.Environ(), daemonVariable+"=1")
	daemon.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	daemon.Stdin = os.Stdin
	daemon.Stdout = os.Stdout
	daemon.Stderr = os.Stderr
	daemon.ExtraFiles = []*os.File{readyEnd}
	err = daemon.Start()
	readyEnd.Close()
	if err != nil {
		return err
	}
	stopForwarding := context.AfterFunc(ctx, func() { _ = daemon.Process.Signal(syscall.SIGTERM) })
	defer stopForwarding()
	word, _ := io.ReadAll(ready)
	if len(word) > 0 {
		return nil
	}
	err = daemon.Wait()
	code := daemon.ProcessState.ExitCode()
	if code <= 0 {
		return fmt.Errorf("the daemon ended before the tree was ready: %w", err)
	}
	return exitCode(code) // the daemon has printed the cause
}

// parentOfDaemon returns the pipe to the waiting parent, or nil if this is no daemon.
func parentOfDaemon() *os.File {
	if os.Getenv(daemonVariable) == "" {
		return nil
	}
	_ = os.Unsetenv(daemonVariable)
	syscall.CloseOnExec(readyFD)
	return os.NewFile(readyFD, "the pipe to the parent")
}

// detach runs in the daemon. It lets go of the terminal and the working directory, and
// tells the parent that the tree is ready.
func detach(parent, logFile *os.File) error {
	defer parent.Close()
	null, err := os.Open(os.DevNull)
	if err != nil {
		return err
	}
	defer null.Close()
	logFD := int(logFile.Fd())
	err = errors.Join(unix.Dup2(int(null.Fd()), unix.Stdin), unix.Dup2(logFD, unix.Stdout), unix.Dup2(logFD, unix.Stderr), os.Chdir("/"))
	if err == nil {
		_, err = parent.WriteString("ready")
	}
	return err
}
