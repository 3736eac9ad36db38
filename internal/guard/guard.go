// Package guard keeps a bug that one dump sets off from ending the whole mount.
package guard

import (
	"fmt"
	"log"
	"runtime/debug"
)

// Run turns a panic into an error. go-fuse does that for requests, but not for
// the goroutines that we start.
func Run(work func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("a bug in bgvfs: %v", p)
			log.Printf("%q\n%s", err, debug.Stack())
		}
	}()
	return work()
}
