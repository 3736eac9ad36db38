// Package check finds what would make XGBoost crash on a model, reject it or misread
// it. When it encodes an edited model, it also repairs the counts and lists that
// follow from the edit. The manual's page on model edits lists the rules.
//
// The check reads a stream once, so it needs no index and can run on a conversion's
// input. It holds the model as a tree of values, each with its span of bytes. A
// decision tree is checked as soon as it has been read, and only a few facts about it
// are kept. The rules for the whole model run last. A repair is recorded as a
// replacement for a span, and [Encode] applies the repairs as it writes.
package check

import (
	"fmt"
	"strconv"
	"strings"

	"bgvfs/codec/ubjson"
	"bgvfs/internal/text/plain"
	"bgvfs/internal/xgboost/layout"
)

const (
	maxFaults     = 10
	faultsInError = 3
	maxQuoted     = 60
)

// Faults lists what is wrong with a model.
type Faults struct {
	First []string // each a jq path and a cause
	More  int      // how many others were found
}

func (f *Faults) Error() string {
	shown := min(len(f.First), faultsInError)
	text := "XGBoost would fail on this model, or misread it: " + strings.Join(f.First[:shown], "; ")
	if more := f.More + len(f.First) - shown; more > 0 {
		text += fmt.Sprintf("; and %d more", more)
	}
	return text
}

// mode says where the input came from, which decides what is checked and whether it is
// repaired.
type mode int

const (
	asItIs    mode = iota
	mirrored       // JSON, which has no wire types to check
	repairing      // what ubjson encoded from JSON
)

// checker holds the state of one check.
type checker struct {
	cursor *ubjson.Cursor
	mode   mode
	faults Faults

	scratch []float64 // for reading numbers

	trees    map[*value][]tree // the checked trees, by the array that holds them
	foreign  *value            // the first value that is not in XGBoost's dialect
	splices  []splice
	repairs  remarks
	warnings remarks
	uses     map[featureUse]splitPlace // the first split that uses a feature in each way

	version           release
	features, outputs int // each is 0 if it was faulty
}

// UBJSON checks the document at a cursor. It returns nil for a sound model,
// and for what is not a model. The error is one of reading.
func UBJSON(cursor *ubjson.Cursor) (*Faults, error) {
	return (&checker{cursor: cursor, mode: asItIs}).run()
}

// Review is like [UBJSON], and also returns warnings of what XGBoost loads although it
// is probably a mistake.
func Review(cursor *ubjson.Cursor) (warnings []string, faults *Faults, err error) {
	c := &checker{cursor: cursor, mode: asItIs}
	faults, err = c.run()
	return c.warnings.counted(), faults, err
}

// JSON is like [UBJSON] for a document that [ubjson.MirrorJSON] wrote. It does not
// check wire types.
func JSON(cursor *ubjson.Cursor) (*Faults, error) {
	return (&checker{cursor: cursor, mode: mirrored}).run()
}

func (c *checker) run() (*Faults, error) {
	t, err := c.cursor.Next()
	if err != nil || t.Marker != '{' {
		return nil, err
	}
	root := &value{}
	c.trees = map[*value][]tree{}
	c.uses = map[featureUse]splitPlace{}
	if err := c.read(t, root); err != nil {
		return nil, err
	}
	parts := layout.Find(root, (*value).get)
	if !isSavedBooster(parts.Booster) {
		return nil, nil
	}
	if c.foreign != nil && c.mode != mirrored {
		c.fault(c.foreign.path(), "XGBoost reads only lengths of type L, and no counted objects: convert the model to JSON and back")
	}
	c.model(parts)
	c.unknownKeys(parts.Learner)
	if len(c.faults.First) == 0 {
		return nil, nil
	}
	return &c.faults, nil
}

// isSavedBooster tells a model's booster from the booster in the output of
// save_config, which has training parameters and no model.
func isSavedBooster(booster *value) bool {
	if booster == nil || booster.marker != '{' {
		return false
	}
	for key := range booster.members {
		if strings.HasSuffix(key, "_train_param") { // what save_config writes
			return booster.get("model") != nil
		}
	}
	return true
}

func (c *checker) fault(path, format string, args ...any) {
	if len(c.faults.First) == maxFaults {
		c.faults.More++
		return
	}
	c.faults.First = append(c.faults.First, path+": "+fmt.Sprintf(format, args...))
}

// warn records a warning. Warnings of the same format are counted, and only the first is shown.
func (c *checker) warn(path, format string, args ...any) {
	c.warnings.add(format, "%s: %s", path, fmt.Sprintf(format, args...))
}

// faultIfEdited reports what XGBoost fails on and yet can be made to save. It is a fault
// in ordinary JSON, which is the form that people edit, and a warning otherwise.
func (c *checker) faultIfEdited(path, format string, args ...any) {
	if c.mode == repairing {
		c.fault(path, format, args...)
	} else {
		c.warn(path, format, args...)
	}
}

func quote(text string) string { return strconv.Quote(plain.Cut(text, maxQuoted)) }
