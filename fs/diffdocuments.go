package fs

import (
	"context"
	"fmt"
	"io"
	"strings"

	"bgvfs/codec/ubjson"
	"bgvfs/fs/internal/library"
	"bgvfs/fs/internal/view/ubjview"
	"bgvfs/internal/docdiff"
	"bgvfs/internal/format"
	"bgvfs/internal/xgboost/modeldiff"
)

// document is a side of a diff that is one UBJSON or JSON file.
type document struct {
	*ubjson.Document
	isModel bool
	target  string
	dump    *library.Dump
}

// documentFile returns what to open for a document's directory in a mount.
func (d mountedDump) documentFile() (file string, isDocument bool) {
	if d.format != format.UBJSON && d.format != format.JSON {
		return "", false
	}
	file, err := d.file()
	if err != nil { // it came through a pipe, so only the mount has it
		return d.dir + "/dump.json", true
	}
	return file, true
}

// document returns nil if the side is anything else.
func (r *diffSide) document() *document {
	only, _ := r.library.Only()
	if only == nil {
		return nil
	}
	doc, isModel := ubjview.DocumentOf(only.View)
	if doc == nil {
		return nil
	}
	return &document{doc, isModel, r.target, only}
}

// errNotDocument says why the side cannot be compared with a document.
func (r *diffSide) errNotDocument(other *document) error {
	only, err := r.library.Only()
	if err != nil && r.mounted == nil {
		return fmt.Errorf("%s: %w", r.target, err)
	}
	kind := "a directory"
	if only != nil {
		kind = "a " + strings.ToUpper(only.Format) + " file"
	}
	return fmt.Errorf("%s is %s and %s is %s: a model or document compares only with another UBJSON or JSON file",
		other.target, other.dump.View.Overview().Contents, r.target, kind)
}

// diffDocuments compares two sides of which at least one is a document.
func diffDocuments(ctx context.Context, w io.Writer, sideA, sideB *diffSide, options Options) (different bool, err error) {
	a := sideA.document()
	b := sideB.document()
	switch {
	case a == nil:
		return false, sideA.errNotDocument(b)
	case b == nil:
		return false, sideB.errNotDocument(a)
	}
	for _, d := range [...]*document{a, b} {
		if problem := d.dump.View.Overview().Problem; problem != "" {
			return false, fmt.Errorf("%s is damaged, so it cannot be compared: %s", d.target, problem)
		}
	}
	if a.isModel && b.isModel {
		return diffBoosters(ctx, w, a, b, options)
	}
	if a.isModel || b.isModel {
		options.warn("only one of the two is an XGBoost model, so they are compared as documents")
	}
	return docdiff.Write(ctx, w, a.Document, b.Document)
}

func diffModels(ctx context.Context, w io.Writer, a, b *document, options Options) (different bool, err error) {
	result, err := modeldiff.Compare(ctx, a.Document, b.Document)
	if err != nil {
		return false, err
	}
	if result.LeavesOutConfig() {
		options.warn("only one of the models is pickled, so its training settings (.Config) are not compared")
	}
	if !result.Differs() {
		return false, nil
	}
	return true, result.Write(ctx, w)
}
