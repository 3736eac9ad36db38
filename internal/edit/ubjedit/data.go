package ubjedit

import (
	"errors"
	"fmt"
	"path"
	"strings"

	"bgvfs/internal/edit"
	"bgvfs/internal/text/names"
)

// This file records the edits below data/. A path may go one step further than the mount
// does, to an element of an array that is shown as a file.

func isData(e edit.Edit) bool { return len(e.Path) > 0 && e.Path[0] == "data" }

func wantedBy(edits []edit.Edit) *wanted {
	root := &wanted{}
	for _, e := range edits {
		if !isData(e) {
			continue
		}
		at := root
		for _, name := range e.Path[1:] {
			if at.below == nil {
				at.below = map[string]*wanted{}
			}
			// The user may have typed a key that exists without the escapes that its name has.
			at.need(names.Key(names.KeyOf(name)))
			at = at.need(name)
		}
		at.isSet = at.isSet || e.Verb == edit.Set
	}
	return root
}

func (w *wanted) need(name string) *wanted {
	if w.below[name] == nil {
		w.below[name] = &wanted{}
	}
	return w.below[name]
}

// child returns the member with a file name, or nil.
func (v *value) child(name string) *value {
	if i, isNumber := names.Number(name); isNumber && v.marker == '[' {
		return v.at(i)
	}
	return v.get(name)
}

func editData(root *value, e edit.Edit, isModel bool) error {
	if e.Verb == edit.Keep {
		return errors.New("keep takes only a model's trees, such as nodes/3: use drop below data/")
	}
	v := root
	for i := 1; i < len(e.Path); i++ {
		child := v.child(e.Path[i])
		switch {
		case child != nil:
			v = child
		case e.Verb == edit.Set && i == len(e.Path)-1 && v.isContainer():
			return v.addNamed(e.Path[i], e.Value, isModel)
		default:
			return fmt.Errorf("there is no %s", path.Join(e.Path[:i+1]...))
		}
	}
	switch {
	case e.Verb == edit.Drop && v == root:
		return errors.New("data is the whole document: drop a member of it")
	case e.Verb == edit.Drop:
		v.dropped = true
		return nil
	case v.marker == '{' || v.hasBranches:
		return fmt.Errorf("%s is a directory: set a file in it", path.Join(e.Path...))
	case v.marker == '[':
		isText := isTextual(v.element) || isTextual(v.lastMarker)
		return v.setAll(splitList(e.Value, isText))
	}
	return v.set(e.Value)
}

// splitList splits the content of a file that has a value on each line. Values that are not
// text may also be separated by commas, so that they fit on a line of an edits file.
func splitList(content string, isText bool) []string {
	if content == "" {
		return nil
	}
	if !isText {
		content = strings.ReplaceAll(content, ",", "\n")
	}
	return strings.Split(content, "\n")
}

// set replaces a scalar, and keeps its type.
func (v *value) set(text string) (err error) {
	v.dropped = false
	v.replacement, err = parseScalar(v.marker, text)
	return err
}

// setAll gives an array of scalars new elements, of which there may be more or fewer.
func (v *value) setAll(texts []string) (err error) {
	v.dropped = false
	v.added = nil
	for i := 0; i < max(v.length, len(texts)) && err == nil; i++ {
		switch {
		case i >= len(texts):
			v.at(i).dropped = true
		case i < v.length:
			err = v.at(i).set(texts[i])
		default:
			err = v.add(&value{}, texts[i])
		}
	}
	return err
}

func (v *value) addNamed(name, text string, isModel bool) error {
	if v.marker == '[' {
		next := v.length + len(v.added)
		if i, isNumber := names.Number(name); !isNumber || i != next {
			return fmt.Errorf("the array has no element %s: a new element must be number %d", name, next)
		}
		return v.add(&value{}, text)
	}
	member := &value{key: names.KeyOf(name)}
	shownAs := names.Key(member.key)
	if v.named[shownAs] != nil {
		return fmt.Errorf("that key is there already, as %s", shownAs)
	}
	if isModel { // XGBoost takes its parameters and attributes only as strings.
		member.marker = 'S'
	}
	v.named[name] = member
	v.named[shownAs] = member
	return v.add(member, text)
}

// add appends a scalar to a container. It gets the container's type, or in an array of scalars
// the type of the last element.
func (v *value) add(member *value, text string) error {
	switch {
	case v.element == 'N' || v.element == '[' || v.element == '{':
		return fmt.Errorf("the container holds only members of type %c", v.element)
	case v.element != 0:
		member.marker = v.element
	case v.marker == '[' && !v.hasBranches:
		member.marker = v.lastMarker
	}
	v.added = append(v.added, member)
	return member.set(text)
}
