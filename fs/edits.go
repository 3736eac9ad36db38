package fs

import (
	"context"
	"errors"
	"fmt"
	"path"

	"bgvfs/fs/internal/library"
	"bgvfs/fs/internal/locate"
	"bgvfs/internal/edit"
	"bgvfs/internal/format"
)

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

func (c Conversion) convertIndexed(ctx context.Context, in, out string, options Options) error {
	t, err := resolve(ctx, in, options)
	if err != nil {
		return err
	}
	defer t.close()
	return c.convertTarget(ctx, t, out)
}

func (c Conversion) convertTarget(ctx context.Context, t *target, out string) error {
	dump, edits, err := c.editsOf(ctx, t)
	if err != nil {
		return err
	}
	isMember := outerFile(dump.Path) != dump.Path
	switch {
	case len(edits) > 0:
	case dump.Format == format.JSON && !isMember: // Only the file can tell in which line a fault is.
		return c.convertFile(ctx, dump.Path, out, t.options)
	case isMember && t.mount == nil && outerFile(t.source) == t.source:
		if err := c.checkContainer(t); err != nil {
			return err
		}
	}
	input, err := locate.Input(ctx, dump)
	if err != nil {
		return t.fault(err)
	}
	Options{Warn: c.Warn}.warnOfBooster(t.source, dump)
	return c.write(ctx, t.source, dump.Path, out, input, edits)
}

// checkContainer is for a container that stands for its only dump. A part of it that cannot be read
// may hold the dump that the user meant.
func (c Conversion) checkContainer(t *target) error {
	for _, state := range t.dumps.library.States() {
		var fault error
		switch {
		case state.Damage != nil:
			fault = state.Damage
		case state.Err != nil:
			fault = fmt.Errorf("%s: %w", path.Base(state.Path), state.Err)
		default:
			continue
		}
		if err := c.tolerate(t.source, fault); err != nil {
			return err
		}
	}
	return nil
}

// editsOf returns the dump to convert, and its edits. A part of a dump adds a keep of that part.
func (c Conversion) editsOf(ctx context.Context, t *target) (*library.Dump, []edit.Edit, error) {
	var err error
	if len(c.Edits) == 0 {
		err = t.openDump(ctx, errors.New("is a directory: name a dump in it"))
	} else { // The paths of the edits may choose among the dumps.
		err = t.open(ctx)
	}
	if err != nil {
		return nil, nil, err
	}
	paths := locate.EditPaths{Library: t.dumps.library, Root: t.dumps.views(), Start: t.start(), OfFlags: true}
	var requests []edit.Request
	if t.Dump != nil && t.Kind != locate.Dump {
		paths.Start = "dumps/" + t.Dump.Name + "/"
		part := path.Join(t.Names...)
		if t.Kind == locate.Tree {
			part = fmt.Sprint("nodes/", t.Number)
		}
		requests = append(requests, edit.Request{Verb: edit.Keep, Text: part, Where: "the cut"})
	}
	for _, e := range c.Edits {
		request, err := e.request()
		if err != nil {
			return nil, nil, t.fault(err)
		}
		requests = append(requests, request)
	}
	if len(requests) == 0 {
		return t.Dump, nil, nil
	}
	dump, edits, err := paths.Resolve(ctx, requests)
	if err != nil {
		return nil, nil, t.fault(err)
	}
	return dump, edits, nil
}
