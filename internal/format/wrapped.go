package format

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"bgvfs/codec/ubjson"
	"bgvfs/index"
	"bgvfs/internal/parallel"
	"bgvfs/internal/source/booster"
	"bgvfs/internal/source/pickle"
	"bgvfs/internal/source/rdata"
)

// wrapped is the format of a Python pickle or a file of R, which is read as the UBJSON of
// each XGBoost model in it.
var wrapped = &Format{Format: index.Format{Name: UBJSON, Split: unwrap, Scan: summarize(ubjson.Scan)}}

func startsWrapped(head []byte) bool { return pickle.Starts(head) || rdata.Starts(head) }

// unwrap is the Split of wrapped. It fails only if there is no model. A fault after the first
// model becomes a caveat, as the models before the fault are whole.
func unwrap(r io.Reader, part func(io.Reader) error) (caveats [][]string, err error) {
	visit := booster.Visitor(func(model io.Reader, isJSON bool) error {
		caveats = append(caveats, nil)
		if !isJSON {
			return part(model)
		}
		mirrored := parallel.Pipe(func(w io.Writer) error { return ubjson.MirrorJSON(w, model) })
		defer mirrored.Close()
		return part(mirrored)
	})
	var first [1]byte
	if _, err := io.ReadFull(r, first[:]); err != nil {
		return nil, err
	}
	r = io.MultiReader(strings.NewReader(string(first[:])), r)
	var stepsBefore [][]string
	errNoModel := pickle.ErrNoModel
	if first[0] == 'X' || first[0] == 'R' { // no pickle starts so
		errNoModel = rdata.ErrNoModel
		err = rdata.Walk(r, visit)
	} else {
		stepsBefore, err = pickle.Walk(r, visit)
	}
	if len(caveats) == 0 {
		return nil, cmp.Or(err, errNoModel)
	}
	for i, steps := range stepsBefore {
		if len(steps) > 0 {
			caveats[i] = append(caveats[i], fmt.Sprintf("a pipeline runs %s before the booster, so its features and thresholds are in transformed units", strings.Join(steps, ", ")))
		}
	}
	if err != nil {
		caveats[0] = append(caveats[0], err.Error()+"; any further boosters or steps of a pipeline are not shown")
	}
	return caveats, nil
}

func skipPart(io.Reader) error { return nil }

// writeFirstBooster writes the first model. A fault in that model is returned.
func writeFirstBooster(w io.Writer, r io.Reader) error {
	var copyErr error
	_, err := unwrap(r, func(model io.Reader) error {
		_, copyErr = io.Copy(w, model)
		return io.EOF // the rest is not needed
	})
	return cmp.Or(copyErr, err)
}

// noteBoosters checks that the input has a booster, and notes the warnings about the first.
// A conversion would report a missing booster as damage to a dump.
func (in *Input) noteBoosters(content io.Reader) error {
	caveats, err := unwrap(content, skipPart)
	if err != nil {
		return err
	}
	in.unwrap = writeFirstBooster
	if len(caveats) > 1 {
		in.warnings = []string{SeveralBoosters(len(caveats))}
	}
	in.warnings = append(in.warnings, caveats[0]...)
	return nil
}

// SeveralBoosters returns the warning for a command that uses only the first booster of a file.
func SeveralBoosters(count int) string {
	return fmt.Sprintf("the file holds %d boosters, and this is the first; FILE/1 names the second", count)
}
