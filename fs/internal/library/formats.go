package library

import (
	"strings"

	"bgvfs/fs/internal/view"
	"bgvfs/fs/internal/view/bgvview"
	"bgvfs/fs/internal/view/mixview"
	"bgvfs/fs/internal/view/ubjview"
	"bgvfs/index"
	"bgvfs/internal/container"
	"bgvfs/internal/format"
)

// views has the view of each format. The table of formats cannot name them, as
// it knows no filesystem.
var views = map[string]view.Opener{
	format.BGV:    bgvview.Open,
	format.UBJSON: ubjview.Open,
	format.MIX:    mixview.Open,
	format.JSON:   ubjview.Open,
}

// origin is how a file came to be a source.
type origin string

const (
	named origin = "named" // on the command line, or written by bgvfs
	found origin = "found" // in a directory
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

// choose says how a file is indexed. A directory holds much else, so a file in
// one needs BGV's magic, the extension of a dump or a container, or --format to be taken.
func choose(file index.File, head []byte) (index.Format, error) {
	request := requestOf(file)
	asked := format.Named(request.asked)
	if file.IsMember {
		return format.OfMember(file.Path, head, asked)
	}
	if holder, ok := format.OfContainer(head); ok {
		if request.origin == named || container.HasExtension(file.Path) {
			return holder, nil
		}
		return index.Format{}, index.ErrNotDump
	}
	if request.origin == found && format.NamesPickle(file.Path) {
		return format.OfMember(file.Path, head, nil) // most pickles hold no model
	}
	byName := format.Suggested(file.Path)
	switch {
	case request.origin == named && asked != nil:
		return format.Tell(head, asked, format.Forced).Format, nil
	case request.origin == named, byName != nil && (byName.Name != format.JSON || byName == asked):
		return format.Tell(head, byName, format.Presumed).Format, nil
	}
	if told := format.Tell(head, nil, format.Hinted); told.Name == format.BGV {
		return told.Format, nil
	}
	if byName == nil && asked != nil && asked.Name != format.JSON && asked.Name != format.BGV {
		return asked.Format, nil
	}
	return index.Format{}, index.ErrNotDump
}
