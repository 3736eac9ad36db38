// This file reads where and when the VM installed its code, of every tier. Only a profile needs that,
// and most of it is C1's, so the log is read again for it and the index does not keep it.

package hotspot

import (
	"context"
	"io"
	"math"
	"strconv"
	"time"

	"bgvfs/internal/graal/run"
	"bgvfs/internal/text/split"
)

// C1 is the compiler of the lower tiers.
const C1 = "c1"

// Code is what one compilation installed. Its times are in seconds since the start of the VM.
type Code struct {
	// Block is all the memory that it took, and Instructions the part that can be run.
	Block, Instructions run.Span
	ID                  string
	Method              Method
	// Compiler is [run.Graal], [run.C2] or [C1], or "" for the wrapper of a native method.
	Compiler string
	// Entry is the bytecode index of the loop for OSR, and "" otherwise.
	Entry string
	// Retired is when the code could no longer be entered, or infinity.
	Installed, Retired float64
}

// CodeCache is all the code that a log tells of, in the order of its installation.
type CodeCache struct {
	Code    []*Code
	Started time.Time
	// Ended is when the VM stopped running Java, in seconds since its start, or infinity.
	Ended float64
}

// CodeCacheOf reads a file of the kind [Kind].
func CodeCacheOf(ctx context.Context, f *run.File) (*CodeCache, error) {
	log, content, err := run.FactsOf[*Log](ctx, f)
	if err != nil {
		return nil, err
	}
	cache := &CodeCache{Started: time.UnixMilli(log.Started), Ended: math.Inf(1)}
	byID := map[string]*Code{}
	visit := func(piece split.Piece) (goOn bool) {
		switch t := tag(piece.Head); string(t.name()) {
		case "nmethod":
			if code := codeOf(t); code.Block.Start != 0 {
				byID[code.ID] = code
				cache.Code = append(cache.Code, code)
			}
		case "make_not_entrant":
			a := t.attributes()
			if code := byID[a.text("compile_id")]; code != nil {
				code.Retired = min(code.Retired, a.seconds())
			}
		case "tty_done":
			cache.Ended = t.attributes().seconds()
		case "/tty":
			return false
		}
		return ctx.Err() == nil && len(cache.Code) < maxKept/recordSize
	}
	// What came before a fault is kept, as in the index.
	_, _ = io.Copy(&split.Writer{Delimiter: '<', MaxHead: maxTag, Visit: visit}, run.FromStart(content))
	return cache, ctx.Err()
}

func codeOf(t tag) *Code {
	a := t.attributes()
	start, _ := strconv.ParseUint(a.text("address"), 0, 64)
	first := a.number("insts_offset")
	code := &Code{
		Block: run.Span{Start: start, Bytes: a.number("size")},
		ID:    a.text("compile_id"), Method: Method(a.text("method")), Compiler: t.compiler(), Entry: a.text("osr_bci"),
		Installed: a.seconds(), Retired: math.Inf(1),
	}
	code.Instructions = run.Span{Start: start + uint64(first), Bytes: code.Block.Bytes - first}
	if size := sizeUpTo(a, dataSections); size > 0 {
		code.Instructions.Bytes = size
	}
	if t.isOfC1() {
		code.Compiler = C1
	}
	return code
}

// Signature returns the class, the method and the descriptor, as in "java.lang.String.length()I".
func (m Method) Signature() string {
	_, descriptor := m.parts()
	return m.Name() + descriptor
}
