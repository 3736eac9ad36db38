package methodview

import (
	"context"
	"errors"

	"bgvfs/internal/graal/asm"
	"bgvfs/internal/graal/cfg"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/text/plain"
)

// disassembly returns the compilation's machine code. The error wraps [run.ErrNoBackend] or
// [cfg.ErrNoCode] if there is none.
func (m machine) disassembly(ctx context.Context) (*asm.Listing, error) {
	backend, err := m.backend(ctx)
	if err != nil {
		return nil, err
	}
	graph, err := m.graphOf(ctx, backend)
	if err != nil {
		return nil, err
	}
	return asm.Of(backend.Compilation, backend.Names, graph)
}

// asmText returns asm.txt. If there is no code the file says why, so that a walk does not fail.
func (m machine) asmText(ctx context.Context) ([]byte, error) {
	listing, err := m.disassembly(ctx)
	if errors.Is(err, run.ErrNoBackend) || errors.Is(err, cfg.ErrNoCode) {
		return []byte("# " + plain.Escape(err.Error()) + "\n"), nil
	}
	if err != nil {
		return nil, err
	}
	return listing.Text(), nil
}
