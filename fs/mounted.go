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
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"bgvfs/fs/internal/library"
	"bgvfs/fs/internal/locate"
	"bgvfs/fs/internal/mounts"
	"bgvfs/fs/internal/view/methodview"
	"bgvfs/internal/format"
	"bgvfs/internal/spool"
)

// This file is a command's side of a path in a mount. The command runs in another process than the
// daemon, so it asks the mount what the path names (describe.go). If it needs more than the files of
// the tree, it opens the same dumps itself, under the same names. It takes a dump from the disk only
// if that is the very file that the mount shows, and otherwise reads it through the mount.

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

var pathToMethod = regexp.MustCompile(`^(?:.*?/)?\.?` + methodview.Name + `/[^/]+`)

// askMount returns nil for a source in no mount. It does so too for a file that shows no graph or
// tree, such as graph.bgv, which is a source as any other file is.
func askMount(source string) (*mountedPath, error) {
	point, within := mounts.Trees().Holding(mounts.Real(source))
	// The kernel tells only that a method is missing. The mount's refusal also says which may be meant.
	method := pathToMethod.FindString(within)
	lacksMethod := method != "" && !exists(filepath.Join(point, method))
	if point == "" || spool.IsStdin(source) || !exists(source) && !lacksMethod {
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
