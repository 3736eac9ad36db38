// Package sourcefile finds the source files that a dump names, within one directory.
//
// A dump gives a Java file only its name, so the package of the class supplies the folders, which
// are looked for in the usual layouts of a project. A guest file has the path that it had on the
// machine of the run, so ever shorter ends of that path are tried.
//
// The files go into a page that is made to be sent, and a dump may name any path. So every access
// goes through an [os.Root], which neither ".." nor a link can leave. A path with a hidden part
// is not read. A project may have any link too, so a link must not lead to such a path, or to
// another kind of file than its name says.
package sourcefile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"bgvfs/internal/memo"
	"bgvfs/internal/text/java"
)

// The most bytes that are read of one file, and of all files together.
const (
	maxFile  = 1 << 20
	maxTotal = 8 << 20
)

// javaLayouts are the patterns of the folders in which packages may start, likeliest first.
var javaLayouts = []string{".", "src/main/java", "src/test/java", "src", "*/src/main/java", "*/src/test/java", "*/src"}

// File is a source file.
type File struct {
	// Path is relative to the directory.
	Path  string
	Lines []string
	// Refusal says why the file was not read, or is "".
	Refusal string
}

// Dir is a directory of source files. It reads each file once, and is not safe for concurrent use.
type Dir struct {
	// Files are those that were asked for and found, in that order.
	Files []*File

	root *os.Root
	// javaFolders has the folders that match each of javaLayouts.
	javaFolders [][]string
	byName      memo.Map[name, *File]
	byPath      memo.Map[string, *File]
	room        int64
}

// name is how a dump names a file. A guest file has no package.
type name struct {
	isJava           bool
	javaPackage, uri string
}

// Open opens a directory. The caller must close it.
func Open(directory string) (*Dir, error) {
	root, err := os.OpenRoot(directory)
	if err != nil {
		return nil, err
	}
	d := &Dir{root: root, room: maxTotal}
	for _, layout := range javaLayouts {
		folders, _ := fs.Glob(root.FS(), layout) // Glob fails only for a malformed pattern.
		d.javaFolders = append(d.javaFolders, folders)
	}
	return d, nil
}

// Close closes the directory.
func (d *Dir) Close() error { return d.root.Close() }

// Java returns the file of a class, such as "shop.Cart$Item" in "Cart.java", or nil.
func (d *Dir) Java(class, file string) *File {
	n := name{isJava: true, javaPackage: java.Qualifier(class), uri: file}
	return d.byName.Get(n, func() *File { return d.at(d.javaPath(n)) })
}

// Guest returns the file of a guest program that has a URI or a path, or nil.
func (d *Dir) Guest(uri string) *File {
	return d.byName.Get(name{uri: uri}, func() *File { return d.at(d.guestPath(uri)) })
}

// at returns the file at a path, or nil for "".
func (d *Dir) at(found string) *File {
	if found == "" {
		return nil
	}
	return d.byPath.Get(found, func() *File {
		file := d.read(found)
		d.Files = append(d.Files, file)
		return file
	})
}

// javaPath returns "" if there is no such file, or if several modules have one.
func (d *Dir) javaPath(n name) string {
	for _, folders := range d.javaFolders {
		var found []string
		for _, folder := range folders {
			candidate := path.Join(folder, strings.ReplaceAll(n.javaPackage, ".", "/"), path.Base(n.uri))
			if d.has(candidate) {
				found = append(found, candidate)
			}
		}
		if len(found) == 1 {
			return found[0]
		}
		if len(found) > 1 {
			break
		}
	}
	return ""
}

func (d *Dir) guestPath(uri string) string {
	if parsed, err := url.Parse(uri); err == nil && parsed.Scheme == "file" {
		uri = parsed.Path
	}
	const maxDepth = 32
	parts := strings.Split(uri, "/")
	for first := max(0, len(parts)-maxDepth); first < len(parts); first++ {
		if candidate := strings.Join(parts[first:], "/"); d.has(candidate) {
			return candidate
		}
	}
	return ""
}

// has reports whether a path leads to a regular file, and has no hidden part.
func (d *Dir) has(file string) bool {
	if hasHiddenPart(file) {
		return false
	}
	info, err := d.root.Stat(file)
	return err == nil && info.Mode().IsRegular()
}

func hasHiddenPart(file string) bool {
	return strings.HasPrefix(file, ".") || strings.Contains(file, "/.")
}

// followLinks returns the path with no links that leads to the same file, if that may be read.
func (d *Dir) followLinks(file string) (string, error) {
	top, topErr := filepath.EvalSymlinks(d.root.Name())
	end, endErr := filepath.EvalSymlinks(filepath.Join(top, file))
	target, relErr := filepath.Rel(top, end)
	hasSameName := path.Base(target) == path.Base(file)
	hasSameExtension := path.Ext(file) != "" && path.Ext(target) == path.Ext(file)
	switch {
	case cmp.Or(topErr, endErr, relErr) != nil:
		return "", errors.New("its links cannot be followed") // The error has paths that must not go into a page.
	case hasHiddenPart(target):
		return "", errors.New("a link leads to a hidden file")
	case !hasSameName && !hasSameExtension:
		return "", errors.New("a link leads to another kind of file")
	}
	return target, nil
}

func (d *Dir) read(file string) *File {
	text, err := d.textOf(file)
	if err != nil {
		return &File{Path: file, Refusal: err.Error()}
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	return &File{Path: file, Lines: strings.Split(strings.TrimSuffix(text, "\n"), "\n")}
}

func (d *Dir) textOf(file string) (string, error) {
	target, err := d.followLinks(file)
	if err != nil {
		return "", err
	}
	opened, err := d.root.Open(target)
	if err != nil {
		return "", err
	}
	defer opened.Close()
	content, err := io.ReadAll(io.LimitReader(opened, maxFile+1))
	size := int64(len(content))
	switch {
	case err != nil:
		return "", err
	case size > maxFile:
		return "", fmt.Errorf("it has over %d MiB", maxFile>>20)
	case size > d.room:
		return "", fmt.Errorf("the files would have over %d MiB together", maxTotal>>20)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), content)
	if bytes.IndexByte(text, 0) >= 0 {
		return "", errors.New("it is not text")
	}
	d.room -= size
	return string(text), err
}
