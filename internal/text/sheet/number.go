package sheet

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// This file reads a number as any locale writes it. Only 1,234 and 1.234 can mean two numbers, and
// the other numbers of the same file then decide.

// missingWords are what pandas, R, spreadsheets and databases write for a missing value, in lower case.
var missingWords = []string{"", "na", "n/a", "#n/a", "#na", "<na>", "nan", "-nan", "null", "none"}

// IsMissing reports whether a text stands for a missing value.
func IsMissing(text string) bool {
	return slices.Contains(missingWords, strings.ToLower(strings.TrimSpace(text)))
}

// Marks tells which decimal marks a file uses. The zero value suits a number that stands alone.
type Marks struct {
	Point, Comma bool
	// DoubtsPoint keeps a point from being taken for the decimal mark if no number shows either mark.
	DoubtsPoint bool
}

// Both patterns allow for separators between thousands. Spaces and apostrophes have become _ by then.
var (
	withPoint = regexp.MustCompile(`^[-+]?([1-9]\d{0,2}((,\d{3})+|(_\d{3})+)(\.\d*)?|(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?)$`)
	withComma = regexp.MustCompile(`^[-+]?([1-9]\d{0,2}((\.\d{3})+|(_\d{3})+)(,\d+)?|(\d+|\d*,\d+)([eE][-+]?\d+)?)$`)

	plainSigns     = strings.NewReplacer("\u2212", "-", " ", "_", "\u00a0", "_", "\u202f", "_", "'", "_", "\u2019", "_")
	dropsForPoint  = strings.NewReplacer(",", "", "_", "")
	dropsForComma  = strings.NewReplacer(".", "", "_", "", ",", ".")
	errNotANumber  = errors.New("is not a number")
	errWhichNumber = errors.New("may have a decimal mark or a separator of thousands: write it without that separator, or add a 0 to its decimals")
)

// readings returns a number in Go's spelling, as it is meant with a decimal point and with a decimal
// comma. Either is empty if the text cannot be meant so.
func readings(text string) (point, comma string) {
	text = plainSigns.Replace(strings.TrimSpace(text))
	if withPoint.MatchString(text) {
		point = dropsForPoint.Replace(text)
	}
	if withComma.MatchString(text) {
		comma = dropsForComma.Replace(text)
	}
	return point, comma
}

// learn notes the decimal mark of a number that can be read in only one way.
func (m *Marks) learn(text string) {
	point, comma := readings(text)
	m.Point = m.Point || point != "" && comma == ""
	m.Comma = m.Comma || comma != "" && point == ""
}

// Number reads a number, true or false. The error completes a sentence that starts with the text.
func (m Marks) Number(text string) (float64, error) {
	point, comma := readings(text)
	switch {
	case strings.EqualFold(strings.TrimSpace(text), "true"):
		return 1, nil
	case strings.EqualFold(strings.TrimSpace(text), "false"):
		return 0, nil
	case point == "" && comma == "":
		point = strings.TrimSpace(text) // It may be inf.
	case point == "":
		point = comma
	case comma == "" || comma == point:
	case m.Comma && !m.Point:
		point = comma
	case m.Comma || !m.Point && (m.DoubtsPoint || strings.Contains(text, ",")):
		return 0, errWhichNumber
	}
	number, err := strconv.ParseFloat(point, 64)
	if errors.Is(err, strconv.ErrSyntax) {
		return 0, errNotANumber
	}
	return number, nil // A number out of range is infinite.
}
