package ubjview

import (
	"bgvfs/codec/ubjson"
	"bgvfs/fs/internal/view"
	"bgvfs/internal/xgboost"
)

// Contents is what the views of a document show.
type Contents struct {
	Document *ubjson.Document
	Model    *xgboost.Model // nil if it is no model
}

// ContentsOf returns nil for the views of another format.
func ContentsOf(v view.Dump) (*Contents, error) {
	d, isDocument := v.(*dump)
	if !isDocument {
		return nil, nil
	}
	if !d.summary.XGBoost {
		return &Contents{Document: d.doc}, nil
	}
	model, err := d.readModel()
	return &Contents{d.doc, model}, err
}
