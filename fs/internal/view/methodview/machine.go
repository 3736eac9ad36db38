package methodview

import (
	"context"
	"errors"
	"slices"

	"bgvfs/cache"
	"bgvfs/fs/internal/tree"
	"bgvfs/fs/internal/view"
	"bgvfs/internal/graal/address"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/text/plain"
)

// This file has the entries that come from a .cfg file. They are the same for a compilation in
// methods/ and for a compilation in a .cfg file that is mounted alone (alone.go).

// machine is the back end of a compilation. Its functions find the compilation as it is now.
type machine struct {
	backend func(context.Context) (*run.Backend, error)
	// lastGraph is nil if there is no dump.
	lastGraph func(context.Context) (*ir.Graph, error)
	lirs      *cache.Table[lirKey, []byte]
	mayChange bool
}

var machineMenu = slices.Concat(
	view.Walked("asm.txt", func(m machine) tree.Entry { return tree.Entry{File: tree.Rendered(m.asmText), Costly: true} }),
	view.Walked("lir", func(m machine) tree.Entry { return tree.Entry{Dir: lirDir{m}} }),
	view.ByName(atName, func(m machine) tree.Entry { return tree.Entry{Dir: atDir(m.atOffset)} }),
)

func (c compilation) machine() machine {
	dir := c.dir
	return machine{
		lirs: dir.lirs, mayChange: c.mayChange(),
		backend: func(ctx context.Context) (*run.Backend, error) {
			c, err := dir.current(ctx)
			if err != nil {
				return nil, err
			}
			return c.Backend(ctx)
		},
		lastGraph: func(ctx context.Context) (*ir.Graph, error) {
			c, err := dir.current(ctx)
			if err != nil {
				return nil, err
			}
			return c.Last().Load(ctx)
		},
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
	graph, err := m.graphOf(ctx, backend)
	if err != nil {
		return err
	}
	return address.Explain(info, backend, graph, offset)
}

// graphOf returns the graph from which the code was made, or nil if no dump has it.
func (m machine) graphOf(ctx context.Context, backend *run.Backend) (*ir.Graph, error) {
	if backend.Names == nil {
		return nil, nil
	}
	return m.lastGraph(ctx)
}
