package bgvedit

import (
	"slices"
	"strings"

	"bgvfs/internal/edit"
	"bgvfs/internal/text/plain"
)

// This file merges the paths of edits into a tree, and says afterwards which edit could not
// be made. The pass over the dump marks each target that it finds with its role.

// role is what a path turned out to name.
type role int

const (
	notFound role = iota
	groupOrGraph
	property
	otherDirectory // a node, a props or nodes directory, or the dump itself
)

// target is a path that an edit names or leads through.
type target struct {
	edits    []edit.Edit // those of exactly this path, in order
	children map[string]*target
	names    []string // of the children, in the order of the edits
	role     role
	written  bool // whether the group or graph is in the output
}

// child returns the target of a name in the directory t, or nil. t may be nil.
func (t *target) child(name string) *target {
	if t == nil {
		return nil
	}
	return t.children[name]
}

// directory is child for a directory that is known to exist.
func (t *target) directory(name string) *target {
	child := t.child(name)
	if child != nil {
		child.role = otherDirectory
	}
	return child
}

func (t *target) has(verb edit.Verb) bool {
	return slices.ContainsFunc(t.edits, func(e edit.Edit) bool { return e.Verb == verb })
}

// plan holds all edits of a dump.
type plan struct {
	edits []edit.Edit
	root  *target
	keeps bool // whether any edit is a keep
}

func newPlan(edits []edit.Edit) (*plan, error) {
	p := &plan{edits: edits, root: &target{role: otherDirectory}}
	for _, e := range edits {
		if len(e.Path) == 0 {
			return nil, e.Errorf("the path names the whole dump: name a group, a graph or a property in it")
		}
		t := p.root
		for _, name := range e.Path {
			if t.children == nil {
				t.children = map[string]*target{}
			}
			if t.children[name] == nil {
				t.children[name] = &target{}
				t.names = append(t.names, name)
			}
			t = t.children[name]
		}
		t.edits = append(t.edits, e)
		p.keeps = p.keeps || e.Verb == edit.Keep
	}
	return p, nil
}

// allowed says what each verb may name.
var allowed = map[edit.Verb]struct {
	roles []role
	words string
}{
	edit.Set:  {[]role{property}, "a file in a props directory"},
	edit.Drop: {[]role{property, groupOrGraph}, "a property, a graph or a group"},
	edit.Keep: {[]role{groupOrGraph}, "a graph or a group"},
}

// unmet returns the error of the first edit that the pass did not make, or nil. damage is
// the fault that the pass met, if any.
func (p *plan) unmet(damage error) error {
	for _, e := range p.edits {
		t := p.root
		for _, name := range e.Path {
			t = t.children[name]
		}
		path := plain.Cut(strings.Join(e.Path, "/"), 500)
		rule := allowed[e.Verb]
		switch {
		case t.role == notFound && damage != nil:
			// The damage is quoted and not wrapped, as a wrapped one means that the output is of use.
			return e.Errorf("%s is not %s in what can be read of the dump: %s", path, rule.words, damage.Error())
		case !slices.Contains(rule.roles, t.role):
			return e.Errorf("%s takes %s, and the dump has none at %s", e.Verb, rule.words, path)
		case e.Verb == edit.Keep && !t.written:
			return e.Errorf("%s cannot be kept: it is dropped by another edit, or is left with no graph", path)
		}
	}
	return nil
}
