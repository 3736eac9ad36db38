package grep

import (
	"context"
	"io"
	"runtime"
	"slices"
	"sync"
	"time"

	"bgvfs/fs/internal/tree"
	"bgvfs/internal/parallel"
)

// A search runs in rounds. In a round, one worker on each core takes the next job from a
// shared depth-first walk, and searches it alone (job.go). A job is queued when it is taken,
// so the output is in the order of the walk whichever job ends first.
//
// A job that finds very much pauses, and its worker leaves the round. The round shows the
// queue's output up to and including the first paused job, and the next round takes the
// paused jobs first. So there is at most one unfinished job for each core, and the output
// that is held does not grow with the size of a graph or a file.

// A round ends once it has this much to show, or has taken this long.
const (
	roundBytes = 1 << 20
	roundTime  = 200 * time.Millisecond
)

// Shortcut returns the Sift of a directory that has one, or nil.
type Shortcut func(tree.Dir) Sift

// A Sift calls walk with a version of its directory that may leave out entries in which p
// matches nothing. That version stays valid after the Sift has returned.
type Sift func(ctx context.Context, p *Pattern, walk func(tree.Dir)) error

// Search is a search under way. Nothing runs between calls of Next, so it may be dropped at any time.
type Search struct {
	pattern  *Pattern
	shortcut Shortcut
	lifetime context.Context // of the start; may be nil

	mu     sync.Mutex // guards the fields below, among the workers of a round
	walk   walk
	queue  []*job // whose output is not all shown yet, in the order of the walk
	paused []*job // that no worker of this round has taken yet
	size   int    // of the output of the finished jobs in the queue
}

// Search starts on a file or a directory, which is printed as path. The shortcut may be nil.
// A dump that goes during the search is passed over, unless the Lifetime of start has ended too.
func (p *Pattern) Search(path string, start tree.Entry, shortcut Shortcut) *Search {
	top := tree.Fixed{{Name: path, Dir: start.Dir, File: start.File}}
	return &Search{pattern: p, shortcut: shortcut, lifetime: start.Lifetime, walk: walk{{dir: top}}}
}

// Next runs one round, and returns what it found. It returns io.EOF after the last round.
// If ctx ends, Next returns its error, and the search cannot be continued. A paused job
// keeps the context that it began with, so every call must be given the same one.
func (s *Search) Next(ctx context.Context) (Result, error) {
	if len(s.walk) == 0 && len(s.queue) == 0 {
		return Result{}, io.EOF
	}
	end := time.Now().Add(roundTime)
	err := parallel.Run(runtime.GOMAXPROCS(0), func() error {
		for j := s.take(ctx, 0); j != nil; j = s.take(ctx, len(j.result.Output)) {
			j.run(ctx)
			if !j.done || time.Now().After(end) {
				break
			}
		}
		return ctx.Err()
	})
	if err != nil {
		return Result{}, err
	}
	return s.endRound(), nil
}

// take adds the size of a worker's last output to the round's, and returns the worker's next
// job. It returns nil when the walk or the round is over.
func (s *Search) take(ctx context.Context, printed int) *job {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.size += printed
	if len(s.paused) > 0 {
		j := s.paused[0]
		s.paused = s.paused[1:]
		return j
	}
	if s.size >= roundBytes {
		return nil
	}
	j := &job{pattern: s.pattern}
	s.queue = append(s.queue, j) // It is queued even if the walk ends, as it holds the walk's faults.
	for {
		path, entry, ok := s.walk.next(ctx, &j.result)
		if !ok {
			j.done = true
			return nil
		}
		j.path = path
		j.file = entry.File
		if entry.Dir != nil && s.shortcut != nil {
			j.sift = s.shortcut(entry.Dir)
		}
		if j.file != nil || j.sift != nil {
			return j
		}
		s.walk.enter(path, entry.Dir)
	}
}

// endRound takes from the queue what can be shown, and prepares the next round.
func (s *Search) endRound() (shown Result) {
	finished := 0
	for _, j := range s.queue {
		shown.add(&j.result)
		j.result = Result{Output: j.result.Output[:0]}
		if !j.done {
			break
		}
		finished++
	}
	if s.lifetime != nil && s.lifetime.Err() != nil { // The user asked for this very dump.
		shown.Faults = append(shown.Faults, shown.gone...)
	}
	s.queue = slices.Delete(s.queue, 0, finished)
	s.paused = nil
	s.size = 0
	for _, j := range s.queue {
		if j.done {
			s.size += len(j.result.Output)
		} else {
			s.paused = append(s.paused, j)
		}
	}
	return shown
}
