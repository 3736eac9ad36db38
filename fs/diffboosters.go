package fs

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strconv"

	"bgvfs/fs/internal/library"
	"bgvfs/fs/internal/view/ubjview"
	"bgvfs/internal/format"
)

// warnOfCaveats warns of what makes a model's numbers mean something other than they seem to.
func (o Options) warnOfCaveats(target string, dump *library.Dump) {
	for _, caveat := range dump.Caveats {
		o.warn(target + ": " + caveat)
	}
}

// warnOfBooster warns as warnOfCaveats does, and also if the dump is only the first of a file's boosters.
func (o Options) warnOfBooster(target string, dump *library.Dump) {
	if count := len(dump.Boosters()); count > 1 {
		o.warn(target + ": " + format.SeveralBoosters(count))
	}
	o.warnOfCaveats(target, dump)
}

// diffBoosters compares two files of models. If either has several boosters, those with the
// same number are compared, and a row that names the booster precedes each difference.
func diffBoosters(ctx context.Context, w io.Writer, a, b *document, options Options) (different bool, err error) {
	inA := a.dump.Boosters()
	inB := b.dump.Boosters()
	if len(inA) == 1 && len(inB) == 1 {
		options.warnOfCaveats(a.target, a.dump)
		options.warnOfCaveats(b.target, b.dump)
		return diffModels(ctx, w, a, b, options)
	}
	for i := range max(len(inA), len(inB)) {
		var rows bytes.Buffer
		change := "changed"
		switch {
		case i >= len(inA):
			change = "added"
		case i >= len(inB):
			change = "removed"
		default:
			var pair [2]*document
			for side, dump := range [...]*library.Dump{inA[i], inB[i]} {
				if pair[side], err = boosterOf([...]*document{a, b}[side].target+"/"+strconv.Itoa(i), dump, options); err != nil {
					return false, err
				}
			}
			differs, err := diffModels(ctx, &rows, pair[0], pair[1], options)
			if err != nil {
				return false, err
			}
			if !differs {
				continue
			}
		}
		different = true
		if _, err := fmt.Fprintf(w, "booster\t%d\t%s\n%s", i, change, rows.Bytes()); err != nil {
			return false, err
		}
	}
	return different, nil
}

// boosterOf returns a booster as a side of a diff, if it is whole.
func boosterOf(target string, dump *library.Dump, options Options) (*document, error) {
	if problem := dump.View.Overview().Problem; problem != "" {
		return nil, fmt.Errorf("%s is damaged, so it cannot be compared: %s", target, problem)
	}
	options.warnOfCaveats(target, dump)
	doc, isModel := ubjview.DocumentOf(dump.View)
	return &document{doc, isModel, target, dump}, nil
}
