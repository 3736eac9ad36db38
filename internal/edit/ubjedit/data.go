package ubjedit

import (
	"errors"
	"fmt"
	"path"
	"strings"

	"bgvfs/internal/edit"
	"bgvfs/internal/outline"
	"bgvfs/internal/text/names"
	"bgvfs/internal/ubjtype"
)

// This file records the edits below data/. A path may go one step further than the mount
// does, to an element of an array that is shown as a file.

func isData(e edit.Edit) bool { return len(e.Path) > 0 && e.Path[0] == "data" }

// wanted is the tree of the names that edits use.
type wanted struct {
	below map[string]*wanted
	isSet bool           // a set ends here, and so may replace all elements of an array
	found *outline.Value // the member with this name, if the document has it or an edit has added it
}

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

func editData(root *outline.Value, want *wanted, e edit.Edit, isModel bool) error {
	if e.Verb == edit.Keep {
		return errors.New("keep takes only a model's trees, such as nodes/3: use drop below data/")
	}
	v := root
	for i := 1; i < len(e.Path); i++ {
		child := want.below[e.Path[i]].found
		if index, isNumber := names.Number(e.Path[i]); isNumber && v.Is('[') {
			child = v.At(index)
		}
		switch {
		case child != nil:
			v = child
			want = want.below[e.Path[i]]
		case e.Verb == edit.Set && i == len(e.Path)-1 && ubjtype.IsContainer(v.Marker):
			return add(v, want, e.Path[i], e.Value, isModel)
		default:
			return fmt.Errorf("there is no %s", path.Join(e.Path[:i+1]...))
		}
	}
	switch {
	case e.Verb == edit.Drop && v == root:
		return errors.New("data is the whole document: drop a member of it")
	case e.Verb == edit.Drop:
		v.Drop()
		return nil
	case v.Marker == '{' || v.Holds(outline.Containers):
		return fmt.Errorf("%s is a directory: set a file in it", path.Join(e.Path...))
	case v.Marker == '[':
		isText := ubjtype.IsString(v.Element) || ubjtype.IsString(v.LastMarker)
		return v.SetAll(splitList(e.Value, isText))
	}
	return v.Set(e.Value)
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

// add appends a scalar with a file name to a container.
func add(container *outline.Value, want *wanted, name, text string, isModel bool) error {
	if container.Is('[') {
		if i, isNumber := names.Number(name); !isNumber || i != container.NextIndex() {
			return fmt.Errorf("the array has no element %s: a new element must be number %d", name, container.NextIndex())
		}
		_, err := container.Append("", 0, text)
		return err
	}
	key := names.KeyOf(name)
	shownAs := names.Key(key)
	if want.below[shownAs].found != nil {
		return fmt.Errorf("that key is there already, as %s", shownAs)
	}
	var marker byte
	if isModel { // XGBoost takes its parameters and attributes only as strings.
		marker = 'S'
	}
	member, err := container.Append(key, marker, text)
	want.below[name].found = member
	want.below[shownAs].found = member
	return err
}
