package ubjson

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"bgvfs/codec"
	"bgvfs/codec/internal/pack"
	"bgvfs/internal/ubjtype"
)

// This file is the scan. UBJSON does not give the size of a container in bytes, so
// listing its members means reading all of it. The scan therefore stores a table of
// members for each large container. A small container is scanned again when it is
// listed. A scalar or an array of scalars is a leaf, and needs no table.
//
// A table starts with the number of scalars at the start of an array, which are not
// listed, because the scan cannot know yet that the array is not a leaf. Each further
// member has its distance in bytes from the previous listed member, its key, its marker
// and flags. A run of identical members takes one row.

// Summary is what a scan found. Store it whole: [NewDocument] needs it.
type Summary struct {
	TopLevel int  // values; if not 1, the root is an array of them
	Entries  int  // containers, arrays of scalars, and other scalars
	XGBoost  bool // it is a model or a pickled booster
	Damage   *codec.Damage
	End      int64 // the offset after the last whole token
}

// largeContainer is the size in bytes from which a container's table is stored.
const largeContainer = 32 << 10

// A key is part of the path of every value beneath it, so a small file with a long key
// could have enormous listings. The lengths of all paths may total pathFloor plus
// pathRatio times the bytes read.
const (
	pathFloor = 64 << 20
	pathRatio = 256
)

func tableKey(v Value) string { return string(v.marker) + strconv.FormatInt(v.offset, 10) }

// scanner lists the members of containers.
type scanner struct {
	*Cursor
	// onTable is called with the table of each container that is not a leaf, innermost
	// first.
	onTable   func(container Value, size int64, table []byte) error
	tables    pack.Writer // of the open containers, outermost first
	path      []string    // the outermost keys, by which an XGBoost model is recognized
	hasModel  bool        // the booster has a "model", so the file is not just a configuration
	pathBytes int64
	summary   Summary
	listErr   error
}

// Scan reads uncompressed UBJSON to its end, or to the first damage, and puts into sink
// what a [Document] needs. With a nil sink it only checks the file. It fails if not
// even the start of a value can be read, or if the file is in a related format such as
// BJData.
func Scan(r io.Reader, sink codec.Sink) (Summary, error) {
	buffered := bufio.NewReaderSize(r, headSize)
	head, _ := buffered.Peek(headSize) // an error comes again after these bytes
	head = bytes.Clone(head)
	if isLegacyXGBoost(head) {
		return Summary{}, errLegacyXGBoost
	}
	s := scanner{Cursor: &Cursor{in: streamInput(buffered), first: Value{marker: topLevel}, end: noEnd}}
	s.onTable = func(container Value, size int64, table []byte) error {
		if size < largeContainer || sink == nil {
			return nil
		}
		return sink.Put(tableKey(container), table)
	}
	root := Value{marker: topLevel}
	_, err := s.Next()
	if err == nil {
		s.summary.TopLevel, _, err = s.container(root, 0)
	}
	if err != nil && s.listErr == nil {
		if refusal := refuseRelative(head, codec.NewDamage(s.in.offset, "", err)); refusal != nil {
			return Summary{}, refusal
		}
	}
	switch {
	case s.listErr != nil:
		return Summary{}, s.listErr
	case err != nil && s.summary.TopLevel == 0:
		return Summary{}, errors.New("not UBJSON: " + codec.NewDamage(s.in.offset, "", err).Error())
	case err != nil:
		s.summary.Damage = codec.NewDamage(s.in.offset, "", err)
	case s.summary.TopLevel == 0:
		return Summary{}, errors.New("not UBJSON: it is empty")
	}
	s.summary.XGBoost = s.summary.XGBoost && s.summary.TopLevel == 1
	return s.summary, nil
}

// container reads the members of a container that was just opened, as far as they are
// whole, and builds its table. scalars reports whether it is an array of scalars.
func (s *scanner) container(v Value, pathLength int) (members int, scalars bool, err error) {
	if f := &s.open[len(s.open)-1]; f.closer == ']' && (ubjtype.Width(f.element) > 0 || ubjtype.IsEmpty(f.element)) {
		return 0, true, s.skipElements(f)
	}
	mark := len(s.tables)
	previous := v.offset
	scalars = v.marker != '{'
	if !scalars {
		s.tables.Int(0)
	}
	for err == nil {
		before := s.scanMark()
		var t *Token
		if t, err = s.Next(); err != nil {
			break
		}
		s.summary.End = s.in.offset
		if t.Closes() {
			break
		}
		if scalars && t.Opens() {
			scalars = false
			before.window = nil // no run may start here, or the leading scalars would be counted for each copy
			s.tables.Int(members)
			s.summary.Entries += members
			s.pathBytes += int64(members * pathLength)
		}
		members++
		if !scalars {
			offset := t.offset
			err = s.member(t, int(offset-previous), pathLength)
			previous = offset
		}
		if err == nil {
			count, size := s.skipCopies(before)
			members += count
			if count > 0 && !scalars {
				s.listCopies(count, size)
				previous += int64(count * size)
			}
		}
		if scalars {
			members += s.skipLeading()
		}
	}
	if !scalars && s.listErr == nil {
		s.listErr = s.onTable(v, s.summary.End-v.offset, s.tables[mark:])
	}
	s.tables = s.tables[:mark]
	if err == nil {
		err = s.listErr
	}
	return members, scalars, err
}

const (
	flagScalars  = 1
	flagUnsigned = 2
)

func (s *scanner) member(t *Token, distance, pathLength int) (err error) {
	s.summary.Entries++
	s.tables.Int(distance)
	s.tables.Int(len(t.Key))
	s.tables = append(s.tables, t.Key...)
	s.tables = append(s.tables, t.Marker, 0)
	pathLength += len(t.Key) + 2
	s.pathBytes += int64(pathLength)
	if s.pathBytes > pathFloor+pathRatio*s.in.offset {
		return fmt.Errorf("the paths of its values add up to more than the limit of %d MiB plus %d times its size", pathFloor>>20, pathRatio)
	}
	if !t.Opens() {
		return nil
	}
	flags := len(s.tables) - 1
	if s.open[len(s.open)-1].unsigned {
		s.tables[flags] |= flagUnsigned
	}
	if depth := len(s.open) - 2; depth >= 1 && depth <= 4 {
		s.path = append(s.path[:min(depth-1, len(s.path))], string(t.Key))
		if t.Marker == '{' && isBoosterPath(s.path) {
			s.summary.XGBoost, s.xgboost = true, true
		}
		if last := len(s.path) - 1; isBoosterPath(s.path[:last]) && (s.path[last] == "model" || isConfigKey(s.path[last])) {
			s.hasModel = s.hasModel || s.path[last] == "model"
			s.summary.XGBoost = s.hasModel
		}
	}
	_, scalars, err := s.container(Value{marker: t.Marker, offset: t.offset}, pathLength)
	if scalars {
		s.tables[flags] |= flagScalars
	}
	return err
}

func (s *scanner) skipElements(f *frame) error {
	start, width := s.in.offset, int64(ubjtype.Width(f.element))
	err := s.in.skip(min(f.left*width, max(s.end-start, 0)))
	s.summary.End = s.in.offset - (s.in.offset-start)%max(width, 1)
	s.open = s.open[:len(s.open)-1]
	return err
}

// isBoosterPath reports whether keys lead to the booster of an XGBoost model, either in
// a saved model or under "Model" in a pickled booster.
func isBoosterPath(keys []string) bool {
	if len(keys) == 3 && keys[0] == "Model" {
		keys = keys[1:]
	}
	return len(keys) == 2 && keys[0] == "learner" && keys[1] == "gradient_booster"
}

// isConfigKey reports whether a booster's key is typical of the output of XGBoost's
// save_config, which has the same outer keys as a model but holds none.
func isConfigKey(key string) bool { return strings.HasSuffix(key, "_train_param") }

var errLegacyXGBoost = errors.New(`this is XGBoost's legacy binary format, not UBJSON: re-save it with XGBoost 1.6 to 3.0, ` +
	`as xgboost.Booster(model_file=OLD).save_model("new.ubj")`)

// The legacy format has 136 bytes of parameters and then the objective's name,
// after its length.
const (
	legacyParamsSize = 136
	legacyHeadSize   = legacyParamsSize + 8 + 16
)

func isLegacyXGBoost(head []byte) bool {
	if bytes.HasPrefix(head, []byte("binf")) || bytes.HasPrefix(head, []byte("CONFIG-offset:")) {
		return true
	}
	if len(head) < legacyHeadSize {
		return false
	}
	length := binary.LittleEndian.Uint64(head[legacyParamsSize:])
	family, _, _ := bytes.Cut(head[legacyParamsSize+8:], []byte(":"))
	known := map[string]bool{"reg": true, "binary": true, "multi": true, "rank": true, "count": true, "survival": true}
	return length < 64 && known[string(family)]
}

// A small compressed file can expand to hundreds of millions of members, most of which
// are then copies of their neighbours. After reading a member, the scan compares the
// bytes that follow with that member's bytes. It skips a run of copies in one step,
// multiplies its counts accordingly, and adds one row to the table for the whole run.

// maxCopied is the size of the largest member whose copies are skipped. It is far below
// largeContainer, so no skipped copy needs a table of its own.
const maxCopied = 512

// copiesMarker is the marker of a table row that stands for copies of the previous
// member. The row's distance is the size of one copy, and the number of copies replaces
// the flags.
const copiesMarker = 0

// scanMark is the position and the counts of a scan before it read a member.
type scanMark struct {
	mark
	pathBytes, empties int64
	entries            int
}

func (s *scanner) scanMark() scanMark {
	return scanMark{s.mark(), s.pathBytes, s.empties, s.summary.Entries}
}

// skipLeading skips scalars at the start of an array, and returns their number.
func (s *scanner) skipLeading() int {
	count := s.skipScalars()
	s.summary.End = s.in.offset
	return count
}

// skipCopies skips the copies of the member that was just read, and returns their
// number and the size of each. It skips none if the member has elements that take no
// bytes, or if the copies would exceed the limit on the lengths of paths.
func (s *scanner) skipCopies(before scanMark) (count, size int) {
	if s.empties != before.empties {
		return 0, 0
	}
	count, size = s.copiesSince(before.mark, pageSize)
	pathBytes := s.pathBytes + int64(count)*(s.pathBytes-before.pathBytes)
	if count == 0 || pathBytes > pathFloor+pathRatio*s.in.offset {
		return 0, 0
	}
	s.pass(count, count*size)
	s.pathBytes = pathBytes
	s.summary.Entries += count * (s.summary.Entries - before.entries)
	s.summary.End = s.in.offset
	return count, size
}

func (s *scanner) listCopies(count, size int) {
	s.tables.Int(size)
	s.tables.Int(0) // no key
	s.tables.Int(copiesMarker)
	s.tables.Int(count)
}

// appendCopies adds count copies of the last member. Each copy starts size bytes after
// the previous member.
func (m *Members) appendCopies(count, size int) {
	last := m.Values[len(m.Values)-1]
	for range count {
		last.offset += int64(size)
		m.Values = append(m.Values, last)
		if m.Keys != nil {
			m.Keys = append(m.Keys, m.Keys[len(m.Keys)-1])
		}
	}
}
