package fusefs

import (
	"os"
	"strconv"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fuse"
)

// canDoWithoutOpen reports whether the kernel can do without OPEN and OPENDIR, as Linux can from 5.1.
func canDoWithoutOpen(server *fuse.Server) bool {
	const needed = fuse.CAP_NO_OPEN_SUPPORT | fuse.CAP_NO_OPENDIR_SUPPORT
	return server.KernelSettings().Flags64()&needed == needed
}

// keepDeviceFromChildren sets close-on-exec on /dev/fuse, which go-fuse leaves out when it
// mounts directly. A child such as dot would otherwise keep the connection alive after the
// daemon is killed, and callers would hang instead of failing. go-fuse does not give out
// the descriptor, so it is found in /proc.
func keepDeviceFromChildren() {
	const dir = "/proc/self/fd/"
	descriptors, _ := os.ReadDir(dir) // the mount works without /proc
	for _, descriptor := range descriptors {
		target, _ := os.Readlink(dir + descriptor.Name())
		if fd, err := strconv.Atoi(descriptor.Name()); err == nil && target == "/dev/fuse" {
			syscall.CloseOnExec(fd)
		}
	}
}
