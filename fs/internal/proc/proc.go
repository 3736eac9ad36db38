// Package proc reads what /proc tells of other processes. A FUSE request names the thread that made
// it, and no more, and the kernel does not say who uses a mount. Where there is no /proc, as on
// macOS, each answer is the one for a process of which nothing is known.
package proc

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// field returns the text that a file of /proc gives for a name, or "".
func field(file, name string) string {
	_, rest, _ := strings.Cut(file, "\n"+name+":\t")
	text, _, _ := strings.Cut(rest, "\n")
	return text
}

// number returns the number that a file of /proc gives for a name, or 0.
func number(file, name string, base int) uint64 {
	value, _ := strconv.ParseUint(field(file, name), base, 64)
	return value
}

// status is the status file of a thread. It is empty if there is none.
type status string

func statusOf(thread uint32) status {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", thread))
	return status(text)
}

// pending returns the signals that wait for the thread, with bit 0 for signal 1.
func (s status) pending() uint64 {
	return number(string(s), "SigPnd", 16) | number(string(s), "ShdPnd", 16)
}

// ProcessOf returns a thread's process. On macOS, requests name processes already.
func ProcessOf(thread uint32) uint32 {
	if process := number(string(statusOf(thread)), "Tgid", 10); process != 0 {
		return uint32(process)
	}
	return thread
}

// IsToldToStop reports whether a thread has a signal that means stop. A thread cannot handle a
// signal until its request is answered, so the signal is still pending.
func IsToldToStop(thread uint32) bool { return statusOf(thread).isToldToStop() }

// isToldToStop passes over signals such as SIGURG and SIGCHLD, which also interrupt a request, and
// must not make it fail. The kernel marks each thread with SIGKILL at a fatal signal, except a thread
// that already has a signal pending, so the usual fatal signals are tested too.
func (s status) isToldToStop() bool {
	const (
		always       = 1<<(syscall.SIGKILL-1) | 1<<(syscall.SIGINT-1) | 1<<(syscall.SIGTERM-1)
		unlessCaught = 1<<(syscall.SIGHUP-1) | 1<<(syscall.SIGQUIT-1)
	)
	pending := s.pending() &^ number(string(s), "SigBlk", 16)
	stopping := always | unlessCaught&^number(string(s), "SigCgt", 16)
	return pending&stopping != 0
}

// IsDying reports whether a process has been killed or has exited, but is still listed.
func IsDying(process uint32) bool {
	s := statusOf(process)
	return strings.HasPrefix(field(string(s), "State"), "Z") || s.pending()&(1<<(syscall.SIGKILL-1)) != 0
}

// OpenFlags returns the flags of each descriptor that a thread has for an inode. A descriptor that it
// is closing is no longer listed. Before Linux 5.14, /proc does not give inode numbers, and there are none.
func OpenFlags(thread uint32, inode uint64) (flags []uint32) {
	paths, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fdinfo/*", thread))
	for _, path := range paths {
		info, _ := os.ReadFile(path)
		if number(string(info), "ino", 10) == inode {
			flags = append(flags, uint32(number(string(info), "flags", 8)))
		}
	}
	return flags
}

// AnyUses reports whether a process that we may look at has a file open below a directory, or
// works in a directory below it.
func AnyUses(dir string) bool {
	directories, _ := filepath.Glob("/proc/[0-9]*/cwd")
	files, _ := filepath.Glob("/proc/[0-9]*/fd/*")
	return slices.ContainsFunc(append(directories, files...), func(link string) bool {
		target, _ := os.Readlink(link)
		return strings.HasPrefix(target, dir+"/")
	})
}
