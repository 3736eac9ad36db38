// This file reads Graal's optimization log. Each compiler thread appends to a file of its
// own, with a line of JSON for each compilation:
//
//	{"methodName": …, "compilationId": …, "inliningTree": …, "optimizationTree": …}
//
// The scan reads only the start of each line, and notes where the line lies.
// A line is decoded when it is asked for, and only up to the end of its inlining tree.

package inlining

import (
	"bytes"
	"context"
	"errors"
	"io"
	"regexp"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"bgvfs/internal/graal/run"
	"bgvfs/internal/lists"
	"bgvfs/internal/text/split"
)

const (
	// maxLoggedCompilations bounds the memory of a scan, which notes each line.
	maxLoggedCompilations = 1 << 20
	// maxInliningTreeBytes bounds the memory for decoding a line.
	maxInliningTreeBytes = 16 << 20
	// logHeadBytes is how far into a line its id may lie.
	logHeadBytes = 64 << 10
)

var loggedID = regexp.MustCompile(`^\W{0,4}\{\s*"methodName":\s*"(?:[^"\\]|\\.)*",\s*"compilationId":\s*"(\d{1,18})"`)

// LogKind is a file that Graal writes with OptimizationLog=Directory.
var LogKind = &run.Kind{
	Name:       "optimization log",
	Recognises: func(_ string, head []byte) bool { return loggedID.Match(head) },
	NewScanner: newLogScanner,
}

// loggedCall is a node of the log's inlining tree. The root is the compiled method.
type loggedCall struct {
	Method string `json:"methodName"`
	// BCI is that of the call in its caller.
	BCI      int32    `json:"callsiteBci"`
	Inlined  bool     `json:"inlined"`
	Indirect bool     `json:"indirect"`
	Reasons  []string `json:"reason"`
	// Alive says that the call was still in the graph when the compilation ended.
	Alive   bool `json:"alive"`
	Profile struct {
		Types []loggedType `json:"profiledTypes"`
	} `json:"receiverTypeProfile"`
	// Calls are those within an inlined method, or those that replaced an indirect call.
	Calls []loggedCall `json:"invokes"`
}

// loggedType is a receiver of an indirect call.
type loggedType struct {
	Name  string  `json:"typeName"`
	Share float64 `json:"probability"`
}

// logIndex has the lines with each id. A later run appends to the same files, and repeats ids.
type logIndex struct {
	run.Anonymous
	Lines map[string][]logLine
}

type logLine struct {
	id string
	run.Extent
}

type logScanner struct {
	pieces split.Writer
	lines  []logLine
}

func newLogScanner() run.Scanner {
	s := &logScanner{}
	s.pieces = split.Writer{Delimiter: '\n', MaxHead: logHeadBytes, Visit: func(piece split.Piece) bool {
		s.lines = appendLine(s.lines, piece)
		return len(s.lines) < maxLoggedCompilations
	}}
	return s
}

// appendLine adds a line that tells of a compilation, and passes over any other.
func appendLine(lines []logLine, piece split.Piece) []logLine {
	match := loggedID.FindSubmatch(piece.Head)
	if match == nil {
		return lines
	}
	start := int64(bytes.IndexByte(piece.Head, '{'))
	return append(lines, logLine{string(match[1]), run.Extent{Offset: piece.Offset + start, Length: piece.Length - start}})
}

// ReadOn implements run.Scanner.
func (s *logScanner) ReadOn(part io.Reader) {
	_, _ = io.Copy(&s.pieces, part) // A stream that is damaged ends like a stream that is cut.
}

// Facts implements run.Scanner. The tree of a line that is not ended may be whole.
func (s *logScanner) Facts() run.Facts {
	lines := appendLine(slices.Clip(s.lines), s.pieces.Pending())
	return &logIndex{Lines: lists.Group(lines, func(line logLine) string { return line.id })}
}

// loggedTrees returns the whole inlining trees that an optimization log has under a
// compilation's id, oldest first.
func loggedTrees(ctx context.Context, f *run.File, id string) (trees []loggedCall) {
	index, content, err := run.FactsOf[*logIndex](ctx, f)
	if err != nil {
		return nil // The status file tells why a file cannot be read.
	}
	for _, line := range index.Lines[id] {
		tree, err := decodeInliningTree(io.NewSectionReader(content, line.Offset, min(line.Length, maxInliningTreeBytes)))
		if err != nil || tree.Method == "" {
			f.Note(errors.New("the inlining tree of compilation " + id + " is missing, damaged or too large"))
			continue
		}
		trees = append(trees, tree)
	}
	return trees
}

func decodeInliningTree(line io.Reader) (tree loggedCall, err error) {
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
