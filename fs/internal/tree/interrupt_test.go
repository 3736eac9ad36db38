package tree

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"bgvfs/cache"
)

func TestPiecesStopWithTheirReaderAndGoOnFromThere(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const count = 100
		var rendered atomic.Int64
		var from func(n int) Piece
		from = func(n int) Piece {
			return func() ([]byte, Piece, error) {
				rendered.Add(1)
				time.Sleep(time.Second)
				if n == count-1 {
					return []byte("ab"), nil, nil
				}
				return []byte("ab"), from(n + 1), nil
			}
		}
		pieces := NewPieces(cache.New(1<<20), from(0))
		ctx, cancel := context.WithTimeout(t.Context(), 2500*time.Millisecond)
		defer cancel()
		if _, err := pieces.Size(ctx); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("the interrupted reader got %v", err)
		}
		time.Sleep(time.Hour)
		if rendered.Load() != 3 {
			t.Errorf("%d pieces were rendered, want 3", rendered.Load())
		}
		size, err := pieces.Size(t.Context())
		if size != 2*count || err != nil || rendered.Load() != count+1 {
			t.Errorf("the next reader got %d, %v after %d pieces", size, err, rendered.Load())
		}
	})
}
