// Package durable writes files so that a crash leaves either the whole file or no change.
// [Access.Prepare] writes and syncs the content under a temporary name, and
// [Prepared.Commit] renames it and syncs the directory. A caller may do other work between
// the two steps; [Access.Replace] does both at once. [Readers] says who may read a file
// that is made from other files.
package durable

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// Access is the permissions of new files, before the umask.
type Access fs.FileMode

// Who may read a file.
const (
	Private Access = 0o600
	Usual   Access = 0o666
)

// MakeDir makes a directory and its parents, open to those who may read files of this
// Access.
func (a Access) MakeDir(path string) error {
	search := a >> 2 & 0o111 // whoever may read may also enter
	return os.MkdirAll(path, fs.FileMode(a|search))
}

// Create makes a file that must not exist.
func (a Access) Create(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fs.FileMode(a))
}

func (a Access) createTemporary(dir string) (*os.File, error) {
	return a.Create(filepath.Join(dir, ".bgvfs-"+rand.Text()+".tmp"))
}

// Prepared is a file that is written and synced, under a temporary name.
type Prepared struct{ Path string }

// Prepare writes a temporary file in dir, which must be on the same file system as the
// file's final path. After an error no file is left.
func (a Access) Prepare(dir string, write func(io.Writer) error) (Prepared, error) {
	file, err := a.createTemporary(dir)
	if err != nil {
		return Prepared{}, err
	}
	p := Prepared{file.Name()}
	buffered := bufio.NewWriterSize(file, 256<<10)
	err = write(buffered)
	if err == nil {
		err = cmp.Or(buffered.Flush(), file.Sync())
	}
	err = cmp.Or(err, file.Close())
	if err != nil {
		p.Discard()
		return Prepared{}, err
	}
	return p, nil
}

// Discard removes the temporary file. It does nothing after a successful Commit.
func (p Prepared) Discard() { _ = os.Remove(p.Path) }

// Commit renames the file to path. Unless replace is set, it fails with fs.ErrExist if
// path exists.
func (p Prepared) Commit(path string, replace bool) error {
	rename := RenameNew
	if replace {
		rename = os.Rename
	}
	if err := rename(p.Path, path); err != nil {
		return err
	}
	return SyncDir(filepath.Dir(path))
}

// SyncDir syncs a directory, so that a file that was made or renamed in it survives a
// crash.
func SyncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	defer dir.Close()
	if err := dir.Sync(); !errors.Is(err, syscall.EINVAL) { // EINVAL means that the file system cannot sync a directory
		return err
	}
	return nil
}

// Replace writes the file at path, by way of a temporary one in dir.
func (a Access) Replace(path, dir string, write func(io.Writer) error) error {
	p, err := a.Prepare(dir, write)
	if err != nil {
		return err
	}
	defer p.Discard()
	return p.Commit(path, true)
}

// RenameNew renames a file, and fails with fs.ErrExist if the new name is taken. It makes
// a hard link, which unlike a rename never replaces a file.
func RenameNew(from, to string) error {
	err := os.Link(from, to)
	if err == nil {
		return os.Remove(from)
	}
	// Some file systems have no hard links.
	if _, statErr := os.Lstat(to); errors.Is(statErr, fs.ErrNotExist) {
		return os.Rename(from, to)
	}
	return err
}

// FreeName calls take with stem+suffix, then stem_1+suffix and so on, until that
// does not fail with fs.ErrExist. It returns the last path.
func FreeName(stem, suffix string, take func(path string) error) (string, error) {
	path := stem + suffix
	for n := 1; ; n++ {
		if err := take(path); !errors.Is(err, fs.ErrExist) {
			return path, err
		}
		path = fmt.Sprintf("%s_%d%s", stem, n, suffix)
	}
}

// The rights of others, as bits of a mode.
const (
	mayRead  fs.FileMode = 0o4
	mayEnter fs.FileMode = 0o1
)

// Readers works out the mode of a new file, so that nobody may read it who may not read the
// files that it is made from.
type Readers struct {
	Mode fs.FileMode

	dir   string
	group uint32
	// hasACL is set if the directory gives new files an access control list. The group's bits
	// of the mode then apply to everyone on that list.
	hasACL bool
}

// ReadersIn starts with the mode that a new file gets in a directory, whose path is absolute and has
// no links. It makes an empty file to learn what the umask and the directory decide.
func ReadersIn(dir string) (*Readers, error) {
	probe, err := Usual.createTemporary(dir)
	if err != nil {
		return nil, err
	}
	defer os.Remove(probe.Name())
	defer probe.Close()
	info, err := probe.Stat()
	if err != nil {
		return nil, err
	}
	return &Readers{Mode: info.Mode().Perm(), dir: dir, group: groupOf(info), hasACL: hasACL(probe.Name())}, nil
}

// LimitToOwner makes the file private.
func (r *Readers) LimitToOwner() { r.Mode &= 0o700 }

// LimitTo takes all rights from those who may not read a source, whose path is absolute and has
// no links. The mode of a pipe or a device does not tell whose data it has, so that leaves only the owner.
func (r *Readers) LimitTo(source string) {
	r.require(source, mayRead)
	// A directory that the new file is in as well keeps the same people from both.
	for above := filepath.Dir(source); len(above) > 1 && !strings.HasPrefix(r.dir+"/", above+"/"); above = filepath.Dir(above) {
		r.require(above, mayEnter)
	}
}

// require takes all rights from those who may lack a right on a file or a directory.
func (r *Readers) require(path string, right fs.FileMode) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() && !info.IsDir() || hasACL(path) {
		r.LimitToOwner()
		return
	}
	groupMay := info.Mode()&(right<<3) != 0
	othersMay := info.Mode()&right != 0
	switch {
	case groupMay && othersMay:
	case groupMay && groupOf(info) == r.group && !r.hasACL:
		r.Mode &= 0o770
	default:
		r.LimitToOwner()
	}
}

func groupOf(info fs.FileInfo) uint32 { return info.Sys().(*syscall.Stat_t).Gid }

// hasACL reports whether a file has an access control list of Linux, so that its mode does not tell who may read it.
func hasACL(path string) bool {
	size, err := unix.Getxattr(path, "system.posix_acl_access", nil)
	return err == nil && size > 0
}
