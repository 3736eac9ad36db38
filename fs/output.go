package fs

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"bgvfs/fs/internal/mounts"
	"bgvfs/internal/durable"
	"bgvfs/internal/spool"
)

// writeOutput writes standard output, a device or a pipe directly. It replaces a regular
// file only once write has succeeded. The file keeps its mode, less the rights of those who
// may not read all of the sources.
func writeOutput(path string, sources []string, write func(io.Writer) error) error {
	earlier, statErr := os.Stat(path)
	if stdout, _ := os.Stdout.Stat(); path == "-" || os.SameFile(earlier, stdout) { // as /dev/stdout is
		return writeBuffered(os.Stdout, write)
	}
	if statErr == nil && !earlier.Mode().IsRegular() {
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return cmp.Or(writeBuffered(file, write), file.Close())
	}
	resolved := mounts.Real(path)
	dir := filepath.Dir(resolved)
	readers, err := durable.ReadersIn(dir)
	if err != nil {
		return outputError(path, err)
	}
	if statErr == nil {
		readers.Mode = earlier.Mode().Perm()
	}
	for _, source := range sources {
		limitToReadersOf(readers, source)
	}
	output, err := durable.Private.Prepare(dir, write)
	if err != nil {
		return outputError(path, err)
	}
	defer output.Discard()
	_ = os.Chmod(output.Path, readers.Mode) // not every file system has modes
	return output.Commit(resolved, true)
}

func writeBytes(path string, sources []string, content []byte) error {
	return writeOutput(path, sources, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

// limitToReadersOf takes a source as the user names it. Who may read a member is decided by its archive.
func limitToReadersOf(readers *durable.Readers, source string) {
	source = outerFile(source)
	// The modes in a mount do not tell that the mount is private.
	if spool.IsStdin(source) || mounts.Inside(source) {
		readers.LimitToOwner()
		return
	}
	readers.LimitTo(mounts.Real(source))
}

// outputError names the output in place of its temporary file.
func outputError(path string, err error) error {
	if pathErr := new(os.PathError); errors.As(err, &pathErr) && pathErr.Op != "read" {
		return fmt.Errorf("cannot write %s: %w", path, pathErr.Err)
	}
	return err
}

func writeBuffered(w io.Writer, write func(io.Writer) error) error {
	buffered := bufio.NewWriterSize(w, 256<<10)
	return cmp.Or(write(buffered), buffered.Flush())
}
