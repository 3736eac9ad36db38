package library

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"bgvfs/fs/internal/tree"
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
		return errors.New("it holds no dumps: BGV, UBJSON, XGBoost models and MIX are taken, and others with --format")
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

// Models are mounted as other programs keep them. A file with several boosters is the
// dump of its first booster. Each further booster is a member of that file, and its directory
// lies within the first's, under its number. A directory that Spark or MLflow saved has its
// files told by their content, as a container has.

// Boosters returns the dumps of a file that holds several boosters, starting with d. For any
// other dump it returns d alone.
func (d *Dump) Boosters() []*Dump {
	d.library.mu.RLock()
	defer d.library.mu.RUnlock()
	all := []*Dump{d}
	for _, c := range d.further.children {
		all = append(all, c.dump)
	}
	return all
}

// boostersOf returns the further boosters of a source as members, and the first too if asked.
func boostersOf(s *index.Source, withFirst bool) (members []index.Member) {
	if withFirst && len(s.Parts) > 0 {
		first := *s
		first.Parts = nil
		members = append(members, index.Member{Path: "0", Source: &first})
	}
	for i, part := range s.Parts {
		members = append(members, index.Member{Path: strconv.Itoa(i + 1), Source: part})
	}
	return members
}

// addDump gives a file its entry in a folder. It needs mu.
func (l *Library) addDump(f *file, hasTextFile bool) *child {
	if f.first != nil && f.first.dump != nil {
		return f.first.dump.further.add(f.Path, "", hasTextFile)
	}
	return l.addChild(f.Path, f, hasTextFile)
}

// withBoosters is the directory of a file with several boosters. The numbered directories
// precede the entries of the first booster.
type withBoosters struct {
	tree.Dir
	numbered tree.Fixed
}

// boostersDir needs mu.
func (d folderDir) boostersDir(first *Dump) tree.Dir {
	link, hidden := tree.Linked(tree.Entry{Name: "0", Dir: first.View.Dir()}) // so that a walk meets it once
	numbered := tree.Fixed{link, hidden}
	for _, c := range first.further.children {
		numbered = append(numbered, d.entry(c))
	}
	return withBoosters{first.View.Dir(), numbered}
}

func (d withBoosters) At(ctx context.Context, position int) (tree.Entry, error) {
	if position >= len(d.numbered) {
		return d.afterNumbered(d.Dir.At(ctx, position-len(d.numbered)))
	}
	entry, err := d.numbered.At(ctx, position)
	entry.Slot = tree.NoSlot
	return entry, err
}

func (d withBoosters) Lookup(ctx context.Context, name string) (tree.Entry, error) {
	entry, err := d.numbered.Lookup(ctx, name)
	if errors.Is(err, fs.ErrNotExist) {
		return d.afterNumbered(d.Dir.Lookup(ctx, name))
	}
	entry.Slot = tree.NoSlot
	return entry, err
}

// afterNumbered moves the slot of an entry of the first booster past the numbered directories.
func (d withBoosters) afterNumbered(entry tree.Entry, err error) (tree.Entry, error) {
	if entry.Slot != tree.NoSlot {
		entry.Slot += len(d.numbered)
	}
	return entry, err
}

// isModelDir reports whether MLflow or Spark saved a model as a directory.
func isModelDir(dir string) bool {
	if _, err := os.Stat(filepath.Join(dir, "MLmodel")); err == nil {
		return true
	}
	metadata, _ := os.ReadDir(filepath.Join(dir, "metadata")) // most directories have none
	return slices.ContainsFunc(metadata, func(entry fs.DirEntry) bool { return strings.HasPrefix(entry.Name(), "part-") })
}

// mayBeSavedModel reports whether a file lies where MLflow or Spark puts a model.
func mayBeSavedModel(path string) bool {
	dir := filepath.Dir(path)
	if name := filepath.Base(dir); (name == "model" || name == "data") && isModelDir(filepath.Dir(dir)) {
		return true
	}
	return strings.HasPrefix(filepath.Base(path), "model.") && isModelDir(dir)
}
