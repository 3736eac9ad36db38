package methodview

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"bgvfs/cache"
	"bgvfs/fs/internal/tree"
	"bgvfs/fs/internal/view"
	"bgvfs/internal/graal/address"
	"bgvfs/internal/graal/asm"
	"bgvfs/internal/graal/cfg"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/profile"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/text/names"
	"bgvfs/internal/text/plain"
)

// This file has the entries that come from a .cfg file: asm.txt, lir/ and at/OFFSET. They are the same
// for a compilation in methods/ and for a compilation in a .cfg file that is mounted alone (alone.go).

// machine is the back end of a compilation. Its functions find the compilation as it is now.
type machine struct {
	backend func(context.Context) (*run.Backend, error)
	// lastGraph and shares are nil if there is no dump.
	lastGraph func(context.Context) (*ir.Graph, error)
	shares    func(context.Context) (*profile.Shares, error)
	files     view.Files
	// listings is by the version of a back end.
	listings  *cache.Table[uint64, *asm.Listing]
	mayChange bool
}

var machineMenu = slices.Concat(
	view.Walked("asm.txt", func(m machine) tree.Entry { return tree.Entry{File: tree.Rendered(m.asmText), Costly: true} }),
	view.Walked("lir", func(m machine) tree.Entry { return tree.Entry{Dir: lirDir{m}} }),
	view.ByName(atName, func(m machine) tree.Entry { return tree.Entry{Dir: atDir(m.atOffset)} }),
)

func (c compilation) machine() machine {
	return machine{
		files: c.index.caches.files, listings: c.index.listings, mayChange: c.mayChange(),
		backend:   ofCurrent(c.dir, compilation.Backend),
		lastGraph: ofCurrent(c.dir, func(c compilation, ctx context.Context) (*ir.Graph, error) { return c.Last().Load(ctx) }),
		shares: ofCurrent(c.dir, func(c compilation, ctx context.Context) (*profile.Shares, error) {
			return profile.SharesOf(ctx, c.Compilation)
		}),
	}
}

// atOffset is the text of at/OFFSET.
func (m machine) atOffset(ctx context.Context, offset uint64) ([]byte, error) {
	var info plain.Info
	backend, err := m.backend(ctx)
	switch {
	case errors.Is(err, run.ErrNoBackend):
		info.Add("none", err.Error())
		return info, nil
	case err != nil:
		return nil, err
	}
	err = m.explain(ctx, &info, backend, offset)
	return info, err
}

func (m machine) explain(ctx context.Context, info *plain.Info, backend *run.Backend, offset uint64) error {
	// A script asks for many addresses in the same code, so its listing is kept.
	listing, err := m.listings.GetContext(ctx, backend.Version, func(ctx context.Context) (*asm.Listing, int, error) {
		listing, err := m.disassemble(ctx, backend)
		const bytesPerByte = 400 // for the instructions, their operations and the graph
		return listing, bytesPerByte * backend.Bytes, err
	})
	if errors.Is(err, cfg.ErrNoCode) {
		info.Add("none", err.Error())
		return nil
	}
	if err == nil {
		address.Explain(info, listing, run.SpanOf(backend.Compilation), offset)
	}
	return err
}

// disassemble gives the listing the graph from which the code was made, if a dump has it.
func (m machine) disassemble(ctx context.Context, backend *run.Backend) (listing *asm.Listing, err error) {
	var graph *ir.Graph
	if backend.Names != nil {
		if graph, err = m.lastGraph(ctx); err != nil {
			return nil, err
		}
	}
	return asm.Of(backend.Compilation, backend.Names, graph)
}

// asmText returns asm.txt. If there is no code the file says why, so that a walk does not fail.
func (m machine) asmText(ctx context.Context) ([]byte, error) {
	var listing *asm.Listing
	backend, err := m.backend(ctx)
	if err == nil {
		listing, err = m.disassemble(ctx, backend)
	}
	if errors.Is(err, run.ErrNoBackend) || errors.Is(err, cfg.ErrNoCode) {
		return []byte("# " + plain.Escape(err.Error()) + "\n"), nil
	}
	if err != nil {
		return nil, err
	}
	var shares *profile.Shares
	if m.shares != nil {
		shares, err = m.shares(ctx)
	}
	return listing.MeasuredText(shares.OfInstruction), err
}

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
	name := fmt.Sprintf("%02d-%s.txt", position, names.Slug(backend.Passes[position].Title))
	return tree.Entry{Name: name, Slot: position, File: text, Costly: true, Changing: d.machine.mayChange}, nil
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

func (m machine) lir(ctx context.Context, position int) ([]byte, error) {
	backend, err := m.backend(ctx)
	if err != nil {
		return nil, err
	}
	if position >= len(backend.Passes) {
		return nil, fs.ErrNotExist
	}
	return m.files.Get(ctx, "lir/"+strconv.Itoa(position), backend.Version, func(context.Context) ([]byte, error) {
		pass, err := backend.Pass(backend.Passes[position])
		if err != nil {
			return nil, err
		}
		return pass.Text(backend.Names), nil
	})
}

// describeBackend adds the lines of info that tell of the machine code.
func (m *listed) describeBackend(ctx context.Context, add func(key, value string)) error {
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
