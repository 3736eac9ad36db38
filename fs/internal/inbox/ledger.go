package inbox

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/zeebo/xxh3"

	"bgvfs/fs/internal/library"
	"bgvfs/internal/durable"
)

// The ledger tells the outputs of the inbox, those of earlier mounts too, from the user's
// own files. It has one entry in ledgerDir for each output, and a file is replaced only if
// its digest is in its entry. The entry is written before the output, and holds the
// digests of both the new content and the old, so it is valid at whichever moment a crash
// comes.
const ledgerDir = library.WorkDir + "/outputs"

// digest hashes and counts what is written to it.
type digest struct {
	hash *xxh3.Hasher
	size int64
}

func newDigest() *digest { return &digest{hash: xxh3.New()} }

func (d *digest) Write(p []byte) (int, error) {
	d.size += int64(len(p))
	return d.hash.Write(p)
}

func (d *digest) String() string { return fmt.Sprintf("%d:%x", d.size, d.hash.Sum128().Bytes()) }

// claim enters next as the digest of the output at path. It fails if a file that the inbox
// did not write is there, and reports whether an earlier output is. It needs the output's
// lock.
func (in *Inbox) claim(s *spool, path, next string) (replaces bool, err error) {
	entry := filepath.Join(in.dir, ledgerDir, filepath.Base(path))
	present, err := in.earlierOutput(path, entry)
	if err == nil {
		err = durable.Private.MakeDir(filepath.Dir(entry))
	}
	if err != nil {
		return false, err
	}
	return present != "", durable.Private.Replace(entry, s.dir, func(w io.Writer) error {
		_, err := fmt.Fprintln(w, next, present)
		return err
	})
}

// earlierOutput returns the digest of the output at path, or "" if no file is there. It
// fails if the file is a source, or does not match its ledger entry.
func (in *Inbox) earlierOutput(path, entry string) (string, error) {
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	if in.paths.Library.IsSource(info) {
		return "", fmt.Errorf("%s is a source of this mount, so it is not replaced: use another name (%w)", path, syscall.EEXIST)
	}
	if recorded, err := os.ReadFile(entry); err == nil && info.Mode().IsRegular() {
		file, err := os.Open(path)
		if err != nil {
			return "", err
		}
		defer file.Close()
		present := newDigest()
		if _, err := io.Copy(present, file); err != nil {
			return "", err
		}
		if slices.Contains(strings.Fields(string(recorded)), present.String()) {
			return present.String(), nil
		}
	}
	return "", fmt.Errorf("%s is not as the inbox wrote it, so it is not replaced: move it, or use another name (%w)", path, syscall.EEXIST)
}
