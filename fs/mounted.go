package fs

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"bgvfs/fs/internal/mounts"
)

// mountedDump is a dump's directory in a mount, as another process sees it.
type mountedDump struct {
	dir, format, source string
	isOutput            bool
}

// file returns what another process can open to read the dump.
func (d mountedDump) file() (string, error) {
	info, err := os.Stat(d.source)
	isPiped := strings.HasPrefix(d.source, "/dev/stdin") || strings.HasPrefix(d.source, "/dev/fd/") || strings.HasPrefix(d.source, "/proc/")
	if isPiped || err == nil && !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s came through a pipe, which cannot be read again: give a graph's directory, or save the dump to a file", d.dir)
	}
	return d.source, nil
}

// mountedDumpAt reports whether a path is the directory of a dump in a mount.
func mountedDumpAt(dir string) (mountedDump, bool) {
	if !mounts.Inside(dir) {
		return mountedDump{}, false
	}
	return readDumpInfo(dir)
}

func readDumpInfo(dir string) (dump mountedDump, ok bool) {
	info, err := os.ReadFile(dir + "/info")
	if err != nil {
		return dump, false
	}
	dump.dir = dir
	for line := range strings.Lines(string(info)) {
		key, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ": ")
		switch key {
		case "format":
			dump.format = value
		case "source":
			dump.source = unescaped(value)
		case "written by":
			dump.isOutput = true
		}
	}
	return dump, dump.format != "" && dump.source != ""
}

// unescaped undoes plain.Escape, whose escapes are among Go's.
func unescaped(value string) string {
	text, err := strconv.Unquote(`"` + strings.ReplaceAll(value, `"`, `\"`) + `"`)
	if err != nil {
		return value
	}
	return text
}

// mountedDumpsIn returns the dumps that a directory of a mount stands for: the
// root, dumps/, one of its folders, a dump or runs/NAME. It enters no dump. An output
// of the inbox stands only for itself.
func mountedDumpsIn(dir string) ([]mountedDump, error) {
	resolved := mounts.Real(dir)
	for point := range mounts.Trees() {
		if resolved == point {
			return dumpsBelow(filepath.Join(dir, "dumps"))
		}
		inDumps := mounts.Within(resolved, filepath.Join(point, "dumps"))
		inRuns := mounts.Within(resolved, filepath.Join(point, ".runs"))
		if inRuns || inDumps && !isPartOfDump(resolved, point) {
			return dumpsBelow(filepath.Clean(dir))
		}
	}
	return nil, fmt.Errorf("%s is neither a run nor a graph: in a mount, give a dump, a folder of dumps, runs/NAME or a graph's directory", dir)
}

func isPartOfDump(dir, point string) bool {
	for above := filepath.Dir(dir); above != point; above = filepath.Dir(above) {
		if _, isDump := readDumpInfo(above); isDump {
			return true
		}
	}
	return false
}

func dumpsBelow(dir string) (dumps []mountedDump, err error) {
	if dump, isDump := readDumpInfo(dir); isDump {
		return []mountedDump{dump}, nil
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		info, err := os.Stat(path) // runs/NAME holds links
		if err != nil {
			return nil, err
		}
		if !info.IsDir() {
			continue
		}
		below, err := dumpsBelow(path)
		if err != nil {
			return nil, err
		}
		dumps = append(dumps, slices.DeleteFunc(below, func(d mountedDump) bool { return d.isOutput })...)
	}
	return dumps, nil
}
