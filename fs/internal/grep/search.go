package grep

import (
	"cmp"
	"context"
	"io"
	"runtime"
	"strings"
	"sync"
	"time"

	"bgvfs/fs/internal/tree"
	"bgvfs/internal/guard"
)

// A round ends once it has this much to show, or has taken this long.
const (
	roundBytes = 4 << 20
	roundTime  = 200 * time.Millisecond
)

// Shortcut returns the Sift of a directory that has one, or nil.
type Shortcut func(tree.Dir) Sift

// Sift shows walk a directory less some of the entries in which p matches nothing.
type Sift func(p *Pattern, walk func(tree.Dir)) error

// Search is a search under way. Nothing runs between calls of Next, so it may be dropped at any time.
type Search struct {
	pattern  *Pattern
	shortcut Shortcut

	mu    sync.Mutex // guards the fields below, among the workers of a round
	stack []listing
	round []*Result // in the order of the walk
	size  int       // of the round's output so far
}

// listing is a directory that the walk is in.
type listing struct {
	path     string
	dir      tree.Dir
	position int
}

// job is what one worker searches alone: a file, or a directory with a Sift.
type job struct {
	path   string
	file   tree.File
	sift   Sift
	result *Result
}

// Search starts on a file or a directory, which is printed as path. The shortcut may be nil.
func (p *Pattern) Search(path string, start tree.Entry, shortcut Shortcut) *Search {
	start = tree.Entry{Name: path, Dir: start.Dir, File: start.File}
	return &Search{pattern: p, shortcut: shortcut, stack: []listing{{dir: tree.Fixed{start}}}}
}

// Next searches on every core for a moment. It returns io.EOF after the last result.
// It stops when ctx ends, and the search cannot go on after that.
func (s *Search) Next(ctx context.Context) (result Result, err error) {
	if len(s.stack) == 0 {
		return result, io.EOF
	}
	end := time.Now().Add(roundTime)
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for j, ok := s.take(ctx, 0); ok; j, ok = s.take(ctx, len(j.result.Output)) {
				s.run(ctx, j)
				if time.Now().After(end) {
					return
				}
			}
		})
	}
	workers.Wait()
	if err := ctx.Err(); err != nil {
		return result, err
	}
	for _, part := range s.round {
		result.add(part)
	}
	s.round = nil
	s.size = 0
	return result, nil
}

// take notes how much a worker's last job printed, and walks on to the next.
func (s *Search) take(ctx context.Context, printed int) (j job, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.size += printed
	j.result = new(Result)
	s.round = append(s.round, j.result)
	for len(s.stack) > 0 && s.size < roundBytes && ctx.Err() == nil {
		top := &s.stack[len(s.stack)-1]
		var entry tree.Entry
		err := guard.Run(func() (err error) {
			entry, err = tree.At(ctx, top.dir, top.position)
			return err
		})
		top.position++
		if err != nil {
			if err != io.EOF { //nolint:errorlint // one that is wrapped is a fault
				j.result.fail(cmp.Or(top.path, "."), err)
			}
			s.stack = s.stack[:len(s.stack)-1]
			continue
		}
		if entry.Hidden || entry.Link != "" {
			continue
		}
		j.path = Join(top.path, entry.Name)
		j.file = entry.File
		if entry.Dir != nil && s.shortcut != nil {
			j.sift = s.shortcut(entry.Dir)
		}
		if j.file != nil || j.sift != nil {
			return j, true
		}
		s.stack = append(s.stack, listing{path: j.path, dir: tree.Snapshot(entry.Dir)})
	}
	return j, false
}

func (s *Search) run(ctx context.Context, j job) {
	err := guard.Run(func() error {
		if j.sift != nil {
			return j.sift(s.pattern, func(dir tree.Dir) { s.pattern.walk(ctx, j.result, j.path, dir) })
		}
		if !s.pattern.includes(j.path[strings.LastIndexByte(j.path, '/')+1:]) {
			return nil
		}
		return s.pattern.searchFile(ctx, j.result, j.path, j.file)
	})
	if err != nil {
		j.result.fail(j.path, err)
	}
}

func (p *Pattern) walk(ctx context.Context, result *Result, path string, dir tree.Dir) {
	for entry, err := range tree.List(dir) {
		switch {
		case ctx.Err() != nil:
			return
		case err != nil:
			result.fail(path, err)
		case entry.Dir != nil:
			p.walk(ctx, result, Join(path, entry.Name), entry.Dir)
		case entry.File != nil && p.includes(entry.Name):
			name := Join(path, entry.Name)
			if err := p.searchFile(ctx, result, name, entry.File); err != nil {
				result.fail(name, err)
			}
		}
	}
}

// Join names an entry as grep does, which does not clean paths.
func Join(dir, name string) string {
	if dir == "" {
		return name
	}
	return strings.TrimRight(dir, "/") + "/" + name
}
