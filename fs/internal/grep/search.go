package grep

import (
	"cmp"
	"context"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"bgvfs/fs/internal/tree"
	"bgvfs/fs/internal/view"
	"bgvfs/internal/guard"
	"bgvfs/internal/parallel"
)

// A search walks the tree depth first. Each file, and each directory that has a Sift, is a job for
// one core. A job passes on what it finds in parts, and waits if those are not taken, so the output
// that is held does not grow with the size of a graph or a file.

const (
	partBytes = 64 << 10
	// To hand a tiny file to a core costs as much as to search it. So a core takes twice as many
	// jobs at once after each task that was brief, and a single job after any other.
	briefTask      = 200 * time.Microsecond
	maxJobsPerTask = 32
	// Next returns once it has batchBytes to show, or has waited for a heartbeat. A command that
	// reads the results from a mount catches signals, and can act on one only between reads.
	batchBytes = 256 << 10
	heartbeat  = 50 * time.Millisecond
)

// Shortcut returns the Sift of a directory that has one, or nil.
type Shortcut func(tree.Dir) Sift

// A Sift calls walk with a version of its directory that may leave out entries in which p
// matches nothing. That version stays valid after the Sift has returned.
type Sift func(ctx context.Context, p *Pattern, walk func(tree.Dir)) error

// Search is a search under way. It is for one goroutine.
type Search struct {
	pattern  *Pattern
	shortcut Shortcut
	path     string
	start    tree.Entry

	parts chan Result // nil until the search has begun, and closed when it has ended
	err   error       // may be read once parts is closed
}

// Search starts on a file or a directory, which is printed as path. The shortcut may be nil.
// A dump that goes during the search is passed over, unless the Lifetime of start has ended too.
func (p *Pattern) Search(path string, start tree.Entry, shortcut Shortcut) *Search {
	return &Search{pattern: p, shortcut: shortcut, path: path, start: start}
}

// Next returns what has been found since the last call, which may be nothing, or io.EOF at the end.
// The search begins with the first call, and goes on between calls, so every call must be given the
// same context. To abandon the search, end that context. Next then waits for all work to stop, and
// returns the context's error.
func (s *Search) Next(ctx context.Context) (Result, error) {
	if s.parts == nil {
		s.parts = make(chan Result, 8)
		go s.run(ctx)
	}
	found, isOver := s.gather()
	if ctx.Err() != nil {
		for range s.parts { //nolint:revive // This only waits for the end.
		}
		return Result{}, ctx.Err()
	}
	if isOver && found.isEmpty() {
		return Result{}, cmp.Or(s.err, io.EOF)
	}
	return found, nil
}

func (s *Search) gather() (found Result, isOver bool) {
	beat := time.After(heartbeat)
	for len(found.Output) < batchBytes {
		select {
		case part, more := <-s.parts:
			if !more {
				return found, true
			}
			found.add(&part)
		case <-beat:
			return found, false
		}
	}
	return found, false
}

func (s *Search) run(ctx context.Context) {
	defer close(s.parts)
	var jobsPerTask atomic.Int64
	tasks := func(yield func([]job, error) bool) {
		var jobs []job
		more := walk(ctx, s.path, s.start, s.shortcut, func(j job) bool {
			jobs = append(jobs, j)
			if len(jobs) < int(jobsPerTask.Load()) {
				return true
			}
			full := jobs
			jobs = make([]job, 0, len(full))
			return yield(full, nil)
		})
		if more {
			yield(jobs, nil)
		}
	}
	s.err = parallel.InOrder(ctx, tasks, func(ctx context.Context, jobs []job, emit func(Result, int)) error {
		began := time.Now()
		w := worker{Search: s, emit: emit}
		for _, j := range jobs {
			w.do(ctx, j)
		}
		if time.Since(began) < briefTask {
			jobsPerTask.Store(int64(min(2*len(jobs), maxJobsPerTask)))
		} else {
			jobsPerTask.Store(1)
		}
		w.flush()
		return nil
	}, func(part Result) error {
		select {
		case s.parts <- part:
		case <-ctx.Done():
		}
		return nil
	})
}

// job is a file, a directory that has a Sift, or the error of a directory that could not be listed.
type job struct {
	path string
	file tree.File
	sift Sift
	err  error
}

// walk yields the jobs at and below an entry, and reports whether yield wants more.
func walk(ctx context.Context, path string, entry tree.Entry, shortcut Shortcut, yield func(job) bool) (more bool) {
	j := job{path: path, file: entry.File}
	if entry.Dir != nil && shortcut != nil {
		j.sift = shortcut(entry.Dir)
	}
	if j.file != nil || j.sift != nil {
		return yield(j)
	}
	more = true
	err := guard.Run(func() error {
		for child, err := range tree.List(ctx, entry.Dir) {
			if err != nil {
				return err
			}
			more = ctx.Err() == nil && (child.Link != "" || walk(ctx, Join(path, child.Name), child, shortcut, yield))
			if !more {
				break
			}
		}
		return nil
	})
	if err != nil {
		return yield(job{path: cmp.Or(path, "."), err: err})
	}
	return more
}

// Join names an entry as grep does, which does not clean paths.
func Join(dir, name string) string {
	if dir == "" {
		return name
	}
	return strings.TrimRight(dir, "/") + "/" + name
}

// worker does the jobs of one task.
type worker struct {
	*Search
	result Result // what has been found and not yet passed on
	emit   func(part Result, size int)
}

func (w *worker) do(ctx context.Context, j job) {
	err := guard.Run(func() error {
		switch {
		case j.err != nil:
			return j.err
		case j.sift == nil:
			return w.searchFile(ctx, j.path, j.file)
		}
		return j.sift(ctx, w.pattern, func(dir tree.Dir) {
			walk(ctx, j.path, tree.Entry{Dir: dir}, nil, func(within job) bool {
				w.do(ctx, within)
				return true
			})
		})
	})
	// IsGone comes first, as it may be what ends the lifetime.
	if err != nil && (!tree.IsGone(err) || w.hasStartGone()) {
		w.result.Faults = append(w.result.Faults, j.path+": "+err.Error())
	}
}

// hasStartGone reports whether the user asked for the very dump that has gone.
func (s *Search) hasStartGone() bool { return s.start.Lifetime != nil && s.start.Lifetime.Err() != nil }

func (w *worker) flush() {
	if !w.result.isEmpty() {
		w.emit(w.result, cap(w.result.Output))
		w.result = Result{}
	}
}

// OnDisk returns a file or a directory that is read through the kernel.
func OnDisk(path string, isDir bool) tree.Entry {
	if !isDir {
		return tree.Entry{File: tree.Rendered(func(context.Context) ([]byte, error) { return os.ReadFile(path) })}
	}
	list := sync.OnceValues(func() (entries tree.Fixed, err error) {
		children, err := Children(path)
		for _, child := range children {
			entry := OnDisk(Join(path, child.Name()), child.IsDir())
			entry.Name = child.Name()
			entries = append(entries, entry)
		}
		return entries, err
	})
	return tree.Entry{Dir: view.LazyDir(func(context.Context) (tree.Fixed, error) { return list() })}
}

// Children returns what grep -r visits in a directory, in the order of its listing.
func Children(path string) ([]os.DirEntry, error) {
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	children, err := dir.ReadDir(-1)
	return slices.DeleteFunc(children, func(e os.DirEntry) bool { return !e.IsDir() && !e.Type().IsRegular() }), err
}
