package parallel

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"bgvfs/testdata"
)

// countTo yields the numbers from 0 up to end, and then calls last, which may be nil.
func countTo(end int, last func() error) iter.Seq2[int, error] {
	return func(yield func(int, error) bool) {
		for n := range end {
			if !yield(n, nil) {
				return
			}
		}
		if last != nil {
			yield(0, last())
		}
	}
}

func writeTo(w io.Writer) func([]byte) error {
	return func(part []byte) error {
		_, err := w.Write(part)
		return err
	}
}

func TestOutputIsUsedInOrderUpToAnError(t *testing.T) {
	runtime.LockOSThread() // as a program that uses bgvfs as a library may have done
	defer runtime.UnlockOSThread()
	lines := func(_ context.Context, input int, emit func([]byte, int)) error {
		if input == 9 {
			return errTest
		}
		for n := range input % 3 * 2000 {
			line := fmt.Appendf(nil, "%d %999d\n", input, n)
			emit(line, len(line))
		}
		return nil
	}
	var want bytes.Buffer
	for input := range 9 {
		testdata.Must(t, lines(t.Context(), input, func(line []byte, _ int) { want.Write(line) }))
	}
	for name, c := range map[string]struct {
		inputs iter.Seq2[int, error]
		want   error
	}{
		"no error":     {countTo(9, nil), nil},
		"of the input": {countTo(9, func() error { return errTest }), errTest},
		"of the work":  {countTo(100, nil), errTest},
	} {
		var got bytes.Buffer
		err := InOrder(t.Context(), c.inputs, lines, writeTo(&got))
		if !errors.Is(err, c.want) || !bytes.Equal(got.Bytes(), want.Bytes()) {
			t.Errorf("%s: used %d bytes of %d (%v)", name, got.Len(), want.Len(), err)
		}
	}
}

func TestInOrderReturnsAnyPanicAsAnError(t *testing.T) {
	panics := func() error { panic("as planned") }
	emits := func(_ context.Context, input int, emit func(int, int)) error {
		emit(input, heldPerCore)
		return nil
	}
	ignores := func(int) error { return nil }
	for _, err := range []error{
		InOrder(t.Context(), countTo(50, panics), emits, ignores),
		InOrder(t.Context(), countTo(50, nil), func(context.Context, int, func(int, int)) error { return panics() }, ignores),
		InOrder(t.Context(), countTo(50, nil), emits, func(int) error { return panics() }),
	} {
		testdata.WantError(t, err, "a bug in bgvfs")
	}
}

func TestAStalledReaderHoldsUpTheWorkAndAClosedOneEndsIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var rendered atomic.Int64
		reader, writer := io.Pipe()
		go func() {
			synctest.Wait()
			if held, most := rendered.Load(), int64(runtime.GOMAXPROCS(0))*2<<20; held == 0 || held > most {
				t.Errorf("%d bytes are held, want at most %d", held, most)
			}
			reader.Close()
		}()
		err := InOrder(t.Context(), countTo(1000, nil), func(ctx context.Context, _ int, emit func([]byte, int)) error {
			line := make([]byte, 1000)
			for n := 0; n < 10_000 && ctx.Err() == nil; n++ {
				rendered.Add(int64(len(line)))
				emit(line, len(line))
			}
			return ctx.Err()
		}, writeTo(writer))
		testdata.WantError(t, err, "closed pipe")
	})
}

func TestASlowFirstTaskBoundsTheSilentOnesAndTheContextEndsAll(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		var started atomic.Int64
		go func() {
			synctest.Wait()
			if n := started.Load(); n < 100 || n > 100_000 {
				t.Errorf("%d tasks were started", n)
			}
			cancel()
		}()
		err := InOrder(ctx, countTo(1_000_000, nil), func(ctx context.Context, input int, _ func([]byte, int)) error {
			started.Add(1)
			if input == 0 {
				<-ctx.Done()
			}
			return nil
		}, writeTo(io.Discard))
		testdata.WantError(t, err, "context canceled")
	})
}
