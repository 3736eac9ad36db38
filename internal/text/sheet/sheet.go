// Package sheet reads one row of a CSV file, as pandas, R or a spreadsheet saves it.
//
// The caller names the columns that it wants, and those names tell the separator and the line of the
// header. What can be read in two ways is an error that names the line and the cause.
package sheet

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"bgvfs/internal/text/typed"
)

const (
	// headSize is how far into the file the header's line may start.
	headSize = 256 << 10
	// sampledRows is how many rows at the start tell the decimal mark and the usual number of fields.
	sampledRows = 1000
)

// Column is a wanted column.
type Column struct {
	Name      string
	IsNumeric bool
	// IsGiven tells that the caller has the value already, so the file need not have the column.
	IsGiven bool
}

// Row is a row of a file.
type Row struct {
	Line int
	// Cells has the text of each column that is not given, by its index among the wanted columns.
	Cells    map[int]string
	Marks    Marks
	Warnings []string
}

// OnlyRow is the number that asks for the single row of a file.
const OnlyRow = 0

// ErrNoHeader means that no line names any of the wanted columns.
var ErrNoHeader = fmt.Errorf("none of its first %d lines names a feature of the model", maxRecordsAbove+1)

// ReadRow returns the row with a number, counted from 1 below the header. The file is UTF-8, or UTF-16
// with a byte order mark.
func ReadRow(file io.Reader, columns []Column, number int) (*Row, error) {
	text := bufio.NewReader(&withLineFeeds{Lines: typed.NewLines(file)})
	head, err := readHead(text)
	switch {
	case err != nil:
		return nil, err
	case len(bytes.TrimSpace(head)) == 0:
		return nil, errors.New("it is empty")
	case bytes.HasPrefix(head, []byte("PK\x03\x04")):
		return nil, errors.New("it is a workbook or a zip archive: save the sheet as CSV")
	}
	h := findHeader(head, columns)
	if h == nil {
		return nil, ErrNoHeader
	}
	if err := h.check(columns); err != nil {
		return nil, err
	}
	b := body{header: h, columns: columns}
	if err := b.read(newReader(io.MultiReader(bytes.NewReader(head[h.end:]), text), h.separator), number); err != nil {
		return nil, err
	}
	return b.row()
}

// readHead reads whole lines, up to headSize and the rest of that line.
func readHead(text *bufio.Reader) (head []byte, err error) {
	for len(head) < headSize && err == nil {
		var line []byte
		line, err = text.ReadBytes('\n')
		head = append(head, line...)
	}
	if errors.Is(err, io.EOF) {
		return head, nil
	}
	return head, err
}

// EncodingHint returns advice for a text that is not UTF-8, to be put after its mention, or else "".
func EncodingHint(text string) string {
	if utf8.ValidString(text) {
		return ""
	}
	return " (the text is not UTF-8: save the file as CSV UTF-8)"
}

// withLineFeeds gives each line the end that encoding/csv knows.
type withLineFeeds struct {
	*typed.Lines
	unread []byte
}

func (w *withLineFeeds) Read(p []byte) (int, error) {
	if len(w.unread) == 0 {
		if w.IsLast {
			return 0, io.EOF
		}
		switch err := w.Next(); {
		case errors.Is(err, typed.ErrLongLine):
			return 0, fmt.Errorf("line %d is longer than the limit of %d MiB", w.Number, typed.MaxLine>>20)
		case err != nil:
			return 0, err
		}
		w.Text = append(w.Text, '\n')
		w.unread = w.Text
	}
	n := copy(p, w.unread)
	w.unread = w.unread[n:]
	return n, nil
}

// body is what has been read of the rows below a header.
type body struct {
	*header
	columns []Column

	sample     [][]string // the first rows, and the wanted row
	firstLine  int
	wanted     []string
	wantedLine int
	// blankLine is the first line of bare separators before the wanted row.
	blankLine int
}

func isBlank(fields []string) bool {
	return !slices.ContainsFunc(fields, func(field string) bool { return strings.TrimSpace(field) != "" })
}

func (b *body) read(reader *csv.Reader, number int) error {
	rows := 0
	for rows < max(number, sampledRows) {
		record, err := reader.Read()
		if fault, isSyntax := errors.AsType[*csv.ParseError](err); isSyntax && b.wanted == nil {
			return fmt.Errorf("line %d: %w", b.lines+fault.StartLine, fault.Err)
		}
		if errors.Is(err, io.EOF) || err != nil && b.wanted != nil {
			break
		}
		if err != nil {
			return err
		}
		line, _ := reader.FieldPos(0)
		line += b.lines
		if len(b.names) > 1 && isBlank(record) {
			if len(record) > 1 && b.blankLine == 0 && b.wanted == nil {
				b.blankLine = line
			}
			continue
		}
		rows++
		if rows == 1 {
			b.firstLine = line
		}
		if rows == max(number, 1) {
			b.wanted = record
			b.wantedLine = line
		}
		if rows <= sampledRows || rows == number {
			b.sample = append(b.sample, record)
		}
	}
	switch {
	case rows == 0:
		return fmt.Errorf("it has no rows below the header in line %d", b.lines)
	case b.wanted == nil:
		return fmt.Errorf("there is no row %d: they are numbered from 1 below the header, and there are %d", number, rows)
	case number == OnlyRow && rows > 1:
		return errors.New("it has several rows: choose one with --row, which counts from 1 below the header")
	}
	return nil
}

// shift returns how many fields of a row precede the header's first column.
func (b *body) shift() (int, error) {
	named := len(b.names)
	for named > 0 && isBlank(b.names[named-1:named]) {
		named--
	}
	width := len(b.wanted)
	hasOneWidth := !slices.ContainsFunc(b.sample, func(record []string) bool { return len(record) != width })
	hasValuesBeyond := slices.ContainsFunc(b.sample, func(record []string) bool { return !isBlank(record[min(len(b.names), len(record)):]) })
	switch {
	case width == len(b.names), hasOneWidth && width >= named && !hasValuesBeyond:
		return 0, nil
	case hasOneWidth && width == len(b.names)+1 && b.separator != ',':
		// R's write.table gives each row a name, and the header none for it. With commas between the
		// fields, the further field may as well be the decimals of a number.
		return 1, nil
	}
	return 0, fmt.Errorf("line %d has %d fields, and the header in line %d has %d: a value that holds %q needs quotes, and each column needs a name, also that of R's row names",
		b.wantedLine, width, b.lines, len(b.names), b.separator)
}

func (b *body) cells(record []string, shift int) map[int]string {
	cells := map[int]string{}
	for i, places := range b.places {
		if place := places[0] + shift; !b.columns[i].IsGiven && place < len(record) {
			cells[i] = record[place]
		}
	}
	return cells
}

// isOfWords reports whether a row has words where numbers belong, and no number. It is then a part of the header.
func (b *body) isOfWords(cells map[int]string) (hasWords bool) {
	for i, text := range cells {
		if !b.columns[i].IsNumeric || IsMissing(text) {
			continue
		}
		if _, err := (Marks{Point: true}).Number(text); err == nil {
			return false
		}
		hasWords = true
	}
	return hasWords
}

func (b *body) row() (*Row, error) {
	shift, err := b.shift()
	if err != nil {
		return nil, err
	}
	if b.wantedLine != b.firstLine && b.isOfWords(b.cells(b.sample[0], shift)) {
		return nil, fmt.Errorf("line %d has no number, so it may be row 1 or a line of units: correct or remove it", b.firstLine)
	}
	row := &Row{Line: b.wantedLine, Cells: b.cells(b.wanted, shift)}
	for _, record := range b.sample {
		for i, text := range b.cells(record, shift) {
			if b.columns[i].IsNumeric && strings.ContainsAny(text, ".,") {
				row.Marks.learn(text)
			}
		}
	}
	// Semicolons suggest a locale in which a point separates thousands.
	row.Marks.DoubtsPoint = b.separator == ';' && len(b.names) > 1
	if b.blankLine != 0 {
		row.Warnings = append(row.Warnings, fmt.Sprintf("line %d has only separators and is not counted, so the row is that of line %d", b.blankLine, b.wantedLine))
	}
	return row, nil
}
