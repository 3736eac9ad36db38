package proc

import (
	"fmt"
	"syscall"
	"testing"
)

func TestBlockedAndCaughtSignals(t *testing.T) {
	bit := func(s syscall.Signal) uint64 { return 1 << (s - 1) }
	for _, c := range []struct {
		pending, blocked, caught uint64
		want                     bool
	}{
		{pending: bit(syscall.SIGINT), caught: bit(syscall.SIGINT), want: true},
		{pending: bit(syscall.SIGINT), blocked: bit(syscall.SIGINT)},
		{pending: bit(syscall.SIGHUP), want: true},
		{pending: bit(syscall.SIGQUIT), caught: bit(syscall.SIGQUIT)}, // a JVM prints its threads
	} {
		s := status(fmt.Sprintf("\nShdPnd:\t%016x\nSigBlk:\t%016x\nSigCgt:\t%016x\n", c.pending, c.blocked, c.caught))
		if s.isToldToStop() != c.want {
			t.Errorf("wrong for %+v", c)
		}
	}
}
