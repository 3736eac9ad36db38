package sheet

import (
	"strings"
	"testing"

	"bgvfs/testdata"
)

var columns = []Column{{Name: "unit price", IsNumeric: true}, {Name: "weight", IsNumeric: true}, {Name: "city"}}

func TestEverySpellingGivesTheSameRow(t *testing.T) {
	for name, file := range map[string]string{
		"pandas":             ",unit price,weight,city\n0,1.0,2.0,a\n1,1234.5,,Köln\n",
		"write.csv2":         "\"\";\"unit.price\";\"weight\";\"city\"\n\"1\";1;2;\"a\"\n\"2\";1234,5;NA;\"Köln\"\n",
		"write.table":        "\"unit price\" \"weight\" \"city\"\n\"1\" 1 2 \"a\"\n\"2\" 1234.5 NA \"Köln\"\n",
		"Excel":              "\uFEFFsep=;\r\n\"Q3\" by weight;;\r\n;;\r\nCity ;Unit Price;WEIGHT\r\na;1;2\r\n;;\r\nKöln;1.234,5;#N/A\r\n",
		"old Mac":            "city\tweight\tunit price\ra\t\t1\rKöln\t\t1\u00a0234,5",
		"thousands":          "unit price, weight, city\n1,2,a\n\n  \n\"1,234.5\", <NA>, \"Köln\"\n",
		"trailing separator": "unit price|weight|city\n1|2|a|\n1.2345e3|null|Köln|\n",
		"lines in a field":   "note,unit price,weight,city\n\"x\ny\",1,2,a\n,1234.5,nan,Köln\nbad \" quote\n",
	} {
		row, err := ReadRow(strings.NewReader(file), columns, 2)
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		price, err := row.Marks.Number(row.Cells[0])
		if err != nil || price != 1234.5 || !IsMissing(row.Cells[1]) || row.Cells[2] != "Köln" {
			t.Errorf("%s: the cells are %v, and the price is %v (%v)", name, row.Cells, price, err)
		}
	}
}

func TestOtherNumbersTellTheDecimalMark(t *testing.T) {
	const ambiguous = 0
	for rows, want := range map[string]float64{
		"1.234;0,5;a":              1234,
		"1,234;0,5;a":              1.234,
		"1.234;0.5;a":              1.234,
		"1,234;1;a\n1;0.125;a":     1234,
		"1.234;1;a":                ambiguous,
		"1,234;1;a":                ambiguous,
		"1,234;0,5;a\n1;0.5;a":     ambiguous,
		"1.234;1;\"0,5\"\n1;1;0,5": ambiguous, // A category is no number.
	} {
		row, err := ReadRow(strings.NewReader("unit price;weight;city\n"+rows), columns, 1)
		testdata.Must(t, err)
		got, err := row.Marks.Number(row.Cells[0])
		if got != want || (err != nil) != (want == ambiguous) {
			t.Errorf("%q gives %v (%v), and not %v", rows, got, err, want)
		}
	}
}

func TestNumbersThatStandAlone(t *testing.T) {
	for text, want := range map[string]float64{
		"1.234": 1.234, "0,125": 0.125, "-1,5e3": -1500, "\u22122": -2, "1,234,567": 1234567, "1'234.5": 1234.5, ".5": 0.5, "TRUE": 1,
	} {
		if got, err := (Marks{}).Number(text); got != want || err != nil {
			t.Errorf("%q gives %v (%v), and not %v", text, got, err, want)
		}
	}
	for _, text := range []string{"1,234", "1 2", "12,34.5", "1.2.3", "12%", "(5)", "5-", "3 kg", "-"} {
		if got, err := (Marks{}).Number(text); err == nil {
			t.Errorf("%q gives %v", text, got)
		}
	}
}

func TestWhatIsAmbiguousIsNamed(t *testing.T) {
	const header = "unit price,weight,city\n"
	for file, want := range map[string]string{
		" \n":                               "it is empty",
		"PK\x03\x04":                        "save the sheet as CSV",
		"1,2,a\n":                           "names a feature",
		header:                              "no rows below the header in line 1",
		header + "1,2,a\n":                  "there is no row 2",
		header + "1,2,a\n1,5,2,a\n":         "line 3 has 4 fields",
		header + "1,5,2,a\n1,5,2,a\n":       "line 3 has 4 fields",
		header + "1,2,a\n1,5,2,\n":          "line 3 has 4 fields",
		header + "1,2,a\n1,2\n":             "line 3 has 2 fields",
		header + "EUR,kg,\n1,2,a\n":         "line 2 has no number",
		header + "1,2,\"a\n1,2,a\n":         "line 2: extraneous or missing",
		"unit price,wieght,city\n":          `no column "weight" (it has "wieght")`,
		"unit price,weight,city,weight\n":   "columns 2 and 4",
		"unit price,weight,St\xe4dte\n":     "not UTF-8",
		header + strings.Repeat("x", 1<<25): "longer than the limit",
	} {
		_, err := ReadRow(strings.NewReader(file), columns, 2)
		testdata.WantError(t, err, want)
	}
}

func FuzzReadRow(f *testing.F) {
	f.Add("title\nunit price;weight;city\nx;1,5;2;a\n")
	f.Fuzz(func(t *testing.T, file string) {
		if row, err := ReadRow(strings.NewReader(file), columns, 1); err == nil {
			testdata.Same(t, "cells", len(row.Cells), len(columns))
		}
	})
}
