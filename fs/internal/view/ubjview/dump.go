// Package ubjview shows UBJSON and JSON documents, and the XGBoost models among them,
// as directories.
//
// Every document has data/, in which an object or a nested array is a directory, and a
// scalar or an array of scalars is a file. A model also has trees/, nodes/ and its
// tables, which package xgboost renders. Nothing is read until it is asked for. A
// small file is rendered whole into the cache, and a large file is rendered in pieces,
// each of which resumes from a saved cursor.
package ubjview

import (
	"context"
	"fmt"
	"sync"

	"bgvfs/cache"
	"bgvfs/codec/ubjson"
	"bgvfs/fs/internal/tree"
	"bgvfs/fs/internal/view"
	"bgvfs/internal/format"
	"bgvfs/internal/source/booster"
	"bgvfs/internal/text/plain"
	"bgvfs/internal/xgboost"
	"bgvfs/internal/xgboost/check"
)

// dump is an open document, with the caches behind its files.
type dump struct {
	source  view.Source
	summary ubjson.Summary
	problem string
	doc     *ubjson.Document

	top      *cache.Table[struct{}, tree.Fixed]
	model    *cache.Table[struct{}, *xgboost.Model]
	listings *cache.Table[ubjson.Value, *listing]
	leaves   *cache.Table[ubjson.Value, tree.Content]
	nodes    *cache.Table[int, []xgboost.Node] // by tree
	// These record where each piece of a large file starts. That record is small and slow
	// to rebuild, so it is kept outside the cache, where the pieces would evict it.
	json, text, exact, rows *tree.Pieces
	largeLeaves             sync.Map // from ubjson.Value to *tree.Pieces
}

// Open makes the views of a UBJSON document, or of JSON that was mirrored as one.
var Open = view.OpenerOf(newDump)

var _ view.Dump = (*dump)(nil)

func newDump(source view.Source, summary ubjson.Summary) *dump {
	c := source.Cache
	d := &dump{
		source:   source,
		summary:  summary,
		problem:  view.Problem(source.Damage, summary.Damage),
		doc:      ubjson.NewDocument(source.Store, summary, c),
		top:      cache.NewTable[struct{}, tree.Fixed](c),
		model:    cache.NewTable[struct{}, *xgboost.Model](c),
		listings: cache.NewTable[ubjson.Value, *listing](c),
		leaves:   cache.NewTable[ubjson.Value, tree.Content](c),
		nodes:    cache.NewTable[int, []xgboost.Node](c),
	}
	d.rows = tree.NewPieces(c, d.rowsHeader)
	d.json = d.fromRoot(func(root ubjson.Value) tree.Piece { return jsonPiece(d.doc.JSON(root)) })
	d.text = d.fromRoot(func(root ubjson.Value) tree.Piece { return d.afterConfig(flattener{cursor: d.doc.Read(root)}.piece) })
	d.exact = tree.NewPieces(c, func() ([]byte, tree.Piece, error) {
		w, err := d.doc.ExactJSON()
		if err != nil {
			return nil, nil, err
		}
		return jsonPiece(w)()
	})
	return d
}

// isBinary reports whether the source is UBJSON. A JSON source has no wire types to
// show or check.
func (d *dump) isBinary() bool { return d.source.Format == format.UBJSON }

func (d *dump) fromRoot(first func(root ubjson.Value) tree.Piece) *tree.Pieces {
	return tree.NewPieces(d.source.Cache, func() ([]byte, tree.Piece, error) {
		root, err := d.doc.Root()
		if err != nil {
			return nil, nil, err
		}
		return first(root)()
	})
}

type jsonWriter[W any] interface {
	Clone() W
	Append(dst []byte, size int) (out []byte, done bool, err error)
}

func jsonPiece[W jsonWriter[W]](start W) tree.Piece {
	return func() ([]byte, tree.Piece, error) {
		w := start.Clone()
		out, done, err := w.Append(nil, tree.PieceSize)
		if done {
			return out, nil, err
		}
		return out, jsonPiece(w.Clone()), err // a clone does not keep the page in memory
	}
}

func (d *dump) Dir() tree.Dir { return view.LazyDir(d.entries) }

func (d *dump) Text() tree.Entry { return tree.Entry{File: d.text.Open, Costly: true} }

func (d *dump) Overview() view.Overview {
	contents := "a document"
	switch {
	case d.summary.XGBoost:
		contents = "an XGBoost model"
	case d.summary.TopLevel > 1:
		contents = fmt.Sprint(d.summary.TopLevel, " documents")
	}
	return view.Overview{Contents: contents, Problem: d.problem, IsModel: d.summary.XGBoost, Entries: int64(d.summary.Entries) + 2}
}

func (d *dump) entries(context.Context) (tree.Fixed, error) {
	return d.top.Get(struct{}{}, func() (tree.Fixed, int, error) {
		root, err := d.doc.Root()
		if err != nil {
			return nil, 0, err
		}
		entries := tree.Fixed{
			d.infoEntry(),
			d.entry(dataName, tree.NoSlot, root),
			{Name: "dump.json", File: d.json.Open, Hidden: true, Costly: true},
		}
		if d.isBinary() {
			entries = append(entries, tree.Entry{Name: "exact.json", File: d.exact.Open, Hidden: true, Costly: true})
		}
		if d.summary.XGBoost {
			link, trees := tree.Linked(tree.Entry{Name: "trees", Dir: treesDir{d}})
			importance := d.fromModel("importance.tsv", (*xgboost.Model).Importance)
			importance.Hidden = true
			entries = append(entries, link, trees, importance)
			entries = append(entries, d.nodeEntries()...)
		}
		saved, err := d.saved()
		if len(saved.Settings) > 0 {
			entries = append(entries, tree.Entry{Name: configName, Dir: configDir(saved.Settings)})
		}
		return entries, 1<<10 + 4*booster.Size(saved.Settings), err
	})
}

// cached returns a file that is rendered whole. Its name must be unique in the dump.
func (d *dump) cached(name string, render func() ([]byte, error)) tree.Entry {
	return tree.Entry{Name: name, File: tree.Rendered(func(ctx context.Context) ([]byte, error) {
		return d.source.Files.Get(ctx, name, 0, func(context.Context) ([]byte, error) { return render() })
	})}
}

func (d *dump) info() ([]byte, error) {
	var info plain.Info
	info.Add("format", d.source.Format)
	info.State(d.problem)
	if d.summary.TopLevel > 1 {
		info.Add("top-level values", fmt.Sprint(d.summary.TopLevel, ", shown as an array"))
	}
	info.Count("entries", d.summary.Entries)
	byName := "dump.json"
	if d.summary.XGBoost {
		model, err := d.Model()
		if err != nil {
			return nil, err
		}
		model.Describe(&info)
		if err := d.describeFaults(&info); err != nil {
			return nil, err
		}
		byName += ", importance.tsv, trees/N.svg, nodes.tsv"
	}
	if d.isBinary() {
		byName += ", exact.json"
	}
	if count := d.source.Boosters; count > 1 {
		info.Add("boosters", fmt.Sprintf("%d, in 0/ to %d/; this is the first", count, count-1))
	}
	for _, caveat := range d.source.Saved.Caveats {
		info.Add("caveat", caveat)
	}
	info.Add("source", d.source.Path)
	info.Add("by name", byName)
	if d.summary.XGBoost { // These lines come last, so that no released line moves.
		model, err := d.Model()
		if err != nil {
			return nil, err
		}
		model.DescribePrediction(&info)
	}
	saved, err := d.saved()
	saved.DescribeTraining(&info)
	return info, err
}

// infoEntry returns the file named info. It is costly for a model, because the check
// reads the whole model.
func (d *dump) infoEntry() tree.Entry {
	entry := d.cached("info", d.info)
	entry.Costly = d.summary.XGBoost
	return entry
}

// faults returns what would make XGBoost fail on the model, or nil.
func (d *dump) faults() (*check.Faults, error) {
	if d.problem != "" { // In a damaged file, every lost part would be reported as a fault.
		return nil, nil
	}
	root, err := d.doc.Root()
	if err != nil {
		return nil, err
	}
	if d.isBinary() && !d.source.Saved.IsJSON {
		return check.UBJSON(d.doc.Read(root))
	}
	return check.JSON(d.doc.Read(root))
}

// FaultsOf returns what would make XGBoost fail on the model that a dump shows, or nil.
func FaultsOf(v view.Dump) (*check.Faults, error) {
	d, isDocument := v.(*dump)
	if !isDocument {
		return nil, nil
	}
	return d.faults()
}

func (d *dump) describeFaults(info *plain.Info) error {
	faults, err := d.faults()
	if faults == nil {
		return err
	}
	for _, fault := range faults.First {
		info.Add("fault", fault)
	}
	if faults.More > 0 {
		info.Count("more faults", faults.More)
	}
	return nil
}

// DocumentOf returns the document that a dump shows, or nil if it has another format.
func DocumentOf(v view.Dump) (doc *ubjson.Document, isModel bool) {
	d, isDocument := v.(*dump)
	if !isDocument {
		return nil, false
	}
	return d.doc, d.summary.XGBoost
}
