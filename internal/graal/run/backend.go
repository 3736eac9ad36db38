package run

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bgvfs/internal/graal/cfg"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/listing"
	"bgvfs/internal/lists"
	"bgvfs/internal/source/container"
)

// This file joins NAME.cfg to the compilations in NAME.bgv. The files are paired by their names
// alone, and a .cfg file is read only when a compilation's back end is asked for.
//
// A .cfg file does not name its VM, and a second run into the same directory may write a NAME.cfg
// that the first did not. So the compilation must also have the same id, must have begun at the
// same time, and must have the blocks of the last graph.

// CFG is a file that Graal writes with PrintBackendCFG=true.
var CFG = &Kind{
	Name:       "back-end CFG",
	Recognises: func(_ string, head []byte) bool { return cfg.Recognises(head) },
	OnePerDump: true,
	NewScanner: func() Scanner { return new(sections) },
}

// sections says where the parts of each compilation lie in a .cfg file.
type sections struct {
	Anonymous
	Compilations []*cfg.Compilation
}

func (s *sections) ReadOn(r io.Reader) { s.Compilations = cfg.Scan(r) }

func (s *sections) Facts() Facts { return s }

// Backends returns the compilations in a file of the kind CFG, ready to be read. They have no Names.
func Backends(ctx context.Context, f *File) (all []*Backend, err error) {
	found, content, err := FactsOf[*sections](ctx, f)
	if err != nil {
		return nil, err
	}
	for _, c := range found.Compilations {
		readable := *c
		readable.File = content
		all = append(all, &Backend{Compilation: &readable, Version: rand.Uint64()})
	}
	return all, nil
}

// ErrNoBackend means that no .cfg file tells of a compilation.
var ErrNoBackend = errors.New("no .cfg file tells of this compilation")

// Backend is what a .cfg file tells of a compilation.
type Backend struct {
	*cfg.Compilation
	// Names is nil if the dump lacks the graph that the back end was given.
	Names cfg.Names
	// Version is a number that no other Backend has.
	Version uint64
}

// byStem sorts some files by their paths without the extension. A given file counts by its name alone.
func byStem(files []*File) map[string][]*File {
	return lists.Group(files, func(f *File) string {
		if f.Given {
			return filepath.Base(stemOf(f.Path))
		}
		return stemOf(f.Path)
	})
}

// cfgs returns the .cfg files that are named as the dump of the compilation's phases.
func (c *Compilation) cfgs() []*File {
	last := c.Last()
	if last == nil {
		return nil
	}
	stem := stemOf(last.Source.Path)
	files := c.VM.directory.cfgsByStem()
	return slices.Concat(files[stem], files[filepath.Base(stem)])
}

func stemOf(path string) string {
	path = container.Uncompressed(path)
	return strings.TrimSuffix(path, filepath.Ext(path))
}

// HasCFG reports whether a .cfg file is named as the compilation's dump. It reads nothing, so
// [Compilation.Backend] may still refuse the file.
func (c *Compilation) HasCFG() bool { return len(c.cfgs()) > 0 }

// Backend returns the compilation's LIR and machine code. If there is none,
// the error wraps [ErrNoBackend] and says why.
func (c *Compilation) Backend(ctx context.Context) (*Backend, error) {
	last := c.Last()
	return c.firstBackend(func(f *File) (backendJoin, error) {
		return last.Source.backends.GetContext(ctx, backendKey{f, last.Number}, func(ctx context.Context) (backendJoin, int, error) {
			found, err := c.backendIn(ctx, f, last.Load)
			const bytesPerNode = 20 // A block's label takes some 100 bytes, and a block has several nodes.
			return found, bytesPerNode * last.Nodes(), err
		})
	})
}

// firstBackend looks into each of the compilation's .cfg files until one has its back end.
func (c *Compilation) firstBackend(lookInto func(*File) (backendJoin, error)) (*Backend, error) {
	refusal := ErrNoBackend
	for _, f := range c.cfgs() {
		found, err := lookInto(f)
		if err != nil {
			return nil, err
		}
		if found.backend != nil {
			f.Note(nil)
			return found.backend, nil
		}
		f.Note(errors.New(found.reason))
		refusal = fmt.Errorf("%w: %s", ErrNoBackend, found.reason)
	}
	return nil, refusal
}

type backendKey struct {
	file      *File
	lastGraph int
}

// backendJoin is a back end, or else the reason why a file does not have it.
type backendJoin struct {
	backend *Backend
	reason  string
}

// CodeBytes returns the size of the machine code, or 0 if no file tells it. The .cfg file comes
// before the logs, whose figures may include padding.
func (c *Compilation) CodeBytes(ctx context.Context) (int, error) {
	if !c.HasCFG() {
		return c.Bytes, nil
	}
	measured, err := c.measure(ctx)
	return measured.codeBytes, err
}

// backendIn looks for the compilation's back end in a file.
func (c *Compilation) backendIn(ctx context.Context, f *File, loadLast func(context.Context) (*ir.Graph, error)) (backendJoin, error) {
	candidates, err := Backends(ctx, f)
	if err != nil {
		return backendJoin{reason: err.Error()}, ctx.Err()
	}
	reason := "the file has no compilation with the id of the dump's"
	for _, candidate := range slices.Backward(candidates) {
		if ir.IDWithin(candidate.Title) != c.ID {
			continue
		}
		written := time.UnixMilli(candidate.Date)
		if !c.date.liesBetween(written.Add(-maxStartGap), written.Add(maxStartGap)) {
			reason = "the file was written at another time than the dump"
			continue
		}
		schedule, err := candidate.Pass(candidate.Schedule)
		if err != nil {
			return backendJoin{reason: err.Error()}, ctx.Err()
		}
		if len(schedule.Blocks) == 0 || !c.HasFinalGraph() {
			return backendJoin{backend: candidate}, nil
		}
		g, err := loadLast(ctx)
		if err != nil {
			return backendJoin{}, err
		}
		if candidate.Names = blockNames(g, schedule); candidate.Names != nil {
			return backendJoin{backend: candidate}, nil
		}
		reason = "the file's blocks are not those of the dump's last graph"
	}
	return backendJoin{reason: reason}, nil
}

// maxStartGap is how far apart a compilation may begin its dump and its .cfg file.
const maxStartGap = 10 * time.Second

// blockNames finds each block of a schedule in the last graph by its first node. It returns nil
// unless the two have the same blocks.
func blockNames(g *ir.Graph, schedule *cfg.Pass) cfg.Names {
	byFirstNode := map[int]cfg.Label{}
	for _, b := range listing.Blocks(g) {
		for _, basic := range b.Flow {
			byFirstNode[int(basic.First().ID)] = cfg.Label{Name: b.Name(), Heading: headingOf(b, basic)}
		}
	}
	names := cfg.Names{}
	for _, b := range schedule.Blocks {
		label, ok := byFirstNode[b.FirstNode]
		if !ok {
			return nil
		}
		names[b.ID] = label
	}
	return names
}

// headingOf returns the name, the loop and the frequency of a basic block that lies in b.
func headingOf(b *listing.Block, basic *ir.Block) string {
	heading := b.Name()
	if b.IsLoopHeader() && basic == b.Flow[0] {
		heading += "  loop"
	}
	return strings.TrimSpace(heading + "  " + b.Times())
}

// Span is the memory that some installed code took. Its Start is 0 if the code was not installed.
type Span struct {
	Start uint64
	Bytes int
}

// SpanOf returns the span of a compilation in a .cfg file.
func SpanOf(c *cfg.Compilation) Span { return Span{c.Start, c.Bytes} }

// Holds reports whether an address lies in the span.
func (s Span) Holds(address uint64) bool {
	return s.Start != 0 && address >= s.Start && address-s.Start < uint64(s.Bytes)
}

// Spans returns where the compilation's code was installed. It reads only the index of the .cfg
// files, so [Compilation.Backend] may still refuse the file that a span came from.
func (c *Compilation) Spans(ctx context.Context) (spans []Span, err error) {
	for _, f := range c.cfgs() {
		found, _, err := FactsOf[*sections](ctx, f)
		if err != nil {
			continue // The status file tells why a file cannot be read.
		}
		for _, each := range found.Compilations {
			if each.Start != 0 && ir.IDWithin(each.Title) == c.ID {
				spans = append(spans, SpanOf(each))
			}
		}
	}
	return slices.Compact(spans), ctx.Err()
}
