package library

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"bgvfs/index"
)

// This file mounts the members of containers. A member is a file of the library whose path
// leads through its container, as in run.zip/a.bgv, so it is named as a file in a
// directory would be. It is refreshed only together with its container.

// outermost returns the file on disk that f is, or is a member of.
func (f *file) outermost() *file { return cmp.Or(f.container, f) }

// mountMembers makes the dumps in a source, at any depth, the file's members, in
// place of its earlier ones. A source that is no container has none.
func (l *Library) mountMembers(f *file, s *index.Source) {
	earlier := map[string]*file{}
	var boosters []*file               // they are made anew, as their entries belong to the first booster's Dump
	for _, member := range f.members { // only a refresh of f changes them
		if member.first != nil {
			boosters = append(boosters, member)
		} else {
			earlier[member.Path] = member
		}
	}
	var members []*file
	var sources []*index.Source
	var collect func(path string, s *index.Source, shown *file)
	collect = func(path string, s *index.Source, shown *file) {
		for _, m := range slices.Concat(s.Members, boostersOf(s, shown == nil)) {
			memberPath := path + "/" + m.Path
			var member *file
			if root := l.rootOfMember(f, memberPath); root != nil {
				member = earlier[memberPath]
				delete(earlier, memberPath)
				if member == nil {
					member = &file{File: index.File{Path: memberPath}, role: f.role, root: root, container: f}
				}
				if len(s.Parts) > 0 {
					member.first = shown
				}
				members = append(members, member)
				sources = append(sources, m.Source)
			}
			collect(memberPath, m.Source, member)
		}
	}
	if l.isWanted(f) {
		collect(f.Path, s, f)
	} else {
		collect(f.Path, s, nil)
	}
	l.mu.Lock()
	for _, gone := range boosters {
		l.withdraw(gone)
	}
	for _, gone := range earlier {
		l.withdraw(gone)
	}
	f.members = members
	l.mu.Unlock()
	for i, member := range members {
		l.mountOne(member, sources[i])
	}
}

// isWanted reports whether the user asked for a file itself, and not only for members of it.
// An output or a recording has no root, and is always wanted.
func (l *Library) isWanted(f *file) bool {
	return f.root == nil || f.container != nil || l.rootOfMember(f, f.Path) != nil
}

// rootOfMember returns the root under which a member is shown. It returns nil if the user
// asked only for other members of the container.
func (l *Library) rootOfMember(f *file, path string) *Root {
	if f.root == nil || f.root.IsDir && l.options.Excerpt == nil {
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

// checkNamed returns the reason why a root that is not a directory shows no dump, or nil
// if it shows one.
func (l *Library) checkNamed(root *Root) error {
	f := l.files[root.Path]
	switch {
	case errors.Is(f.err, index.ErrNotDump):
		return errors.New("it holds no dumps: BGV, UBJSON, XGBoost models, MIX and the logs of HotSpot and Truffle are taken, and others with --format")
	case f.err != nil, f.dump != nil && root.Shown == root.Path:
		return f.err
	case len(root.links.children) > 0, l.folders[root.Shown] != nil, l.named[root.Shown] != root:
		return nil
	}
	for _, member := range f.members {
		switch {
		case member.dump != nil && (root.Shown == root.Path || root.Shown == member.Path): // shown for a root within this one
			return nil
		case member.err != nil && member.Path == root.Shown:
			return member.err
		case member.err != nil && member.root == root:
			return fmt.Errorf("%s: %w", member.Path[len(root.Shown)+1:], member.err)
		}
	}
	return fmt.Errorf("no such dump or folder in %s; bgvfs info names the dumps in it", filepath.Base(root.Path))
}

// Only returns the single dump that the first root stands for. It returns nil if the root
// is a directory, other than that of a saved model, and an error if it is a container of
// several dumps. A file with several boosters stands for the first.
func (l *Library) Only() (*Dump, error) {
	root := &l.roots[0]
	if root.IsDir && !isModelDir(root.Path) {
		return nil, nil
	}
	dumps := l.Dumps()
	if len(dumps) > 0 && len(dumps) == len(dumps[0].Boosters()) {
		return dumps[0], nil
	}
	if root.IsDir {
		return nil, nil
	}
	const most = 5
	var paths []string
	for _, dump := range dumps[:min(most, len(dumps))] {
		path, _ := filepath.Rel(root.Shown, dump.Path) // both are absolute
		paths = append(paths, path)
	}
	if len(dumps) > most {
		paths = append(paths, "...")
	}
	return nil, fmt.Errorf("it holds %d dumps (%s): name one, as in %s/MEMBER", len(dumps), strings.Join(paths, ", "), root.Argument)
}

// Start returns the path in dumps/ of the folder that shows the first root.
func (l *Library) Start() string {
	l.mu.RLock()
	defer l.mu.RUnlock()
	if folder := l.folders[l.roots[0].Shown]; folder != nil {
		return folder.self.path()
	}
	return ""
}
