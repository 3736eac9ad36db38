//go:build !linux

package graphviz

import "syscall"

// endWithParent asks for nothing: only Linux can tie a child's life to its parent's.
func endWithParent() *syscall.SysProcAttr { return nil }
