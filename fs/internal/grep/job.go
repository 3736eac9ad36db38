package grep

import (
	"cmp"
	"context"
	"io"
	"strings"

	"bgvfs/fs/internal/tree"
	"bgvfs/internal/guard"
)

// This file has the parts of a search that one worker does alone. Their state is kept in plain
// values and not on a goroutine's stack, so that they can pause after any file or block.

// walk is a depth-first walk. It holds the directories that it has entered, innermost last.
type walk []walkedDir

// walkedDir is a directory that a walk has entered, with the position of its next entry.
type walkedDir struct {
	path     string
	dir      tree.Dir
	position int
}

func (w *walk) enter(path string, dir tree.Dir) {
	*w = append(*w, walkedDir{path: path, dir: tree.Snapshot(dir)})
}

// next returns the next file or directory, which it does not enter. It returns false at the
// end of the walk. A directory that cannot be listed is noted in result.
func (w *walk) next(ctx context.Context, result *Result) (path string, entry tree.Entry, ok bool) {
	for len(*w) > 0 && ctx.Err() == nil {
		top := &(*w)[len(*w)-1]
		err := guard.Run(func() (err error) {
			entry, err = top.dir.At(ctx, top.position)
			return err
		})
		top.position++
		if err == nil && !entry.Hidden && entry.Link == "" {
			return Join(top.path, entry.Name), entry, true
		}
		if err == nil {
			continue
		}
		if err != io.EOF { //nolint:errorlint // a wrapped io.EOF means that a source ended too early
			result.fail(cmp.Or(top.path, "."), err)
		}
		*top = walkedDir{} // The directory may hold a decoded graph.
		*w = (*w)[:len(*w)-1]
	}
	return "", tree.Entry{}, false
}

// job is the search of a file, or of a directory that has a Sift.
type job struct {
	pattern *Pattern
	path    string
	file    tree.File
	sift    Sift

	result  Result // what has been found and not yet shown
	started bool
	done    bool
	walk    walk        // of the sifted directory
	reading *fileSearch // nil between files
}

// run searches until the job is done, or holds roundBytes of output.
func (j *job) run(ctx context.Context) {
	err := guard.Run(func() error {
		if !j.started {
			j.started = true
			if err := j.start(ctx); err != nil {
				return err
			}
		}
		for !j.done && len(j.result.Output) < roundBytes {
			j.step(ctx)
		}
		return nil
	})
	if err != nil {
		j.result.fail(j.path, err)
		j.done = true
	}
}

func (j *job) start(ctx context.Context) error {
	if j.sift == nil {
		j.open(ctx, j.path, j.file)
		return nil
	}
	return j.sift(ctx, j.pattern, func(dir tree.Dir) { j.walk.enter(j.path, dir) })
}

// step searches one block or small file, or enters one directory.
func (j *job) step(ctx context.Context) {
	if j.reading != nil {
		if !j.reading.advance() {
			j.reading = nil
		}
		return
	}
	switch path, entry, ok := j.walk.next(ctx, &j.result); {
	case !ok:
		j.done = true
	case entry.Dir != nil:
		j.walk.enter(path, entry.Dir)
	default:
		j.open(ctx, path, entry.File)
	}
}

func (j *job) open(ctx context.Context, path string, file tree.File) {
	if j.pattern.includes(path[strings.LastIndexByte(path, '/')+1:]) {
		j.reading = j.pattern.searchFile(ctx, &j.result, path, file)
	}
}

// Join names an entry as grep does, which does not clean paths.
func Join(dir, name string) string {
	if dir == "" {
		return name
	}
	return strings.TrimRight(dir, "/") + "/" + name
}
