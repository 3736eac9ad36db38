package cache

import (
	"errors"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"weak"
)

// missed gets a key, and reports whether that took a load.
func missed(table *Table[int, int], key, size int) (loaded bool) {
	_, _ = table.Get(key, func() (int, int, error) {
		loaded = true
		return key, size - overhead, nil
	})
	return loaded
}

func TestLeastRecentGoesFirstAcrossTables(t *testing.T) {
	c := New(10_000)
	a, b := NewTable[int, int](c), NewTable[int, int](c)
	for key := range 10 {
		missed(a, key, 1000)
	}
	missed(a, 0, 1000)
	missed(b, 0, 1500)
	if used, _ := c.Usage(); used != 9500 {
		t.Errorf("%d bytes are used", used)
	}
	if missed(a, 0, 1000) || missed(a, 3, 1000) || missed(b, 0, 1000) || !missed(a, 1, 1000) || !missed(a, 2, 1000) {
		t.Error("1 and 2 should have gone, and no others")
	}
}

func TestClearFreesOnlyItsOwnTable(t *testing.T) {
	c := New(10_000)
	a, b := NewTable[int, int](c), NewTable[int, int](c)
	for key := range 3 {
		missed(a, key, 1000)
	}
	missed(b, 0, 1500)
	a.Clear()
	if used, _ := c.Usage(); used != 1500 || missed(b, 0, 1500) || !missed(a, 2, 1000) {
		t.Errorf("%d bytes are used, and only the item of b should be left", used)
	}
}

func TestTheNewestFewOutweighTheBudget(t *testing.T) {
	table := NewTable[int, int](New(0))
	for key := range alwaysKept + 1 {
		missed(table, key, 1<<30)
	}
	if missed(table, 1, 1<<30) || !missed(table, 0, 1<<30) {
		t.Errorf("the newest %d should have stayed, and no others", alwaysKept)
	}
}

func TestConcurrentMissesShareALoadAndErrorsAreNotKept(t *testing.T) {
	for _, outcome := range []error{nil, errors.New("unreadable")} {
		synctest.Test(t, func(t *testing.T) {
			table, release, loads := NewTable[int, int](New(1<<20)), make(chan struct{}), 0
			var readers sync.WaitGroup
			for range 8 {
				readers.Go(func() {
					value, err := table.Get(1, func() (int, int, error) {
						loads++
						<-release
						return 42, 0, outcome
					})
					if value != 42 || !errors.Is(err, outcome) {
						t.Errorf("got %d, %v", value, err)
					}
				})
			}
			synctest.Wait()
			if !missed(table, 2, 1000) {
				t.Error("another key did not load meanwhile")
			}
			close(release)
			readers.Wait()
			if again := missed(table, 1, 1000); loads != 1 || again != (outcome != nil) {
				t.Errorf("after %v: %d loads; loaded again: %t", outcome, loads, again)
			}
		})
	}
}

func TestAPanicFreesThoseWhoWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		table, release := NewTable[int, int](New(1<<20)), make(chan struct{})
		go func() {
			defer func() { _ = recover() }()
			_, _ = table.Get(1, func() (int, int, error) {
				<-release
				panic("bug")
			})
		}()
		synctest.Wait()
		go func() {
			if _, err := table.Get(1, nil); !errors.Is(err, errAbandoned) {
				t.Errorf("got %v", err)
			}
		}()
		synctest.Wait()
		close(release)
		synctest.Wait()
		if !missed(table, 1, 1000) {
			t.Error("the key was kept")
		}
	})
}

func TestOnlyItsTableKeepsAValueAlive(t *testing.T) {
	c := New(10_000)
	load := func() (*[64]byte, int, error) { return new([64]byte), 5000, nil }
	table := NewTable[int, *[64]byte](c)
	kept, _ := table.Get(0, load)
	orphan, _ := NewTable[int, *[64]byte](c).Get(0, load)
	weakKept := weak.Make(kept)
	weakOrphan := weak.Make(orphan)
	runtime.GC()
	if weakKept.Value() == nil || weakOrphan.Value() != nil {
		t.Error("only the value of the table that is still in use should be alive")
	}
	for key := range 10 { // This evicts the item that has been freed.
		_, _ = table.Get(key, load)
	}
	for key := range 10 {
		table.Take(key)
	}
	if used, _ := c.Usage(); used != 0 {
		t.Errorf("%d bytes are used", used)
	}
}
