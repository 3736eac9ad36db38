package inbox

import (
	"path/filepath"
	"strings"
	"syscall"

	"bgvfs/internal/format"
)

const (
	errorSuffix    = ".error"
	rejectedSuffix = ".rejected"
	warningSuffix  = ".warning"
	// longestName leaves room for a suffix within a name's 255 bytes.
	longestName = 240
)

// request is what a file's name asks for.
type request struct {
	// stem is the output's name, or if the content is to tell the format, that less its extension.
	stem   string
	target format.Target
}

// requestOf returns false for a name that is held, such as an editor's temporary file.
func requestOf(name string) (request, bool) {
	target, ok := format.TargetOf(name)
	if !ok || strings.HasPrefix(name, ".") {
		return request{}, false
	}
	if target.Format != format.JSON {
		return request{name, target}, true
	}
	if target.Compression != "" { // that of the input
		name = withoutExtension(name)
	}
	name = withoutExtension(name)
	if inner, ok := format.TargetOf(name); ok && inner.Format != format.JSON {
		return request{name, inner}, true
	}
	return request{stem: name}, true
}

func withoutExtension(name string) string { return strings.TrimSuffix(name, filepath.Ext(name)) }

// output returns the name and kind of the output for some content.
func (r request) output(input *format.Input) (string, format.Target) {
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
