package inbox

import (
	"path/filepath"
	"strings"
	"syscall"

	"bgvfs/internal/format"
)

// This file reads what a name asks for. A name such as x.bgv or x.ubj.gz is the name of
// the output itself. The name x.bgv.json asks for x.bgv. The name x.json asks for the
// format that the JSON describes. The name x.bgv.edits asks for x.bgv, made by the edits in
// the file. A file with any other name, or with a leading dot, is only held,
// so that an editor's temporary files are not encoded.

const (
	editsSuffix    = ".edits"
	errorSuffix    = ".error"
	rejectedSuffix = ".rejected"
	warningSuffix  = ".warning"
	// longestName leaves room for a suffix within a name's 255 bytes.
	longestName = 240
)

// outputRequest is the output that a file's name asks for.
type outputRequest struct {
	// stem is the output's name. If target has no format, the content decides the format,
	// and stem lacks the extension.
	stem   string
	target format.Target
	// ofEdits says that the file holds edits of a mounted dump.
	ofEdits bool
}

// requestOf returns what a name asks for, or false if a file of that name is only held.
func requestOf(name string) (outputRequest, bool) {
	ofEdits := strings.EqualFold(filepath.Ext(name), editsSuffix)
	if ofEdits {
		name = withoutExtension(name)
	}
	target, ok := format.TargetOf(name)
	if !ok || strings.HasPrefix(name, ".") {
		return outputRequest{}, false
	}
	if target.Format != format.JSON {
		return outputRequest{name, target, ofEdits}, true
	}
	if ofEdits {
		return outputRequest{}, false
	}
	if target.Compression != "" { // in x.json.gz, the compression is the input's
		name = withoutExtension(name)
	}
	name = withoutExtension(name)
	if inner, ok := format.TargetOf(name); ok && inner.Format != format.JSON {
		return outputRequest{stem: name, target: inner}, true
	}
	return outputRequest{stem: name}, true
}

func withoutExtension(name string) string { return strings.TrimSuffix(name, filepath.Ext(name)) }

// output returns the name and kind of the output for some content.
func (r outputRequest) output(input *format.Input) (string, format.Target) {
	if r.target.Format != "" {
		return r.stem, r.target
	}
	described := input.Describes()
	return r.stem + "." + described, format.Target{Format: described}
}

func checkName(name string) error {
	if _, encoded := requestOf(name); encoded && len(name) > longestName {
		return syscall.ENAMETOOLONG
	}
	return nil
}
