package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bgvfs/internal/graal/beside"
	"bgvfs/internal/graal/cfg"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/listing"
)

// This file joins NAME.cfg to the compilations in NAME.bgv. The files are paired by their names
// alone, and a .cfg file is read only when a compilation's back end is asked for.
//
// A .cfg file does not name its VM, and a second run into the same directory may write a NAME.cfg
// that the first did not. So the compilation must also have the same id, must have begun at the
// same time, and must have the blocks of the last graph.

// ErrNoBackend means that no .cfg file tells of a compilation.
var ErrNoBackend = errors.New("no .cfg file tells of this compilation")

// Backend is what a .cfg file tells of a compilation.
type Backend struct {
	*cfg.Compilation
	// Names is nil if the dump lacks the graph that the back end was given.
	Names cfg.Names
}

// pairCFGs gives each compilation the .cfg files that are named as the dump of its phases.
func pairCFGs(compilations []*Compilation, files []*beside.File) {
	byStem := map[string][]*beside.File{}
	for _, f := range beside.OfKind(files, beside.CFG) {
		stem := stemOf(f.Path)
		if f.Given {
			stem = filepath.Base(stem)
		}
		byStem[stem] = append(byStem[stem], f)
	}
	for _, c := range compilations {
		if last := c.Last(); last != nil {
			stem := stemOf(last.Source.Path)
			c.cfgs = slices.Concat(byStem[stem], byStem[filepath.Base(stem)])
		}
	}
}

func stemOf(path string) string {
	path = beside.Uncompressed(path)
	return strings.TrimSuffix(path, filepath.Ext(path))
}

// HasCFG reports whether a .cfg file is named as the compilation's dump. It reads nothing, so
// [Compilation.Backend] may still refuse the file.
func (c *Compilation) HasCFG() bool { return len(c.cfgs) > 0 }

// Backend returns the compilation's LIR and machine code, and scans no file but its own. If there
// is none, the error wraps [ErrNoBackend] and says why.
func (c *Compilation) Backend(ctx context.Context) (*Backend, error) {
	refusal := ErrNoBackend
	for _, f := range c.cfgs {
		last := c.Last()
		found, err := last.Source.backends.GetContext(ctx, backendKey{f, last.Number}, func(ctx context.Context) (backendJoin, int, error) {
			backend, reason, err := c.backendIn(ctx, f)
			const bytesPerNode = 20 // A block's label takes some 100 bytes, and a block has several nodes.
			return backendJoin{backend, reason}, bytesPerNode * last.Nodes(), err
		})
		if err != nil {
			return nil, err
		}
		if found.backend != nil {
			f.NoteJoined()
			return found.backend, nil
		}
		f.NoteUnjoined(found.reason)
		refusal = fmt.Errorf("%w: %s", ErrNoBackend, found.reason)
	}
	return nil, refusal
}

type backendKey struct {
	file      *beside.File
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
	backend, err := c.Backend(ctx)
	if errors.Is(err, ErrNoBackend) {
		return c.Bytes, nil
	}
	if err != nil {
		return 0, err
	}
	return cmp.Or(backend.Emitted, backend.Bytes, c.Bytes), nil
}

// backendIn returns the compilation's back end in a file, or else the reason why it is not there.
func (c *Compilation) backendIn(ctx context.Context, f *beside.File) (backend *Backend, reason string, err error) {
	candidates, err := f.Compilations(ctx)
	if err != nil {
		return nil, err.Error(), ctx.Err()
	}
	date, err := c.groupText(ctx, "date")
	if err != nil {
		return nil, "", err
	}
	reason = "the file has no compilation with the id of the dump's"
	for _, candidate := range slices.Backward(candidates) {
		if ir.IDWithin(candidate.Title) != c.ID {
			continue
		}
		if !beganTogether(date, time.UnixMilli(candidate.Date)) {
			reason = "the file was written at another time than the dump"
			continue
		}
		schedule, err := candidate.Pass(candidate.Schedule)
		if err != nil {
			return nil, err.Error(), ctx.Err()
		}
		names, err := c.blockNames(ctx, schedule)
		if err != nil {
			return nil, "", err
		}
		if names != nil || len(schedule.Blocks) == 0 || !c.hasPhase(endOfLowTier) {
			return &Backend{candidate, names}, "", nil
		}
		reason = "the file's blocks are not those of the dump's last graph"
	}
	return nil, reason, nil
}

// beganTogether reports whether the date of a dump, which is to the second and may be "", fits that
// of a .cfg file. The name of a zone does not tell its offset, but every offset is a whole number
// of quarters of an hour.
func beganTogether(dumped string, written time.Time) bool {
	words := strings.Fields(dumped)
	const zone = 4
	if len(words) <= zone {
		return true
	}
	isUTC := words[zone] == "UTC" || words[zone] == "GMT"
	date, err := time.Parse(time.ANSIC, strings.Join(slices.Delete(words, zone, zone+1), " "))
	if err != nil {
		return true
	}
	gap := written.Sub(date)
	if !isUTC && gap.Abs() < 15*time.Hour {
		gap -= gap.Round(15 * time.Minute)
	}
	return gap.Abs() < maxStartGap
}

// maxStartGap is how far apart a compilation may begin its dump and its .cfg file.
const maxStartGap = 10 * time.Second

// blockNames finds each block of a schedule in the last graph by its first node. It returns nil
// unless the two have the same blocks.
func (c *Compilation) blockNames(ctx context.Context, schedule *cfg.Pass) (cfg.Names, error) {
	if len(schedule.Blocks) == 0 || !c.hasPhase(endOfLowTier) {
		return nil, nil
	}
	g, err := c.Last().Load(ctx)
	if err != nil {
		return nil, err
	}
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
			return nil, nil
		}
		names[b.ID] = label
	}
	return names, nil
}

// headingOf returns the name, the loop and the frequency of a basic block that lies in b.
func headingOf(b *listing.Block, basic *ir.Block) string {
	heading := b.Name()
	if b.IsLoopHeader() && basic == b.Flow[0] {
		heading += "  loop"
	}
	return strings.TrimSpace(heading + "  " + b.Times())
}
