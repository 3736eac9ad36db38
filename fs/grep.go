package fs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"bgvfs/fs/internal/grep"
	"bgvfs/fs/internal/mounts"
	"bgvfs/fs/internal/tree"
	"bgvfs/fs/internal/view/bgvview"
	"bgvfs/internal/spool"
)

// GrepOptions are the flags of [Grep].
type GrepOptions struct {
	// Options apply to paths that are sources.
	Options
	// These are grep's -i, -F, -w, -l and -h.
	IgnoreCase, Fixed, Words, NamesOnly, NoNames bool
	// Include, if set, limits the search to files whose names match one of these globs.
	Include []string
	// Binary, if set, is told of each file with a match that is not printed, as it is not text.
	Binary func(path string)
}

// Grep writes what grep -rE prints, and reports whether a line matched. A path is in a mount, or is
// a source; none stands for the working directory. What cannot be read is passed over, and is in the error.
func Grep(ctx context.Context, w io.Writer, pattern string, paths []string, options GrepOptions) (found bool, err error) {
	g := grepper{ctx: ctx, out: w, options: options, several: len(paths) > 1, flags: grep.Options{
		Pattern: pattern, IgnoreCase: options.IgnoreCase, Fixed: options.Fixed, Words: options.Words,
		NamesOnly: options.NamesOnly, NoNames: options.NoNames, Include: options.Include,
	}}
	if g.pattern, err = grep.Compile(g.flags); err != nil {
		return false, err
	}
	if len(paths) == 0 {
		g.fail(g.search(".", ""))
	}
	for _, path := range paths {
		g.fail(g.search(path, path))
	}
	if g.faults > len(g.errs) {
		g.errs = append(g.errs, fmt.Errorf("and %d more", g.faults-len(g.errs)))
	}
	return g.found, cmp.Or(ctx.Err(), errors.Join(g.errs...))
}

// grepService is the entry of a mount's root through which its daemon searches for Grep.
func (d *Dumps) grepService() tree.Entry { return grep.Service(d.views(), bgvview.GrepShortcut) }

// grepper is one call of Grep.
type grepper struct {
	ctx     context.Context
	out     io.Writer
	options GrepOptions
	flags   grep.Options
	pattern *grep.Pattern
	several bool // paths were given

	found  bool
	faults int
	errs   []error // the first faults
}

func (g *grepper) fail(err error) {
	if err == nil {
		return
	}
	g.faults++
	if len(g.errs) < keptFaults {
		g.errs = append(g.errs, err)
	}
}

// search takes a path, and what it is printed as.
func (g *grepper) search(path, shown string) error {
	info, err := os.Stat(path)
	point, start := mounts.All().Holding(mounts.Real(path))
	if source, _ := splitArgument(path); err != nil && !exists(outerFile(source)) && !spool.IsStdin(source) {
		return fmt.Errorf("%s: %w", path, errors.Unwrap(err))
	}
	if err != nil || point == "" || spool.IsStdin(path) {
		return g.searchSource(path)
	}
	if !info.IsDir() && !g.several {
		g.flags.NoNames = true
		if g.pattern, err = grep.Compile(g.flags); err != nil {
			return err
		}
	}
	if start == "" {
		children, err := grep.Children(path)
		g.several = true
		for _, child := range children {
			g.fail(g.search(grep.Join(path, child.Name()), grep.Join(shown, child.Name())))
		}
		return err
	}
	if top, _, _ := strings.Cut(start, "/"); top == "dumps" || top == ".text" || top == ".runs" || top == ".methods" {
		replies, err := ask(point, grep.Request{Options: g.flags, Start: start, Shown: shown})
		if err == nil {
			defer replies.Close()
			return g.print(grep.Replies(replies))
		}
		if info.IsDir() {
			g.options.warn("this mount does not take the request, so " + path + " is walked: it is of an older bgvfs, or the pattern is very long")
		}
	}
	return g.print(g.pattern.Search(shown, grep.OnDisk(path, info.IsDir()), nil).Next)
}

func ask(point string, request grep.Request) (*os.File, error) {
	path, err := request.Path()
	if err != nil {
		return nil, err
	}
	// The mount cannot itself keep the replies out of the page cache.
	return os.OpenFile(filepath.Join(point, path), os.O_RDONLY|mounts.Uncached, 0)
}

func (g *grepper) searchSource(source string) error {
	dumps, err := Open(g.ctx, source, g.options.Options)
	if err != nil {
		return err
	}
	defer dumps.Close()
	start, err := dumps.find("")
	if err != nil {
		return err
	}
	shown := ""
	if g.several {
		shown = source
	}
	return g.print(g.pattern.Search(shown, start, bgvview.GrepShortcut).Next)
}

func (g *grepper) print(next func(context.Context) (grep.Result, error)) error {
	ctx, cancel := context.WithCancel(g.ctx)
	defer func() {
		cancel()
		_, _ = next(ctx) // This waits for the search to stop, before its dumps are closed.
	}()
	for {
		result, err := next(ctx)
		if err == io.EOF { //nolint:errorlint // one that is wrapped is a fault
			return nil
		}
		if err != nil {
			return err
		}
		g.found = g.found || result.Found
		if _, err := g.out.Write(result.Output); err != nil {
			return err
		}
		for _, path := range result.Binary {
			if g.options.Binary != nil {
				g.options.Binary(path)
			}
		}
		for _, fault := range result.Faults {
			g.fail(errors.New(fault))
		}
	}
}
