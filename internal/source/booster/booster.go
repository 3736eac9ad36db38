// Package booster finds an XGBoost model in the bytes that Python or R keeps for a booster.
//
// Those bytes are the booster's state: an object with the keys Config and Model, where the
// value of Model is what save_model would write. The packages that walk a language's file
// offer each run of bytes to [Offer], which passes the model in it to a [Visitor]. They add
// to its [Saved] what they learn of the objects around it.
package booster

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"bgvfs/codec/ubjson"
)

// A Visitor is given each model as save_model would write it. It need not read to the end.
// saved is complete only when the walk has ended.
type Visitor func(model io.Reader, saved *Saved) error

// A layout says how a booster's bytes start, and what precedes the model in them.
type layout struct {
	start    string
	modelKey string // empty if the bytes are the model itself
	isJSON   bool
}

// A state is UBJSON, or JSON in older releases of XGBoost. A model with no state around it
// is what save_raw returns.
var layouts = []layout{
	{"{L\x00\x00\x00\x00\x00\x00\x00\x06Config{", "L\x00\x00\x00\x00\x00\x00\x00\x05Model", false},
	{`{"Config":{"learner":`, `},"Model":`, true},
	{"{L\x00\x00\x00\x00\x00\x00\x00\x07learner{L\x00\x00\x00\x00\x00\x00\x00\x0aattributes", "", false},
	{`{"learner":{"attributes":`, "", true},
}

// window is how far the model's key is searched for. It is larger than any Config.
const window = 1 << 20

// Starts reports whether head starts a booster's bytes.
func Starts(head []byte) bool {
	return slices.ContainsFunc(layouts, func(l layout) bool { return bytes.HasPrefix(head, []byte(l.start)) })
}

// Offer calls visit if content holds a booster, and otherwise consumes nothing. A model with
// no state around it counts only if bare is set.
func Offer(content *bufio.Reader, bare bool, visit Visitor) error {
	for _, l := range layouts {
		head, _ := content.Peek(len(l.start)) // the caller meets any error when it skips the content
		switch {
		case string(head) != l.start:
		case l.modelKey != "":
			return visitState(content, l, visit)
		case bare:
			return visit(content, &Saved{IsJSON: l.isJSON})
		}
	}
	return nil
}

// Exactly is like io.LimitReader, but its reader fails if the input ends early.
func Exactly(r io.Reader, size int64) io.Reader { return &exactly{r, size} }

type exactly struct {
	r    io.Reader
	left int64
}

func (e *exactly) Read(p []byte) (int, error) {
	if e.left == 0 {
		return 0, io.EOF
	}
	n, err := e.r.Read(p[:min(int64(len(p)), e.left)])
	e.left -= int64(n)
	if errors.Is(err, io.EOF) && e.left > 0 {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

// visitState reads the Config of a state, and visits its Model.
func visitState(state io.Reader, l layout, visit Visitor) error {
	buffered := bufio.NewReaderSize(state, window)
	ahead, err := buffered.Peek(window)
	at := bytes.Index(ahead, []byte(l.modelKey))
	if at < 0 && errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("the file ends before its booster's model starts: %w", err)
	}
	if at < 0 {
		return errors.New("its booster has settings, but no model")
	}
	config := ahead[strings.LastIndexByte(l.start, '{'):at]
	if l.isJSON { // The search for the model's key includes the brace that ends the Config.
		var mirrored bytes.Buffer
		_ = ubjson.MirrorJSON(&mirrored, strings.NewReader(string(config)+"}")) // ReadConfig meets any damage again.
		config = mirrored.Bytes()
	}
	saved := &Saved{IsJSON: l.isJSON}
	if err := saved.ReadConfig(ubjson.NewCursor(bytes.NewReader(config))); err != nil {
		saved.Caveats = append(saved.Caveats, "the booster's Config is damaged: "+err.Error())
	}
	_, _ = buffered.Discard(at + len(l.modelKey))
	return visit(allButLast{buffered}, saved)
}

// allButLast reads all but the last byte, which is the brace that closes the state.
type allButLast struct{ r *bufio.Reader }

func (a allButLast) Read(p []byte) (int, error) {
	if ahead, err := a.r.Peek(2); len(ahead) < 2 {
		return 0, err
	}
	return a.r.Read(p[:min(len(p), a.r.Buffered()-1)])
}
