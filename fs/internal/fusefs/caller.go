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

// caller is the thread that waits for a request.
type caller struct {
	thread      uint32
	interrupted <-chan struct{}
}

// field returns a number from a file of /proc, or 0.
func field(file []byte, name string, base int) uint64 {
	_, rest, _ := strings.Cut(string(file), "\n"+name+":\t")
	text, _, _ := strings.Cut(rest, "\n")
	value, _ := strconv.ParseUint(text, base, 64)
	return value
}

func threadStatus(thread uint32, name string, base int) uint64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", thread))
	return field(status, name, base)
}

// processOf returns a thread's process. Without /proc, as on macOS, requests name processes.
func processOf(thread uint32) uint32 {
	if process := threadStatus(thread, "Tgid", 10); process != 0 {
		return uint32(process)
	}
	return thread
}

// stillWrites reports whether a thread has a descriptor that writes to an inode.
// One that it is closing no longer counts. Before Linux 5.14 the answer is no.
func stillWrites(thread uint32, inode uint64) bool {
	paths, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fdinfo/*", thread))
	return slices.ContainsFunc(paths, func(path string) bool {
		info, _ := os.ReadFile(path)
		return field(info, "ino", 10) == inode && writes(uint32(field(info, "flags", 8)))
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

// givesUp reports whether a signal tells the caller to stop. It cannot act on one
// until it has an answer, so the signal is still pending.
func (c caller) givesUp() bool {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", c.thread))
	return isToldToStop(status)
}

// isToldToStop reads a thread's status. Signals such as SIGURG and SIGCHLD also
// interrupt a request, and must not make it fail. At a fatal signal the kernel
// marks each thread with SIGKILL, but not if that has another signal pending.
func isToldToStop(status []byte) bool {
	const (
		always       = 1<<(syscall.SIGKILL-1) | 1<<(syscall.SIGINT-1) | 1<<(syscall.SIGTERM-1)
		unlessCaught = 1<<(syscall.SIGHUP-1) | 1<<(syscall.SIGQUIT-1)
	)
	pending := field(status, "SigPnd", 16) | field(status, "ShdPnd", 16)
	pending &^= field(status, "SigBlk", 16)
	stopping := always | unlessCaught&^field(status, "SigCgt", 16)
	return pending&stopping != 0
}
