// This file mounts the logs and .cfg files of a directory or an archive that has no dumps. Beside dumps
// they are no sources, and must not delay the mount. So they are indexed in a second pass, once the first
// has shown that a root has no dumps. Under --watch they go when the root's first dump comes.

package library

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"bgvfs/index"
	"bgvfs/internal/format"
	"bgvfs/internal/graal/beside"
	"bgvfs/internal/lists"
)

// noDumpsHint ends the Hint of a file whose root has no dumps.
const noDumpsHint = ":alone"

func withoutDumps(f index.File) index.File {
	f.Hint += noDumpsHint
	return f
}

// mountAlone is the second pass.
func (l *Library) mountAlone(ctx context.Context, options index.Options, files []*file) error {
	isBeside := func(t Ticket) bool { return format.IsBeside(t.Format) }
	if excerpt := l.options.Excerpt; excerpt != nil && !slices.ContainsFunc(excerpt.Tickets, isBeside) {
		return nil // Some of its roots only seem to have no dumps.
	}
	var again []*file
	for i := range l.roots {
		root := &l.roots[i]
		if l.hasDumps[root] {
			continue
		}
		again = append(again, lists.Where(files, func(f *file) bool {
			isOfRoot := f.root == root || f.Path == root.Path
			return isOfRoot && (errors.Is(f.err, index.ErrNotDump) || len(f.source.Members) > 0)
		})...)
	}
	again = lists.DistinctBy(again, func(f *file) string { return f.Path })
	if len(again) == 0 {
		return nil
	}
	options.Part = "alone"
	opened, sources, err := openIndex(ctx, options, lists.Map(again, func(f *file) index.File { return withoutDumps(f.File) }))
	if err != nil {
		return err
	}
	l.aloneIndex = opened
	for i, f := range again {
		l.mount(f, sources[i])
	}
	return nil
}

// toIndex returns a file as the index is to be given it now. It needs mu.
func (l *Library) toIndex(f *file) index.File {
	if f.root == nil || l.hasDumps[f.root] {
		return f.File
	}
	return withoutDumps(f.File)
}

// admit reports whether a new dump is to be shown. It takes away what the dump displaces. It needs mu.
func (l *Library) admit(d *Dump) bool {
	root := d.file.root
	switch {
	case root == nil:
	case format.IsBeside(d.Format):
		return !l.hasDumps[root] || d.Path == root.Shown
	case !l.hasDumps[root]:
		l.hasDumps[root] = true
		for _, other := range l.numbered {
			if other != nil && other.file.root == root && other.file != d.file {
				l.withdraw(other.file)
			}
		}
	}
	return true
}

// Logs returns the dumps that are logs.
func (l *Library) Logs() []*Dump {
	return lists.Where(l.Dumps(), func(d *Dump) bool { return d.Log != nil })
}

// warnOfMissingDumps says for each root why it has logs and no dumps. Whoever names a log expects no
// dumps, and is told only of a mistake. So is whoever watches a directory, as the dumps may yet come.
func (l *Library) warnOfMissingDumps() {
	isWarned := map[*Root]bool{}
	logs := l.Logs()
	slices.SortFunc(logs, func(a, b *Dump) int { return beside.Compare(a.Log.File, b.Log.File) }) // HotSpot's log knows the options.
	for _, d := range logs {
		root := d.file.root
		if !isWarned[root] && (d.Log.IsMistake || d.Path != root.Shown && !l.options.Watched) {
			isWarned[root] = true
			l.options.Warn(fmt.Sprintf("%s has no dumps, so only what is logged is shown: %s", root.Argument, d.Log.WhyNoDumps))
		}
	}
}
