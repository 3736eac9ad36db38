// Package editpath turns the edits that a user wrote into edits of one dump.
//
// A path is followed in the tree, through every link, and must end inside a dump. The names
// below that dump are what the format's editor gets. A file of text/ or methods/ that shows a
// graph stands for that graph (locate.go). The path of a set is followed by a value, and both
// may hold the separator, so the tree decides where the path ends.
package editpath

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"bgvfs/fs/internal/library"
	"bgvfs/fs/internal/tree"
	"bgvfs/internal/edit"
)

// longestName is the most bytes that a name in the tree can have.
const longestName = 255

// Resolver follows the paths of edits in a tree.
type Resolver struct {
	Library *library.Library
	Root    tree.Dir
	// Start is the directory that paths are relative to, with a slash at its end, or "" for Root.
	Start string
	// Point is where Root is mounted. If it is set, paths may be absolute.
	Point string
	// OfFlags says that a set is PATH=VALUE. Otherwise blanks separate the two.
	OfFlags bool
}

// Resolve returns the dump that the requests are about, and their edits in the same order.
func (r Resolver) Resolve(ctx context.Context, requests []edit.Request) (*library.Dump, []edit.Edit, error) {
	l := locator{Resolver: r}
	edits := make([]edit.Edit, len(requests))
	for i, request := range requests {
		e := edit.Edit{Verb: request.Verb, Where: request.Where}
		var err error
		if e.Verb == edit.Set {
			e.Path, e.Value, err = l.assignment(ctx, request.Text)
		} else {
			e.Path, err = l.existing(ctx, strings.Trim(request.Text, edit.Blanks))
		}
		if err != nil {
			// The cause is not wrapped, as the inbox would pass an errno of the lookup on to close.
			return nil, nil, e.Errorf("%s", err.Error())
		}
		edits[i] = e
	}
	return l.dump, edits, nil
}

// existing is locate for a path that may also name a line of a file, as an element of an array.
func (l *locator) existing(ctx context.Context, path string) ([]string, error) {
	names, err := l.locate(ctx, path)
	if !errors.Is(err, fs.ErrNotExist) {
		return names, err
	}
	file, element := splitName(path)
	if trail, fileErr := l.follow(ctx, file); fileErr != nil || trail[len(trail)-1].File == nil {
		return nil, err
	}
	names, err = l.locate(ctx, file)
	return append(names, element), err
}

// assignment splits the text of a set. The path ends at the first separator that follows the
// name of a file. If there is no such file, it names a new file in the deepest directory that
// the text leads through.
func (l *locator) assignment(ctx context.Context, text string) (names []string, value string, err error) {
	separators := "="
	if !l.OfFlags {
		separators = edit.Blanks
		text += " " // a line may end after its path, which sets the empty value
	}
	end := strings.IndexAny(text, separators)
	if end < 0 {
		return nil, "", errors.New("write it as PATH=VALUE")
	}
	end, isNew, err := l.endOfPath(ctx, text, separators, end)
	if err != nil {
		return nil, "", err
	}
	value = text[end+1:]
	if !l.OfFlags {
		value = strings.TrimLeft(strings.TrimSuffix(value, " "), edit.Blanks)
	}
	path := strings.Trim(text[:end], edit.Blanks)
	if !isNew {
		names, err = l.locate(ctx, path)
		return names, value, err
	}
	dir, name := splitName(path)
	names, err = l.locate(ctx, dir)
	return append(names, name), value, err
}

// endOfPath tries each separator from the one at first, and returns the position of the
// separator that ends the path.
func (l *locator) endOfPath(ctx context.Context, text, separators string, first int) (end int, isNew bool, err error) {
	end = -1
	deepest := ""
	var dirErr error
	for at := first; at < len(text); at++ {
		if strings.IndexByte(separators, text[at]) < 0 {
			continue
		}
		path := strings.Trim(text[:at], edit.Blanks)
		dir, name := splitName(path)
		if len(name) > longestName && end >= 0 {
			break
		}
		if _, dirErr = l.follow(ctx, dir); dirErr != nil {
			if end >= 0 && l.isInDump(ctx, deepest) {
				break // the slash belongs to the value
			}
			if errors.Is(dirErr, fs.ErrNotExist) {
				return 0, false, dirErr
			}
			end = -1
			continue // the separator may be in the name of a directory above the mount
		}
		trail, err := l.follow(ctx, path)
		if err == nil && trail[len(trail)-1].File != nil {
			return at, false, nil
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) && l.isInDump(ctx, dir) {
			return 0, false, err
		}
		if end < 0 || dir != deepest {
			end = at
			deepest = dir
			isNew = err != nil
		}
	}
	if end < 0 {
		return 0, false, dirErr
	}
	return end, isNew, nil
}

func splitName(path string) (dir, name string) {
	slash := strings.LastIndexByte(path, '/')
	return path[:max(slash, 0)], path[slash+1:]
}

// missingError is the error for a path that leads nowhere.
type missingError string

func (path missingError) Error() string { return fmt.Sprintf("%s: no such path", string(path)) }
func (missingError) Unwrap() error      { return fs.ErrNotExist }
