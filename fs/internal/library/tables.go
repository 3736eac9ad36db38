// This file gives the tables of a run, such as compilations.tsv and the report. It leaves each in the
// index, so that a later command need not join the run again.
//
// A table is kept under a number that stands for all of its inputs: the state on disk of every source and of
// every file beside the dumps, and the names that they have here. A table is neither kept nor looked for
// once a file has changed since this library found it, as the library may then hold parts of both states.

package library

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"bgvfs/index"
	"bgvfs/internal/graal/report"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/lists"
	"bgvfs/internal/parallel"
)

// Table returns a table of a scope.
func (l *Library) Table(ctx context.Context, scope Scope, table report.Table) ([]byte, error) {
	name := scope.nameOf(table.Name)
	return l.untilChange(ctx, name, func(ctx context.Context) ([]byte, error) {
		dumps := l.snapshot().dumps
		if l.options.Watched || !isWorthKeeping(scope, dumps) {
			return l.renderTable(ctx, scope, table)
		}
		return l.keptTable(ctx, name, l.inputsOf(dumps), func() ([]byte, error) { return l.renderTable(ctx, scope, table) })
	})
}

// isWorthKeeping reports whether a scope is a run or all of the sources, and cannot grow. The
// smaller scopes are as many as the dumps.
func isWorthKeeping(scope Scope, dumps []*Dump) bool {
	return !slices.ContainsFunc(dumps, func(d *Dump) bool {
		if d.IsOutput {
			return d.Name == scope.Path
		}
		return d.file.role != fixed || scope.Run == "" && !scope.Holds(d.Run, d.Name)
	})
}

func (l *Library) renderTable(ctx context.Context, scope Scope, table report.Table) ([]byte, error) {
	x, err := l.indexOf(ctx, scope)
	if err != nil {
		return nil, err
	}
	return l.rendered.Get(ctx, table.Name, x.Run.Version, func(ctx context.Context) ([]byte, error) { return table.Render(ctx, x.Subject()) })
}

// kept is a table as the index keeps it. The verdicts are on the files of its inputs, in their order.
// They let status and the warnings tell which files were refused, although none is read.
type kept struct {
	Text     []byte
	Verdicts []run.Verdict
}

func (l *Library) keptTable(ctx context.Context, name string, in inputs, render func() ([]byte, error)) ([]byte, error) {
	keeper := cmp.Or(l.aloneIndex, l.index)
	if stored, ok := keeper.Result(name, in.number); ok && in.areUnchanged(ctx) {
		var known kept
		if err := gob.NewDecoder(bytes.NewReader(stored)).Decode(&known); err != nil {
			return nil, err
		}
		for i, verdict := range known.Verdicts {
			in.beside[i].Adopt(verdict)
		}
		return known.Text, nil
	}
	text, err := render()
	if err != nil || l.hasFailedToRead.Load() || !in.areUnchanged(ctx) {
		return text, err
	}
	var stored bytes.Buffer
	if err := gob.NewEncoder(&stored).Encode(kept{text, lists.Map(in.beside, (*run.File).Verdict)}); err != nil {
		return nil, err
	}
	keeper.KeepResult(name, in.number, stored.Bytes())
	return text, nil
}

// inputs are all that the tables are made of.
type inputs struct {
	number uint64
	beside []*run.File
	onDisk []stamped
}

// stamped is a file, with the Stamp that it had when the library found it.
type stamped struct {
	index.File
	stamp uint64
}

func stamp(f index.File) stamped { return stamped{f, f.Stamp()} }

func (l *Library) inputsOf(dumps []*Dump) inputs {
	in := inputs{beside: l.FilesOffered()}
	hash := xxh3.New()
	for _, d := range lists.Without(dumps, func(d *Dump) bool { return d.IsOutput }) {
		fmt.Fprintf(hash, "%s\x00%s\x00%s\x00%s\x00", d.Path, d.Name, d.Run, d.Format)
		in.onDisk = append(in.onDisk, d.stamped())
		if d.Log != nil {
			in.beside = append(in.beside, d.Log.File)
		}
	}
	for _, f := range in.beside {
		fmt.Fprintf(hash, "%s\x00%s\x00%t", f.Path, f.Kind.Name, f.Given)
		if holder := l.neighbours.shelves[f.Kind].holderAt(f.Path); holder != nil { // Otherwise it lies in a source.
			in.onDisk = append(in.onDisk, holder.stamped)
		}
	}
	for _, f := range in.onDisk {
		fmt.Fprintln(hash, f.stamp)
	}
	in.number = hash.Sum64()
	return in
}

func (d *Dump) stamped() stamped {
	d.library.mu.RLock()
	defer d.library.mu.RUnlock()
	return stamped{d.File(), d.file.outermost().source.Stamp()}
}

func (in inputs) areUnchanged(ctx context.Context) bool {
	isUnchanged, err := parallel.Map(ctx, in.onDisk, func(_ context.Context, f stamped) (bool, error) { return f.Stamp() == f.stamp, nil })
	return err == nil && !slices.Contains(isUnchanged, false)
}
