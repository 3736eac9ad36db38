package methodview

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"strings"

	"bgvfs/fs/internal/tree"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/text/names"
)

// This file has lir/, with the LIR after each pass of the back end, and what info says of the back end.

// lirDir has a file for each pass. It is empty if the .cfg file was refused.
type lirDir struct{ machine machine }

func (d lirDir) At(ctx context.Context, position int) (tree.Entry, error) {
	backend, err := d.machine.backend(ctx)
	if errors.Is(err, run.ErrNoBackend) || err == nil && position >= len(backend.Passes) {
		return tree.Entry{}, io.EOF
	}
	if err != nil {
		return tree.Entry{}, err
	}
	text := tree.Rendered(func(ctx context.Context) ([]byte, error) { return d.machine.lir(ctx, position) })
	entry := tree.Entry{File: text, Costly: true, Changing: d.machine.mayChange}
	entry.Slot = position
	entry.Name = fmt.Sprintf("%02d-%s.txt", position, names.Slug(backend.Passes[position].Title))
	return entry, nil
}

func (d lirDir) Lookup(ctx context.Context, name string) (tree.Entry, error) {
	digits, _, _ := strings.Cut(name, "-")
	position, err := strconv.ParseUint(digits, 10, 30)
	if err != nil {
		return tree.Entry{}, fs.ErrNotExist
	}
	return entryNamed(ctx, d, int(position), name)
}

// entryNamed returns the entry in a slot of a directory, provided that it has a name.
func entryNamed(ctx context.Context, d tree.Dir, slot int, name string) (tree.Entry, error) {
	entry, err := d.At(ctx, slot)
	if err == io.EOF || err == nil && entry.Name != name { //nolint:errorlint // a wrapped io.EOF means that a source ended too early
		return tree.Entry{}, fs.ErrNotExist
	}
	return entry, err
}

type lirKey struct {
	backend  *run.Backend
	position int
}

func (m machine) lir(ctx context.Context, position int) ([]byte, error) {
	backend, err := m.backend(ctx)
	if err != nil {
		return nil, err
	}
	if position >= len(backend.Passes) {
		return nil, fs.ErrNotExist
	}
	return m.lirs.GetContext(ctx, lirKey{backend, position}, func(context.Context) ([]byte, int, error) {
		pass, err := backend.Pass(backend.Passes[position])
		if err != nil {
			return nil, 0, err
		}
		text := pass.Text(backend.Names)
		return text, cap(text), nil
	})
}

// describeBackend adds the lines of info that tell of the machine code.
func (m *member) describeBackend(ctx context.Context, add func(key, value string)) error {
	size, err := m.CodeBytes(ctx)
	if err != nil {
		return err
	}
	if size > 0 {
		add("bytes", strconv.Itoa(size))
	}
	if !m.HasCFG() {
		return nil
	}
	backend, err := m.Backend(ctx)
	if errors.Is(err, run.ErrNoBackend) {
		add("back end", err.Error())
		return nil
	}
	if err != nil {
		return err
	}
	describeSpills(backend, add)
	return nil
}

func describeSpills(backend *run.Backend, add func(key, value string)) {
	pass, err := backend.LastPass()
	if err != nil {
		add("back end", err.Error())
		return
	}
	if pass.IsAllocated() {
		spills, reloads := pass.SpillsInLoops()
		add("spills in loops", strconv.Itoa(spills))
		add("reloads in loops", strconv.Itoa(reloads))
	}
}
