package cache

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

// blocked is a load that ends only when it is released, and returns how many have started.
type blocked struct {
	table   *Table[string, int]
	release chan struct{}
	loads   []context.Context
}

func newBlocked() *blocked {
	return &blocked{table: NewTable[string, int](New(1 << 20)), release: make(chan struct{})}
}

func (b *blocked) load(ctx context.Context) (int, int, error) {
	b.loads = append(b.loads, ctx)
	number := len(b.loads)
	<-b.release
	return number, 1, nil
}

type reader struct {
	interrupt func()
	value     int
	err       error
	returned  bool
}

func (b *blocked) read(t *testing.T) *reader {
	ctx, cancel := context.WithCancel(t.Context())
	r := &reader{interrupt: func() {
		cancel()
		synctest.Wait()
	}}
	go func() {
		r.value, r.err = b.table.GetContext(ctx, "key", b.load)
		r.returned = true
	}()
	synctest.Wait()
	return r
}

func (b *blocked) finish() {
	close(b.release)
	synctest.Wait()
}

func TestALoadGoesOnForTheReaderThatStays(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBlocked()
		first := b.read(t)
		second := b.read(t)
		first.interrupt()
		if !errors.Is(first.err, context.Canceled) {
			t.Errorf("the interrupted reader has %+v", first)
		}
		time.Sleep(time.Hour)
		if b.loads[0].Err() != nil || second.returned {
			t.Error("the load was stopped")
		}
		b.finish()
		if second.value != 1 || second.err != nil {
			t.Errorf("the other reader has %+v", second)
		}
	})
}

func TestAReaderWhoComesAtOnceTakesOverALoad(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBlocked()
		b.read(t).interrupt()
		second := b.read(t)
		time.Sleep(time.Hour)
		b.finish()
		if second.value != 1 || second.err != nil {
			t.Errorf("the second reader has %+v", second)
		}
	})
}

func TestAStoppedLoadIsNeitherKeptNorGivenToALaterReader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBlocked()
		b.read(t).interrupt()
		time.Sleep(2 * linger)
		if b.loads[0].Err() == nil {
			t.Error("the load goes on for nobody")
		}
		later := b.read(t)
		if len(b.loads) != 1 {
			t.Error("two loads of one key run at once")
		}
		b.finish()
		if later.value != 2 || later.err != nil {
			t.Errorf("the later reader has %+v", later)
		}
		if again := b.read(t); again.value != 2 {
			t.Errorf("the cache holds %+v", again)
		}
	})
}

func TestGetKeepsALoadGoing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBlocked()
		first := b.read(t)
		var value int
		go func() { value, _ = b.table.Get("key", func() (int, int, error) { return -1, 0, nil }) }()
		synctest.Wait()
		first.interrupt()
		time.Sleep(time.Hour)
		b.finish()
		if value != 1 {
			t.Errorf("Get gave %d", value)
		}
	})
}

func TestAPanicInTheBackgroundIsAnError(t *testing.T) {
	_, err := newBlocked().table.GetContext(t.Context(), "key", func(context.Context) (int, int, error) { panic("broken") })
	if err == nil {
		t.Error("no error")
	}
}
