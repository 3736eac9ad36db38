// Package ubjedit applies edits to a UBJSON document or an XGBoost model while it copies it.
//
// A first reading makes an outline, which holds the byte ranges of the values that the edits
// name and of their ancestors. The edits are recorded in that outline. A second reading copies
// the file and replaces only the ranges that changed, so every other byte stays as it was.
// The nodes of a model's tree are edited during the copy, with one tree in memory at a time.
package ubjedit

import (
	"errors"
	"fmt"
	"io"

	"bgvfs/codec"
	"bgvfs/codec/ubjson"
	"bgvfs/internal/edit"
)

// Apply writes the document with the edits made. After an error the output is of no use, and
// the error is an [*edit.Error] if an edit is its cause. Apply does not check a model: an edit
// below data/ can make one that XGBoost would refuse.
func Apply(w io.Writer, open codec.Opener, edits []edit.Edit) error {
	summary, err := scan(open)
	if err != nil {
		return err
	}
	source, err := open()
	if err != nil {
		return err
	}
	root, err := readOutline(source, summary, wantedBy(edits))
	if err != nil {
		return err
	}
	if err := record(root, summary.XGBoost, edits); err != nil {
		return err
	}
	if _, growth := root.editedHeader(); summary.TopLevel+growth == 0 && summary.TopLevel > 1 {
		return errors.New("the edits drop every document of the file")
	}
	if source, err = open(); err != nil {
		return err
	}
	return splice(w, source, root, summary.XGBoost)
}

func scan(open codec.Opener) (ubjson.Summary, error) {
	source, err := open()
	if err != nil {
		return ubjson.Summary{}, err
	}
	summary, err := ubjson.Scan(source, nil)
	if err == nil && summary.Damage != nil {
		// The Damage is not wrapped, because a caller would take it to mean that the whole part was written.
		err = fmt.Errorf("a damaged file cannot be edited (%s): convert it to ubj first, which keeps what is whole", summary.Damage.Error())
	}
	return summary, err
}

// record notes each edit in the outline.
func record(root *value, isModel bool, edits []edit.Edit) error {
	var m *model
	if isModel {
		m = newModel(root)
	}
	for _, e := range edits {
		var err error
		switch {
		case isData(e):
			err = editData(root, e, isModel)
		case isModel:
			err = m.edit(e)
		default:
			err = errors.New("only what is below data/ can be edited in a document")
		}
		if err != nil {
			return e.Errorf("%w", err)
		}
	}
	if isModel {
		return m.removeTrees()
	}
	return nil
}
