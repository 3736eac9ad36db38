// Package fs shows binary dumps as directories: through FUSE with [Mount], or
// with no kernel through [Open].
//
// Both give their sources to a library, which has them indexed, and build the same tree
// of views over it (root.go). The other functions are what the commands of bgvfs call.
// Each accepts a source file or a path in a mount, and target.go says what that argument
// names. docs/reference/tree.md describes the tree.
package fs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	iofs "io/fs"
	"path"
	"path/filepath"
	"strings"

	"bgvfs/cache"
	"bgvfs/fs/internal/library"
	"bgvfs/fs/internal/mounts"
	"bgvfs/fs/internal/search"
	"bgvfs/fs/internal/tree"
	"bgvfs/internal/defaults"
	"bgvfs/internal/lists"
	"bgvfs/internal/query"
)

// Options say how sources are read. All are optional.
type Options struct {
	// Format overrides what the names and content of the sources say.
	Format string
	// With names files that a VM wrote, such as its logs, or directories of them. They are
	// read as if they lay beside every dump.
	With []string
	// Index is the directory that holds indexes. By default it is the command's, ~/.cache/bgvfs.
	Index string
	// CacheSize bounds the bytes of decoded graphs and rendered files. By default it is 96 MiB.
	CacheSize int64
	// Progress, if set, is told by several goroutines how far indexing is.
	Progress func(done, total int64)
	// Warn, if set, is told of damaged files and other faults that are not fatal.
	Warn func(message string)

	// copyOfPipe is set if the only source is a pipe that has been read already.
	copyOfPipe string
}

func (o Options) indexRoot() string { return mounts.Real(cmp.Or(o.Index, defaults.Index())) }

func (o Options) warn(message string) {
	if o.Warn != nil {
		o.Warn(message)
	}
}

// Dumps are indexed sources.
type Dumps struct {
	library *library.Library
	cache   *cache.Cache

	// source is the argument of Open without its name, and options are those that it was given.
	source  string
	options Options

	start  string // is the directory that the argument of Open names, with a slash at its end
	isPart bool   // is set if that is less than the library holds
	// isSavedModel is set if start is the only model in a directory that was given.
	isSavedModel bool
	// warnsOfLogs is set unless a mount's status tells which files of Options.With are refused.
	warnsOfLogs bool
}

// Open indexes a file, or the dumps in a directory or a container, unless that is
// done already. The source may also be a pipe, or "-" for standard input, or a path
// in a mount. If it names a part of a dump, as FILE:3 does, paths start at that part.
func Open(ctx context.Context, source string, options Options) (*Dumps, error) {
	t, err := resolve(ctx, source, options)
	if err != nil {
		return nil, err
	}
	if t.InMethods != "" && t.dumps == nil { // Its names and numbers depend on all the dumps in its scope.
		return Open(ctx, filepath.Join(t.mount.point, t.Scope)+":"+t.InMethods, options)
	}
	if err := t.open(ctx); err != nil {
		return nil, err
	}
	t.dumps.warnsOfLogs = t.mount == nil
	t.dumps.source = t.source
	t.dumps.options = options
	t.dumps.start = t.start()
	if t.InMethods != "" {
		t.dumps.start = path.Join(t.Scope, t.InMethods) + "/"
	}
	return t.dumps, nil
}

// open opens a library. what says which dumps it has, and the options say how they are read.
func (o Options) open(ctx context.Context, what library.Options) (*Dumps, error) {
	what.Format = o.Format
	what.With = o.With
	what.Copy = o.copyOfPipe
	what.IndexRoot = o.indexRoot()
	what.Out = cmp.Or(what.Out, mounts.Real(defaults.Out))
	what.Cache = cache.New(cmp.Or(o.CacheSize, defaults.CacheSize))
	what.Warn = o.warn
	what.Progress = o.Progress
	if what.Progress == nil {
		what.Progress = func(int64, int64) {}
	}
	l, err := library.Open(ctx, what)
	if err != nil {
		return nil, err
	}
	return &Dumps{library: l, cache: what.Cache}, nil
}

// Close lets go of the index. It warns of each file of Options.With that was needed and refused,
// and of each log with no dumps that was needed and is not whole.
func (d *Dumps) Close() error {
	if d.warnsOfLogs {
		for _, f := range d.library.RefusedGiven() {
			d.options.warn(f.Path + " is " + f.State())
		}
		for _, dump := range lists.Where(d.library.Logs(), func(dump *library.Dump) bool { return dump.Log.File.Verdict().IsJoined }) {
			if problem, _ := dump.Log.Problem(context.Background()); problem != "" {
				d.options.warn(dump.Path + " is " + problem)
			}
		}
	}
	return d.library.Close()
}

// find follows a path from start.
func (d *Dumps) find(relative string) (tree.Entry, error) {
	trail, err := tree.Resolve(context.Background(), d.views(), d.start+relative)
	if err != nil && d.isSavedModel { // Its directory also has the paths of any directory.
		if inFolder, folderErr := tree.Resolve(context.Background(), d.views(), "dumps/"+relative); folderErr == nil {
			trail, err = inFolder, nil
		}
	}
	if err != nil {
		return tree.Entry{}, pathError(relative, err)
	}
	return trail[len(trail)-1], nil
}

func pathError(path string, err error) error {
	if err == iofs.ErrNotExist { //nolint:errorlint // one that is wrapped is about the source
		return fmt.Errorf("%s: no such path in the dump; bgvfs ls shows what there is", path)
	}
	return fmt.Errorf("%s: %w", cmp.Or(path, "."), err)
}

// List writes the names in a directory of the tree, one a line.
func (d *Dumps) List(w io.Writer, relative string) error {
	dir, err := d.find(relative)
	if err != nil {
		return err
	}
	if dir.Dir == nil {
		_, err := fmt.Fprintln(w, path.Base(relative))
		return err
	}
	for entry, err := range tree.List(context.Background(), dir.Dir) {
		if err != nil {
			return pathError(relative, err)
		}
		if _, err := fmt.Fprintln(w, entry.Name); err != nil {
			return err
		}
	}
	return nil
}

// Cat writes a file of the tree.
func (d *Dumps) Cat(w io.Writer, relative string) error {
	entry, err := d.find(relative)
	if err != nil {
		return err
	}
	if entry.File == nil {
		return pathError(relative, errors.New("is a directory; bgvfs ls lists it"))
	}
	if err := entry.File.Copy(context.Background(), w); err != nil {
		return pathError(relative, err)
	}
	return nil
}

// Info writes the info file of each dump, with empty lines between them. Of a group or a graph it
// writes that part's own.
func (d *Dumps) Info(w io.Writer) error {
	if d.isPart {
		return d.Cat(w, "info")
	}
	for i, dump := range d.library.Dumps() {
		if _, err := io.WriteString(w, strings.Repeat("\n", min(i, 1))); err != nil {
			return err
		}
		if err := copyFile(context.Background(), w, dump, "info"); err != nil {
			return err
		}
	}
	return nil
}

// copyFile writes a file by its path in a dump's directory.
func copyFile(ctx context.Context, w io.Writer, dump *library.Dump, name string) error {
	trail, err := tree.Resolve(ctx, dump.View.Dir(), name)
	if err != nil {
		return err
	}
	return trail[len(trail)-1].File.Copy(ctx, w)
}

// Query writes a line for each node that matches all the terms, and reports whether there was one.
func (d *Dumps) Query(w io.Writer, terms []string, asJSON bool) (found bool, err error) {
	if asJSON {
		return d.query(w, terms, search.AsJSON)
	}
	return d.query(w, terms, search.AsText)
}

// QueryBrief is Query with short rows, which have what summary.txt says of each node.
func (d *Dumps) QueryBrief(w io.Writer, terms []string) (found bool, err error) {
	return d.query(w, terms, search.Brief)
}

func (d *Dumps) query(w io.Writer, terms []string, style search.Style) (found bool, err error) {
	parsed, err := d.parseTerms(terms)
	if err != nil {
		return false, err
	}
	return search.Print(w, query.NewMatcher(parsed), d.library.Dumps(), style)
}

// WhyNone explains why Query found nothing. It returns sentences that say which of
// the terms no node meets, and what may have been meant.
func (d *Dumps) WhyNone(terms []string) ([]string, error) {
	parsed, err := d.parseTerms(terms)
	if err != nil {
		return nil, err
	}
	return search.WhyNone(parsed, d.library.Dumps())
}

// ErrUndercount is wrapped by the error of a Count whose terms may miss some of what they are meant
// to find. Count then returns the number of matches too.
var ErrUndercount = search.ErrUndercount

// Count returns how many nodes match all the terms. With @kind or @subject, a node counts once for
// each such row of its summary. Unlike Query, it fails if the number could mislead: if a dump is
// damaged, the terms choose no graph, a chosen compilation did not finish, a term is a near miss,
// or lowering has given another form to what a term names.
func (d *Dumps) Count(terms []string) (int, error) {
	parsed, err := d.parseTerms(terms)
	if err != nil {
		return 0, err
	}
	return search.Count(parsed, d.library)
}

func (d *Dumps) parseTerms(texts []string) (terms []query.Term, err error) {
	if d.isPart {
		return nil, errors.New("a query takes a whole dump or run: choose within it by terms such as dump, title and @method")
	}
	for _, text := range texts {
		term, err := query.Parse(text)
		if err != nil {
			return nil, err
		}
		terms = append(terms, term)
	}
	return terms, nil
}
