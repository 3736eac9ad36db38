package fusefs

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"bgvfs/internal/guard"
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

// isDying relies on the kernel marking each thread with SIGKILL at any fatal signal.
func (c caller) isDying() bool {
	return threadStatus(c.thread, "SigPnd", 16)>>(syscall.SIGKILL-1)&1 != 0
}

// unlessKilled does slow work, but answers at once when the caller is killed:
// it cannot exit until it has an answer. Other signals also interrupt a request,
// and those must not make it fail. The work's context ends when the caller does.
func unlessKilled[T any](c caller, work func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	var result, none T
	done := make(chan error, 1)
	go func() {
		done <- guard.Run(func() (err error) {
			result, err = work(ctx)
			return err
		})
	}()
	var check <-chan time.Time
	for {
		select {
		case err := <-done:
			return result, err
		case <-c.interrupted:
			c.interrupted = nil
			check = time.Tick(20 * time.Millisecond)
		case <-check:
			if c.isDying() {
				return none, syscall.EINTR
			}
		}
	}
}
