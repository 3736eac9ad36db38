package inbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/dustin/go-humanize"

	"bgvfs/fs/internal/locate"
	"bgvfs/internal/edit"
	"bgvfs/internal/format"
)

// encodeAs encodes the file as if it had the given name, reports the outcome, and updates
// the records of that name. It needs f.mu.
func (f *File) encodeAs(name string) error {
	request, ok := requestOf(name)
	if !ok {
		return nil
	}
	in := f.inbox
	if in.closed.Load() {
		return errClosed
	}
	if f.Info().Size == 0 && f.writeErr == nil {
		f.state = accepted
		in.reportEmpty(name)
		return nil
	}
	if err := f.hold(); err != nil {
		return err
	}
	defer f.letGo()
	outcome, remarks, err := f.encode(request)
	if err != nil {
		f.state = rejected
		in.report(name, "failed: "+err.Error())
		f.reject(name, err)
		return err
	}
	f.state = accepted
	in.removeRecords(name)
	for _, note := range remarks.Notes {
		outcome += "; note: " + note
	}
	if len(remarks.Warnings) > 0 {
		path, _ := in.recordPath(name, warningSuffix)
		_ = f.writeRecord(path, linesAbout(name, remarks.Warnings...)) // if this fails, the mount's status still shows the first warning
		outcome += fmt.Sprintf("; warning: %s (see %s)", remarks.Warnings[0], filepath.Base(path))
	}
	in.report(name, outcome)
	return f.move(settled, f.name)
}

// content returns a reader of the file's bytes. It needs f.mu, and a call of hold.
func (f *File) content() *io.SectionReader { return io.NewSectionReader(f.data, 0, f.Info().Size) }

// reject keeps the cause of a failure in NAME.error and the bytes in NAME.rejected, even
// on a full disk. Bytes that it cannot keep there stay pending in the spool. It needs
// f.mu.
func (f *File) reject(name string, cause error) {
	errorPath, _ := f.inbox.recordPath(name, errorSuffix)
	rejectedPath, _ := f.inbox.recordPath(name, rejectedSuffix)
	f.spool.withReserve(func() { _ = f.writeRecord(errorPath, linesAbout(name, cause.Error())) })
	err := f.writeRecord(rejectedPath, func(w io.Writer) error {
		_, err := io.Copy(w, f.content())
		return err
	})
	if name != f.name { // a rename has failed, and the file lives on
		return
	}
	if err == nil {
		_ = f.move(settled, name) // if it stays pending, it is merely kept twice
		return
	}
	// There is no room for a copy, so the file itself becomes the record.
	if err := os.Rename(f.path(), rejectedPath); err == nil {
		f.spool.withReserve(func() { f.inbox.stamp(rejectedPath) })
		f.inbox.unlist(f)
	}
}

// encode writes the output and mounts it. It needs f.mu, and the file held.
func (f *File) encode(r outputRequest) (outcome string, remarks format.Remarks, err error) {
	if f.writeErr != nil {
		return "", remarks, fmt.Errorf("a write failed, so the content is not whole: %w", cmp.Or(errors.Unwrap(f.writeErr), f.writeErr))
	}
	in := f.inbox
	var input *format.Input
	if content := f.content(); r.ofEdits {
		input, r.target.Edits, err = in.readEdits(content, r.stem)
	} else {
		input, err = format.Inspect(content, content.Size(), format.Clues{Origin: format.InInbox, Asked: format.Named(r.target.Format)})
	}
	if err != nil {
		return "", remarks, err
	}
	name, target := r.output(input)
	path := filepath.Join(in.dir, name)
	stored, _ := in.outputs.LoadOrStore(name, new(sync.Mutex))
	outputLock := stored.(*sync.Mutex)
	outputLock.Lock()
	defer outputLock.Unlock()

	digest := newDigest()
	output, err := in.access.Prepare(f.spool.dir, func(w io.Writer) (err error) {
		remarks, err = format.Convert(io.MultiWriter(w, digest), input, target)
		return err
	})
	if err != nil {
		return "", remarks, err
	}
	defer output.Discard()
	replaces, err := in.claim(f.spool, path, digest.String())
	if err != nil {
		return "", remarks, err
	}
	in.paths.Library.Expect(path, false)
	if err := output.Commit(path, replaces); err != nil {
		return "", remarks, err
	}
	outcome = fmt.Sprintf("encoded as %s (%s)", name, humanize.Bytes(uint64(digest.size)))
	if err := in.paths.Library.Refresh(path); err != nil {
		return "", remarks, fmt.Errorf("%s, but that cannot be mounted: %w", outcome, err)
	}
	return outcome, remarks, nil
}

// readEdits reads a file of edits for the output with a name. It returns the mounted dump
// that they are about, and the edits.
func (in *Inbox) readEdits(content io.Reader, output string) (*format.Input, []edit.Edit, error) {
	ctx := context.Background() // An encoding runs to its end, even if the writer has gone.
	requests, err := edit.Parse(content)
	if err != nil {
		return nil, nil, err
	}
	dump, edits, err := in.paths.Resolve(ctx, requests)
	if err != nil {
		return nil, nil, err
	}
	// Each save would apply the edits again to their own result, and what they drop would be lost.
	if dump.Path == filepath.Join(in.dir, output) {
		return nil, nil, edits[0].Errorf("the output would replace %s, which the edits are about: use another name", dump.Name)
	}
	input, err := locate.Input(ctx, dump)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", dump.Name, err)
	}
	return input, edits, nil
}
