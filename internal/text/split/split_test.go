package split

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"bgvfs/testdata"
)

func TestPiecesDoNotDependOnHowTheStreamIsWritten(t *testing.T) {
	const stream = "ab,,longer piece,c,stop,never,"
	for size := 1; size <= len(stream); size++ {
		var got []string
		w := Writer{Delimiter: ',', MaxHead: 4, Visit: func(p Piece) bool {
			got = append(got, fmt.Sprintf("%s@%d+%d", p.Head, p.Offset, p.Length))
			return string(p.Head) != "stop"
		}}
		var err error
		for part := range slices.Chunk([]byte(stream), size) {
			_, err = w.Write(part)
		}
		testdata.Same(t, fmt.Sprint("pieces in parts of ", size), got, []string{"ab@0+2", "@3+0", "long@4+12", "c@17+1", "stop@19+4"})
		testdata.Same(t, "it has stopped", errors.Is(err, ErrStopped), true)
	}
}
