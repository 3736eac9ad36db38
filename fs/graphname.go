package fs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/dump"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/text/names"
)

// listedTitles is how many graphs the error for an ambiguous name lists.
const listedTitles = 12

// graphNamed returns the number of the graph that the NAME of FILE:NAME stands for.
func graphNamed(ctx context.Context, contents *dump.Contents, name string) (int, error) {
	if name == "last" {
		return lastIR(ctx, contents)
	}
	digits, fromEnd := strings.CutPrefix(name, "-")
	n, isNumber := names.Number(digits)
	switch {
	case !isNumber:
		return graphTitled(ctx, contents, name)
	case !fromEnd:
		return n, nil
	case n == 0 || n > contents.NumGraphs():
		return 0, fmt.Errorf("there is no graph %s: the last is -1, and the dump has %d", name, contents.NumGraphs())
	}
	return contents.NumGraphs() - n, nil
}

func lastIR(ctx context.Context, contents *dump.Contents) (int, error) {
	n, err := contents.LastIR(ctx, bgv.NoGroup)
	if n == dump.None && err == nil {
		return 0, errors.New("it has no IR graph; FILE:-1 is the last graph of any kind")
	}
	return n, err
}

// graphTitled returns the only graph whose title contains a text. If several do, a graph whose
// whole title is the text wins, and then IR wins over a tree.
func graphTitled(ctx context.Context, contents *dump.Contents, text string) (int, error) {
	var found []int
	for n := range contents.NumGraphs() {
		if strings.Contains(contents.Entry(n).Title, text) {
			found = append(found, n)
		}
	}
	if len(found) == 0 {
		return 0, fmt.Errorf("no graph has %q in its title; bgvfs cat FILE graphs.tsv lists them", text)
	}
	exact := slices.DeleteFunc(slices.Clone(found), func(n int) bool { return contents.Entry(n).Title != text })
	if len(exact) > 0 {
		found = exact
	}
	var ofIR []int
	for _, n := range found {
		kind, err := contents.Kind(ctx, n)
		if err != nil {
			return 0, err
		}
		if kind == ir.IR {
			ofIR = append(ofIR, n)
		}
	}
	if len(ofIR) > 0 {
		found = ofIR
	}
	if len(found) > 1 {
		return 0, ambiguous(contents, text, found)
	}
	return found[0], nil
}

func ambiguous(contents *dump.Contents, text string, found []int) error {
	var listed []string
	for _, n := range found[:min(len(found), listedTitles)] {
		listed = append(listed, fmt.Sprintf("%d (%s)", n, contents.Entry(n).Title))
	}
	if len(found) > listedTitles {
		listed = append(listed, fmt.Sprintf("and %d more", len(found)-listedTitles))
	}
	return fmt.Errorf("%d graphs have %q in their title; give the index of one: %s", len(found), text, strings.Join(listed, ", "))
}
