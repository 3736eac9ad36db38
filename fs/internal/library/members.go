package library

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"

	"bgvfs/index"
	"bgvfs/internal/format"
)

// outermost returns the file on disk that f is, or is a member of.
func (f *file) outermost() *file { return cmp.Or(f.container, f) }

// mountMembers makes the dumps in a source, at any depth, the file's members, in
// place of its earlier ones. A source that is no container has none.
func (l *Library) mountMembers(f *file, s *index.Source) {
	earlier := map[string]*file{}
	for _, member := range f.members { // only a refresh of f changes them
		earlier[member.Path] = member
	}
	var members []*file
	var sources []*index.Source
	var collect func(path string, s *index.Source)
	collect = func(path string, s *index.Source) {
		for _, m := range s.Members {
			memberPath := path + "/" + m.Path
			if root := l.rootOfMember(f, memberPath); root != nil {
				member := earlier[memberPath]
				delete(earlier, memberPath)
				if member == nil {
					member = &file{File: index.File{Path: memberPath}, role: f.role, root: root, container: f}
				}
				members = append(members, member)
				sources = append(sources, m.Source)
			}
			collect(memberPath, m.Source)
		}
	}
	collect(f.Path, s)
	l.mu.Lock()
	for _, gone := range earlier {
		l.withdraw(gone)
	}
	f.members = members
	l.mu.Unlock()
	for i, member := range members {
		l.mountOne(member, sources[i])
	}
}

// rootOfMember returns the root that a member is shown for, or nil if only others were asked for.
func (l *Library) rootOfMember(f *file, path string) *Root {
	if f.root == nil || f.root.IsDir {
		return f.root
	}
	for ; len(path) >= len(f.Path); path = filepath.Dir(path) {
		if root := l.named[path]; root != nil {
			return root
		}
	}
	return nil
}

// withMembers returns the file and its members. It needs mu, once Open has returned.
func (f *file) withMembers() []*file { return append([]*file{f}, f.members...) }

// checkNamed says why a root that is no directory shows no dump, or returns nil.
func (l *Library) checkNamed(root *Root) error {
	f := l.files[root.Path]
	switch {
	case errors.Is(f.err, index.ErrNotDump):
		return format.ErrNoDumps
	case f.err != nil, f.dump != nil && root.Shown == root.Path:
		return f.err
	case len(root.links.members) > 0, l.folders[root.Shown] != nil, l.named[root.Shown] != root:
		return nil
	}
	for _, member := range f.members {
		switch {
		case member.dump != nil && root.Shown == root.Path: // shown for a root within this one
			return nil
		case member.err != nil && member.Path == root.Shown:
			return member.err
		case member.err != nil && member.root == root:
			return fmt.Errorf("%s: %w", member.Path[len(root.Shown)+1:], member.err)
		}
	}
	return fmt.Errorf("no such dump or folder in %s; bgvfs info names the dumps in it", filepath.Base(root.Path))
}

// Only returns the dump that the first root stands for: a file's, or the one in a
// container. For a directory it returns nil, and for several members an error too.
func (l *Library) Only() (*Dump, error) {
	root := &l.roots[0]
	if root.IsDir {
		return nil, nil
	}
	dumps := l.Dumps()
	if len(dumps) == 1 {
		return dumps[0], nil
	}
	paths := make([]string, len(dumps))
	for i, dump := range dumps {
		paths[i], _ = filepath.Rel(root.Shown, dump.Path) // both are absolute
	}
	return nil, fmt.Errorf("%w: name one, as in %s/MEMBER", format.ErrSeveral(paths), root.Argument)
}

// Start returns the path in dumps/ of what the first root stands for.
func (l *Library) Start() string {
	if only, _ := l.Only(); only != nil {
		return only.Name
	}
	l.mu.RLock()
	defer l.mu.RUnlock()
	if folder := l.folders[l.roots[0].Shown]; folder != nil {
		return folder.self.path()
	}
	return ""
}
