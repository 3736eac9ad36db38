package index

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
)

// schema changes whenever any record of any format does.
const schema = 6

// A seal is written after a database is closed, and lists its files with their
// checksums. Badger is never shown files that do not match one, so a crash,
// damage and an older schema all come to the same thing: a rebuild.
const sealName = "seal"

func describeFiles(dbDir string) ([]byte, error) {
	files, err := os.ReadDir(dbDir)
	if err != nil {
		return nil, err
	}
	seal := fmt.Appendf(nil, "bgvfs index %d\n", schema)
	buffer := make([]byte, 128<<10)
	for _, entry := range files {
		if entry.Name() == "DISCARD" { // a megabyte of statistics that no read depends on
			continue
		}
		file, err := os.Open(filepath.Join(dbDir, entry.Name()))
		if err != nil {
			return nil, err
		}
		sum := crc32.New(castagnoli)
		size, err := io.CopyBuffer(sum, struct{ io.Reader }{file}, buffer)
		file.Close()
		if err != nil {
			return nil, err
		}
		seal = fmt.Appendf(seal, "%s %d %08x\n", entry.Name(), size, sum.Sum32())
	}
	return seal, nil
}

func (h *home) seal() error {
	seal, err := describeFiles(h.dbDir())
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(h.dir, sealName), seal, 0o600)
}

func (h *home) isSealed() bool {
	seal, err := os.ReadFile(filepath.Join(h.dir, sealName))
	if err != nil {
		return false
	}
	actual, err := describeFiles(h.dbDir())
	return err == nil && bytes.Equal(seal, actual)
}

func (h *home) unseal() error { return os.RemoveAll(filepath.Join(h.dir, sealName)) }
