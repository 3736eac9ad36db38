package xgboost

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// leafValuesInText is how many values of a vector leaf XGBoost's get_dump shows.
const leafValuesInText = 3

// Text returns tree n byte for byte as XGBoost's get_dump(with_stats=True) does,
// except that a split on a boolean feature is written with its threshold. For such a
// split get_dump calls the way of missing values "no", even if true goes that way. For a
// malformed tree the text says what is wrong, because a failed read of a mounted file
// could give only an errno.
func (m *Model) Text(n int) ([]byte, error) {
	t, err := m.tree(n)
	if IsMalformed(err) {
		return AppendFault(nil, err), nil
	}
	if err != nil {
		return nil, err
	}
	var out []byte
	var leaf []float32
	for _, at := range t.Order {
		if t.IsLeaf(at.ID) {
			out = appendID(out, at)
			leaf = t.appendLeaf(leaf[:0], at.ID)
			out = appendLeaf(append(out, "leaf="...), leaf)
		} else {
			out = m.appendSplit(out, t, at)
		}
		if t.hasStatistics() {
			out = appendPrecise(append(out, ",cover="...), t.cover(at.ID))
		}
		out = append(out, '\n')
	}
	return out, nil
}

func appendID(dst []byte, at Visit) []byte {
	for range at.Depth {
		dst = append(dst, '\t')
	}
	dst = appendInt(dst, at.ID)
	return append(dst, ':')
}

// appendInt appends a number in decimal. It writes up to four digits itself, because
// such numbers fill nodes.tsv and strconv is slower for them: see BenchmarkInt.
func appendInt(dst []byte, n int) []byte {
	switch u := uint(n); {
	case u < 10:
		return append(dst, digit(u))
	case u < 100:
		return append(dst, digit(u/10), digit(u))
	case u < 1000:
		return append(dst, digit(u/100), digit(u/10), digit(u))
	case u < 10000:
		return append(dst, digit(u/1000), digit(u/100), digit(u/10), digit(u))
	}
	return strconv.AppendInt(dst, int64(n), 10)
}

func digit(n uint) byte { return '0' + byte(n%10) }

func (m *Model) appendSplit(dst []byte, t *Tree, at Visit) []byte {
	s := m.split(t, at.ID)
	dst = appendID(dst, at)
	dst = m.appendName(append(dst, '['), t.Feature(at.ID))
	switch s.test {
	case isLess:
		dst = appendPrecise(append(dst, '<'), t.threshold(at.ID))
	case isLessWhole:
		dst = appendCeiling(append(dst, '<'), t.threshold(at.ID))
	case isAmong:
		dst = appendJoined(append(dst, ":{"...), t.Categories[at.ID], ",", appendInt)
		dst = append(dst, '}')
	}
	dst = appendInt(append(dst, "] yes="...), s.yes)
	dst = appendInt(append(dst, ",no="...), s.no)
	dst = appendInt(append(dst, ",missing="...), s.missing)
	if t.hasStatistics() {
		dst = appendPrecise(append(dst, ",gain="...), t.gain(at.ID))
	}
	return dst
}

func appendJoined[T any](dst []byte, values []T, separator string, appendOne func([]byte, T) []byte) []byte {
	for i, value := range values {
		if i > 0 {
			dst = append(dst, separator...)
		}
		dst = appendOne(dst, value)
	}
	return dst
}

func appendLeaf(dst []byte, values []float32) []byte {
	if len(values) == 1 {
		return appendPrecise(dst, values[0])
	}
	last := len(values) - 1
	dst = appendJoined(append(dst, '['), values[:min(last, leafValuesInText-1)], ", ", appendPrecise)
	if len(values) > leafValuesInText {
		dst = append(dst, ", ..."...)
	}
	dst = appendPrecise(append(dst, ", "...), values[last])
	return append(dst, ']')
}

// appendPrecise appends a float as C's printf does for %.9g.
func appendPrecise(dst []byte, f float32) []byte {
	switch {
	case math.IsNaN(float64(f)):
		return append(dst, "nan"...)
	case f > math.MaxFloat32:
		return append(dst, "inf"...)
	case f < -math.MaxFloat32:
		return append(dst, "-inf"...)
	}
	return strconv.AppendFloat(dst, float64(f), 'g', 9, 32)
}

func appendCeiling(dst []byte, f float32) []byte {
	return strconv.AppendFloat(dst, math.Ceil(float64(f))+0, 'f', 0, 64) // adding 0 turns -0 into 0
}

// appendName escapes a name as the XGBoost that saved the model does. Before 2.0
// it escapes nothing; control characters are escaped anyway, to keep a node on one line.
func (m *Model) appendName(dst []byte, feature int) []byte {
	name := m.FeatureName(feature)
	escapes := len(m.version) == 0 || m.version[0] >= 2
	for i := range len(name) {
		switch c := name[i]; {
		case c >= ' ':
			if escapes && (c == '"' || c == '\\' && !strings.HasPrefix(name[i+1:], "u")) {
				dst = append(dst, '\\')
			}
			dst = append(dst, c)
		case strings.IndexByte("\b\f\n\r\t", c) >= 0:
			dst = append(dst, '\\', "btn.fr"[c-'\b'])
		default:
			dst = fmt.Appendf(dst, `\u%04x`, c)
		}
	}
	return dst
}
