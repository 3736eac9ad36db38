// Package check finds what would make XGBoost crash on a model, reject it or
// misread it, and fills in what follows from an edit. docs/model-edits.md has
// the rules. A model is read once, and only a few trees are held at a time.
package check

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"bgvfs/codec/ubjson"
	"bgvfs/internal/guard"
	"bgvfs/internal/plain"
)

const (
	maxFaults     = 10
	faultsInError = 3
	maxQuoted     = 60
)

var identifier = regexp.MustCompile(`^[A-Za-z_]\w{0,59}$`)

// Faults are those of one model. They are an error if there are any.
type Faults struct {
	First []string // each a jq path and a cause
	More  int      // how many others were found
}

func (f *Faults) Error() string {
	shown := min(len(f.First), faultsInError)
	text := "XGBoost would fail on this model, or misread it: " + strings.Join(f.First[:shown], "; ")
	if more := f.More + len(f.First) - shown; more > 0 {
		text += fmt.Sprintf("; and %d more", more)
	}
	return text
}

type mode int

const (
	asItIs    mode = iota
	mirrored       // JSON, which has no wire types to check
	repairing      // what ubjson encoded from JSON
)

type checker struct {
	cursor *ubjson.Cursor
	mode   mode
	faults Faults

	scratch   []float64   // for reading numbers
	unchecked chan *value // trees that have been read

	trees   map[*value][]tree // by their array
	foreign *value            // the first that is not in XGBoost's dialect
	splices []splice
	notes   notes

	version           release
	features, outputs int // or 0, after a fault
}

// UBJSON checks the document at a cursor. It returns nil for a sound model,
// and for what is not a model. The error is one of reading.
func UBJSON(cursor *ubjson.Cursor) (*Faults, error) {
	return (&checker{cursor: cursor, mode: asItIs}).run()
}

// JSON is [UBJSON] for what [ubjson.MirrorJSON] wrote.
func JSON(cursor *ubjson.Cursor) (*Faults, error) {
	return (&checker{cursor: cursor, mode: mirrored}).run()
}

func (c *checker) run() (*Faults, error) {
	t, err := c.cursor.Next()
	if err != nil || t.Marker != '{' {
		return nil, err
	}
	root := &value{}
	if err := c.readAndCheckTrees(t, root); err != nil {
		return nil, err
	}
	if !isModel(root) {
		root = root.get("Model") // of a pickled booster
	}
	if !isModel(root) {
		return nil, nil
	}
	if c.foreign != nil && c.mode != mirrored {
		c.fault(c.foreign.path(), "XGBoost reads only lengths of type L, and no counted objects: convert the model to JSON and back")
	}
	c.model(root)
	if len(c.faults.First) == 0 {
		return nil, nil
	}
	return &c.faults, nil
}

// readAndCheckTrees checks each tree while the next is read. Until it returns,
// the trees, faults, splices and notes belong to the goroutine that checks.
func (c *checker) readAndCheckTrees(t *ubjson.Token, root *value) (err error) {
	const treesAhead = 4
	c.trees = map[*value][]tree{}
	c.unchecked = make(chan *value, treesAhead)
	checked := make(chan error)
	go func() {
		err := guard.Run(func() error {
			for v := range c.unchecked {
				c.trees[v.parent] = append(c.trees[v.parent], c.tree(v))
			}
			return nil
		})
		for range c.unchecked { //nolint:revive // after a panic, the reader must not wait
		}
		checked <- err
	}()
	defer func() {
		close(c.unchecked)
		err = cmp.Or(err, <-checked)
	}()
	return c.read(t, root)
}

func isModel(root *value) bool {
	booster := root.get("learner").get("gradient_booster")
	if booster == nil || booster.marker != '{' {
		return false
	}
	for key := range booster.members {
		if strings.HasSuffix(key, "_train_param") { // what save_config writes
			return booster.get("model") != nil
		}
	}
	return true
}

func (c *checker) fault(path, format string, args ...any) {
	if len(c.faults.First) == maxFaults {
		c.faults.More++
		return
	}
	if path == "" {
		path = "."
	}
	c.faults.First = append(c.faults.First, path+": "+fmt.Sprintf(format, args...))
}

func quote(text string) string { return strconv.Quote(plain.Cut(text, maxQuoted)) }
