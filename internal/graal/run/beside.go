package run

import (
	"context"
	"slices"

	"bgvfs/internal/graal/beside"
)

// This file hands the files beside the dumps to the compilations of the VM that wrote them.

// joiner adds what the files of one kind tell to the compilations of one VM's directory.
type joiner struct {
	kind *beside.Kind
	// join is called only if there are files. It may change the compilations, but not the
	// slices that they hold. It notes on each file whether the file was joined. A file that
	// cannot be opened is passed over, so it returns an error only if a dump cannot be read.
	join func(ctx context.Context, compilations []*Compilation, files []*beside.File) error
}

// joiners returns the joins that [Of] makes, in order. Every table waits for them. A kind
// that only a few texts need has no joiner, and those texts call [Compilation.Beside].
func joiners() []joiner {
	return []joiner{
		{beside.HotSpotLog, joinHotSpotLogs},
		{beside.TruffleLog, joinTraces},
		{beside.RetryLog, joinRetryLogs},
	}
}

// Joins reports whether [Of] reads a file of this kind.
func Joins(f *beside.File) bool {
	return slices.ContainsFunc(joiners(), func(j joiner) bool { return j.kind == f.Kind })
}

// Beside returns the files of a kind that lie in the directory of the compilation's VM, or
// that the user gave. They may belong to another compilation or to another run of the VM.
func (c *Compilation) Beside(kind *beside.Kind) []*beside.File {
	return beside.OfKind(c.beside, kind)
}

// joinBeside calls the joiners for each VM's directory.
func joinBeside(ctx context.Context, all []*Compilation) error {
	var vms []peers
	byVM := map[peers][]*Compilation{}
	for _, c := range all {
		vm := c.peers("", "")
		if byVM[vm] == nil {
			vms = append(vms, vm)
		}
		byVM[vm] = append(byVM[vm], c)
	}
	for _, vm := range vms {
		compilations := byVM[vm]
		find := compilations[0].Graphs[0].Source.FilesBeside
		if find == nil {
			continue
		}
		if err := joinFiles(ctx, compilations, find(vm.directory)); err != nil {
			return err
		}
	}
	return ctx.Err() // A joiner passes over a file whose scan it gave up waiting for.
}

func joinFiles(ctx context.Context, compilations []*Compilation, files []*beside.File) error {
	for _, c := range compilations {
		c.beside = files
	}
	pairCFGs(compilations, files)
	for _, j := range joiners() {
		ofKind := beside.OfKind(files, j.kind)
		if len(ofKind) == 0 {
			continue
		}
		if err := j.join(ctx, compilations, ofKind); err != nil {
			return err
		}
	}
	return nil
}
