package index

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
)

// schema is the version of all that the index stores. Raise it whenever a record
// changes, in this package or in any codec. An index of another schema is then rebuilt
// silently.
const schema = 15

// sealName is the file that marks a lasting database as complete. The seal is removed
// before the database is written, and is written after the database is closed. It holds
// the schema, and the name, size and checksum of each of the database's files. Badger is
// never given files that do not match their seal, so a crash, damage and an upgrade all
// lead to a rebuild.
const sealName = "seal"

// describeFiles returns the content that the seal should have for the files in dbDir.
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
