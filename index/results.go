package index

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"

	"github.com/zeebo/xxh3"
)

// This file keeps results that took long to work out, for later processes. The lasting database is
// sealed and shared by then, so each result is a file beside it. The file starts with the numbers of its
// inputs and of the program that wrote it, and is compressed with a checksum. So a result that is stale,
// cut, or written by two processes at once counts as missing.

// program is the Stamp of the running program. It is taken at the start, as an upgrade may replace the file.
var program = stampOfProgram()

func stampOfProgram() uint64 {
	path, err := os.Executable()
	if err != nil {
		return 0
	}
	return File{Path: path}.Stamp()
}

// Result returns what [Index.KeepResult] was last given for a name, if that was with the same inputs
// and in the same build of the program.
func (ix *Index) Result(name string, inputs uint64) (result []byte, ok bool) {
	if !ix.keepsResults() {
		return nil, false
	}
	packed, err := os.ReadFile(ix.resultPath(name))
	if err != nil {
		return nil, false
	}
	content, err := decoder().DecodeAll(packed, nil)
	if err != nil {
		return nil, false
	}
	return bytes.CutPrefix(content, resultHeader(inputs))
}

// KeepResult stores a result in place of the earlier one with its name. inputs must change whenever
// the result may. Nothing is kept if there is no lasting index, or no room.
func (ix *Index) KeepResult(name string, inputs uint64, result []byte) {
	if !ix.keepsResults() {
		return
	}
	packed := encoder().EncodeAll(append(resultHeader(inputs), result...), nil)
	if checkRoom(ix.home.dir, len(packed)) == nil {
		_ = os.WriteFile(ix.resultPath(name), packed, 0o600) // The next process then works it out again.
	}
}

func (ix *Index) keepsResults() bool { return ix.home != nil && !ix.nameless && program != 0 }

func (ix *Index) resultPath(name string) string {
	return filepath.Join(ix.home.dir, fmt.Sprintf("result-%016x", xxh3.HashString(name)))
}

func resultHeader(inputs uint64) []byte {
	header := binary.BigEndian.AppendUint64(nil, program)
	return binary.BigEndian.AppendUint64(header, inputs)
}
