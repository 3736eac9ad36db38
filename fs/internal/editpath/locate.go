package editpath

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"bgvfs/fs/internal/library"
	"bgvfs/fs/internal/mounts"
	"bgvfs/fs/internal/tree"
	"bgvfs/fs/internal/view"
	textnames "bgvfs/internal/text/names"
)

// mostLinks is how many links outside the mount a path may lead through, as in Linux.
const mostLinks = 40

// locator is the state of one call of Resolve.
type locator struct {
	Resolver
	dump *library.Dump // the dump of the edits so far
}

// locate returns the names below its dump of what a path stands for.
func (l *locator) locate(ctx context.Context, path string) ([]string, error) {
	trail, err := l.follow(ctx, path)
	if err == nil {
		trail, err = l.original(ctx, trail)
	}
	if err != nil {
		return nil, err
	}
	dump, names := l.dumpOf(trail)
	switch {
	case dump == nil:
		return nil, fmt.Errorf("%s is not a part of a dump", path)
	case l.dump != nil && dump != l.dump:
		return nil, fmt.Errorf("this edit is about %s, and those before it are about %s: edit one dump at a time", dump.Name, l.dump.Name)
	}
	l.dump = dump
	return names, nil
}

func (l *locator) isInDump(ctx context.Context, path string) bool {
	trail, err := l.follow(ctx, path)
	dump, _ := l.dumpOf(trail)
	return err == nil && dump != nil
}

// follow returns the entries that a path leads through, from the root.
func (l *locator) follow(ctx context.Context, path string) ([]tree.Entry, error) {
	relative := l.Start + path
	if l.Point != "" && filepath.IsAbs(path) {
		var inside bool
		if relative, inside = below(l.Point, path); !inside {
			return nil, fmt.Errorf("%s is not in this mount, which is at %s", path, l.Point)
		}
	}
	trail, err := tree.Resolve(ctx, l.Root, relative)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, missingError(path)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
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

// original follows a trail that ends in text/ or methods/ to the group or graph that it shows.
// It returns any other trail as it is.
func (l *locator) original(ctx context.Context, trail []tree.Entry) ([]tree.Entry, error) {
	names := namesOf(trail)
	if len(names) < 2 {
		return trail, nil
	}
	last := len(names) - 1
	if names[0] == "text" {
		names[0] = "dumps"
		if trail[last+1].File != nil {
			names[last] = strings.TrimSuffix(names[last], ".txt")
		}
		if shown, err := tree.Resolve(ctx, l.Root, strings.Join(names, "/")); err == nil {
			return shown, nil
		}
		return trail, nil
	}
	parent, ok := trail[last].Dir.(view.Derived)
	if !ok {
		return trail, nil
	}
	shown, err := parent.Original(ctx, names[last])
	if shown == "" || err != nil {
		return trail, err
	}
	return tree.Resolve(ctx, l.Root, "dumps/"+shown)
}

// namesOf returns the names of a trail below the root. The unlisted target of a link, such as
// .nodes, gets the name of its link.
func namesOf(trail []tree.Entry) (names []string) {
	for i, entry := range trail {
		switch {
		case i == 0:
		case entry.Hidden && strings.HasPrefix(entry.Name, "."):
			names = append(names, entry.Name[1:])
		default:
			names = append(names, entry.Name)
		}
	}
	return names
}

// dumpOf returns the dump that a trail leads into, or nil, and the names below that dump.
func (l *locator) dumpOf(trail []tree.Entry) (*library.Dump, []string) {
	names := namesOf(trail)
	if len(names) < 2 || names[0] != "dumps" {
		return nil, nil
	}
	path := strings.Join(names[1:], "/")
	holds := func(d *library.Dump) bool {
		return mounts.Within(path, d.Name)
	}
	dump := l.dump
	if dump == nil || !holds(dump) {
		dumps := l.Library.Dumps()
		i := slices.IndexFunc(dumps, holds)
		if i < 0 {
			return nil, nil
		}
		dump = dumps[i]
	}
	names = names[2+strings.Count(dump.Name, "/"):]
	if boosters := dump.Boosters(); len(boosters) > 1 && len(names) > 0 {
		if number, ok := textnames.Number(names[0]); ok && number < len(boosters) {
			return boosters[number], names[1:]
		}
	}
	return dump, names
}
