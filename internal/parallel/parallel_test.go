package parallel

import (
	"context"
	"errors"
	"io"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

var errTest = errors.New("failed as planned")

func TestMapKeepsTheOrderOfTheInputs(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	thirdStarted := make(chan struct{})
	got, err := Map(t.Context(), []int{1, 2, 3}, func(_ context.Context, n int) (int, error) {
		switch n {
		case 1:
			<-thirdStarted // so the second input finishes before the first
		case 3:
			close(thirdStarted)
		}
		return n * n, nil
	})
	if err != nil || !slices.Equal(got, []int{1, 4, 9}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestMapTakesNoInputAfterAFailure(t *testing.T) {
	for want, fail := range map[string]func(cancel func()) error{
		errTest.Error():    func(func()) error { return errTest },
		"a bug in bgvfs":   func(func()) error { panic("as planned") },
		"context canceled": func(cancel func()) error { cancel(); return nil }, //nolint:unparam // the map fixes the type
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			var calls atomic.Int64
			got, err := Map(ctx, make([]int, 10_000), func(context.Context, int) (int, error) {
				if calls.Add(1) == 1 {
					return 0, fail(cancel)
				}
				time.Sleep(time.Second) // the test's clock moves only after the failed worker has ended
				return 0, nil
			})
			if got != nil || err == nil || !strings.Contains(err.Error(), want) || int(calls.Load()) > runtime.GOMAXPROCS(0) {
				t.Errorf("%s: got %d results and %v after %d calls", want, len(got), err, calls.Load())
			}
		})
	}
}

func TestRunStartsAllWorkersAtOnce(t *testing.T) {
	var started sync.WaitGroup
	started.Add(5)
	err := Run(5, func() error {
		started.Done()
		started.Wait()
		return errTest
	})
	if !errors.Is(err, errTest) {
		t.Errorf("got %v", err)
	}
}

func TestAwaitReturnsWhenTheWorkOrTheContextEnds(t *testing.T) {
	if err := Await(t.Context(), func() error { return errTest }); !errors.Is(err, errTest) {
		t.Errorf("got %v, want the error of the work", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	err := Await(ctx, func() error {
		cancel()
		<-t.Context().Done()
		return nil
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the error of the context", err)
	}
}

func TestPipeGivesTheBytesAndThenTheError(t *testing.T) {
	for _, want := range []error{nil, errTest} {
		r := Pipe(func(w io.Writer) error {
			_, _ = io.WriteString(w, "text")
			return want
		})
		got, err := io.ReadAll(r)
		closeErr := r.Close()
		if string(got) != "text" || !errors.Is(err, want) || !errors.Is(closeErr, want) {
			t.Errorf("got %q, %v and %v, want %v", got, err, closeErr, want)
		}
	}
}

func TestPipeCloseStopsTheWriterAndWaitsForIt(t *testing.T) {
	r := Pipe(func(w io.Writer) error {
		_, err := io.WriteString(w, "never read")
		return err
	})
	if err := r.Close(); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}

func TestMapReturnsTheErrorOfTheEarliestInput(t *testing.T) {
	if runtime.GOMAXPROCS(0) < 2 {
		t.Skip("the first input waits for the second")
	}
	for range 100 {
		laterFailed := make(chan struct{})
		_, err := Map(t.Context(), []int{0, 1}, func(_ context.Context, n int) (int, error) {
			if n == 0 {
				<-laterFailed
				return 0, errTest
			}
			close(laterFailed)
			return 0, io.ErrUnexpectedEOF
		})
		if !errors.Is(err, errTest) {
			t.Fatalf("got %v", err)
		}
	}
}
