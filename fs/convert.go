package fs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"

	"bgvfs/codec"
	"bgvfs/codec/bgv"
	"bgvfs/fs/internal/library"
	"bgvfs/fs/internal/locate"
	"bgvfs/internal/edit"
	"bgvfs/internal/format"
	"bgvfs/internal/spool"
)

// This file connects package format to files and pipes. A dump that is converted whole needs no
// index, and is only made seekable, since conversions read it more than once. Any other input is
// indexed as for any other command, and its bytes are read through the index.

// Conversion says what [Convert] reads and writes. All of it is optional.
type Conversion struct {
	// From is the input's format, whatever its content and its name say.
	From string
	// To is a format as an extension, such as json or bgv.gz. By default it is that of
	// the output's name, or else JSON for a dump and the dump that JSON stands for.
	To         string
	BGVVersion string
	// Partial, if set, is told of damage to a dump, and what is whole is written.
	Partial func(damage string)
	// Exact writes UBJSON as JSON with its wire types, which converts back byte for byte.
	Exact bool
	// Unchecked writes a model that XGBoost would fail on or misread, and fills nothing in.
	Unchecked bool
	// Unmasked keeps the VM's command line in a cut, which otherwise masks what may be secret in it.
	Unmasked bool
	// Note and Warn, if set, are told what was filled in or masked, and what other programs may fail on.
	Note, Warn func(message string)
	// Edits are made in the dump, all or none.
	Edits []Edit
	// Index is as in [Options]. A dump that is converted whole from its own file or a pipe needs no index.
	Index string
}

// Convert turns a dump into JSON, JSON into a dump, or a dump into another
// version. A path of "-" is standard input or output. A file is written whole
// or not at all, and only those who may read the input may read it. The input
// may also be FILE:GRAPH, an archive or its member, or a path in a mount. A
// group, a compilation, a graph or a tree is cut out of its dump.
func Convert(ctx context.Context, in, out string, c Conversion) error {
	options := Options{Index: c.Index}
	if c.From != "" {
		from, err := parseFormat(c.From)
		if err != nil {
			return err
		}
		options.Format = from.Format
	}
	if len(c.Edits) == 0 && isWholeFile(in) {
		return c.convertFile(ctx, in, out, options)
	}
	return c.convertIndexed(ctx, in, out, options)
}

// isWholeFile reports whether an argument is a file or a pipe, and stands for nothing but its bytes.
func isWholeFile(argument string) bool {
	if spool.IsStdin(argument) {
		return true
	}
	mount, err := askMount(argument)
	return exists(argument) && !isDir(argument) && mount == nil && err == nil
}

func (c Conversion) convertFile(ctx context.Context, in, out string, options Options) error {
	source, isCopy, err := openSeekable(ctx, in)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	clues := format.Clues{Origin: format.Given, Name: in, Asked: format.Named(options.Format)}
	input, err := format.Inspect(format.Interruptible(ctx, source), info.Size(), clues)
	if errors.Is(err, format.ErrContainer) {
		if isCopy {
			options.copyOfPipe = spool.PathOf(source)
		}
		return c.convertIndexed(ctx, in, out, options)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", in, err)
	}
	return c.write(ctx, in, in, out, input, nil)
}

// write converts the input to the path out. The input comes from a file, and its name for messages is in.
func (c Conversion) write(ctx context.Context, in, file, out string, input *format.Input, edits []edit.Edit) error {
	target, err := c.target(out, input)
	if err != nil {
		return err
	}
	target.Edits = edits
	var remarks format.Remarks
	err = writeOutput(out, []string{file}, func(w io.Writer) (err error) {
		remarks, err = format.Convert(w, input, target)
		damaged := input.Format != format.JSON && errors.As(err, new(*codec.Damage))
		switch {
		case err == nil || ctx.Err() != nil || errors.As(err, new(*os.PathError)):
			return cmp.Or(ctx.Err(), err)
		case damaged:
			return c.tolerate(in, err)
		}
		return fmt.Errorf("%s: %w", in, err)
	})
	if err == nil {
		tell(c.Note, remarks.Notes)
		tell(c.Warn, remarks.Warnings)
	}
	return err
}

// tolerate tells of damage to the input, and fails unless the user is content with what is whole.
func (c Conversion) tolerate(in string, damage error) error {
	if c.Partial == nil {
		return fmt.Errorf("%s: %w; add --partial to convert what is whole", in, damage)
	}
	c.Partial(in + ": " + damage.Error())
	return nil
}

func tell(listener func(string), messages []string) {
	if listener == nil {
		return
	}
	for _, message := range messages {
		listener(message)
	}
}

// parseFormat reads a format that is given as an extension, such as bgv.gz.
func parseFormat(extension string) (format.Target, error) {
	target, ok := format.TargetOf("." + extension)
	if !ok {
		return target, fmt.Errorf("there is no format %q: use %s", extension, format.Choices())
	}
	return target, nil
}

// target decides what to write. The first of these that applies gives the format: To, the
// output's name, an option that only one format has, and, for standard output, JSON for a
// dump or the dump for JSON.
func (c Conversion) target(out string, input *format.Input) (target format.Target, err error) {
	target, named := format.TargetOf(out)
	if target.Compression, err = format.CompressionOf(out); err != nil {
		return target, fmt.Errorf("cannot write %s: %w", out, err)
	}
	target.Exact = c.Exact
	target.Unchecked = c.Unchecked
	target.Unmasked = c.Unmasked
	switch {
	case c.To != "":
		if _, err := format.CompressionOf(c.To); err != nil {
			return target, fmt.Errorf("cannot write %s: %w", c.To, err)
		}
		asked, err := parseFormat(c.To)
		if err != nil {
			return target, err
		}
		if asked.Compression != "" && target.Compression != "" && asked.Compression != target.Compression {
			return target, fmt.Errorf("--to %s and the name %s ask for different compressions", c.To, out)
		}
		target.Format = asked.Format
		target.Compression = cmp.Or(asked.Compression, target.Compression)
	case named:
	case c.BGVVersion != "":
		target.Format = format.BGV
	case c.Exact:
		target.Format = format.JSON
	case out != "-":
		return target, fmt.Errorf("the name %s does not tell a format: add --to %s", out, format.Choices())
	case input.Format == format.JSON:
		target.Format = input.Describes()
	default:
		target.Format = format.JSON
	}
	if c.BGVVersion != "" {
		target.BGVVersion, err = bgv.ParseVersion(c.BGVVersion)
	}
	return target, err
}

// openSeekable opens a regular file, or copies any other input to a temporary file.
func openSeekable(ctx context.Context, path string) (file *os.File, isCopy bool, err error) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || path == "-" {
		file, err = spool.Drain(ctx, path)
		return file, true, err
	}
	if file, err = os.Open(path); err != nil {
		return nil, false, fmt.Errorf("%s: %w", path, errors.Unwrap(err))
	}
	return file, false, nil
}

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
	dump, edits, err := c.editsOf(ctx, t)
	if err != nil {
		return err
	}
	file := dump.File()
	isMember := file.Path != dump.Path
	switch {
	case len(edits) > 0:
	case dump.Format == format.JSON && !isMember: // Only the file can tell in which line a fault is.
		return c.convertFile(ctx, file.Location(), out, options)
	case isMember && t.mount == nil && outerFile(t.source) == t.source:
		if err := c.checkContainer(t); err != nil {
			return err
		}
	}
	input, err := locate.Input(ctx, dump)
	if err != nil {
		return t.fault(err)
	}
	return c.write(ctx, t.source, file.Location(), out, input, edits)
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
	paths := locate.EditPaths{Finder: t.dumps.finder(), Start: t.start(), OfFlags: true}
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
