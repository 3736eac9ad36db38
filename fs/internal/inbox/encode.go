package inbox

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"github.com/dustin/go-humanize"

	"bgvfs/internal/format"
	"bgvfs/internal/plain"
)

// encodeAs encodes the file as a name asks, and puts the result on record.
func (f *File) encodeAs(name string) error {
	request, ok := requestOf(name)
	if !ok {
		return nil
	}
	in, size := f.inbox, f.Info().Size
	if errors.Is(f.broken, syscall.EROFS) {
		return f.broken
	}
	if size == 0 && f.broken == nil {
		f.changed = false
		in.results.note(name, "empty, so not encoded")
		return nil
	}
	if err := f.hold(); err != nil {
		return err
	}
	defer f.letGo()
	f.changed = false
	var outcome string
	err := f.broken
	if err == nil {
		outcome, err = in.encode(f.spool, io.NewSectionReader(f.data, 0, size), request)
	} else {
		err = fmt.Errorf("a write failed, so the content is not whole: %w", cmp.Or(errors.Unwrap(err), err))
	}
	if f.rejected = err != nil; err == nil {
		record := filepath.Join(in.dir, name)
		in.results.note(name, outcome)
		_, _ = os.Remove(record+errorSuffix), os.Remove(record+rejectedSuffix)
		return f.move(f.name, false)
	}
	in.results.note(name, "failed: "+err.Error())
	f.reject(name, err)
	return err
}

// reject keeps the cause and the bytes of a failure, also on a full disk. What
// it cannot keep stays pending, and is in the results.
func (f *File) reject(name string, cause error) {
	access, record := f.inbox.access, filepath.Join(f.inbox.dir, name)
	f.spool.withReserve(func() {
		_ = access.Replace(record+errorSuffix, f.spool.dir, func(w io.Writer) error {
			_, err := fmt.Fprintf(w, "%s: %s\n", plain.Escape(name), plain.Printable(cause.Error()))
			return err
		})
	})
	err := access.Replace(record+rejectedSuffix, f.spool.dir, func(w io.Writer) error {
		_, err := io.Copy(w, io.NewSectionReader(f.data, 0, f.Info().Size))
		return err
	})
	switch {
	case name != f.name: // a rename has failed, and the file lives on
	case err == nil:
		_ = f.move(name, false)
	case os.Rename(f.path(), record+rejectedSuffix) == nil:
		f.inbox.unlist(f)
	}
}

func (in *Inbox) encode(s *spool, content *io.SectionReader, r request) (outcome string, err error) {
	input, err := format.Inspect(content, content.Size(), r.target.Format)
	if err != nil {
		return "", err
	}
	name, target := r.output(input)
	path := filepath.Join(in.dir, name)
	lock, _ := in.outputs.LoadOrStore(name, new(sync.Mutex))
	lock.(*sync.Mutex).Lock()
	defer lock.(*sync.Mutex).Unlock()

	digest := newDigest()
	output, err := in.access.Prepare(s.dir, func(w io.Writer) error { return format.Convert(io.MultiWriter(w, digest), input, target) })
	if err != nil {
		return "", err
	}
	defer output.Discard()
	replaces, err := in.claim(s, path, digest.String())
	if err != nil {
		return "", err
	}
	in.library.Expect(path, false)
	if err := output.Commit(path, replaces); err != nil {
		return "", err
	}
	outcome = fmt.Sprintf("encoded as %s (%s)", name, humanize.Bytes(uint64(digest.size)))
	if err := in.library.Refresh(path); err != nil {
		return "", fmt.Errorf("%s, but that cannot be mounted: %w", outcome, err)
	}
	return outcome, nil
}
