package fs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"bgvfs/fs/internal/editpath"
	"bgvfs/fs/internal/library"
	"bgvfs/internal/edit"
	"bgvfs/internal/format"
)

// This file is the part of [Convert] that needs the tree: edits, FILE:GRAPH and ARCHIVE/MEMBER.
// The source is indexed as for any other command, and its bytes are read through the index.

// Edit is a change that [Convert] makes. docs/reference/edits.md says what each verb can do.
type Edit struct {
	// Verb is set, drop or keep.
	Verb string
	// Argument is a path as [Dumps.Cat] takes it. For set it is PATH=VALUE.
	Argument string
}

func (e Edit) request() (edit.Request, error) {
	verb, err := edit.ParseVerb(e.Verb)
	return edit.Request{Verb: verb, Text: e.Argument, Where: fmt.Sprintf("--%s %.200s", e.Verb, e.Argument)}, err
}

// convertIndexed converts a source, or only its graph or tree with a name.
func (c Conversion) convertIndexed(ctx context.Context, source, graph, out string) error {
	options := Options{Index: c.Index}
	if c.From != "" {
		from, err := parseFormat(c.From)
		if err != nil {
			return err
		}
		options.Format = from.Format
	}
	file := source
	if mounted, ok := mountedDumpAt(source); ok {
		var err error
		if file, err = mounted.file(); err != nil {
			return err
		}
	}
	dumps, err := Open(ctx, file, options)
	if err != nil {
		return err
	}
	defer dumps.Close()
	dump, edits, err := dumps.resolve(ctx, graph, c.Edits)
	if err != nil {
		return fmt.Errorf("%s: %w", source, err)
	}
	if _, _, isMember := library.SplitMember(dump.Path); dump.Format == format.JSON && len(edits) == 0 && !isMember {
		return Convert(ctx, dump.Path, out, c) // The index has only a mirror of the JSON that Spark saves.
	}
	input, err := editpath.Input(ctx, dump)
	if err != nil {
		return fmt.Errorf("%s: %w", source, err)
	}
	Options{Warn: c.Warn}.warnOfBooster(source, dump)
	return c.write(ctx, source, dump.Path, out, input, edits)
}

// resolve returns the dump to convert and its edits. A graph's name adds a keep of that graph.
func (d *Dumps) resolve(ctx context.Context, graph string, given []Edit) (*library.Dump, []edit.Edit, error) {
	var requests []edit.Request
	if graph != "" || len(given) == 0 {
		only, err := d.library.Only()
		if only == nil {
			return nil, nil, cmp.Or(err, errors.New("is a directory: name a dump in it"))
		}
		if graph == "" {
			return only, nil, nil
		}
		path, err := pathOfGraph(ctx, only, graph)
		if err != nil {
			return nil, nil, err
		}
		requests = append(requests, edit.Request{Verb: edit.Keep, Text: path, Where: "graph " + graph})
	}
	for _, e := range given {
		request, err := e.request()
		if err != nil {
			return nil, nil, err
		}
		requests = append(requests, request)
	}
	resolver := editpath.Resolver{Library: d.library, Root: d.views(), Start: d.start(), OfFlags: true}
	return resolver.Resolve(ctx, requests)
}

// pathOfGraph returns the path in a dump of the graph or tree that FILE:NAME stands for.
func pathOfGraph(ctx context.Context, dump *library.Dump, name string) (string, error) {
	if dump.Graphs == nil {
		return "nodes/" + name, nil
	}
	contents, err := dump.Graphs.Contents()
	if err != nil {
		return "", err
	}
	n, err := graphNamed(ctx, contents, name)
	return strconv.Itoa(n), err
}
