package query

import (
	"cmp"
	"errors"
	"math"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"bgvfs/internal/text/row"
)

type operator string

const (
	equals   operator = "="
	contains operator = "~"
	below    operator = "<"
	atMost   operator = "<="
	above    operator = ">"
	atLeast  operator = ">="
)

func (o operator) orders() bool { return o != equals && o != contains }

// comparison is a term's test of one value, given as text. It knows nothing of
// nodes, nor of negation, which is about all of a field's values together.
type comparison struct {
	operator operator
	value    string
	pattern  *regexp.Regexp // for contains
	bound    number         // the value, if it is a number
	// floats is false if no floating-point number can match.
	floats bool
}

func newComparison(o operator, value string) (comparison, error) {
	c := comparison{operator: o, value: value, floats: true}
	expression := value
	switch o {
	case equals:
		expression = regexp.QuoteMeta(value)
		c.bound, _ = parseNumber(value)
	case contains:
		pattern, err := regexp.Compile(expression)
		if err != nil {
			return c, err
		}
		c.pattern = pattern
	default:
		bound, ok := parseNumber(value)
		if !ok {
			return c, errors.New("a number must follow " + string(o) + "; in a key, write < as %3C and > as %3E")
		}
		c.bound = bound
		return c, nil
	}
	if parsed, err := syntax.Parse(expression, syntax.Perl); err == nil {
		c.floats = mayMatchFloat(parsed)
	}
	return c, nil
}

// mayMatchFloat reports whether an expression could match the text of a floating-point number.
// If it cannot, a search need not format such numbers.
func mayMatchFloat(re *syntax.Regexp) bool {
	switch re.Op {
	case syntax.OpLiteral:
		return !slices.ContainsFunc(re.Rune, func(r rune) bool {
			return r < unicode.MaxASCII && !strings.ContainsRune("0123456789.+-enaifty", unicode.ToLower(r))
		})
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		return !slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return !mayMatchFloat(sub) })
	case syntax.OpAlternate:
		return slices.ContainsFunc(re.Sub, mayMatchFloat)
	}
	return true
}

func (c *comparison) matches(text string) bool {
	switch c.operator {
	case equals:
		return text == c.value
	case contains:
		return c.pattern.MatchString(text)
	}
	n, ok := parseNumber(text)
	return ok && c.matchesNumber(n)
}

// matchesFigure tests a result of [ir.Node.Heat]. Only a regular expression needs its text.
func (c *comparison) matchesFigure(figure float64) bool {
	switch {
	case math.IsNaN(figure):
		return false
	case c.operator == contains:
		return c.matches(row.Figure(figure))
	}
	return c.matchesNumber(number{float: figure})
}

func (c *comparison) matchesNumber(n number) bool {
	order := n.compare(c.bound)
	switch c.operator {
	case equals:
		return order == 0
	case below:
		return order < 0
	case atMost:
		return order <= 0
	case above:
		return order > 0
	}
	return order >= 0
}

func (c *comparison) matchesBytes(text []byte) bool {
	switch c.operator {
	case equals:
		return string(text) == c.value
	case contains:
		return c.pattern.Match(text)
	}
	return isNumeral(text) && c.matches(string(text))
}

// number is a parsed number. An integer is also kept exactly, because a float64 cannot tell
// large integers apart.
type number struct {
	float     float64
	integer   int64
	isInteger bool
}

func parseNumber(text string) (number, bool) {
	if !isNumeral(text) {
		return number{}, false
	}
	float, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return number{}, false
	}
	if float != math.Trunc(float) {
		return number{float: float}, true
	}
	integer, err := strconv.ParseInt(text, 10, 64)
	return number{float, integer, err == nil}, true
}

// isNumeral reports whether a text is made like a number in a dump. It rejects what only Go
// takes for a number, such as "inf" and "0x1p2".
func isNumeral[T string | []byte](text T) bool {
	for i := range len(text) {
		if strings.IndexByte("0123456789.+-eE", text[i]) < 0 {
			return string(text) == "Infinity" || string(text) == "-Infinity"
		}
	}
	return len(text) > 0
}

func (n number) compare(other number) int {
	if n.isInteger && other.isInteger {
		return cmp.Compare(n.integer, other.integer)
	}
	return cmp.Compare(n.float, other.float)
}
