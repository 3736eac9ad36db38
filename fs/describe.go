package fs

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"io"
	iofs "io/fs"
	"path"
	"slices"

	"bgvfs/fs/internal/library"
	"bgvfs/fs/internal/locate"
	"bgvfs/fs/internal/tree"
	"bgvfs/internal/format"
	"bgvfs/internal/text/names"
)

// This file is the daemon's side of a path in a mount: see mounted.go. It answers through an unlisted
// directory of the root. No dump can have a name there, so no data can imitate an answer, and whoever
// may read the mount may ask.
//
//	DEPTH/PATH                is the description of a path of DEPTH names, encoded with gob
//	bytes/NUMBER-VERSION-SIZE is the first SIZE bytes of a dump, uncompressed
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
	case !isPath && len(asked) == 2:
		entry.File = func(context.Context) (tree.Content, error) { return d.mount.bytesOf(name) }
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
	d := description{Part: thing.Part, Roots: l.Roots(), IndexRoot: m.options.indexRoot(), IndexArguments: l.IndexArguments()}
	for _, given := range l.Given() {
		d.With = append(d.With, diskFileAt(given.Path))
	}
	if thing.Dump != nil {
		d.Holder = thing.Dump.Name
	}
	dumps, err := finder.DumpsOf(ctx, thing)
	if err != nil {
		return description{}, err
	}
	for _, dump := range dumps {
		described, err := describeDump(dump)
		if err != nil {
			return description{}, err
		}
		d.Dumps = append(d.Dumps, described)
	}
	return d, nil
}

// describeDump returns tree.ErrGone if the mount has just replaced the dump.
func describeDump(dump *library.Dump) (describedDump, error) {
	d := describedDump{Ticket: dump.Ticket(), Version: dump.Version}
	if d.File.Copy == "" {
		d.OnDisk = diskFileAt(d.File.Path)
	}
	if changed := dump.Changed(); changed != nil {
		d.Changed = changed.Error()
	}
	content, damage, err := dump.Content()
	if err != nil {
		return d, tree.ErrGone
	}
	if damage != nil {
		d.Damage = damage.Error()
	}
	d.Content = fmt.Sprintf("%s/%s/%d-%d-%d", describeService, bytesQuestion, dump.Number, dump.Version, content.Size())
	if dump.Format == format.JSON { // The index has only a mirror of it.
		d.Content = "dumps/" + dump.Name + "/dump.json"
	}
	return d, nil
}

// bytesOf takes NUMBER-VERSION-SIZE. Those bytes never change, so the kernel may keep them.
func (m *Mounted) bytesOf(which string) (tree.Content, error) {
	var number int
	var version uint64
	var size int64
	if _, err := fmt.Sscanf(which, "%d-%d-%d", &number, &version, &size); err != nil || number < 0 || size < 0 {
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
