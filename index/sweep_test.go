package index

import (
	"errors"
	"math/rand/v2"
	"os"
	"testing"

	"bgvfs/testdata"
)

// noise does not compress, so that as zstd it takes its own size in the index.
func noise(seed byte) []byte {
	data := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}

func TestTheTemporaryIndexKeepsOnlyTheLatestStateOfEachFile(t *testing.T) {
	r := newRig(t)
	plain := sample(t)
	r.write(plain[:5000])
	ix, grown := r.open()
	defer ix.Close()
	r.write(plain)
	grown, _ = ix.Update(File{Path: r.path}, grown)

	replaced := File{Path: r.path + ".zst"}
	replace := func(seed byte) *Source {
		testdata.Must(t, os.WriteFile(replaced.Path, zstandard(noise(seed)), 0o600))
		s, _ := ix.Update(replaced, nil)
		testdata.Must(t, s.Err)
		return s
	}
	held := replace(0)
	for seed := range byte(40) {
		replace(1 + seed)
		if size, _ := usage(ix.scratchHome.dir); size > 3*toleratedGarbage {
			t.Fatalf("after %d replacements the index takes %d bytes", seed, size)
		}
	}
	if _, err := held.ReadAt(make([]byte, 10), 0); !errors.Is(err, errChanged) {
		t.Errorf("reading a replaced file after a sweep gave %v", err)
	}
	r.wantStream(grown, plain)
	r.wantStream(replace(99), noise(99))
}
