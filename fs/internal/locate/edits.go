package locate

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bgvfs/fs/internal/library"
	"bgvfs/fs/internal/tree"
	"bgvfs/internal/edit"
	"bgvfs/internal/format"
)

// This file turns the edits that a user wrote into edits of one dump. A path must end inside a
// dump, and the names below that dump are what the format's editor gets. The path of a set is
// followed by a value, and both may hold the separator, so the tree decides where the path ends.

const (
	longestName = 255 // is the most bytes that a name in the tree can have
	mostLinks   = 40  // is how many links outside the mount a path may lead through, as in Linux
)

// EditPaths says how the paths of edits are to be read.
type EditPaths struct {
	Finder
	// Start is the directory that paths are relative to, with a slash at its end, or "" for Root.
	Start string
	// Point is where Root is mounted. If it is set, paths may be absolute.
	Point string
	// OfFlags says that a set is PATH=VALUE. Otherwise blanks separate the two.
	OfFlags bool
}

// Resolve returns the dump that the requests are about, and their edits in the same order. An
// error is that of the first request that has one.
func (p EditPaths) Resolve(ctx context.Context, requests []edit.Request) (*library.Dump, []edit.Edit, error) {
	edits := make([]edit.Edit, len(requests))
	dumps := make([]*library.Dump, len(requests))
	firstFaulty := len(requests)
	var fault error
	for _, i := range orderOfPaths(requests) {
		if i > firstFaulty {
			continue
		}
		var err error
		if dumps[i], edits[i], err = p.read(ctx, requests[i]); err != nil {
			firstFaulty = i
			fault = err
		}
	}
	for i, dump := range dumps[:firstFaulty] {
		if dump != dumps[0] {
			return nil, nil, edits[i].Errorf("this edit is about %s, and those before it are about %s: edit one dump at a time", dump.Name, dumps[0].Name)
		}
	}
	if fault != nil || len(requests) == 0 {
		return nil, nil, fault
	}
	return dumps[0], edits, nil
}

// orderOfPaths returns the positions of the requests, sorted by their paths. A lookup in a graph
// decodes that graph, and the cache holds only a few large graphs. In this order, the paths that
// lead through one graph follow one another.
func orderOfPaths(requests []edit.Request) []int {
	order := make([]int, len(requests))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return strings.Compare(requests[a].Text, requests[b].Text) })
	return order
}

func (p EditPaths) read(ctx context.Context, request edit.Request) (*library.Dump, edit.Edit, error) {
	e := edit.Edit{Verb: request.Verb, Where: request.Where}
	var thing Thing
	var err error
	if e.Verb == edit.Set {
		thing, e.Value, err = p.assignment(ctx, request.Text)
	} else {
		thing, err = p.existing(ctx, strings.Trim(request.Text, edit.Blanks))
	}
	if err != nil {
		// The cause is not wrapped, as the inbox would pass an errno of the lookup on to close.
		return nil, e, e.Errorf("%s", err.Error())
	}
	e.Path = thing.Names
	return thing.Dump, e, nil
}

// existing is locate for a path that may also name a line of a file, as an element of an array.
func (p EditPaths) existing(ctx context.Context, path string) (Thing, error) {
	thing, err := p.locate(ctx, path)
	if !errors.Is(err, fs.ErrNotExist) {
		return thing, err
	}
	file, element := splitName(path)
	if trail, fileErr := p.follow(ctx, file); fileErr != nil || trail[len(trail)-1].File == nil {
		return Thing{}, err
	}
	return p.locateIn(ctx, file, element)
}

// assignment splits the text of a set. The path ends at the first separator that follows the
// name of a file. If there is no such file, it names a new file in the deepest directory that
// the text leads through.
func (p EditPaths) assignment(ctx context.Context, text string) (file Thing, value string, err error) {
	separators := "="
	if !p.OfFlags {
		separators = edit.Blanks
		text += " " // a line may end after its path, which sets the empty value
	}
	end := strings.IndexAny(text, separators)
	if end < 0 {
		return Thing{}, "", errors.New("write it as PATH=VALUE")
	}
	end, isNew, err := p.endOfPath(ctx, text, separators, end)
	if err != nil {
		return Thing{}, "", err
	}
	value = text[end+1:]
	if !p.OfFlags {
		value = strings.TrimLeft(strings.TrimSuffix(value, " "), edit.Blanks)
	}
	path := strings.Trim(text[:end], edit.Blanks)
	if !isNew {
		file, err = p.locate(ctx, path)
		return file, value, err
	}
	dir, name := splitName(path)
	file, err = p.locateIn(ctx, dir, name)
	return file, value, err
}

// endOfPath tries each separator from the one at first, and returns the position of the
// separator that ends the path.
func (p EditPaths) endOfPath(ctx context.Context, text, separators string, first int) (end int, isNew bool, err error) {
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
		if _, dirErr = p.follow(ctx, dir); dirErr != nil {
			if end >= 0 && p.isInDump(ctx, deepest) {
				break // the slash belongs to the value
			}
			if errors.Is(dirErr, fs.ErrNotExist) {
				return 0, false, dirErr
			}
			end = -1
			continue // the separator may be in the name of a directory above the mount
		}
		trail, err := p.follow(ctx, path)
		if err == nil && trail[len(trail)-1].File != nil {
			return at, false, nil
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) && p.isInDump(ctx, dir) {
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

// locate returns the part of a dump that a path stands for.
func (p EditPaths) locate(ctx context.Context, path string) (Thing, error) {
	trail, err := p.follow(ctx, path)
	if err != nil {
		return Thing{}, err
	}
	thing, err := p.thingAt(ctx, trail)
	if err == nil && thing.Dump == nil {
		err = fmt.Errorf("%s is not a part of a dump", quotable(path))
	}
	return thing, err
}

// locateIn is locate for a name that the tree does not have, within a path that it has.
func (p EditPaths) locateIn(ctx context.Context, path, name string) (Thing, error) {
	parent, err := p.locate(ctx, path)
	return Thing{Dump: parent.Dump, Part: Part{Names: append(parent.Names, name)}}, err
}

func (p EditPaths) isInDump(ctx context.Context, path string) bool {
	trail, err := p.follow(ctx, path)
	dump, _ := p.dumpOf(trail)
	return err == nil && dump != nil
}

// follow returns the entries that a path leads through, from the root.
func (p EditPaths) follow(ctx context.Context, path string) ([]tree.Entry, error) {
	relative := p.Start + path
	if p.Point != "" && filepath.IsAbs(path) {
		var inside bool
		if relative, inside = below(p.Point, path); !inside {
			return nil, fmt.Errorf("%s is not in this mount, which is at %s", quotable(path), p.Point)
		}
	}
	trail, err := tree.Resolve(ctx, p.Root, relative)
	if err != nil {
		return nil, Explain(path, err)
	}
	return trail, nil
}

// below returns the rest of an absolute path after it has reached the mount point. It reads only
// links outside the mount, because the daemon must not wait for a request to itself.
func below(point, path string) (rest string, inside bool) {
	dir := "/"
	rest = path
	for links := 0; dir != point; {
		if rest == "" || links > mostLinks {
			return "", false
		}
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		next := filepath.Join(dir, name)
		if next == point {
			break
		}
		target, err := os.Readlink(next)
		if err != nil {
			dir = next
			continue
		}
		links++
		rest = target + "/" + rest
		if filepath.IsAbs(target) {
			dir = "/"
		}
	}
	return rest, true
}

// Input returns a dump as the input of a conversion, whose reads fail once ctx is done.
func Input(ctx context.Context, dump *library.Dump) (*format.Input, error) {
	content, damage, err := dump.Content()
	if err != nil {
		return nil, err
	}
	warnings := format.LostInConversion(dump.Saved, len(dump.Boosters()))
	return format.Indexed(dump.Format, format.Interruptible(ctx, content), content.Size(), damage, warnings)
}
