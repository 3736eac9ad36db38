package docdiff

import "bgvfs/codec/ubjson"

// stream is a cursor with the token that it is at.
type stream struct {
	cursor *ubjson.Cursor
	token  *ubjson.Token
}

// advance moves on, unless the array has ended.
func (s *stream) advance() (err error) {
	if s.token == nil || !s.token.Closes() {
		s.token, err = s.cursor.Next()
	}
	return err
}

func advanceBoth(a, b *stream) error {
	if err := a.advance(); err != nil {
		return err
	}
	return b.advance()
}

// flat compares two values of which at least one has no containers inside, or which
// differ in kind. It streams them, because an array of scalars may be of any length.
func (w *walk) flat(at position, cursorA, cursorB *ubjson.Cursor) error {
	a := &stream{cursor: cursorA}
	b := &stream{cursor: cursorB}
	if err := advanceBoth(a, b); err != nil {
		return err
	}
	if a.token.Marker != '[' || b.token.Marker != '[' {
		if equal(a.token, b.token, at.treatment) {
			return nil
		}
		return w.unequal(at, a, b)
	}
	for i := 0; ; i++ {
		i += cursorA.SkipSame(cursorB)
		if err := advanceBoth(a, b); err != nil {
			return err
		}
		if a.token.Closes() && b.token.Closes() {
			return nil
		}
		if equal(a.token, b.token, at.treatment) {
			continue
		}
		if err := w.unequal(w.element(at, i), a, b); err != nil {
			return err
		}
	}
}

func (w *walk) unequal(at position, a, b *stream) error {
	if isString(a.token) && isString(b.token) {
		before, after := contrast(a.token.Text, b.token.Text)
		return w.report(at, before, after)
	}
	before, err := a.takeValue()
	if err != nil {
		return err
	}
	after, err := b.takeValue()
	if err != nil {
		return err
	}
	return w.report(at, before, after)
}
