package fusefs

import "github.com/hanwen/go-fuse/v2/fuse"

func canDoWithoutOpen(*fuse.Server) bool { return false }

// keepDeviceFromChildren has nothing to do, as go-fuse sets close-on-exec on macOS.
func keepDeviceFromChildren() {}
