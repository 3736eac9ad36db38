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
	"bgvfs/internal/xgboost/modeldiff"
)

// document is a side of a diff that is one UBJSON or JSON file.
type document struct {
	*ubjson.Document
	isModel bool
	target  string
	dump    *library.Dump
}

// documentOf returns nil if an opened target is anything else.
func documentOf(t *target) *document {
	if t.Dump == nil {
		return nil
	}
	doc, isModel := ubjview.DocumentOf(t.Dump.View)
	if doc == nil {
		return nil
	}
	return &document{doc, isModel, t.argument, t.Dump}
}

// errNotDocument says why a target cannot be compared with a document.
func errNotDocument(t *target, other *document) error {
	if t.several != nil {
		return t.fault(t.several)
	}
	kind := "a directory"
	if t.Dump != nil {
		kind = "a " + strings.ToUpper(t.Dump.Format) + " file"
	}
	return fmt.Errorf("%s is %s and %s is %s: a model or document compares only with another UBJSON or JSON file",
		other.target, other.dump.View.Overview().Contents, t.argument, kind)
}

// diffDocuments compares two sides of which at least one is a document.
func diffDocuments(ctx context.Context, w io.Writer, sideA, sideB *target, options Options) (different bool, err error) {
	a := documentOf(sideA)
	b := documentOf(sideB)
	switch {
	case a == nil:
		return false, errNotDocument(sideA, b)
	case b == nil:
		return false, errNotDocument(sideB, a)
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
