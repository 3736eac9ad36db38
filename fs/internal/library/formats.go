package library

import (
	"strings"
	"unique"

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
	format.Log:    methodview.OpenLog,
}

// hintOf returns the Hint of an index.File. It has all that decides the file's format, besides its
// name and content, so that the file is indexed again if that changes. asked is a format, or "".
func hintOf(origin format.Origin, asked string) string {
	return unique.Make(string(origin) + ":" + strings.ToLower(asked)).Value() // Thousands of files share it.
}

// choose says how a file is indexed.
func choose(file index.File, head []byte) (index.Format, error) {
	hint, hasNoDumps := strings.CutSuffix(file.Hint, noDumpsHint)
	origin, asked, _ := strings.Cut(hint, ":")
	clues := format.Clues{Origin: format.Origin(origin), Name: file.Path, Asked: format.Named(asked), HasNoDumps: hasNoDumps}
	if file.IsMember {
		clues.Origin = format.InContainer
	}
	return clues.Choose(head)
}
