package ubjview

import (
	"bgvfs/codec/ubjson"
	"bgvfs/fs/internal/view"
)

// DocumentOf returns the document that a dump shows, or nil if it has another format.
func DocumentOf(v view.Dump) (doc *ubjson.Document, isModel bool) {
	d, isDocument := v.(*dump)
	if !isDocument {
		return nil, false
	}
	return d.doc, d.summary.XGBoost
}
