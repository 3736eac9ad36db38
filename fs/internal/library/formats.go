package library

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"bgvfs/cache"
	"bgvfs/codec"
	"bgvfs/codec/bgv"
	"bgvfs/fs/internal/view"
	"bgvfs/fs/internal/view/bgvview"
	"bgvfs/fs/internal/view/mixview"
	"bgvfs/fs/internal/view/ubjview"
	"bgvfs/index"
)

var formats = []*view.Format{&bgvview.Format, &ubjview.Format, &ubjview.JSONFormat, &mixview.Format}

// formatNamed knows a format by its name, or by any of its extensions without the dot.
func formatNamed(name string) *view.Format {
	name = strings.ToLower(name)
	for _, f := range formats {
		if f.Name == name || slices.Contains(f.Extensions, "."+name) {
			return f
		}
	}
	return nil
}

func formatByExtension(path string) *view.Format {
	path = strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(path), ".gz"), ".zst")
	return formatNamed(strings.TrimPrefix(filepath.Ext(path), "."))
}

func formatNames() string {
	var all []string
	for _, f := range formats {
		all = append(all, f.Name)
	}
	return strings.Join(all, "|")
}

// An index.File's hint says how the file came to be a source, and then which
// format the user asked for, if any.
const (
	named = "named:"
	found = "found:"
)

func choose(file index.File, head []byte) (index.Format, error) {
	asked := formatNamed(file.Hint[len(named):])
	isNamed := strings.HasPrefix(file.Hint, named)
	format := formatByExtension(file.Path)
	switch {
	case isNamed && asked != nil:
		format = asked
	case bytes.HasPrefix(head, []byte(bgv.Magic)):
		format = &bgvview.Format
	case isNamed && format == nil:
		return guess(), nil
	case !isNamed && format == nil && asked != &ubjview.JSONFormat && asked != &bgvview.Format:
		format = asked
	case !isNamed && format == &ubjview.JSONFormat && asked != format:
		format = nil
	}
	if format == nil {
		return index.Format{}, index.ErrNotDump
	}
	return index.Format{Name: format.Name, Mirror: format.Mirror, Scan: format.Scan, Resume: format.Resume}, nil
}

// guess tries UBJSON, which has no magic. Much text starts like it, so here
// corruption means that the guess was wrong.
func guess() index.Format {
	format := &ubjview.Format
	return index.Format{Name: format.Name, Scan: func(r io.Reader, sink codec.Sink) ([]byte, error) {
		summary, err := format.Scan(r, sink)
		var dump view.Dump
		if err == nil {
			dump, err = format.Open(view.Source{Summary: summary, Cache: cache.New(0)})
		}
		if err == nil && strings.HasPrefix(dump.Overview().Problem, "corrupt") {
			err = errors.New(dump.Overview().Problem)
		}
		if err != nil {
			return nil, fmt.Errorf("not a BGV dump, nor UBJSON (%w); if it is a dump, say of which kind with --format %s", err, formatNames())
		}
		return summary, nil
	}}
}
