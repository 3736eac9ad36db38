// Package library is the set of mounted dumps. It finds them, has them indexed, opens
// their views, and gives them their names in dumps/, text/ and runs/.
//
// Each source argument is a [Root]. [Open] lists the files under the roots (discover.go),
// and the index scans them. A file that proves to be a dump gets a [Dump], and an entry in
// a tree of folders that mirrors the source's directories (folder.go). A container becomes
// a folder of the dumps in it (members.go). While the mount lives, the watcher, the
// listener and the inbox call [Library.Refresh] to mount a file as it is now (update.go).
// The VM's logs are found and indexed only when compilations are needed (beside.go), and
// joins.go keeps those compilations until a file in their directory changes. The tables that are made
// of them are left in the index (tables.go). Another process can mount some of the dumps again
// (tickets.go). A log or a .cfg file that has no dumps is mounted as a Dump itself (alone.go).
package library

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"bgvfs/cache"
	"bgvfs/codec"
	"bgvfs/fs/internal/view"
	"bgvfs/fs/internal/view/methodview"
	"bgvfs/index"
	"bgvfs/internal/format"
	"bgvfs/internal/graal/beside"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/source/booster"
)

// Options say what a Library holds, and where it keeps its index.
type Options struct {
	Sources []string // files and directories
	// Excerpt, if set, is mounted in place of any Sources.
	Excerpt *Excerpt
	// Copy, if set, holds the content of the only source, a pipe that the caller has read already.
	Copy   string
	Format string   // may be empty
	With   []string // logs and the like, and directories of them, which are offered to all dumps
	// Watched sources may be given to Refresh, and directories may be empty.
	Watched   bool
	IndexRoot string
	// Out is the output directory, which is no part of a source directory that it lies in. It may be empty.
	Out      string
	Cache    *cache.Cache
	Progress func(done, total int64)
	Warn     func(message string)
}

// Dump is one version of a source file, as it is mounted. A file that only grows keeps its
// Dump, and a file that is rewritten gets a new Dump with the same Number.
type Dump struct {
	view.Mounted
	Number int
	Path   string
	Format string
	// IsOutput is set for what the inbox has written. That is an edited copy and no work of the
	// compiler, so the views of many dumps leave it out.
	IsOutput bool
	// Version is zero if the dump stays as long as the mount.
	Version uint64

	// Log is the View if the dump is a log, and else nil.
	Log *methodview.Log
	// Saved is what a pickle or a file of R keeps around a model.
	Saved booster.Saved

	isFurtherBooster bool
	further          *folder // the boosters after this first one; the Library's mu guards it
	end              context.CancelFunc
	library          *Library
	file             *file
	files            view.Files
	rank             rank // set only if the sources are watched
}

// Library is safe for concurrent use. Its locks are taken in this order: updates,
// one file's update, mu. The index and the views are never asked to read under mu.
type Library struct {
	options Options
	index   *index.Index
	// aloneIndex has the files of the roots that have no dumps. It may be nil.
	aloneIndex *index.Index
	roots      []Root
	// arguments are the paths by which the lasting index is found.
	arguments  []string
	named      map[string]*Root  // the root of each file or member that was asked for by its path
	givenNames map[string]string // the names that an excerpt has for its dumps and folders, by their paths
	copies     []*os.File        // of pipes
	top        *folder
	retrying   sync.Once

	rendered view.Files
	methods  *methodview.Caches
	changes  atomic.Uint64
	// present is nil from a change until the next reader. It is replaced under mu.
	present atomic.Pointer[snapshot]
	// hasFailedToRead is set once any file could not be read. A table passes over some such faults, and
	// they may not recur, so no table is left in the index from then on.
	hasFailedToRead atomic.Bool

	neighbours neighbours
	// lifetime lasts until Close calls end. It bounds the scans of the files beside the dumps.
	lifetime context.Context
	end      context.CancelFunc

	// updates keeps the indexes open: each refresh and scan holds it for reading, and Close for writing.
	updates sync.RWMutex

	// mu guards the fields below, every folder and child, and what each file has become.
	mu       sync.RWMutex
	files    map[string]*file
	folders  map[string]*folder           // by the directory that they stand for
	hasDumps map[*Root]bool               // other than logs and .cfg files, now or earlier
	numbered []*Dump                      // nil where one has gone
	versions uint64                       // the last Version given out
	joins    map[string]map[joinKey]*join // by the directory of their VMs
}

// role says who changes a file while it is mounted.
type role int

const (
	fixed     role = iota // a source that is mounted as it was
	watched               // a source that may grow, change or go
	output                // written whole by the inbox; the user may replace or remove it
	recording             // being written by the listener
)

func (r role) grows() bool { return r == watched || r == recording }

// file is a source file, whether or not it is a dump.
type file struct {
	index.File
	role role
	root *Root // nil for an output or a recording
	// container is the file on disk that holds a member, or nil.
	container *file
	// first is the file whose directory shows this further booster, or nil.
	first *file
	// update is held throughout a refresh, so that the file's states are mounted in order.
	update sync.Mutex
	// beside has the paths of the files that an archive holds beside its dumps. Only a refresh changes it.
	beside []string

	// The Library's mu guards these.
	source  *index.Source
	err     error
	behind  error // why source is an earlier state, which stays until the index has room
	dump    *Dump
	child   *child
	members []*file // of a container, at any depth
}

// Open indexes the sources. It fails if one that is named is no dump, and
// warns of damage, and of bad files in directories.
func Open(ctx context.Context, options Options) (*Library, error) {
	if options.Format != "" && format.Named(options.Format) == nil {
		return nil, fmt.Errorf("there is no format %q: use --format %s", options.Format, strings.Join(format.Names(), "|"))
	}
	l := &Library{
		options: options, top: new(folder), rendered: view.NewFiles(options.Cache),
		named: map[string]*Root{}, givenNames: map[string]string{}, files: map[string]*file{},
		folders: map[string]*folder{}, hasDumps: map[*Root]bool{}, joins: map[string]map[joinKey]*join{},
	}
	l.methods = methodview.NewCaches(options.Cache, l.rendered)
	l.neighbours = neighbours{shelves: newShelves(l), listed: map[string]*listing{}, labelled: map[string]labelled{}, archived: map[string]map[string]*run.File{}}
	l.lifetime, l.end = context.WithCancel(context.WithoutCancel(ctx))
	if err := l.load(ctx); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

func (l *Library) load(ctx context.Context) (err error) {
	var files []*file
	if l.options.Excerpt != nil {
		files = l.redeem(l.options.Excerpt)
	} else if files, err = l.discover(ctx); err != nil {
		return err
	}
	if err := l.acceptGiven(ctx); err != nil {
		return err
	}
	options := index.Options{
		Root: l.options.IndexRoot, Arguments: l.arguments, Cache: l.options.Cache,
		Choose: choose, Label: label, Progress: l.options.Progress, Warn: l.options.Warn, ReadFailed: l.noteFailedRead,
	}
	switch excerpt := l.options.Excerpt; {
	case excerpt == nil:
	case excerpt.IndexArguments != nil:
		options.Arguments = excerpt.IndexArguments
	default: // A mount of the same paths may hold their index, with earlier states of the files.
		options.Part = "excerpt"
	}
	var wanted []index.File
	for _, f := range files {
		wanted = append(wanted, f.File)
	}
	var sources []*index.Source
	if l.index, sources, err = openIndex(ctx, options, wanted); err != nil {
		return err
	}
	for i, f := range files {
		l.mount(f, sources[i])
	}
	if err := l.mountAlone(ctx, options, files); err != nil {
		return err
	}
	if err := l.checkFound(); err != nil {
		return err
	}
	if l.options.Excerpt == nil { // Its mount has warned already.
		l.warnOfMissingDumps()
	}
	if !l.options.Watched { // Only a watched file can become a dump later.
		l.forgetOtherFiles()
	}
	return l.report(files)
}

// forgetOtherFiles keeps only the labels of the files that are no dumps.
func (l *Library) forgetOtherFiles() {
	for path, f := range l.files {
		if !errors.Is(f.err, index.ErrNotDump) {
			continue
		}
		delete(l.files, path)
		if kind := beside.Named(f.source.Format); kind != nil {
			l.neighbours.labelled[path] = labelled{kind, f.source.Stamp()}
		}
	}
}

func (l *Library) noteFailedRead() { l.hasFailedToRead.Store(true) }

// openIndex leaves no index on disk if a file is a copy, which no later command will be given.
func openIndex(ctx context.Context, options index.Options, files []index.File) (*index.Index, []*index.Source, error) {
	if slices.ContainsFunc(files, func(f index.File) bool { return f.Copy != "" }) {
		options.Root = ""
	}
	return index.Open(ctx, options, files)
}

// checkFound fails if a file that was asked for by its path gives no dump.
func (l *Library) checkFound() error {
	if l.options.Excerpt != nil {
		return l.checkRedeemed(l.options.Excerpt)
	}
	for i := range l.roots {
		root := &l.roots[i]
		if root.IsDir {
			continue
		}
		if err := l.checkNamed(root); err != nil {
			return fmt.Errorf("%s: %w", root.Argument, err)
		}
	}
	return nil
}

// report warns of the files that are damaged or left out, and fails if there are no dumps at all.
func (l *Library) report(files []*file) error {
	var all []*file
	for _, f := range files {
		all = append(all, f.withMembers()...)
	}
	var warnings []string
	for _, f := range all {
		switch {
		case errors.Is(f.err, index.ErrNotDump):
		case f.err != nil:
			warnings = append(warnings, fmt.Sprintf("%s is left out: %v", f.Path, f.err))
		case f.dump == nil && f.source.Damage != nil:
			warnings = append(warnings, fmt.Sprintf("%s: %v; what is whole is shown", f.Path, f.source.Damage))
		case f.dump != nil && f.dump.View.Overview().Problem != "":
			overview := f.dump.View.Overview()
			warnings = append(warnings, fmt.Sprintf("%s: %s; what is whole is shown (%s)", f.Path, overview.Problem, overview.Contents))
		}
	}
	const most = 10
	for _, warning := range warnings[:min(most, len(warnings))] {
		l.options.Warn(warning)
	}
	if len(warnings) > most {
		l.options.Warn(fmt.Sprintf("%d more files are damaged or left out", len(warnings)-most))
	}
	if len(l.numbered) == 0 && !l.options.Watched && len(l.roots) > 0 {
		return fmt.Errorf("no dumps in %s: it takes BGV, *.ubj and *.mix files and the logs of HotSpot and Truffle, others with --format, or mount --watch to wait for some",
			strings.Join(l.options.Sources, ", "))
	}
	return nil
}

// viewSource returns what the view of a dump is opened or grown with.
func (l *Library) viewSource(d *Dump, s *index.Source) view.Source {
	f := d.file
	var store codec.Store = s
	if f.role != fixed {
		store = refreshingStore{s, d}
	}
	return view.Source{
		Path: f.Path, Format: s.Format, Store: store, Summary: s.Summary, Damage: s.Damage, Cache: l.options.Cache, Growing: f.role.grows() && f.container == nil,
		Files: d.files, IsOutput: d.IsOutput, Saved: d.Saved, Boosters: 1 + len(s.Parts),
		Following: func() view.Dump { return l.following(f) },
	}
}

func (l *Library) following(f *file) view.Dump {
	l.mu.RLock()
	defer l.mu.RUnlock()
	if f.dump == nil || f.dump.Number+1 == len(l.numbered) || l.numbered[f.dump.Number+1] == nil {
		return nil
	}
	return l.numbered[f.dump.Number+1].View
}

// mount shows a newly indexed source as the file's content, in place of any earlier one.
func (l *Library) mount(f *file, s *index.Source) {
	l.noteArchived(f, s)
	if len(s.Members) == 0 {
		l.mountMembers(f, new(index.Source)) // any earlier members go first, as their folder has the name that the dump needs
	}
	l.mountOne(f, s)
	l.mountMembers(f, s)
}

// openDump returns a source with its view, or nil if it has none to show.
func (l *Library) openDump(f *file, s *index.Source) (*Dump, error) {
	if s.Err != nil {
		return nil, s.Err
	}
	saved, err := format.SavedOf(s)
	if err != nil || len(s.Members) > 0 || !l.isWanted(f) {
		return nil, err
	}
	dump := &Dump{Path: f.Path, Format: s.Format, IsOutput: f.outermost().role == output, Saved: saved, further: new(folder), library: l, file: f}
	dump.files = l.rendered.ForNewOwner()
	dump.Lifetime, dump.end = newLifetime(f.role != fixed)
	if dump.View, err = views[s.Format](l.viewSource(dump, s)); err != nil {
		return nil, err
	}
	return dump, nil
}

// mountOne opens the view of one source, and gives it a number and a name. It withdraws
// the file's dump if the source has failed or is a container.
func (l *Library) mountOne(f *file, s *index.Source) {
	dump, err := l.openDump(f, s)
	l.mu.Lock()
	defer l.mu.Unlock()
	f.source = s
	f.err = err
	hasBecomeOutput := l.files[f.outermost().Path] != f.outermost()
	if dump == nil || hasBecomeOutput || !l.admit(dump) {
		l.withdraw(f)
		return
	}
	dump.Number = len(l.numbered)
	if f.role != fixed {
		dump.Version = l.nextVersion()
	}
	replaced := f.dump
	if replaced == nil {
		f.child = l.addDump(f, dump.View.Text().File != nil)
		l.numbered = append(l.numbered, nil)
	} else {
		dump.Number = replaced.Number
	}
	dump.further.self = f.child
	dump.Name = f.child.path()
	dump.isFurtherBooster = f.first != nil
	if f.root != nil {
		dump.Run = f.root.Run
	}
	if l.options.Watched {
		dump.rank = l.rankOf(f)
	}
	if holder, ok := dump.View.(view.GraphHolder); ok {
		dump.Graphs = run.NewSource(holder.Graphs(), dump.Run, dump.Name, l.options.Cache)
		dump.Graphs.IsJoinedOnce = f.role == fixed
	}
	if log, ok := dump.View.(*methodview.Log); ok {
		log.File = l.neighbours.shelves[beside.Named(log.Kind)].add(dump.Path, stamp(dump.File()))
		dump.Log = log
	}
	l.numbered[dump.Number] = dump
	f.dump = dump
	f.child.dump = dump
	f.child.modTime = s.ModTime
	f.child.file = f
	l.outdate(run.DirectoryOf(f.Path))
	if replaced != nil {
		replaced.end()
	}
}

// newLifetime returns a tree.Entry's Lifetime, and the function that ends it. The Lifetime is nil
// for an entry that cannot go.
func newLifetime(mayGo bool) (context.Context, context.CancelFunc) {
	if !mayGo {
		return nil, func() {}
	}
	return context.WithCancel(context.Background())
}

// nextVersion returns a Version that no entry has had. It needs mu.
func (l *Library) nextVersion() uint64 {
	l.versions++
	return l.versions
}

// withdraw takes a file's dump away, if it has one. It needs mu.
func (l *Library) withdraw(f *file) {
	if gone := f.dump; gone != nil {
		l.numbered[gone.Number] = nil
		l.remove(f.child)
		f.dump = nil
		f.child = nil
		l.outdate(run.DirectoryOf(f.Path))
		gone.end()
	}
}

// Dumps returns the dumps that are mounted now, in the order in which a fresh mount has them.
func (l *Library) Dumps() []*Dump {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.dumps()
}

// dumps needs mu.
func (l *Library) dumps() []*Dump {
	dumps := slices.DeleteFunc(slices.Clone(l.numbered), func(d *Dump) bool { return d == nil })
	if l.options.Watched {
		slices.SortStableFunc(dumps, byRank)
	}
	return dumps
}

// Changes counts the times that a dump or a file beside one has come, gone or grown.
func (l *Library) Changes() uint64 { return l.changes.Load() }

// Numbered returns the dump with a number, or nil.
func (l *Library) Numbered(n int) *Dump {
	l.mu.RLock()
	defer l.mu.RUnlock()
	if n >= len(l.numbered) {
		return nil
	}
	return l.numbered[n]
}

// Roots returns the sources as they were given.
func (l *Library) Roots() []Root { return l.roots }

// Given returns the files and directories of Options.With.
func (l *Library) Given() []Root { return l.neighbours.given }

// IndexArguments returns the paths by which the lasting index is found.
func (l *Library) IndexArguments() []string { return l.arguments }

// IndexLocation returns the directory that holds the index.
func (l *Library) IndexLocation() string { return l.index.Location() }

// IsSource reports whether a file is mounted from one of the sources, by any name.
func (l *Library) IsSource(candidate os.FileInfo) bool {
	return slices.ContainsFunc(l.States(), func(s State) bool {
		if s.root == nil {
			return false
		}
		info, err := os.Stat(s.onDisk)
		return err == nil && os.SameFile(info, candidate)
	})
}

// Close lets go of the index.
func (l *Library) Close() error {
	l.end()
	l.updates.Lock()
	defer l.updates.Unlock()
	var errs []error
	indexes := []*index.Index{l.index, l.aloneIndex}
	for _, s := range l.neighbours.shelves {
		indexes = append(indexes, s.index.Swap(nil), s.forSingles.Swap(nil))
	}
	for _, opened := range indexes {
		if opened != nil {
			errs = append(errs, opened.Close())
		}
	}
	for _, copied := range l.copies {
		copied.Close()
	}
	return errors.Join(errs...)
}

// File returns the file that the dump is read from: its own, or the archive that holds it.
func (d *Dump) File() index.File { return d.file.outermost().File }

// Content returns the dump's uncompressed bytes, as they were indexed. damage is set if the
// file could not be decompressed to its end.
func (d *Dump) Content() (content *io.SectionReader, damage *codec.Damage, err error) {
	d.library.mu.RLock()
	defer d.library.mu.RUnlock()
	if d.file.dump != d {
		return nil, nil, errors.New("it has just been replaced or removed")
	}
	source := d.file.source
	return io.NewSectionReader(source, 0, source.Size()), source.Damage, nil
}
