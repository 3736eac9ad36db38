// This file puts the output of many tasks in order while all cores work. The tasks wait in a queue,
// in the order of their inputs. A worker leaves each part of its output in its task, and then passes
// on whatever is ready at the head of the queue. While too much is held, a worker waits until its
// own parts have gone, so memory does not grow with the size of a task or with a slow reader.

package parallel

import (
	"cmp"
	"context"
	"iter"
	"runtime"
	"sync"

	"bgvfs/internal/guard"
)

const (
	heldPerCore = 1 << 20
	// bytesPerPart is added to the size of each part, so that tasks with no output are bounded too.
	bytesPerPart = 256
)

// InOrder calls work for each input, on all cores. Work gives each part of its output to emit, with
// the part's size in bytes. InOrder calls use for one part at a time, in the order of the inputs.
// An error of the inputs or of work is returned once all output before it has been used, and an
// error of use at once. Nothing runs after InOrder has returned.
func InOrder[In, Out any](
	ctx context.Context,
	inputs iter.Seq2[In, error],
	work func(ctx context.Context, input In, emit func(part Out, size int)) error,
	use func(Out) error,
) error {
	q := &queue[Out]{use: use, limit: runtime.GOMAXPROCS(0) * heldPerCore}
	q.moved.L = &q.mu
	q.ctx, q.fail = context.WithCancelCause(ctx)
	defer q.fail(nil)
	// This needs a goroutine of its own, as Go forbids others to pull from an iterator that was
	// started by a goroutine which is locked to its thread.
	err := Run(1, func() error { return doTasks(q, inputs, work) })
	return cmp.Or(err, context.Cause(q.ctx))
}

func doTasks[In, Out any](q *queue[Out], inputs iter.Seq2[In, error], work func(context.Context, In, func(Out, int)) error) error {
	next, stop := iter.Pull2(inputs)
	defer stop()
	var taking sync.Mutex // is held from taking an input until its task is queued
	take := func() (*task[Out], In, error) {
		taking.Lock()
		defer taking.Unlock()
		input, err, more := next()
		if !more {
			return nil, input, nil
		}
		return q.add(), input, err
	}
	return Run(runtime.GOMAXPROCS(0), func() error {
		for q.ctx.Err() == nil {
			t, input, err := take()
			if t == nil {
				break
			}
			if err == nil {
				emit := func(out Out, size int) { q.deliver(t, part[Out]{out: out, size: size}) }
				err = guard.Run(func() error { return work(q.ctx, input, emit) })
			}
			q.deliver(t, part[Out]{isEnd: true, err: err})
		}
		return nil
	})
}

// task holds the output of one input that has not been used yet.
type task[Out any] struct{ parts []part[Out] }

// part is some output, or the end of a task.
type part[Out any] struct {
	out   Out
	size  int
	isEnd bool
	err   error
}

type queue[Out any] struct {
	ctx   context.Context // ends with the first error
	fail  context.CancelCauseFunc
	use   func(Out) error
	limit int

	mu        sync.Mutex // guards the fields below, and the tasks. It is not held during use.
	moved     sync.Cond  // tells that parts have gone, or that ctx may have ended
	tasks     []*task[Out]
	held      int
	isPassing bool // A worker is in passOn, and will also take the parts that arrive meanwhile.
}

func (q *queue[Out]) add() *task[Out] {
	q.mu.Lock()
	defer q.mu.Unlock()
	t := new(task[Out])
	q.tasks = append(q.tasks, t)
	return t
}

// deliver adds a part to a task, and returns when the task's worker may go on.
func (q *queue[Out]) deliver(t *task[Out], p part[Out]) {
	q.mu.Lock()
	defer q.mu.Unlock()
	p.size += bytesPerPart
	t.parts = append(t.parts, p)
	q.held += p.size
	if !q.isPassing {
		q.passOn()
	}
	for q.held > q.limit && len(t.parts) > 0 && q.ctx.Err() == nil {
		q.moved.Wait()
	}
}

// passOn uses the parts at the head of the queue. It needs q.mu.
func (q *queue[Out]) passOn() {
	q.isPassing = true
	for q.ctx.Err() == nil && len(q.tasks) > 0 && len(q.tasks[0].parts) > 0 {
		head := q.tasks[0]
		p := head.parts[0]
		if p.isEnd {
			q.tasks = q.tasks[1:]
		} else {
			q.mu.Unlock()
			p.err = guard.Run(func() error { return q.use(p.out) })
			q.mu.Lock()
		}
		if p.err != nil {
			q.fail(p.err)
		}
		head.parts[0] = part[Out]{} // The slice would keep the output alive.
		head.parts = head.parts[1:]
		q.held -= p.size
		q.moved.Broadcast()
	}
	q.isPassing = false
	q.moved.Broadcast()
}
