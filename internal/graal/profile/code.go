// This file finds the code that the VM had installed at some time, by its address or by its method.

package profile

import (
	"context"
	"math"
	"slices"
	"strings"

	"bgvfs/internal/graal/hotspot"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/lists"
	"bgvfs/internal/memo"
	"bgvfs/internal/parallel"
	"bgvfs/internal/text/java"
)

// code is installed code with its owner.
type code struct {
	*hotspot.Code
	owner Owner
	// lastRun is the latest time at which a sample of JFR is taken to be in the code.
	lastRun float64
}

// codeMap has all the code of a VM. Each list is in the order of installation.
type codeMap struct {
	*hotspot.CodeCache
	byRegion    map[uint64][]*code
	bySignature map[string][]*code
}

const (
	regionBytes = 64 << 10
	// maxBlockBytes is more than any compiler installs.
	maxBlockBytes = 16 << 20
	// These are in seconds. The log has only milliseconds, and a call that began before its code was
	// retired goes on in that code.
	logPrecision  = 0.002
	afterRetiring = 0.05
)

func (p *Profile) codeMap(ctx context.Context) (*codeMap, error) {
	return once(ctx, p.code, func(ctx context.Context) (*codeMap, error) {
		cache, err := codeCacheOf(ctx, p.vm)
		if err != nil {
			return nil, err
		}
		return newCodeMap(p.vm, cache), nil
	})
}

// codeCacheOf falls back on the .cfg files, which tell only of Graal's code and not of its time.
func codeCacheOf(ctx context.Context, vm *run.VM) (*hotspot.CodeCache, error) {
	if vm.Log != nil {
		return hotspot.CodeCacheOf(ctx, vm.Log)
	}
	spans, err := parallel.Map(ctx, vm.Dumped(), func(ctx context.Context, c *run.Compilation) ([]run.Span, error) { return c.Spans(ctx) })
	if err != nil {
		return nil, err
	}
	cache := &hotspot.CodeCache{Ended: math.Inf(1)}
	for i, c := range vm.Dumped() {
		for _, span := range spans[i] {
			cache.Code = append(cache.Code, &hotspot.Code{Block: span, Instructions: span, ID: c.ID, Compiler: run.Graal})
		}
	}
	return cache, nil
}

func newCodeMap(vm *run.VM, cache *hotspot.CodeCache) *codeMap {
	m := &codeMap{CodeCache: cache, byRegion: map[uint64][]*code{}, bySignature: map[string][]*code{}}
	byID := lists.Index(slices.Concat(vm.Undumped(), vm.Dumped()), func(c *run.Compilation) string { return c.ID })
	var names memo.Map[string, string]
	for _, installed := range cache.Code {
		if installed.Block.Bytes <= 0 || installed.Block.Bytes > maxBlockBytes {
			continue
		}
		signature := installed.Method.Signature()
		c := &code{Code: installed, owner: Owner{Tier: Tier(installed.Compiler), ID: installed.ID}}
		switch known := byID[installed.ID]; {
		case installed.Compiler == "":
			c.owner = Owner{Tier: Stub}
		case known != nil && installed.Compiler != hotspot.C1:
			c.owner.Method = known.Method
			c.owner.Compilation = known
		default:
			c.owner.Method = run.WithEntry(names.Get(signature, func() string { return methodNamed(signature) }), installed.Entry)
		}
		m.bySignature[signature] = append(m.bySignature[signature], c)
		first := installed.Block.Start / regionBytes
		for region := first; region <= (installed.Block.Start+uint64(installed.Block.Bytes))/regionBytes; region++ {
			m.byRegion[region] = append(m.byRegion[region], c)
		}
	}
	for _, ofMethod := range m.bySignature {
		setLastRuns(ofMethod)
	}
	return m
}

// methodNamed spells a method with a descriptor as compilations.tsv does.
func methodNamed(signature string) string {
	start := max(0, strings.LastIndexByte(signature, '('))
	return ir.WithoutRunDetails(signature[:start] + java.Parameters(signature[start:]))
}

// setLastRuns allows for a call that is in a long loop when C1's code is retired. Such a call leaves
// that code only when the loop has been compiled for OSR.
func setLastRuns(ofMethod []*code) {
	loops := lists.Where(ofMethod, func(c *code) bool { return c.Entry != "" && c.Compiler != hotspot.C1 })
	for _, c := range ofMethod {
		c.lastRun = c.Retired + afterRetiring
		if c.Compiler == hotspot.C1 && len(loops) > 0 {
			c.lastRun = max(c.lastRun, loops[len(loops)-1].Installed+afterRetiring)
		}
	}
}

// holders returns each code whose block has ever held an address.
func (m *codeMap) holders(address uint64) []*code {
	return lists.Where(m.byRegion[address/regionBytes], func(c *code) bool { return c.Block.Holds(address) })
}

// holdersDuring returns those of an address's holders that may have held it at some moment between two times.
func holdersDuring(holders []*code, earliest, latest float64) []*code {
	for len(holders) > 1 && holders[1].Installed > 0 && holders[1].Installed+logPrecision < earliest {
		holders = holders[1:]
	}
	for len(holders) > 1 && holders[len(holders)-1].Installed-logPrecision > latest {
		holders = holders[:len(holders)-1]
	}
	return holders
}

// running returns the code of a method that may have been running at a time. It returns nil after
// the end of a log that is cut, as there may be other code by then.
func (m *codeMap) running(signature string, seconds float64) []*code {
	if len(m.Code) == 0 || !m.isWhole() && seconds > m.Code[len(m.Code)-1].Installed {
		return nil
	}
	return lists.Where(m.bySignature[signature], func(c *code) bool { return c.Installed-logPrecision <= seconds && seconds <= c.lastRun })
}

// isWhole reports whether the map has all the code that the VM ever installed.
func (m *codeMap) isWhole() bool { return !math.IsInf(m.Ended, 1) }

func ownersOf(all []*code) []Owner { return lists.Map(all, func(c *code) Owner { return c.owner }) }
