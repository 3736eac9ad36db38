package durable

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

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
