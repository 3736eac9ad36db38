package tree

import (
	"context"
	"io/fs"
	"strings"
	"syscall"
)

// Resolve follows a relative path from a directory, and any links on the way,
// as the kernel would. It returns the entries it went through, root first.
func Resolve(ctx context.Context, root Dir, path string) ([]Entry, error) {
	return resolve(ctx, root, path, true)
}

// ResolveToLink is Resolve, but does not follow a link that ends the path.
func ResolveToLink(ctx context.Context, root Dir, path string) ([]Entry, error) {
	return resolve(ctx, root, path, false)
}

func resolve(ctx context.Context, root Dir, path string, followLast bool) ([]Entry, error) {
	trail := []Entry{{Dir: root}}
	for rest := strings.Split(path, "/"); len(rest) > 0; {
		parent := trail[len(trail)-1]
		name := rest[0]
		rest = rest[1:]
		switch {
		case parent.Dir == nil:
			return nil, syscall.ENOTDIR
		case name == "" || name == ".":
			continue
		case name == ".." && len(trail) == 1:
			return nil, fs.ErrNotExist
		case name == "..":
			trail = trail[:len(trail)-1]
			continue
		}
		entry, err := parent.Dir.Lookup(ctx, name)
		if err != nil {
			return nil, err
		}
		entry.Inherit(parent.ModTime)
		if entry.Link != "" && (followLast || len(rest) > 0) {
			rest = append(strings.Split(entry.Link, "/"), rest...)
		} else {
			trail = append(trail, entry)
		}
	}
	return trail, nil
}
