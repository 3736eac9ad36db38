package format

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"bgvfs/codec"
	"bgvfs/codec/bgv"
	"bgvfs/codec/ubjson"
	"bgvfs/internal/edit"
	"bgvfs/internal/edit/bgvedit"
	"bgvfs/internal/edit/ubjedit"
	"bgvfs/internal/parallel"
	"bgvfs/internal/spool"
)

// Remarks are what a conversion has to say of an output that it wrote.
type Remarks struct {
	Notes    []string // what it filled in or masked
	Warnings []string // what other programs may fail on
}

// job holds the options of one conversion, and collects its remarks.
type job struct {
	Remarks
	version   bgv.Version
	unchecked bool
	unmasked  bool
	fromJSON  bool
	edits     []edit.Edit
}

// Convert writes the input as the target says. For a damaged binary input it
// writes all that is whole, and returns the [*codec.Damage]. After any other
// error the output is of no use.
func Convert(w io.Writer, in *Input, to Target) (Remarks, error) {
	choose := conversionOf
	if len(to.Edits) > 0 {
		choose = editing
	}
	write, err := choose(in.Format, to)
	if err != nil {
		return Remarks{}, err
	}
	out, err := to.compress(w)
	if err != nil {
		return Remarks{}, err
	}
	defer in.close()
	j := &job{version: to.BGVVersion, unchecked: to.Unchecked, unmasked: to.Unmasked, fromJSON: in.Format == JSON, edits: to.Edits}
	j.Warnings = append(j.Warnings, in.warnings...)
	err = write(out, in.open, j)
	if in.damage != nil && (err == nil || errors.As(err, new(*codec.Damage))) {
		err = in.damage
	}
	closeErr := out.Close()
	if closeErr != nil && (err == nil || errors.As(err, new(*codec.Damage))) {
		return Remarks{}, closeErr
	}
	return j.Remarks, err
}

// Choices lists the formats for a message.
func Choices() string { return english.WordSeries(Names(), "or") }

// conversionOf finds the function that turns the input's format into the target, or says
// why there is none.
func conversionOf(input string, to Target) (conversion, error) {
	from, into := Named(input), Named(to.Format)
	switch {
	case into == nil:
		return nil, fmt.Errorf("unknown format %q: use %s", to.Format, Choices())
	case to.BGVVersion != (bgv.Version{}) && into.Name != BGV:
		return nil, fmt.Errorf("a BGV version was given, but the output is %s", into.title)
	case to.Exact && from.Name == UBJSON && into.Name == JSON:
		return plainly(ubjson.ToExactJSON), nil
	case to.Exact:
		return nil, fmt.Errorf("--exact is for turning UBJSON into JSON, not %s into %s: leave it out", from.title, into.title)
	case from.Name == JSON && into.Name == JSON:
		return nil, errors.New("the input is JSON already: convert it to bgv, ubj or mix")
	case from.Name == JSON:
		return into.fromJSON, nil
	case into.Name == JSON:
		return plainly(from.toJSON), nil
	case from == into:
		return from.transcode, nil
	}
	return nil, fmt.Errorf("%s cannot become %s, as they hold different things: convert it to json or %s", from.title, into.title, from.Name)
}

// plainly adapts a function that takes no options and makes no remarks.
func plainly(convert func(io.Writer, codec.Opener) error) conversion {
	return func(w io.Writer, open codec.Opener, _ *job) error { return convert(w, open) }
}

// onePass adapts a conversion that reads its input only once.
func onePass(convert func(io.Writer, io.Reader) error) func(io.Writer, codec.Opener) error {
	return func(w io.Writer, open codec.Opener) error {
		content, err := open()
		if err != nil {
			return err
		}
		return convert(w, content)
	}
}

// Target says what to write.
type Target struct {
	Format      string      // BGV, UBJSON, MIX or JSON
	Compression string      // "", "gz" or "zst"
	BGVVersion  bgv.Version // zero for that of the input
	Exact       bool        // JSON that keeps the wire types of UBJSON
	// Unchecked writes what is given, although other programs would fail on it.
	Unchecked bool
	Edits     []edit.Edit // made in the input
	Unmasked  bool        // a cut keeps the VM's command line as it is
}

// packedEndings are the extensions that promise a compression or an archive which bgvfs does not write.
var packedEndings = strings.Fields("xz bz2 bz bzip2 gzip zstd z zz zlib lz lz4 lzma lzo br sz s2 snappy zip 7z rar tar tgz txz tbz tbz2 tzst")

// CompressionOf returns the compression that a file's name asks for, or "". It fails if that
// compression cannot be written.
func CompressionOf(name string) (string, error) {
	extension := strings.TrimPrefix(filepath.Ext(strings.ToLower(name)), ".")
	switch {
	case extension == "gz" || extension == "zst":
		return extension, nil
	case slices.Contains(packedEndings, extension):
		return "", fmt.Errorf("bgvfs writes no .%s files: use .gz or .zst, or write to - and pack that", extension)
	}
	return "", nil
}

// TargetOf returns what a file's name asks for, if its extension tells.
func TargetOf(name string) (Target, bool) {
	compression, _ := CompressionOf(name) // The extension that it refuses is that of no format either.
	if compression != "" {
		name = strings.TrimSuffix(name, filepath.Ext(name))
	}
	f := Named(strings.TrimPrefix(filepath.Ext(name), "."))
	if f == nil {
		return Target{}, false
	}
	return Target{Format: f.Name, Compression: compression}, true
}

func (to Target) compress(w io.Writer) (io.WriteCloser, error) {
	switch to.Compression {
	case "":
		return uncompressed{w}, nil
	case "gz":
		return gzip.NewWriter(w), nil
	case "zst":
		return zstd.NewWriter(w, zstd.WithEncoderConcurrency(1))
	}
	return nil, fmt.Errorf("unknown compression %q: use gz or zst", to.Compression)
}

type uncompressed struct{ io.Writer }

func (uncompressed) Close() error { return nil }

// The conversions below make edits while they copy a dump.

// editing returns the conversion that edits a dump and writes it as the target says.
func editing(input string, to Target) (conversion, error) {
	from := Named(input)
	switch {
	case from.Name == JSON:
		asUBJSON, err := editing(UBJSON, to)
		return inTurn(encodeModelForEdits, asUBJSON), err
	case from.edit == nil:
		return nil, fmt.Errorf("only BGV, UBJSON and a model's JSON take edits, and this is %s", from.title)
	}
	unedited, err := conversionOf(input, to)
	if to.Format == from.Name {
		return from.edit, err
	}
	return inTurn(from.edit, unedited), err
}

// inTurn returns the conversion that gives the output of one to another. The second may read its input
// twice, so that is spooled.
func inTurn(first, second conversion) conversion {
	return func(w io.Writer, open codec.Opener, j *job) error {
		var firstErr error
		between := parallel.Pipe(func(w io.Writer) error {
			firstErr = first(w, open, j)
			if errors.As(firstErr, new(*codec.Damage)) {
				return nil // what is whole goes on to the second conversion
			}
			return firstErr
		})
		file, size, err := spool.Copy(between)
		between.Close()
		if err != nil {
			return err
		}
		defer file.Close()
		if err := second(w, func() (io.Reader, error) { return io.NewSectionReader(file, 0, size), nil }, j); err != nil {
			return err
		}
		return firstErr
	}
}

// encodeModelForEdits does not check the model, as the edits may be meant to mend it.
func encodeModelForEdits(w io.Writer, open codec.Opener, _ *job) error {
	json, err := open()
	if err != nil {
		return err
	}
	if ubjson.KindOfJSON(json) != ubjson.ModelJSON {
		return errors.New("JSON takes edits only if it is an XGBoost model: convert the JSON file to a dump first")
	}
	if json, err = open(); err != nil {
		return err
	}
	return ubjson.ModelJSON.Encode(w, json)
}

func editBGV(w io.Writer, open codec.Opener, j *job) error {
	masked := false
	apply := func(w io.Writer, open codec.Opener, version bgv.Version) (err error) {
		masked, err = bgvedit.Apply(w, open, j.edits, bgvedit.Options{Version: version, Unmasked: j.unmasked})
		return err
	}
	err := warningOfMissingNodes(apply)(w, open, j)
	if masked {
		j.Notes = append(j.Notes, "the cut masks what may be secret in the VM's command line; convert --no-mask keeps it")
	}
	return err
}

// editUBJSON checks a model while it is being written, unless the user opts out.
func editUBJSON(w io.Writer, open codec.Opener, j *job) error {
	if j.unchecked {
		return ubjedit.Apply(w, open, j.edits, true)
	}
	written := parallel.Pipe(func(copied io.Writer) error { return ubjedit.Apply(io.MultiWriter(w, copied), open, j.edits, false) })
	finish := func() { _, _ = io.Copy(io.Discard, written) } // Close returns any error.
	faults := refuseFaulty(written, func() (*ubjson.Cursor, error) {
		finish() // Opening the source again ends the reading of it.
		source, err := open()
		return ubjson.NewCursor(source), err
	}, j)
	finish() // The check stops early on a document that is no model.
	if err := written.Close(); err != nil {
		return err
	}
	if faults != nil {
		return fmt.Errorf("after the edits: %w", faults)
	}
	return nil
}
