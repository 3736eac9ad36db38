// Package check finds what would make XGBoost crash on a model, reject it or misread
// it. When it encodes an edited model, it also repairs the counts and lists that
// follow from the edit. The manual's page on model edits lists the rules.
//
// The check reads a stream once, so it needs no index and can run on a conversion's
// input. It holds the model as an outline. A decision tree is checked as soon as it
// has been read, and only a few facts about it are kept. The rules for the whole model
// run last. A repair is recorded in the outline, from which [Encode] then writes.
package check

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"bgvfs/codec/ubjson"
	"bgvfs/internal/outline"
	"bgvfs/internal/text/plain"
	"bgvfs/internal/ubjtype"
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

func (f *Faults) count() int { return len(f.First) + f.More }

func (f *Faults) Error() string {
	shown := min(len(f.First), faultsInError)
	text := "XGBoost would fail on this model, or misread it: " + strings.Join(f.First[:shown], "; ")
	if more := f.count() - shown; more > 0 {
		text += fmt.Sprintf("; and %d more", more)
	}
	return text
}

// checker holds the state of one check.
type checker struct {
	reader *outline.Reader
	root   *outline.Value
	faults Faults

	repairing         bool  // the input is an edit, and what follows from it is to be filled in
	anyWireType       bool  // the types of arrays and lengths do not matter, as in mirrored JSON
	allowsPartOfRound bool  // a model that lists its rounds may lose part of one
	splitRound        error // set if the edit removes part of a round that must stay whole

	trees     map[*outline.Value][]tree // the checked trees, by the array that holds them
	foreign   string                    // the path of the first value that is not in XGBoost's dialect
	respelled string                    // the path of the first list of floats in which JSON has an integer or null
	doubts    []doubt
	repairs   remarks
	warnings  remarks
	uses      map[featureUse]splitID // the first split that uses a feature in each way

	version           release
	features, outputs int // each is 0 if it was faulty
}

// UBJSON checks the document at a cursor. It returns nil for a sound model,
// and for what is not a model. The error is one of reading.
func UBJSON(cursor *ubjson.Cursor) (*Faults, error) {
	return new(checker).run(cursor)
}

// JSON is like [UBJSON] for a document that [ubjson.MirrorJSON] wrote. It does not
// check wire types.
func JSON(cursor *ubjson.Cursor) (*Faults, error) {
	return (&checker{anyWireType: true}).run(cursor)
}

func (c *checker) run(cursor *ubjson.Cursor) (*Faults, error) {
	c.reader, c.root = outline.NewReader(cursor)
	if !c.root.Is('{') {
		return nil, c.reader.Err
	}
	c.trees = map[*outline.Value][]tree{}
	c.uses = map[featureUse]splitID{}
	c.read(c.root)
	parts := layout.Find(c.root, (*outline.Value).Get)
	if c.reader.Err != nil || !isSavedBooster(parts.Booster) {
		return nil, c.reader.Err
	}
	if c.foreign != "" && !c.anyWireType {
		c.fault(c.foreign, "XGBoost reads only lengths of type L, and no counted objects: convert the model to JSON and back")
	}
	c.model(parts)
	c.unknownKeys(parts.Learner)
	if c.respelled != "" {
		c.fault(c.respelled, "XGBoost does not load 1 for 1.0 or null for NaN, as jq writes them: bgvfs convert to .ubj mends all such numbers")
	}
	return c.found(), nil
}

func (c *checker) found() *Faults {
	if len(c.faults.First) == 0 {
		return nil
	}
	return &c.faults
}

// read reads a value. It checks each element of a list of trees at once and does not keep
// its nodes, so memory does not grow with the nodes of the whole model.
func (c *checker) read(v *outline.Value) {
	holdsTrees := v.Is('[') && v.Key == "trees" && v.Parent.Key == "model"
	detail := outline.Numbers
	if holdsTrees {
		detail = outline.Spans
	}
	// The encoding of a header or a length shows in how many bytes it takes.
	head := v.Body - v.Payload
	c.wantDialect(v, !ubjtype.IsContainer(v.Marker) || head == 0 || v.Is('[') && (head == 1+layout.LengthSize || head == 3+layout.LengthSize))
	c.reader.Read(v, detail, func(member *outline.Value) bool {
		c.wantDialect(member, v.Is('[') || member.Payload-1-member.Lead == int64(layout.LengthSize+len(member.Key)))
		if v == c.root && member.Key != "learner" && member.Key != "version" && member.Key != "Model" {
			return false // This may be any document, of any size.
		}
		c.read(member)
		if !holdsTrees || c.reader.Err != nil {
			return true
		}
		t := c.tree(member)
		c.trees[v] = append(c.trees[v], t)
		return c.repairing && keepForRepair(member, t)
	})
	c.wantDialect(v, !v.Is('S') || v.End-v.Payload == int64(layout.LengthSize+len(v.Text)))
}

// wantDialect remembers the first value that is not encoded as XGBoost needs.
func (c *checker) wantDialect(v *outline.Value, holds bool) {
	if !holds && c.foreign == "" {
		c.foreign = v.Path()
	}
}

// isSavedBooster tells a model's booster from the booster in the output of
// save_config, which has training parameters and no model.
func isSavedBooster(booster *outline.Value) bool {
	isConfig := func(member *outline.Value) bool { return strings.HasSuffix(member.Key, "_train_param") }
	return booster.Is('{') && (booster.Get("model") != nil || !slices.ContainsFunc(booster.Members, isConfig))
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

func quote(text string) string { return strconv.Quote(plain.Cut(text, maxQuoted)) }

// remarks holds the first repair or warning of each kind, and counts the others of that kind.
type remarks []remark

type remark struct {
	kind, text string
	more       int
}

func (r *remarks) add(kind, format string, args ...any) {
	if i := slices.IndexFunc(*r, func(known remark) bool { return known.kind == kind }); i >= 0 {
		(*r)[i].more++
		return
	}
	*r = append(*r, remark{kind: kind, text: fmt.Sprintf(format, args...)})
}

// counted returns a line for each kind.
func (r *remarks) counted() []string {
	var texts []string
	for _, first := range *r {
		if first.more > 0 {
			first.text += fmt.Sprintf(" (and %d more like it)", first.more)
		}
		texts = append(texts, first.text)
	}
	return texts
}

// asOneNote joins the repairs in one line, so that a warning beside them stands out.
func (r *remarks) asOneNote() []string {
	if len(*r) == 0 {
		return nil
	}
	var texts []string
	for _, first := range *r {
		texts = append(texts, first.text)
	}
	return []string{"updated to match the edit: " + strings.Join(texts, ", ")}
}
