package parallel

import (
	"io"

	"bgvfs/internal/guard"
)

// PipeReader reads what a function on another goroutine writes.
type PipeReader struct {
	reader *io.PipeReader
	writer *io.PipeWriter
	done   chan struct{} // closed when the function has returned
	err    error         // the function's result, once done is closed
}

// Pipe calls write on a new goroutine, and returns a reader of its output. After
// the last byte, Read returns the error of write, or io.EOF if there was none. A
// panic in write counts as an error. The caller must call Close or Abandon.
func Pipe(write func(io.Writer) error) *PipeReader {
	p := &PipeReader{done: make(chan struct{})}
	p.reader, p.writer = io.Pipe()
	go func() {
		defer close(p.done)
		p.err = guard.Run(func() error { return write(p.writer) })
		p.writer.CloseWithError(p.err)
	}()
	return p
}

func (p *PipeReader) Read(buffer []byte) (int, error) { return p.reader.Read(buffer) }

// Close makes further writes fail, waits for the writing function to return, and
// returns its error. Whatever the function was using is then free for other use.
func (p *PipeReader) Close() error {
	p.reader.Close()
	<-p.done
	return p.err
}

// Abandon makes further writes fail, and makes Read return cause. It does not wait
// for the writing function, which may be blocked in a read from a terminal.
func (p *PipeReader) Abandon(cause error) { p.writer.CloseWithError(cause) }
