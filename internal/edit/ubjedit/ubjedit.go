// Package ubjedit applies edits to a UBJSON document or an XGBoost model while it copies it.
//
// A first reading makes an outline, which holds the byte ranges of the values that the edits
// name and of their ancestors. The edits are recorded in that outline. A second reading copies
// the file and replaces only the ranges that changed, so every other byte stays as it was.
// The nodes of a model's tree are edited during the copy, with one tree in memory at a time.
package ubjedit

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"path"
	"strconv"
	"strings"

	"bgvfs/codec"
	"bgvfs/codec/ubjson"
	"bgvfs/internal/edit"
	"bgvfs/internal/outline"
	"bgvfs/internal/text/names"
	"bgvfs/internal/ubjtype"
	"bgvfs/internal/xgboost"
	"bgvfs/internal/xgboost/layout"
)

// modelLengths is the type of a new length in a model. XGBoost reads no other.
const modelLengths = 'L'

// Apply writes the document with the edits made. After an error the output is of no use, and
// the error is an [*edit.Error] if an edit is its cause. Apply does not check a model: an edit
// below data/ can make one that XGBoost would refuse. It refuses to remove part of a round, unless
// isUnchecked is set.
func Apply(w io.Writer, open codec.Opener, edits []edit.Edit, isUnchecked bool) error {
	summary, err := scan(open)
	if err != nil {
		return err
	}
	source, err := open()
	if err != nil {
		return err
	}
	want := wantedBy(edits)
	root, err := readOutline(source, summary, want)
	if err != nil {
		return err
	}
	if err := record(root, want, summary.XGBoost, isUnchecked, edits); err != nil {
		return err
	}
	if summary.TopLevel > 1 && root.NewLength() == 0 {
		return errors.New("the edits drop every document of the file")
	}
	if source, err = open(); err != nil {
		return err
	}
	if summary.XGBoost {
		return outline.Write(w, source, root, modelLengths)
	}
	return outline.Write(w, source, root, 'i')
}

func scan(open codec.Opener) (ubjson.Summary, error) {
	source, err := open()
	if err != nil {
		return ubjson.Summary{}, err
	}
	summary, err := ubjson.Scan(source, nil)
	if err == nil && summary.Damage != nil {
		// The Damage is not wrapped, because a caller would take it to mean that the whole part was written.
		err = fmt.Errorf("a damaged file cannot be edited (%s): convert it to ubj first, which keeps what is whole", summary.Damage.Error())
	}
	return summary, err
}

// record notes each edit in the outline.
func record(root *outline.Value, want *wanted, isModel, isUnchecked bool, edits []edit.Edit) error {
	var m *model
	if isModel {
		m = newModel(root)
	}
	for _, e := range edits {
		var err error
		switch {
		case isData(e):
			err = editData(root, want, e, isModel)
		case isModel:
			err = m.edit(e)
		default:
			err = errors.New("only what is below data/ can be edited in a document")
		}
		if err != nil {
			return e.Errorf("%w", err)
		}
	}
	if isModel {
		return m.removeTrees(isUnchecked)
	}
	return nil
}

// outliner reads an outline. It follows the wanted names down from the root and skips all else, so
// the outline grows with the edits and not with the file. In a model it also takes all that is
// outside the trees, and each tree's id.
type outliner struct {
	*outline.Reader
	isModel bool
}

// readOutline returns the document's root. Several top-level values are read as an array,
// as the mount shows them.
func readOutline(source io.Reader, summary ubjson.Summary, want *wanted) (*outline.Value, error) {
	if summary.TopLevel > 1 {
		source = io.MultiReader(bytes.NewReader(layout.AppendLength([]byte("[#"), summary.TopLevel)), source)
	}
	reader, root := outline.NewReader(ubjson.NewCursor(source))
	levels := 0
	if summary.XGBoost {
		levels = math.MaxInt
	}
	outliner{reader, summary.XGBoost}.read(root, want, levels)
	if summary.TopLevel > 1 { // The array's header is not in the file.
		root.Lead, root.Payload = root.Body, root.Body
	}
	return root, reader.Err
}

// read takes the wanted members of a value, and all members down to a number of levels.
func (o outliner) read(v *outline.Value, want *wanted, levels int) {
	if o.isModel && v.Key == "trees" {
		levels = min(levels, 1)
	}
	var detail outline.Detail
	if levels > 0 && v.Key != "weights" { // No edit reads a linear model's weights.
		detail = xgboost.DetailOf(v)
	}
	if v.IsPacked() {
		o.Read(v, detail, nil)
		return
	}
	// If the type of a typed container changes, each member must be written again.
	takeAll := levels > 0 || v.Element != 0 || v.Is('[') && want != nil && want.isSet
	var taken names.Set
	o.Read(v, detail|outline.Spans, func(member *outline.Value) bool {
		var below *wanted
		switch {
		case want == nil || want.below == nil:
		case v.Is('['):
			var digits [20]byte // An array can have millions of elements, and this lookup allocates nothing.
			below = want.below[string(strconv.AppendInt(digits[:0], int64(member.Index), 10))]
		default:
			below = want.below[taken.Claim(names.Key(member.Key))]
		}
		if below != nil {
			below.found = member
		}
		isTaken := takeAll || below != nil || o.isModel && member.Key == "id"
		if isTaken {
			o.read(member, below, levels-1)
		}
		return isTaken
	})
}

// This part records the edits below data/. A path may go one step further than the mount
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
