package format

import (
	"cmp"
	"encoding/json"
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
var wrapped = &Format{Format: index.Format{Name: UBJSON, Split: splitBoosters, Scan: summarize(ubjson.Scan)}}

func startsWrapped(head []byte) bool { return pickle.Starts(head) || rdata.Starts(head) }

// splitBoosters is the Split of wrapped. The note on each part is its [booster.Saved].
func splitBoosters(r io.Reader, part func(io.Reader) error) (notes [][]byte, err error) {
	all, err := unwrap(r, part)
	if err != nil {
		return nil, err
	}
	notes = make([][]byte, len(all))
	for i, saved := range all {
		if notes[i], err = json.Marshal(saved); err != nil {
			return nil, err
		}
	}
	return notes, nil
}

// SavedOf decodes the note that the index keeps of a booster. It is empty for any other source.
func SavedOf(source *index.Source) (saved booster.Saved, err error) {
	if source.Note == nil {
		return saved, nil
	}
	return Summary[booster.Saved](source.Note)
}

// unwrap calls part with each model. It fails only if there is none. A fault after the first
// model becomes a caveat, as the models before the fault are whole.
func unwrap(r io.Reader, part func(io.Reader) error) (all []*booster.Saved, err error) {
	visit := func(model io.Reader, saved *booster.Saved) error {
		all = append(all, saved)
		if !saved.IsJSON {
			return part(model)
		}
		mirrored := parallel.Pipe(func(w io.Writer) error { return ubjson.MirrorJSON(w, model) })
		defer mirrored.Close()
		return part(mirrored)
	}
	var first [1]byte
	if _, err := io.ReadFull(r, first[:]); err != nil {
		return nil, err
	}
	r = io.MultiReader(strings.NewReader(string(first[:])), r)
	walk := pickle.Walk
	errNoModel := pickle.ErrNoModel
	if first[0] == 'X' || first[0] == 'R' { // no pickle starts so
		walk = rdata.Walk
		errNoModel = rdata.ErrNoModel
	}
	err = walk(r, visit)
	if len(all) == 0 {
		return nil, cmp.Or(err, errNoModel)
	}
	if err != nil {
		caveat := err.Error() + "; any further boosters, and the objects around them, are not shown"
		for _, saved := range all {
			saved.Caveats = append(saved.Caveats, caveat)
		}
	}
	return all, nil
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
	all, err := unwrap(content, skipPart)
	if err != nil {
		return err
	}
	in.unwrap = writeFirstBooster
	in.warnings = LostInConversion(*all[0], len(all))
	return nil
}

// SeveralBoosters returns the warning for a command that uses only the first booster of a file.
func SeveralBoosters(count int) string {
	return fmt.Sprintf("the file holds %d boosters, and this is the first; FILE/1 names the second", count)
}

// LostInConversion returns warnings of what a file holds that a conversion of one booster does not keep.
// count is above 1 for the first of several boosters.
func LostInConversion(saved booster.Saved, count int) (warnings []string) {
	if count > 1 {
		warnings = append(warnings, SeveralBoosters(count))
	}
	warnings = append(warnings, saved.Caveats...)
	if saved.Missing != "" {
		warnings = append(warnings, fmt.Sprintf("the output does not keep the estimator's missing=%s, so set that when you load it", saved.Missing))
	}
	return warnings
}
