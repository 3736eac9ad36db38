package fusefs

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// A FUSE request names the thread that made it, and no more. This file reads /proc to
// learn what else is needed: the thread's process, its open files, and its pending
// signals.

// caller is the thread that waits for a request.
type caller struct {
	thread      uint32
	interrupted <-chan struct{}
}

// procField returns the number that a file of /proc gives for a name, or 0.
func procField(file []byte, name string, base int) uint64 {
	_, rest, _ := strings.Cut(string(file), "\n"+name+":\t")
	text, _, _ := strings.Cut(rest, "\n")
	value, _ := strconv.ParseUint(text, base, 64)
	return value
}

// threadStatus returns a thread's status file, or nil if there is none.
func threadStatus(thread uint32) []byte {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", thread))
	return status
}

// processOf returns a thread's process. Without /proc, as on macOS, requests name processes.
func processOf(thread uint32) uint32 {
	if process := procField(threadStatus(thread), "Tgid", 10); process != 0 {
		return uint32(process)
	}
	return thread
}

// stillWrites reports whether a thread has another descriptor open for writing to an
// inode. The descriptor that it is closing is no longer listed. Before Linux 5.14, /proc
// does not give inode numbers, and the result is false.
func stillWrites(thread uint32, inode uint64) bool {
	paths, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fdinfo/*", thread))
	return slices.ContainsFunc(paths, func(path string) bool {
		info, _ := os.ReadFile(path)
		return procField(info, "ino", 10) == inode && writes(uint32(procField(info, "flags", 8)))
	})
}

// wasSignalled reports whether the caller has had a signal of any kind during the request.
func (c caller) wasSignalled() bool {
	select {
	case <-c.interrupted:
		return true
	default:
		return false
	}
}

// givesUp reports whether the caller has a signal that tells it to stop. A thread cannot
// handle a signal until its request is answered, so the signal is still pending.
func (c caller) givesUp() bool { return isToldToStop(threadStatus(c.thread)) }

// isToldToStop reports whether a thread's status shows a pending signal that means stop.
// Signals such as SIGURG and SIGCHLD also interrupt a request, and must not make it fail.
// The kernel marks each thread with SIGKILL at a fatal signal, except a thread that
// already has a signal pending, so the usual fatal signals are tested too.
func isToldToStop(status []byte) bool {
	const (
		always       = 1<<(syscall.SIGKILL-1) | 1<<(syscall.SIGINT-1) | 1<<(syscall.SIGTERM-1)
		unlessCaught = 1<<(syscall.SIGHUP-1) | 1<<(syscall.SIGQUIT-1)
	)
	pending := procField(status, "SigPnd", 16) | procField(status, "ShdPnd", 16)
	pending &^= procField(status, "SigBlk", 16)
	stopping := always | unlessCaught&^procField(status, "SigCgt", 16)
	return pending&stopping != 0
}
