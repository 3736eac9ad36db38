package grep

import (
	"context"
	"math"
	"testing"
	"testing/synctest"

	"bgvfs/fs/internal/tree"
	"bgvfs/testdata"
)

func TestAStreamAnswersDuringASlowFileAndStopsWhenClosed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stopped := false
		endless := tree.Rendered(func(ctx context.Context) ([]byte, error) {
			<-ctx.Done()
			stopped = true
			return nil, ctx.Err()
		})
		pattern, err := Compile(Options{})
		testdata.Must(t, err)
		s := newStream(pattern.Search("file", tree.Entry{File: endless}, nil))
		result, err := Replies(tree.Reader(t.Context(), s, math.MaxInt64))(t.Context())
		if err != nil || result.Found || stopped {
			t.Errorf("the first reply is %+v, %v", result, err)
		}
		s.Stop()
		synctest.Wait()
		if !stopped {
			t.Error("the search goes on")
		}
	})
}
