package ubjview

import (
	"strings"

	"bgvfs/fs/internal/tree"
	"bgvfs/fs/internal/view"
	"bgvfs/internal/source/booster"
	"bgvfs/internal/text/plain"
)

// This file shows how a model was trained, as config/ and as the first lines of its file in text/.

const configName = "config"

// saved returns what the source keeps around a model. A bare state has its Config in the document.
func (d *dump) saved() (booster.Saved, error) {
	saved := d.source.Saved
	if !d.summary.XGBoost || d.problem != "" || saved.Settings != nil {
		return saved, nil
	}
	root, err := d.doc.Root()
	if err != nil {
		return saved, err
	}
	members, err := d.doc.Members(root)
	if err != nil {
		return saved, err
	}
	if config, isState := members.Get("Config"); isState {
		err = saved.ReadConfig(d.doc.Read(config))
	}
	return saved, err
}

// SavedOf returns what the source of a dump keeps around its model.
func SavedOf(v view.Dump) (booster.Saved, error) {
	d, isDocument := v.(*dump)
	if !isDocument {
		return booster.Saved{}, nil
	}
	return d.saved()
}

// configDir returns a file for each setting. The settings of one directory are next to each other.
func configDir(settings []booster.Setting) (dir tree.Fixed) {
	for len(settings) > 0 {
		name, _, isDir := strings.Cut(settings[0].Path, "/")
		if !isDir {
			dir = append(dir, textFile(name, []byte(settings[0].Value+"\n")))
			settings = settings[1:]
			continue
		}
		var below []booster.Setting
		for len(settings) > 0 && strings.HasPrefix(settings[0].Path, name+"/") {
			below = append(below, booster.Setting{Path: settings[0].Path[len(name)+1:], Value: settings[0].Value})
			settings = settings[1:]
		}
		dir = append(dir, tree.Entry{Name: name, Dir: configDir(below)})
	}
	return dir
}

// afterConfig puts the lines of config/ before a piece. Those of a bare state are among its data already.
func (d *dump) afterConfig(data tree.Piece) tree.Piece {
	if len(d.source.Saved.Settings) == 0 {
		return data
	}
	return func() (lines []byte, _ tree.Piece, _ error) {
		for _, s := range d.source.Saved.Settings {
			lines = append(lines, configName+"/"+s.Path+"\t"+plain.Escape(s.Value)+"\n"...)
		}
		return lines, data, nil
	}
}
