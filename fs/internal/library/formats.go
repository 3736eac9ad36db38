package library

import (
	"strings"

	"bgvfs/fs/internal/view"
	"bgvfs/fs/internal/view/bgvview"
	"bgvfs/fs/internal/view/methodview"
	"bgvfs/fs/internal/view/mixview"
	"bgvfs/fs/internal/view/ubjview"
	"bgvfs/index"
	"bgvfs/internal/format"
)

// views has the view of each format. The table of formats cannot name them, as
// it knows no filesystem.
var views = map[string]view.Opener{
	format.BGV:    bgvview.Open,
	format.UBJSON: ubjview.Open,
	format.MIX:    mixview.Open,
	format.JSON:   ubjview.Open,
	format.CFG:    methodview.OpenCFG,
}

// origin is how a file came to be a source.
type origin string

const (
	named origin = "named" // on the command line, or written by bgvfs
	found origin = "found" // in a directory
	saved origin = "saved" // where Spark or MLflow puts a model
)

// request is all that decides a file's format, besides its name and content.
// It travels as the index.File's Hint, so that under another the file is indexed again.
type request struct {
	origin origin
	asked  string // the format, or ""
}

func (r request) hint() string { return string(r.origin) + ":" + strings.ToLower(r.asked) }

func requestOf(file index.File) request {
	how, asked, _ := strings.Cut(file.Hint, ":")
	return request{origin(how), asked}
}

// choose says how a file is indexed, from the request in its Hint.
func choose(file index.File, head []byte) (index.Format, error) {
	request := requestOf(file)
	clues := format.Clues{Origin: format.InDirectory, Name: file.Path, Asked: format.Named(request.asked)}
	switch {
	case file.IsMember, request.origin == saved:
		clues.Origin = format.InContainer
	case request.origin == named:
		clues.Origin = format.Given
	}
	return clues.Choose(head)
}
