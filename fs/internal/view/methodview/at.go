package methodview

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/dustin/go-humanize/english"

	"bgvfs/fs/internal/tree"
	"bgvfs/internal/graal/address"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/parallel"
	"bgvfs/internal/text/plain"
)

// This file has at/, whose names are addresses or offsets in machine code. An address is looked up in a list
// of where each compilation was installed, which comes from the index. Only the compilations that
// hold the address are then read.

const atName = "at"

// atDir lists nothing, and has a file for every hexadecimal number.
type atDir func(ctx context.Context, number uint64) ([]byte, error)

func (atDir) At(context.Context, int) (tree.Entry, error) { return tree.Entry{}, io.EOF }

func (explain atDir) Lookup(_ context.Context, name string) (tree.Entry, error) {
	number, ok := address.Parse(name)
	if !ok {
		return tree.Entry{}, fs.ErrNotExist
	}
	text := tree.Rendered(func(ctx context.Context) ([]byte, error) { return explain(ctx, number) })
	return tree.Entry{Name: name, Slot: tree.NoSlot, File: text, Hidden: true, Changing: true}, nil
}

// installed is the code of a compilation, and the memory that it took.
type installed struct {
	run.Span
	run string
	// find returns the path of the compilation's directory, and its back end.
	find func() (path string, m machine)
}

// explainAddress returns a paragraph for each compilation that used an address, oldest first.
func explainAddress(ctx context.Context, all []installed, number uint64) ([]byte, error) {
	type paragraph struct {
		date int64
		text plain.Info
	}
	var found []paragraph
	for _, code := range all {
		if !code.Holds(number) {
			continue
		}
		path, machine := code.find()
		backend, err := machine.backend(ctx)
		if errors.Is(err, run.ErrNoBackend) || err == nil && run.SpanOf(backend.Compilation) != code.Span {
			continue // The file is of another run.
		}
		if err != nil {
			return nil, err
		}
		p := paragraph{date: backend.Date}
		p.text.Add("compilation", path)
		if code.run != "" {
			p.text.Add("run", code.run)
		}
		if err := machine.explain(ctx, &p.text, backend, number); err != nil {
			return nil, err
		}
		found = append(found, p)
	}
	slices.SortStableFunc(found, func(a, b paragraph) int { return cmp.Compare(a.date, b.date) })
	var texts [][]byte
	if len(found) != 1 {
		texts = append(texts, remarkOn(number, len(found), len(all)))
	}
	for _, p := range found {
		texts = append(texts, p.text)
	}
	return bytes.Join(texts, []byte("\n")), nil
}

// remarkOn says why an address has no answer, or several.
func remarkOn(number uint64, users, known int) (info plain.Info) {
	switch {
	case users > 0:
		info.Add("several", fmt.Sprintf("%d compilations used %#x, and are listed from the oldest on", users, number))
	case known == 0:
		info.Add("none", "no .cfg file here has installed code: dump with PrintBackendCFG=true")
	default:
		info.Add("none", fmt.Sprintf("%#x is in no code of the %s with an address here; it may be of another run, the interpreter, C1, a stub or a method that was not dumped",
			number, english.Plural(known, "compilation", "")))
	}
	return info
}

// atAddress is the text of methods/at/ADDRESS.
func (s *Scope) atAddress(ctx context.Context, number uint64) ([]byte, error) {
	return tree.WithoutGone(ctx, func(ctx context.Context) ([]byte, error) { return s.tryAddress(ctx, number) })
}

func (s *Scope) tryAddress(ctx context.Context, number uint64) ([]byte, error) {
	x, err := s.Index(ctx)
	if err != nil {
		return nil, err
	}
	all, err := x.installed.GetContext(ctx, struct{}{}, func(ctx context.Context) ([]installed, int, error) {
		const bytesEach = 80
		all, err := s.installedIn(ctx, x)
		return all, bytesEach * len(all), err
	})
	if err != nil {
		return nil, err
	}
	return explainAddress(ctx, all, number)
}

func (s *Scope) installedIn(ctx context.Context, x *Index) (all []installed, err error) {
	spans, err := parallel.Map(ctx, x.walk, func(ctx context.Context, m *listed) ([]run.Span, error) { return m.Spans(ctx) })
	if err != nil {
		return nil, err
	}
	for i, m := range x.walk {
		find := func() (string, machine) {
			return fmt.Sprintf("%s/%s/%d", Name, dirName(m.Name), m.number), compilation{m, compilationDir{s, m.key}}.machine()
		}
		for _, span := range spans[i] {
			all = append(all, installed{span, m.VM.Run, find})
		}
	}
	for _, dump := range x.Dumps {
		if file, ok := dump.View.(*cfgFile); ok {
			all = append(all, file.installed("dumps/"+dump.Name+"/", dump.Run)...)
		}
	}
	return all, nil
}
