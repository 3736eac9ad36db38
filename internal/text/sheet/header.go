package sheet

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"bgvfs/internal/text/nearest"
)

// This file finds the header: the record, under any separator, that names the most columns.

// separators are in the order of preference. A header of one column fits them all, and the semicolon
// then leaves a decimal comma whole. The space is the default of R's write.table.
var separators = []rune{';', ',', '\t', '|', ' '}

// maxRecordsAbove bounds the titles and notes above the header.
const maxRecordsAbove = 100

type header struct {
	separator rune
	names     []string
	// places has the fields that may be each column, by its index among the wanted columns.
	places map[int][]int
	// end is the offset at which the rows start, and lines counts the lines before it.
	end, lines int
}

func newReader(r io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(r)
	reader.Comma = separator
	reader.FieldsPerRecord = -1
	reader.TrimLeadingSpace = !unicode.IsSpace(separator) // It would take an empty field for leading space.
	return reader
}

// findHeader returns nil if no record names any column.
func findHeader(head []byte, columns []Column) (best *header) {
	m := newMatcher(columns)
	for _, separator := range separators {
		reader := newReader(bytes.NewReader(head), separator)
		for range maxRecordsAbove + 1 {
			record, err := reader.Read()
			if errors.Is(err, io.EOF) {
				break
			}
			if err != nil { // A title may have any quotes.
				continue
			}
			if places := m.places(record); len(places) > 0 && (best == nil || len(places) > len(best.places)) {
				end := int(reader.InputOffset())
				best = &header{separator, record, places, end, bytes.Count(head[:end], []byte("\n"))}
			}
		}
	}
	return best
}

// matcher has the index of each column by its exact name, and by its loose name if that is its own.
type matcher struct{ exact, loose map[string]int }

const shared = -1

func newMatcher(columns []Column) matcher {
	m := matcher{map[string]int{}, map[string]int{}}
	for i, column := range columns {
		m.exact[column.Name] = i
		key := loosely(column.Name)
		if _, isTaken := m.loose[key]; isTaken {
			i = shared
		}
		m.loose[key] = i
	}
	return m
}

// loosely returns a name without what editing changes: its case, the blanks around it, and the form of
// its accents. A space becomes a dot, as it does in R's read.csv.
func loosely(name string) string {
	return strings.ReplaceAll(strings.ToLower(norm.NFC.String(strings.TrimSpace(name))), " ", ".")
}

func (m matcher) places(record []string) map[int][]int {
	exact := map[int][]int{}
	places := map[int][]int{}
	for place, name := range record {
		if i, found := m.exact[name]; found {
			exact[i] = append(exact[i], place)
		} else if i, found := m.loose[loosely(name)]; found && i != shared {
			places[i] = append(places[i], place)
		}
	}
	for i := range exact {
		places[i] = exact[i]
	}
	return places
}

// check refuses a header in which a needed column is absent, or is there twice.
func (h *header) check(columns []Column) error {
	var absent []string
	for i, column := range columns {
		switch places := h.places[i]; {
		case column.IsGiven:
		case len(places) == 0:
			absent = append(absent, column.Name)
		case len(places) > 1:
			return fmt.Errorf("line %d: columns %d and %d are both %q: rename one", h.lines, places[0]+1, places[1]+1, column.Name)
		}
	}
	if len(absent) == 0 {
		return nil
	}
	message := fmt.Sprintf("the header in line %d has no column %q", h.lines, absent[0])
	if len(absent) > 1 {
		message += fmt.Sprintf(", nor %d more of the model's features", len(absent)-1)
	}
	near := nearest.To(absent[0])
	for _, name := range h.names {
		near.Offer(name)
	}
	if len(near.Found) > 0 {
		message += fmt.Sprintf(" (it has %q)", near.Best()[0])
	}
	return fmt.Errorf("%s%s: rename a column, or give %q with a value, or with none if it is missing", message, EncodingHint(strings.Join(h.names, "")), absent[0]+"=")
}
