// This file reads Graal's optimization log. Each compiler thread appends to a file of its
// own, with a line of JSON for each compilation:
//
//	{"methodName": …, "compilationId": …, "inliningTree": …, "optimizationTree": …}
//
// The scan reads only the start of each line, and records the line's place under its id.
// A line is decoded when it is asked for, and only up to the end of its inlining tree.

package beside

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"regexp"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"bgvfs/codec"
)

const (
	// maxLoggedCompilations bounds the memory of a scan, which counts the lines of each id.
	maxLoggedCompilations = 1 << 20
	// maxInliningTreeBytes bounds the memory for decoding a line.
	maxInliningTreeBytes = 16 << 20
	// logHeadBytes is how far into a line its id may lie.
	logHeadBytes = 64 << 10
)

var loggedID = regexp.MustCompile(`^\W{0,4}\{\s*"methodName":\s*"(?:[^"\\]|\\.)*",\s*"compilationId":\s*"(\d{1,18})"`)

// OptimizationLog is a file that Graal writes with OptimizationLog=Directory.
var OptimizationLog = register(&Kind{
	Name:       "optimization log",
	Recognises: func(_ string, head []byte) bool { return loggedID.Match(head) },
	Scan:       scanOptimizationLog,
})

// LoggedCall is a node of the log's inlining tree. The root is the compiled method.
type LoggedCall struct {
	Method string `json:"methodName"`
	// BCI is that of the call in its caller.
	BCI      int32    `json:"callsiteBci"`
	Inlined  bool     `json:"inlined"`
	Indirect bool     `json:"indirect"`
	Reasons  []string `json:"reason"`
	// Alive says that the call was still in the graph when the compilation ended.
	Alive   bool `json:"alive"`
	Profile struct {
		Types []LoggedType `json:"profiledTypes"`
	} `json:"receiverTypeProfile"`
	// Calls are those within an inlined method, or those that replaced an indirect call.
	Calls []LoggedCall `json:"invokes"`
}

// LoggedType is a receiver of an indirect call.
type LoggedType struct {
	Name  string  `json:"typeName"`
	Share float64 `json:"probability"`
}

// lineKey names the nth line with an id. A later run appends to the same files, and repeats ids.
func lineKey(id string, nth int) string { return id + "/" + strconv.Itoa(nth) }

func scanOptimizationLog(r io.Reader, sink codec.Sink) ([]byte, error) {
	lines := bufio.NewReaderSize(r, logHeadBytes)
	counts := map[string]int{}
	for offset := uint64(0); len(counts) < maxLoggedCompilations; {
		part, err := lines.ReadSlice('\n')
		start := offset + uint64(max(0, bytes.IndexByte(part, '{')))
		id := ""
		if match := loggedID.FindSubmatch(part); match != nil {
			id = string(match[1])
		}
		offset += uint64(len(part))
		for errors.Is(err, bufio.ErrBufferFull) {
			part, err = lines.ReadSlice('\n')
			offset += uint64(len(part))
		}
		if id != "" {
			place := binary.BigEndian.AppendUint64(nil, start)
			place = binary.BigEndian.AppendUint64(place, offset-start)
			if err := sink.Put(lineKey(id, counts[id]), place); err != nil {
				return nil, err
			}
			counts[id]++
		}
		if err != nil { // A stream that is damaged ends like a stream that is cut.
			break
		}
	}
	return nil, nil
}

// InliningTrees returns the whole inlining trees that an optimization log has under a
// compilation's id, oldest first.
func InliningTrees(ctx context.Context, f *File, id string) (trees []LoggedCall, err error) {
	store, _, err := f.Open(ctx)
	if err != nil {
		return nil, err
	}
	for nth := 0; ; nth++ {
		place, err := store.Get(lineKey(id, nth))
		if errors.Is(err, fs.ErrNotExist) {
			return trees, nil
		}
		if err != nil {
			return nil, err
		}
		start := int64(binary.BigEndian.Uint64(place))
		length := int64(binary.BigEndian.Uint64(place[8:]))
		tree, err := decodeInliningTree(io.NewSectionReader(store, start, min(length, maxInliningTreeBytes)))
		if err != nil || tree.Method == "" {
			f.NoteUnjoined("the inlining tree of compilation " + id + " is missing, damaged or too large")
			continue
		}
		trees = append(trees, tree)
	}
}

func decodeInliningTree(line io.Reader) (tree LoggedCall, err error) {
	decoder := jsontext.NewDecoder(line, jsontext.AllowInvalidUTF8(true))
	if _, err := decoder.ReadToken(); err != nil {
		return tree, err
	}
	for {
		name, err := decoder.ReadToken()
		if err != nil {
			return tree, err
		}
		if name.String() == "inliningTree" {
			err = json.UnmarshalDecode(decoder, &tree)
			return tree, err
		}
		if err := decoder.SkipValue(); err != nil {
			return tree, err
		}
	}
}
