package record

import (
	"bufio"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// filesIn returns the paths in a directory that have a suffix, in order. A glob would take a
// bracket in the directory's name for a pattern.
func filesIn(dir, suffix string) (paths []string) {
	entries, _ := os.ReadDir(dir) // Not every JVM makes every directory.
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), suffix) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

// sizeOf returns 0 for a file that is missing.
func sizeOf(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}

func appendTo(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}

// deal appends each line of a text to the files that pathsFor returns for it. It writes in batches,
// because there may be more files than a process can keep open.
func deal(text io.Reader, pathsFor func(line []byte) []string) error {
	const batchBytes = 4 << 20
	lines := bufio.NewReader(text)
	for isEnd := false; !isEnd; {
		batch := map[string][]byte{}
		for size := 0; size < batchBytes && !isEnd; {
			line, err := lines.ReadBytes('\n')
			if isEnd = errors.Is(err, io.EOF); err != nil && !isEnd {
				return err
			}
			size += len(line)
			for _, path := range pathsFor(line) {
				batch[path] = append(batch[path], line...)
			}
		}
		for path, content := range batch {
			if err := appendTo(path, content); err != nil {
				return err
			}
		}
	}
	return nil
}
