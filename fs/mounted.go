package fs

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	iofs "io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"bgvfs/fs/internal/library"
	"bgvfs/fs/internal/locate"
	"bgvfs/fs/internal/mounts"
	"bgvfs/fs/internal/tree"
	"bgvfs/internal/format"
	"bgvfs/internal/spool"
	"bgvfs/internal/text/names"
)

// This file starts with a command's side of a path in a mount. The command runs in another process
// than the daemon, so it asks the mount what the path names. If it needs more than the files of the
// tree, it opens the same dumps itself, under the same names. It takes a dump from the disk only if
// that is the very file that the mount shows, and otherwise reads it through the mount.

// description is what a mount says of a path.
type description struct {
	locate.Part
	// Holder is the name of the dump that holds the path, if one does.
	Holder string
	// Dumps are those that the run or the compilation is made of, or else the one that holds the path.
	Dumps []describedDump

	// These are the mount's own.
	Roots          []library.Root
	With           []diskFile
	IndexRoot      string
	IndexArguments []string

	Fault string // is set, and nothing else, if the path cannot be described
}

type describedDump struct {
	library.Ticket
	OnDisk  diskFile // is zero for a pipe
	Version uint64
	// Changed says how the file differs from what the mount shows, if it does.
	Changed string
	// Content is the path from the mount's root to the dump's bytes.
	Content string
	// Damage is set if those bytes end early, as the file could not be decompressed.
	Damage string
}

// diskFile is a file or a directory that a mount reads.
type diskFile struct {
	Path string
	// These are zero for what cannot be opened again, such as a pipe.
	Device, Inode uint64
}

func diskFileAt(path string) diskFile {
	var status unix.Stat_t
	err := unix.Stat(path, &status)
	if kind := status.Mode & unix.S_IFMT; err != nil || kind != unix.S_IFREG && kind != unix.S_IFDIR {
		return diskFile{Path: path}
	}
	return diskFile{path, uint64(status.Dev), status.Ino} //nolint:unconvert // Dev has another type on macOS
}

// isAtHand reports whether the path gives this process the same file. The mount may be another
// user's, or lie outside this process's container.
func (f diskFile) isAtHand() bool {
	return f.Inode != 0 && diskFileAt(f.Path) == f && unix.Access(f.Path, unix.R_OK) == nil
}

// mountedPath is a source that lies in a mount.
type mountedPath struct {
	description
	source string // as the user wrote it
	point  string
	within string // is the path from the mount's root, without links
}

// askMount returns nil for a source in no mount. It does so too for a file that shows no graph or
// tree, such as graph.bgv, which is a source as any other file is.
func askMount(source string) (*mountedPath, error) {
	point, within := mounts.Trees().Holding(mounts.Real(source))
	if point == "" || spool.IsStdin(source) || !exists(source) {
		return nil, nil
	}
	m := &mountedPath{source: source, point: point, within: within}
	var err error
	if m.description, err = m.ask(); err != nil {
		return nil, err
	}
	if m.Kind == locate.Other && !isDir(source) {
		return nil, nil
	}
	return m, nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (m *mountedPath) ask() (d description, err error) {
	depth := len(strings.FieldsFunc(m.within, func(r rune) bool { return r == '/' }))
	answer, err := os.ReadFile(filepath.Join(m.point, describeService, strconv.Itoa(depth), m.within))
	if errors.Is(err, iofs.ErrNotExist) {
		return d, fmt.Errorf("%s is in a mount of another version of bgvfs: mount it again", m.source)
	}
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(answer)).Decode(&d)
	}
	if d.Fault != "" {
		err = errors.New(d.Fault)
	}
	if err != nil {
		return d, fmt.Errorf("%s: %w", m.source, err)
	}
	return d, nil
}

// read returns a file of the dump that holds the path. The name is from the mount's root.
func (m *mountedPath) read(name string) ([]byte, error) {
	content, err := os.ReadFile(filepath.Join(m.point, name))
	if holder := m.dumpNamed(m.Holder); err != nil && holder.Changed != "" {
		return nil, holder.errChanged()
	}
	return content, err
}

func (m *mountedPath) dumpNamed(name string) describedDump {
	return m.Dumps[slices.IndexFunc(m.Dumps, func(d describedDump) bool { return d.Name == name })]
}

func (d describedDump) errChanged() error {
	return fmt.Errorf("the mount's source %s has changed, so it cannot be read (%s): mount it again", d.Path, d.Changed)
}

// dirOf returns the directory of the dump with a name, spelt with the same start as the source.
func (m *mountedPath) dirOf(name string) string {
	if way, ok := m.dumpNamed(name).PathFrom(strings.TrimPrefix(m.within, ".")); ok { // runs/ is a link to .runs/.
		return filepath.Join(m.source, way)
	}
	for above := filepath.Clean(m.source); mounts.Within(mounts.Real(above), m.point); above = filepath.Join(above, "..") {
		if mounts.Real(above) == m.point {
			return filepath.Join(above, "dumps", name)
		}
	}
	return filepath.Join(m.point, "dumps", name)
}

// reopen opens the described dumps in this process.
func (m *mountedPath) reopen(ctx context.Context, options Options) (*Dumps, error) {
	if len(m.Dumps) == 0 {
		return nil, fmt.Errorf("%s names no dump: in a mount, give a dump or a part of one, a folder of dumps, runs/NAME or a compilation", m.source)
	}
	options.With = slices.Clone(options.With)
	for _, file := range m.With {
		if file.isAtHand() {
			options.With = append(options.With, file.Path)
		} else {
			options.warn("the mount's --with " + file.Path + " is left out, as it cannot be opened again")
		}
	}
	excerpt, err := m.excerpt(options)
	var dumps *Dumps
	if err == nil {
		dumps, err = options.open(ctx, library.Options{Excerpt: excerpt})
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", m.source, err)
	}
	// A read checks the file against the index, so no change after this one goes unnoticed.
	if err := m.checkUnchanged(); err != nil {
		dumps.Close()
		return nil, err
	}
	return dumps, nil
}

// excerpt says where this process finds the described dumps.
func (m *mountedPath) excerpt(options Options) (*library.Excerpt, error) {
	excerpt := &library.Excerpt{Roots: m.Roots}
	sharesIndex := m.IndexRoot == options.indexRoot()
	lacksNeighbours := false
	for _, dump := range m.Dumps {
		sharesIndex = sharesIndex && dump.Version == 0 // What may change is in the daemon's private index.
		isAtHand := dump.OnDisk.isAtHand()
		if isAtHand && dump.Changed == "" {
			excerpt.Tickets = append(excerpt.Tickets, dump.Ticket)
			continue
		}
		if err := m.checkContent(dump); err != nil {
			return nil, err
		}
		excerpt.Tickets = append(excerpt.Tickets, dump.WithCopy(filepath.Join(m.point, dump.Content)))
		findsNeighbours := isAtHand && dump.Path == dump.File.Path // Those of a member are in its archive.
		lacksNeighbours = lacksNeighbours || dump.Format == format.BGV && dump.OnDisk.Inode != 0 && !findsNeighbours
	}
	if lacksNeighbours {
		options.warn(m.source + " is read through the mount, and may lack the logs beside its source, which has changed or cannot be opened")
	}
	if sharesIndex && !slices.ContainsFunc(m.Roots, func(root library.Root) bool { return root.IsPipe }) {
		excerpt.IndexArguments = m.IndexArguments
	}
	return excerpt, nil
}

// checkContent fails unless the mount can give all the bytes of a dump. It still can if the file has
// only been touched or has grown.
func (m *mountedPath) checkContent(dump describedDump) error {
	if dump.Damage != "" {
		return fmt.Errorf("dumps/%s is damaged (%s), and its file cannot be opened again: give a graph's directory", dump.Name, dump.Damage)
	}
	if dump.Changed == "" {
		return nil
	}
	content, err := os.Open(filepath.Join(m.point, dump.Content))
	if err == nil {
		defer content.Close()
		_, err = io.Copy(io.Discard, content)
	}
	if err != nil {
		return dump.errChanged()
	}
	return nil
}

// checkUnchanged fails if a dump has changed, or has been replaced in the mount, since it was described.
func (m *mountedPath) checkUnchanged() error {
	now, err := m.ask()
	if err != nil {
		return err
	}
	current := map[string]describedDump{}
	for _, dump := range now.Dumps {
		current[dump.Name] = dump
	}
	for _, before := range m.Dumps {
		if after := current[before.Name]; after.OnDisk != before.OnDisk || after.Version != before.Version || after.Changed != before.Changed {
			return fmt.Errorf("%s: the mount's source %s has just changed: try again", m.source, before.Path)
		}
	}
	return nil
}

// The rest of this file is the daemon's side. It answers through an unlisted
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
