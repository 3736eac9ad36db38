package check

import (
	"fmt"

	"bgvfs/codec/ubjson"
)

// This file has what is no fault in a model as XGBoost saved it, and is a mistake if an edit brought it in.

// harm is what a doubt does to a model.
type harm int

const (
	// surprises gets a warning in an edited model, and nothing otherwise.
	surprises harm = iota
	// breaksSomeUses is refused if an edit is known to be its cause, and gets a warning otherwise.
	breaksSomeUses
	// breaksEveryUse is refused in ordinary JSON too, as that is the form that people edit.
	breaksEveryUse
)

type doubt struct {
	harm
	// key is the same for the same thing in a model before and after an edit.
	key, kind  string
	path, text string
}

// maxDoubts keeps memory from growing with the nodes of a model.
const maxDoubts = 10_000

// suspect records a doubt about the value at a path. key may be empty, and then any doubt of the same kind
// in the unedited model excuses this one.
func (c *checker) suspect(h harm, path, key, format string, args ...any) {
	d := doubt{harm: h, key: format + key, kind: format, path: path, text: fmt.Sprintf(format, args...)}
	switch {
	case c.repairing:
		c.settle(d, h != breaksSomeUses)
	case len(c.doubts) < maxDoubts || key != "":
		c.doubts = append(c.doubts, d)
	}
}

func (c *checker) settle(d doubt, isOfEdit bool) {
	switch {
	case isOfEdit && d.harm != surprises:
		c.fault(d.path, "%s", d.text)
	case isOfEdit || d.harm != surprises:
		c.warnings.add(d.kind, "%s: %s", d.path, d.text)
	}
}

// Review is like [UBJSON], and also returns warnings of what XGBoost loads although it
// is probably a mistake.
//
// If edits made the model, source is set. It is called after the model has been read, and gives the model
// as it was before them. What XGBoost can save and yet fails on is then a fault if the edits brought it in.
func Review(cursor *ubjson.Cursor, source func() (*ubjson.Cursor, error)) (warnings []string, faults *Faults, err error) {
	c := new(checker)
	if _, err := c.run(cursor); err != nil {
		return nil, nil, err
	}
	inSource := map[string]bool{}
	if source != nil && len(c.doubts) > 0 {
		unedited := new(checker)
		if cursor, err = source(); err == nil {
			_, err = unedited.run(cursor)
		}
		for _, d := range unedited.doubts {
			inSource[d.key] = true
		}
	}
	for _, d := range c.doubts {
		c.settle(d, source != nil && !inSource[d.key])
	}
	return c.warnings.counted(), c.found(), err
}
