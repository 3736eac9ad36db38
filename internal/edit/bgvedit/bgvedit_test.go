package bgvedit

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"bgvfs/codec"
	"bgvfs/codec/bgv"
	"bgvfs/internal/edit"
	"bgvfs/testdata"
)

func opener(data []byte) codec.Opener {
	return func() (io.Reader, error) { return bytes.NewReader(data), nil }
}

// apply takes each edit as "VERB PATH VALUE".
func apply(data []byte, lines ...string) ([]byte, error) {
	var edits []edit.Edit
	for i, line := range lines {
		verb, rest, _ := strings.Cut(line, " ")
		path, value, _ := strings.Cut(rest, " ")
		edits = append(edits, edit.Edit{Verb: edit.Verb(verb), Path: strings.Split(path, "/"), Value: value, Where: fmt.Sprint("line ", i+1)})
	}
	var out bytes.Buffer
	_, err := Apply(&out, opener(data), edits, Options{})
	return out.Bytes(), err
}

func toJSON(t *testing.T, data []byte) string {
	t.Helper()
	var out strings.Builder
	testdata.Must(t, bgv.ToJSON(&out, opener(data)))
	return out.String()
}

func fromJSON(t testing.TB, text string) []byte {
	t.Helper()
	var out bytes.Buffer
	testdata.Must(t, bgv.FromJSON(&out, opener([]byte(text)), bgv.Version{}))
	return out.Bytes()
}

const (
	kindsGraph = "g000-Till.add_int/0000-After_phase_Inlining_3"
	kindsProps = kindsGraph + "/nodes/4-Sum/props/"
)

func TestValuesKeepTheirTypes(t *testing.T) {
	kinds := testdata.Read(t, testdata.Path("frozen/kinds.bgv"))
	before := toJSON(t, kinds)
	for _, c := range []struct{ edit, old, new string }{
		{"int 8", `"int":-7`, `"int":8`},
		{"long 8", `"-9223372036854775808"`, `"8"`},
		{"double 8", `"double":2.0`, `"double":8.0`},
		{"float Infinity", `"float":0.3`, `"float":"Infinity"`},
		{"bool false", `"bool":true`, `"bool":false`},
		{"bytes 8", `{"bytes":"Yf8="}`, `"8"`},
		{"null 8", `"null":null`, `"null":"8"`},
		{"null null", "", ""},
		{"odd%20nan NaN", "", ""},
		{"ints 3, 4\n5", `"ints":[1,2]`, `"ints":[3,4,5]`},
		{"doubles null", `[0.25,3.0]`, `null`},
		{"list b\nnull\nLARGE", `["a",`, `["b",`},
		{"enum LARGE", `"SMALL","type":0,"ordinal":2`, `"LARGE","type":0`},
		{"class a.B", `"class":{"class":"shop.Till"}`, `"class":{"class":"a.B"}`},
		{"graph/props/a%2Fb 1", `{"graph":{"props":{}`, `{"graph":{"props":{"a/b":"1"}`},
	} {
		out, err := apply(kinds, "set "+kindsProps+c.edit)
		testdata.Must(t, err)
		testdata.Same(t, c.edit, toJSON(t, out), strings.Replace(before, c.old, c.new, 1))
	}
}

func TestRefusals(t *testing.T) {
	kinds := testdata.Read(t, testdata.Path("frozen/kinds.bgv"))
	for line, want := range map[string]string{
		"set " + kindsProps + "int 1.5":              `"1.5" is not an int`,
		"set " + kindsProps + "int 3000000000":       "out of the range of an int",
		"set " + kindsProps + "bool 1":               "true or false",
		"set " + kindsProps + "enum HUGE":            "SMALL, LARGE",
		"set " + kindsProps + "method a.b()":         "more than its text shows",
		"set " + kindsProps + "graph 1":              "is a graph",
		"set " + kindsProps + "it's 1":               "write it%27s",
		"set " + kindsProps + "int/deeper 1":         "has none at",
		"set " + kindsGraph + "/nodes/9-A/props/a 1": "has none at",
		"set " + kindsGraph + "/info x":              "set takes a file in a props directory",
		"drop " + kindsProps + "absent":              "has none at",
		"drop " + kindsGraph + "/nodes/4-Sum":        "drop takes a property, a graph or a group",
		"keep " + kindsProps + "int":                 "keep takes a graph or a group",
		"keep 0007":                                  "has none at 0007",
		"keep g000-Till.add_int/g001-empty":          "left with no graph",
	} {
		_, err := apply(kinds, "set props/fine 1", line)
		testdata.WantError(t, err, "line 2: ")
		testdata.WantError(t, err, want)
	}
}

func TestDamagedDump(t *testing.T) {
	kinds := testdata.Read(t, testdata.Path("frozen/kinds.bgv"))
	cut := kinds[:len(kinds)-3]
	out, err := apply(cut, "keep "+kindsGraph)
	if !errors.As(err, new(*codec.Damage)) || !strings.Contains(toJSON(t, out), "Inlining") {
		t.Errorf("keeping a whole graph gives %v", err)
	}
	_, err = apply(cut, "keep 0001-100_outside")
	if !errors.As(err, new(*edit.Error)) || errors.As(err, new(*codec.Damage)) {
		t.Errorf("keeping the damaged graph gives %v", err)
	}
}

func TestCutsHoldNoOtherText(t *testing.T) {
	data := fromJSON(t, `{"format":"bgv","groups":[
		{"name":"apple","props":{"k":"applePip"}}, {"name":"berry"}, {"name":"cherry","parent":1}, {"name":"damson","parent":1}],"graphs":[
		{"title":"elder","group":0,"nodes":[{"id":0,"class":"ElderNode","props":{"shared":"elderPip"}}]},
		{"title":"fig","group":2,"nodes":[{"id":0,"class":"FigNode","props":{"shared":"figPip"}}]},
		{"title":"grape","group":1}]}`)
	const all = "apple applePip berry cherry damson elder ElderNode elderPip shared fig FigNode figPip grape"
	for lines, want := range map[string]string{
		"keep g001-berry/g002-cherry/0001-fig":                     "berry cherry shared fig FigNode figPip",
		"keep g001-berry;drop g001-berry/g002-cherry":              "berry grape",
		"keep g001-berry/0002-grape;keep g000-apple":               "apple applePip berry elder ElderNode elderPip shared grape",
		"drop g001-berry;drop g000-apple/0000-elder":               "apple applePip",
		"drop g000-apple;drop g001-berry/g002-cherry":              "berry damson grape",
		"keep g000-apple;drop g000-apple/props/k":                  "apple elder ElderNode elderPip shared",
		"keep g001-berry/0002-grape;set g000-apple/props/k figPip": "berry grape",
	} {
		out, err := apply(data, strings.Split(lines, ";")...)
		testdata.Must(t, err)
		toJSON(t, out)
		var found []string
		for word := range strings.FieldsSeq(all) {
			if bytes.Contains(out, []byte(word)) {
				found = append(found, word)
			}
		}
		testdata.Same(t, lines, strings.Join(found, " "), want)
	}
}

// BenchmarkSet is to be read as a ratio: one set against a plain conversion.
func BenchmarkSet(b *testing.B) {
	open := opener(testdata.Read(b, testdata.Path("shop.bgv")))
	b.Run("convert", func(b *testing.B) {
		for b.Loop() {
			testdata.Must(b, bgv.Transcode(io.Discard, open, bgv.Version{}))
		}
	})
	b.Run("set", func(b *testing.B) {
		edits := []edit.Edit{{Verb: edit.Set, Path: []string{"props", "note"}}}
		for b.Loop() {
			_, err := Apply(io.Discard, open, edits, Options{})
			testdata.Must(b, err)
		}
	})
}

// BenchmarkManyEdits sets a property of every node. Ten times the nodes should take about ten times as long.
func BenchmarkManyEdits(b *testing.B) {
	for _, count := range []int{5_000, 50_000} {
		var nodes, lines []string
		for id := range count {
			nodes = append(nodes, fmt.Sprintf(`{"id":%d,"class":"A"}`, id))
			lines = append(lines, fmt.Sprintf("set g000-Graphs/0000-x/nodes/%d-A/props/note %d", id, id))
		}
		data := fromJSON(b, `{"format":"bgv","graphs":[{"title":"x","nodes":[`+strings.Join(nodes, ",")+`]}]}`)
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				_, err := apply(data, lines...)
				testdata.Must(b, err)
			}
		})
	}
}
