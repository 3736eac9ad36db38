package bgv

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"bgvfs/codec"
	"bgvfs/codec/internal/jsonio"
)

// This file reads the outer object of a dump's JSON, and encodes each graph as soon as
// it has been read. That needs the whole outline first. If all other fields precede
// "graphs", as ToJSON writes them, one pass is enough. Otherwise the first pass skips
// the graphs, and a second pass reads them.

// FromJSON encodes the JSON that [ToJSON] writes, in which most fields may be
// left out. It holds one graph at a time. The zero Version means that of the
// JSON, or else 7.0.
func FromJSON(w io.Writer, open codec.Opener, version Version) error {
	w, open = metered(w, open)
	d := jsonDocument{w: w, override: version, seen: map[string]bool{}}
	d.outline.version = defaultVersion
	err := d.read(open, d.firstPass)
	if err == nil && d.assembler == nil {
		// Some of the outline followed the graphs, or was left out.
		err = d.read(open, func(r *jsonio.Reader, key string) error {
			if key == "graphs" {
				return d.graphs(r)
			}
			return r.Skip()
		})
	}
	if err != nil {
		return err
	}
	if d.assembler == nil {
		return errors.New(`the JSON has no "graphs"`)
	}
	return d.assembler.finish()
}

type jsonDocument struct {
	w         io.Writer
	override  Version
	outline   Outline
	seen      map[string]bool
	tree      jsonio.Tree
	assembler *assembler
}

var documentFields = []string{"format", "version", "document", "groups", "graphs"}

func (d *jsonDocument) read(open codec.Opener, member func(r *jsonio.Reader, key string) error) error {
	input, err := open()
	if err != nil {
		return err
	}
	r := jsonio.NewReader(input)
	if err := r.Members(func(key string) error { return member(r, key) }); err != nil {
		return err
	}
	return r.End()
}

func (d *jsonDocument) firstPass(r *jsonio.Reader, key string) error {
	if d.seen[key] {
		return r.Errorf("the field is given twice")
	}
	d.seen[key] = true
	switch key {
	case "graphs":
		if len(d.seen) == len(documentFields) {
			return d.graphs(r)
		}
		return r.Skip()
	case "groups":
		return d.eachElement(r, key, d.group)
	case "format", "version", "document":
		v, err := d.tree.Read(r, "."+key)
		if err != nil {
			return err
		}
		d.header(key, v)
		return d.tree.Err()
	}
	return r.Errorf("unknown field %.80q: expected one of %s", key, strings.Join(documentFields, ", "))
}

func (d *jsonDocument) header(key string, v jsonio.Value) {
	switch key {
	case "format":
		if v.Text() != "bgv" {
			v.Failf(`expected "bgv"`)
		}
	case "version":
		text := string(v.Raw())
		if v.Kind() != '0' {
			text = v.Text()
		}
		version, err := ParseVersion(text)
		v.Fail(err)
		d.outline.version = version
	case "document":
		fields := v.Fields(withTables("props")...)
		d.outline.props = newJSONReader(fields).props(fields.Get("props"))
	}
}

func (d *jsonDocument) eachElement(r *jsonio.Reader, key string, element func(jsonio.Value) error) error {
	n := 0
	return r.Elements(func() error {
		v, err := d.tree.Read(r, fmt.Sprintf(".%s[%d]", key, n))
		n++
		if err != nil {
			return err
		}
		return element(v)
	})
}

func (d *jsonDocument) group(v jsonio.Value) error {
	f := v.Fields(withTables("name", "short_name", "parent", "at", "method", "bci", "props")...)
	r := newJSONReader(f)
	g := &Group{Name: r.text(f.Get("name")), Method: r.method(f.Get("method")), BCI: int32(f.Get("bci").IntOr(32, -1)), Props: r.props(f.Get("props"))}
	g.ShortName = r.textOr(f.Get("short_name"), g.Name)
	parent := d.groupNumber(f.Get("parent"))
	for depth, outer := 1, parent; outer != NoGroup; outer = d.outline.groups[outer].parent {
		depth++
		if depth > maxGroupDepth {
			v.Failf("groups nest deeper than the limit of %d", maxGroupDepth)
		}
	}
	d.outline.groups = append(d.outline.groups, outlinedGroup{g, parent, int(f.Get("at").IntOr(32, unplaced))})
	return d.tree.Err()
}

func (d *jsonDocument) groupNumber(v jsonio.Value) int {
	if v.Null() {
		return NoGroup
	}
	n := int(v.Int(32))
	if n < 0 || n >= len(d.outline.groups) {
		v.Failf("there is no group %d before this in .groups", n)
		return NoGroup
	}
	return n
}

func (d *jsonDocument) graphs(r *jsonio.Reader) error {
	if !d.seen["groups"] { // IGV shows no graph outside a group
		d.outline.groups = []outlinedGroup{{&Group{Name: "Graphs", ShortName: "Graphs", BCI: -1}, NoGroup, unplaced}}
	}
	if d.override != (Version{}) {
		d.outline.version = d.override
	}
	d.assembler = newAssembler(d.w, &d.outline)
	group := min(len(d.outline.groups), 1) - 1
	return d.eachElement(r, "graphs", func(v jsonio.Value) error {
		f := v.Fields(withTables("title", "title_format", "title_args", "id", "group", "props", "nodes", "blocks")...)
		g := newJSONReader(f).graph(f, d.assembler.encoder.graphs)
		// A graph that names no group goes into the same group as the previous graph.
		if named := f.Get("group"); named.Kind() != 0 && d.seen["groups"] {
			group = d.groupNumber(named)
		}
		if v.Failed() {
			return d.tree.Err()
		}
		d.assembler.graph(g, group)
		return d.assembler.encoder.err
	})
}

// IsJSON reports whether r holds a JSON object with "format": "bgv".
func IsJSON(input io.Reader) bool {
	r := jsonio.NewLenientReader(input)
	found := errors.New("found")
	return errors.Is(r.Members(func(key string) error {
		if key != "format" || r.Peek() != '"' {
			return r.Skip()
		}
		t, err := r.Next()
		if err == nil && string(jsonio.Unquote(t.Raw)) == "bgv" {
			return found
		}
		return err
	}), found)
}
