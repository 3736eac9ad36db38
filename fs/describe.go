package fs

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	iofs "io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"bgvfs/fs/internal/library"
	"bgvfs/fs/internal/locate"
	"bgvfs/fs/internal/mounts"
	"bgvfs/fs/internal/tree"
	"bgvfs/internal/format"
	"bgvfs/internal/text/names"
)

// This file is the daemon's side of a path in a mount: see mounted.go. It answers through an unlisted
// directory of the root. No dump can have a name there, so no data can imitate an answer, and whoever
// may read the mount may ask.
//
//	DEPTH/PATH                     is the description of a path of DEPTH names, encoded with gob
//	bytes/NUMBER/VERSION/SIZE/NAME is the first SIZE bytes of a dump, uncompressed, under any name
const (
	// describeService must change when the description does.
	describeService = ".describe1"
	bytesQuestion   = "bytes"
)

// describer is the directory of the service, or a directory on the way to an answer.
type describer struct {
	mount *Mounted
	asked []string // the names so far
}

func (m *Mounted) describeService() tree.Entry {
	return tree.Entry{Name: describeService, Dir: describer{mount: m}, Hidden: true}
}

func (describer) At(context.Context, int) (tree.Entry, error) { return tree.Entry{}, io.EOF }

func (d describer) Lookup(_ context.Context, name string) (tree.Entry, error) {
	asked := append(slices.Clip(d.asked), name)
	depth, isPath := names.Number(asked[0])
	entry := tree.Entry{Name: name, Slot: tree.NoSlot, Hidden: true}
	switch {
	case !isPath && asked[0] != bytesQuestion:
		return tree.Entry{}, iofs.ErrNotExist
	case isPath && len(asked) == 1+depth:
		entry.File = tree.Rendered(func(ctx context.Context) ([]byte, error) { return d.mount.answer(ctx, path.Join(asked[1:]...)) })
		entry.Changing = true
	case !isPath && len(asked) == 5:
		entry.File = func(context.Context) (tree.Content, error) { return d.mount.bytesOf(path.Join(asked[1:4]...)) }
	default:
		entry.Dir = describer{d.mount, asked}
	}
	return entry, nil
}

// answer puts a failure into the description, as the kernel would pass on only an errno.
func (m *Mounted) answer(ctx context.Context, within string) ([]byte, error) {
	d, err := tree.WithoutGone(ctx, func(ctx context.Context) (description, error) { return m.describe(ctx, within) })
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		d = description{Fault: err.Error()}
	}
	var encoded bytes.Buffer
	err = gob.NewEncoder(&encoded).Encode(d)
	return encoded.Bytes(), err
}

func (m *Mounted) describe(ctx context.Context, within string) (description, error) {
	l := m.dumps.library
	finder := locate.Finder{Library: l, Root: m.root()}
	thing, err := finder.Find(ctx, within)
	if err != nil {
		return description{}, err
	}
	d := description{Part: thing.Part, Format: m.options.Format, Out: m.out}
	for _, path := range m.with {
		d.With = append(d.With, diskFileAt(path))
	}
	var listed []locate.Listed
	if thing.Dump != nil {
		listed = []locate.Listed{{Dump: thing.Dump, Relative: "."}}
	} else if thing.Kind == locate.Run {
		if listed, err = finder.DumpsIn(ctx, thing); err != nil {
			return description{}, err
		}
		d.Sources = sourcesOf(l, thing.Path(), listed)
	}
	// A path in text/ or methods/ stands for a dump, but does not lead to the dump's directory.
	leadsThere := (thing.Kind == locate.Run || thing.Kind == locate.Dump) && !thing.IsShownElsewhere
	files := newFileStates(l)
	for _, each := range listed {
		dump, err := files.describe(each.Dump)
		if err != nil {
			return description{}, err
		}
		if leadsThere {
			dump.Relative = each.Relative
		}
		d.Dumps = append(d.Dumps, dump)
	}
	return d, nil
}

// sourcesOf returns the arguments that the directory of a run stands for: some of the mount's own,
// or the directory that a folder shows.
func sourcesOf(l *library.Library, run string, listed []locate.Listed) (sources []string) {
	if strings.HasPrefix(run, "dumps/") && len(listed) > 0 {
		dir := listed[0].Dump.Path
		for range strings.Split(listed[0].Relative, "/") {
			dir = filepath.Dir(dir)
		}
		return []string{dir}
	}
	for _, root := range l.Roots() {
		if slices.Contains([]string{"", "dumps", "runs", "runs/" + root.Run}, run) {
			sources = append(sources, root.Shown)
		}
	}
	return sources
}

// fileStates says how the files of a library stand to the dumps that it shows.
type fileStates struct {
	library *library.Library
	states  map[*library.Dump]library.State
	isPiped map[string]bool // by the name of a run
}

func newFileStates(l *library.Library) fileStates {
	f := fileStates{l, map[*library.Dump]library.State{}, map[string]bool{}}
	for _, state := range l.States() {
		f.states[state.Dump] = state
	}
	for _, root := range l.Roots() {
		f.isPiped[root.Run] = root.IsPipe
	}
	return f
}

// describe returns tree.ErrGone if the mount has just replaced the dump.
func (f fileStates) describe(dump *library.Dump) (describedDump, error) {
	d := describedDump{File: diskFile{Path: dump.Path}, Dir: "dumps/" + dump.Name, Format: dump.Format, Version: dump.Version}
	if !f.isPiped[dump.Run] {
		d.File = diskFileAt(dump.Path)
	}
	var changed error
	switch state, isKnown := f.states[dump]; {
	case dump.Version != 0:
		changed = f.library.Refresh(outerFile(dump.Path)) // The watcher may not have seen the last change yet.
	case isKnown:
		changed = state.Stale()
	default:
		changed = errors.New("an output has taken its path")
	}
	if changed != nil {
		d.Changed = changed.Error()
	}
	content, damage, err := dump.Content()
	if err != nil {
		return d, tree.ErrGone
	}
	if damage != nil {
		d.Damage = damage.Error()
	}
	d.Content = fmt.Sprintf("%s/%s/%d/%d/%d/%s", describeService, bytesQuestion, dump.Number, dump.Version, content.Size(), filepath.Base(dump.Path))
	if dump.Format == format.JSON { // The index has only a mirror of it.
		d.Content = d.Dir + "/dump.json"
	}
	return d, nil
}

// bytesOf takes NUMBER/VERSION/SIZE. Those bytes never change, so the kernel may keep them.
func (m *Mounted) bytesOf(which string) (tree.Content, error) {
	var number int
	var version uint64
	var size int64
	if _, err := fmt.Sscanf(which, "%d/%d/%d", &number, &version, &size); err != nil || number < 0 || size < 0 {
		return nil, iofs.ErrNotExist
	}
	dump := m.dumps.library.Numbered(number)
	if dump == nil || dump.Version != version {
		return nil, iofs.ErrNotExist
	}
	content, _, err := dump.Content()
	if err != nil || size > content.Size() {
		return nil, iofs.ErrNotExist
	}
	return dumpBytes{io.NewSectionReader(content, 0, size)}, nil
}

type dumpBytes struct{ section *io.SectionReader }

func (b dumpBytes) Size(context.Context) (int64, error) { return b.section.Size(), nil }

func (b dumpBytes) ReadAt(_ context.Context, p []byte, offset int64) (int, error) {
	return b.section.ReadAt(p, offset)
}

// absolute returns paths as another process can use them. A link keeps its own name, by which the
// kind of a log may be told.
func absolute(paths []string) (all []string) {
	for _, path := range paths {
		dir, name := filepath.Split(path)
		all = append(all, filepath.Join(mounts.Real(dir), name))
	}
	return all
}
