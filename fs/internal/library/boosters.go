package library

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"bgvfs/fs/internal/tree"
	"bgvfs/index"
	"bgvfs/internal/source/booster"
)

// This file mounts models as other programs keep them. A file with several boosters is the
// dump of its first booster. Each further booster is a member of that file, and its directory
// lies within the first's, under its number. A directory that Spark or MLflow saved has its
// files told by their content, as a container has.

// Boosters returns the dumps of a file that holds several boosters, starting with d. For any
// other dump it returns d alone.
func (d *Dump) Boosters() []*Dump {
	d.library.mu.RLock()
	defer d.library.mu.RUnlock()
	all := []*Dump{d}
	for _, c := range d.further.children {
		all = append(all, c.dump)
	}
	return all
}

// boostersOf returns the further boosters of a source as members, and the first too if asked.
func boostersOf(s *index.Source, withFirst bool) (members []index.Member) {
	if withFirst && len(s.Parts) > 0 {
		first := *s
		first.Parts = nil
		members = append(members, index.Member{Path: "0", Source: &first})
	}
	for i, part := range s.Parts {
		members = append(members, index.Member{Path: strconv.Itoa(i + 1), Source: part})
	}
	return members
}

// addDump gives a file its entry in a folder. It needs mu.
func (l *Library) addDump(f *file, hasTextFile bool) *child {
	if f.first != nil && f.first.dump != nil {
		return f.first.dump.further.add(spell(f.Path), "", hasTextFile)
	}
	return l.addChild(f.Path, f, hasTextFile)
}

// withBoosters is the directory of a file with several boosters. The numbered directories
// precede the entries of the first booster.
type withBoosters struct {
	tree.Dir
	numbered tree.Fixed
}

// boostersDir needs mu.
func (d folderDir) boostersDir(first *Dump) tree.Dir {
	link, hidden := tree.Linked(tree.Entry{Name: "0", Dir: first.View.Dir()}) // so that a walk meets it once
	numbered := tree.Fixed{link, hidden}
	for _, c := range first.further.children {
		numbered = append(numbered, d.entry(c))
	}
	return withBoosters{first.View.Dir(), numbered}
}

func (d withBoosters) At(ctx context.Context, position int) (tree.Entry, error) {
	if position >= len(d.numbered) {
		return d.afterNumbered(d.Dir.At(ctx, position-len(d.numbered)))
	}
	entry, err := d.numbered.At(ctx, position)
	entry.Slot = tree.NoSlot
	return entry, err
}

func (d withBoosters) Lookup(ctx context.Context, name string) (tree.Entry, error) {
	entry, err := d.numbered.Lookup(ctx, name)
	if errors.Is(err, fs.ErrNotExist) {
		return d.afterNumbered(d.Dir.Lookup(ctx, name))
	}
	entry.Slot = tree.NoSlot
	return entry, err
}

// afterNumbered moves the slot of an entry of the first booster past the numbered directories.
func (d withBoosters) afterNumbered(entry tree.Entry, err error) (tree.Entry, error) {
	if entry.Slot != tree.NoSlot {
		entry.Slot += len(d.numbered)
	}
	return entry, err
}

// isModelDir reports whether MLflow or Spark saved a model as a directory.
func isModelDir(dir string) bool {
	if _, err := os.Stat(filepath.Join(dir, "MLmodel")); err == nil {
		return true
	}
	metadata, _ := os.ReadDir(filepath.Join(dir, "metadata")) // most directories have none
	return slices.ContainsFunc(metadata, func(entry fs.DirEntry) bool { return strings.HasPrefix(entry.Name(), "part-") })
}

// mayBeSavedModel reports whether a file lies where MLflow or Spark puts a model.
func mayBeSavedModel(path string) bool {
	dir := filepath.Dir(path)
	if name := filepath.Base(dir); (name == "model" || name == "data") && isModelDir(filepath.Dir(dir)) {
		return true
	}
	return strings.HasPrefix(filepath.Base(path), "model.") && isModelDir(dir)
}

// SavedWithFolder returns the dump's Saved, with what Spark or MLflow keeps in the folder around a model.
// Those are other files, which the index does not watch, so they are read anew.
func (d *Dump) SavedWithFolder() booster.Saved {
	saved := d.Saved
	dir := filepath.Dir(d.Path)
	if filepath.Base(dir) == "model" && strings.HasPrefix(filepath.Base(d.Path), "part-") {
		addSparkSettings(&saved, filepath.Join(filepath.Dir(dir), "metadata"))
		return saved
	}
	if name := filepath.Base(dir); name == "data" || name == "artifacts" {
		dir = filepath.Dir(dir)
	}
	description, _ := os.ReadFile(filepath.Join(dir, "MLmodel")) // Most folders have none.
	if bytes.Contains(description, []byte("loader_module: mlflow.pyfunc.")) {
		saved.Caveats = append(slices.Clip(saved.Caveats), booster.Within("PythonModel of MLflow"))
	}
	if bytes.Contains(description, []byte("model_class: xgboost.core.Booster")) {
		saved.UsesAllTrees = true
	}
	return saved
}

func addSparkSettings(saved *booster.Saved, dir string) {
	entries, _ := os.ReadDir(dir) // The caveat below covers any failure.
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), "part-") {
			continue
		}
		if metadata, err := os.ReadFile(filepath.Join(dir, entry.Name())); err == nil && len(metadata) > 0 {
			saved.SetMissingFromJSON(string(metadata))
			return
		}
	}
	saved.Caveats = []string{"Spark's metadata/ tells which value is missing, and is read only in an unpacked folder"}
}
