package fs

import (
	"bytes"
	"cmp"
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
	"bgvfs/internal/format"
)

// This file is a command's side of a path in a mount. The command runs in another process than the
// daemon, so it asks the mount what the path names (describe.go). If it needs more than the files of
// the tree, it opens the same dumps itself, with the mount's options. It takes a dump from the disk
// only if that is the very file that the mount shows, and otherwise reads it through the mount.

// description is what a mount says of a path.
type description struct {
	locate.Part
	// Dumps are those of a run, or else the one that holds the path.
	Dumps []describedDump
	// Sources are the arguments that would open a run.
	Sources []string

	// These are the mount's options.
	Format, Out string
	With        []diskFile

	Fault string // is set, and nothing else, if the path cannot be described
}

type describedDump struct {
	File     diskFile
	Dir      string // from the mount's root
	Relative string // from the described path, if that is the dump or a run
	Format   string
	Version  uint64
	// Changed says how the file differs from what the mount shows, if it does.
	Changed string
	// Content is the path from the mount's root to the dump's bytes.
	Content string
	// Damage is set if those bytes end early, as the file could not be decompressed.
	Damage string
}

// diskFile is a file or a directory that a mount reads. Its path may lead on into an archive.
type diskFile struct {
	Path string
	// These are zero for what cannot be opened again, such as a pipe.
	Device, Inode uint64
}

func diskFileAt(path string) diskFile {
	var status unix.Stat_t
	err := unix.Stat(outerFile(path), &status)
	if kind := status.Mode & unix.S_IFMT; err != nil || kind != unix.S_IFREG && kind != unix.S_IFDIR {
		return diskFile{Path: path}
	}
	return diskFile{path, uint64(status.Dev), status.Ino} //nolint:unconvert // Dev has another type on macOS
}

// outerFile returns the archive that a path leads into, or else the path.
func outerFile(path string) string {
	archive, _, _ := library.SplitMember(path)
	return cmp.Or(archive, path)
}

// isAtHand reports whether the path gives this process the same file. The mount may be another
// user's, or lie outside this process's container.
func (f diskFile) isAtHand() bool {
	return f.Inode != 0 && diskFileAt(f.Path) == f && unix.Access(outerFile(f.Path), unix.R_OK) == nil
}

func (d describedDump) isAtHand() bool { return d.Changed == "" && d.File.isAtHand() }

// mountedPath is a source that lies in a mount.
type mountedPath struct {
	description
	source string // as the user wrote it
	point  string
	within string // is the path from the mount's root, without links
	// hasLooseDumps is set if a run may be opened as its dumps, without its folders and its name.
	hasLooseDumps bool
}

// askMount returns nil for a source in no mount. It does so too for a file that shows no graph or
// tree, such as graph.bgv, which is a source as any other file is.
func askMount(source string) (*mountedPath, error) {
	point, within := mounts.Trees().Holding(mounts.Real(source))
	if point == "" || library.IsStdin(source) || !exists(source) {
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
	answer, err := os.ReadFile(filepath.Join(m.point, questionAbout(m.within)))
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

// questionAbout returns the file that describes a path. Both are given from the mount's root.
func questionAbout(within string) string {
	depth := len(strings.FieldsFunc(within, func(r rune) bool { return r == '/' }))
	return path.Join(describeService, strconv.Itoa(depth), within)
}

// read returns a file of the dump that holds the path. The name is from the mount's root.
func (m *mountedPath) read(name string) ([]byte, error) {
	content, err := os.ReadFile(filepath.Join(m.point, name))
	if err != nil && m.Dumps[0].Changed != "" {
		return nil, m.Dumps[0].errChanged()
	}
	return content, err
}

func (d describedDump) errChanged() error {
	return fmt.Errorf("the mount's source %s has changed, so it cannot be read (%s): mount it again", d.File.Path, d.Changed)
}

// dirOf returns the directory of a dump that has been reopened, spelt with the same start as the source.
func (m *mountedPath) dirOf(reopened string) string {
	dump := m.Dumps[slices.IndexFunc(m.Dumps, func(d describedDump) bool { return d.File.Path == reopened || m.contentOf(d) == reopened })]
	if dump.Relative != "" {
		return filepath.Join(m.source, dump.Relative)
	}
	for above := filepath.Clean(m.source); mounts.Within(mounts.Real(above), m.point); above = filepath.Join(above, "..") {
		if mounts.Real(above) == m.point {
			return filepath.Join(above, dump.Dir)
		}
	}
	return filepath.Join(m.point, dump.Dir)
}

func (m *mountedPath) contentOf(dump describedDump) string {
	return filepath.Join(m.point, dump.Content)
}

// keepGraphs leaves a run only its dumps of compiler graphs, which can then be opened one by one.
func (m *mountedPath) keepGraphs() {
	m.Dumps = slices.DeleteFunc(m.Dumps, func(d describedDump) bool { return d.Format != format.BGV })
	m.hasLooseDumps = true
}

// reopen opens the described dumps in this process.
func (m *mountedPath) reopen(ctx context.Context, own Options) (*Dumps, error) {
	if len(m.Dumps) == 0 {
		return nil, fmt.Errorf("%s names no dump: in a mount, give a dump or a part of one, a folder of dumps, runs/NAME or a compilation", m.source)
	}
	options := MountOptions{Options: own, Out: m.Out}
	options.Format = m.Format
	options.With = slices.Clone(own.With)
	for _, file := range m.With {
		if file.isAtHand() {
			options.With = append(options.With, file.Path)
		} else {
			own.warn("the mount's --with " + file.Path + " is left out, as it cannot be opened again")
		}
	}
	opener := m.openEach
	if m.Kind == locate.Run && !m.hasLooseDumps {
		opener = m.openSources
	}
	dumps, err := opener(ctx, options)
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

var errRunDiffers = errors.New("its sources have changed or cannot be opened again: name one dump in it, or read the mount's own files")

// openSources opens a run from its sources, so that its dumps have the paths that they have in the mount.
func (m *mountedPath) openSources(ctx context.Context, options MountOptions) (*Dumps, error) {
	if len(m.Sources) == 0 || slices.ContainsFunc(m.Dumps, func(d describedDump) bool { return !d.isAtHand() }) {
		return nil, errRunDiffers
	}
	dumps, err := open(ctx, m.Sources, options)
	if err != nil {
		return nil, err
	}
	var described, found []string
	for _, dump := range m.Dumps {
		described = append(described, dump.File.Path)
	}
	slices.Sort(described)
	for _, dump := range dumps.library.Dumps() {
		if _, isFurtherBooster := slices.BinarySearch(described, filepath.Dir(dump.Path)); !isFurtherBooster {
			found = append(found, dump.Path)
		}
	}
	slices.Sort(found)
	if !slices.Equal(described, found) {
		dumps.Close()
		return nil, errRunDiffers
	}
	return dumps, nil
}

// openEach opens each described dump as a source of its own.
func (m *mountedPath) openEach(ctx context.Context, options MountOptions) (*Dumps, error) {
	var sources []string
	lacksNeighbours := false
	for _, dump := range m.Dumps {
		// In a directory, --format takes more files. For a named file it overrides the content.
		if asked := format.Named(options.Format); asked != nil && asked.Name != dump.Format {
			options.Format = ""
		}
		if dump.isAtHand() {
			sources = append(sources, dump.File.Path)
			continue
		}
		if err := m.checkContent(dump); err != nil {
			return nil, err
		}
		sources = append(sources, m.contentOf(dump))
		options.forgetsIndex = true
		lacksNeighbours = lacksNeighbours || dump.Format == format.BGV && dump.File.Inode != 0
	}
	if lacksNeighbours {
		options.warn(m.source + " is read through the mount, without any logs beside its source, which has changed or cannot be opened")
	}
	return open(ctx, sources, options)
}

// checkContent fails unless the mount can give all the bytes of a dump. It still can if the file has
// only been touched or has grown.
func (m *mountedPath) checkContent(dump describedDump) error {
	if dump.Damage != "" {
		return fmt.Errorf("%s is damaged (%s), and its file cannot be opened again: give a graph's directory", dump.Dir, dump.Damage)
	}
	if dump.Changed == "" {
		return nil
	}
	content, err := os.Open(m.contentOf(dump))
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
		current[dump.Dir] = dump
	}
	for _, before := range m.Dumps {
		if after := current[before.Dir]; after.File != before.File || after.Version != before.Version || after.Changed != before.Changed {
			return fmt.Errorf("%s: the mount's source %s has just changed: try again", m.source, before.File.Path)
		}
	}
	return nil
}
