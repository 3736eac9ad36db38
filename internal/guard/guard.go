// Package guard turns a panic into an error, so that a bug which one dump sets off does
// not end the whole mount.
package guard

import (
	"fmt"
	"log"
	"runtime/debug"
)

// Run calls work. If work panics, Run logs the stack and returns an error. go-fuse
// recovers from a panic in a request, but not in a goroutine that bgvfs starts.
func Run(work func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("a bug in bgvfs: %v", p)
			log.Printf("%q\n%s", err, debug.Stack())
		}
	}()
	return work()
}
