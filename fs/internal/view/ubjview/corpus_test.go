package ubjview

import (
	"bytes"
	"fmt"
	"math/big"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"bgvfs/fs/internal/view"
	"bgvfs/fs/internal/view/viewtest"
	"bgvfs/internal/text/names"
	"bgvfs/testdata"
)

// unlikeTheirJSON has the values that a producer wrote differently in UBJSON.
var unlikeTheirJSON = map[string]map[string]string{
	"built_dupkeys": {"data/a": "1\n", "data/a~2": "2\n"},
	"py_nonfinite":  {"data": "null\nnull\nnull\n"},
	"py_highprec":   {"data/denormal": new(big.Rat).SetFloat64(5e-324).FloatString(1074) + "\n"},
}

func TestCorpusValues(t *testing.T) {
	for _, path := range testdata.Corpus(t, "ubjson/*.ubj") {
		stem := strings.TrimSuffix(path, ".ubj")
		t.Run(filepath.Base(stem), func(t *testing.T) {
			d := loadFile(t, path)
			testdata.Same(t, "the problem", d.Overview().Problem, "")
			readAll(t, d)
			if strings.HasSuffix(stem, "badescape") { // its JSON is invalid
				return
			}
			want := expectedFiles(t, testdata.Read(t, stem+".json"))
			checkValues(t, loadFile(t, stem+".json"), want, 64)
			for path, content := range unlikeTheirJSON[filepath.Base(stem)] {
				want[path] = content
			}
			bits := 64
			if strings.HasPrefix(filepath.Base(stem), "xgb") {
				bits = 32
			}
			checkValues(t, d, want, bits)
		})
	}
}

func checkValues(t *testing.T, d view.Dump, want map[string]string, bits int) {
	t.Helper()
	got := map[string]string{}
	for _, f := range walkData(t, d) {
		if got[f.Path] = f.Content; sameNumbers(f.Content, want[f.Path], bits) {
			got[f.Path] = want[f.Path]
		}
	}
	testdata.Same(t, "data", got, want)
}

// sameNumbers compares lines that may spell a number in different ways.
func sameNumbers(got, want string, bits int) bool {
	return slices.EqualFunc(strings.Split(got, "\n"), strings.Split(want, "\n"), func(a, b string) bool {
		x, xIsNumber := new(big.Rat).SetString(a)
		y, yIsNumber := new(big.Rat).SetString(b)
		if a == b || !xIsNumber || !yIsNumber {
			return a == b
		}
		narrowX, _ := x.Float32()
		narrowY, _ := y.Float32()
		return x.Cmp(y) == 0 || bits == 32 && !x.IsInt() && narrowX == narrowY
	})
}

var bareNonFinite = regexp.MustCompile(`([\[,:] ?)(NaN|-?Infinity)\b`)

// expectedFiles works out data from JSON, with none of the codec's help.
func expectedFiles(t *testing.T, text []byte) map[string]string {
	decoder := jsontext.NewDecoder(bytes.NewReader(bareNonFinite.ReplaceAll(text, []byte(`$1"$2"`))))
	files := map[string]string{}
	next := func() jsontext.Token {
		token, err := decoder.ReadToken()
		testdata.Must(t, err)
		return token
	}
	var read func(path string) (isScalar bool)
	read = func(path string) bool {
		switch token := next(); token.Kind() {
		case '{':
			if decoder.PeekKind() == '}' {
				files[path+"/"] = ""
			}
			for decoder.PeekKind() != '}' {
				read(path + "/" + names.Key(next().String()))
			}
		case '[':
			var elements []string
			allScalars := true
			for decoder.PeekKind() != ']' {
				element := path + "/" + strconv.Itoa(len(elements))
				allScalars, elements = read(element) && allScalars, append(elements, element)
			}
			if allScalars {
				files[path] = ""
				for _, element := range elements {
					files[path] += files[element]
					delete(files, element)
				}
			}
		default:
			files[path] = token.String() + "\n"
			return true
		}
		next()
		return false
	}
	read("data")
	return files
}

func TestCorpusModels(t *testing.T) {
	for _, path := range testdata.Corpus(t, "ubjson/xgb*.dump.txt") {
		stem := strings.TrimSuffix(path, ".dump.txt")
		t.Run(filepath.Base(stem), func(t *testing.T) {
			checkModel(t, loadFile(t, stem+".ubj"), stem)
			if !strings.HasSuffix(stem, "badescape") {
				checkModel(t, loadFile(t, stem+".json"), stem)
			}
		})
	}
}

func TestCorpusCategoryNames(t *testing.T) {
	d := loadFile(t, testdata.Corpus(t, "ubjson/xgb34_cats_utf8.ubj")[0])
	contains(t, viewtest.Cat(t, d, "trees/0.dot"), "city in {Zürich}")
}

func TestCorpusPickledModels(t *testing.T) {
	for _, path := range testdata.Corpus(t, "ubjson/xgb*_state.ubj") {
		d := loadFile(t, path)
		contains(t, viewtest.Cat(t, d, "info"), ", pickled state\n", "objective: binary:logistic\n")
		checkModel(t, d, strings.TrimSuffix(path, "state.ubj")+"binary")
	}
}

func TestCorpusModelsHaveNoFaults(t *testing.T) {
	for _, path := range testdata.Corpus(t, "ubjson/xgb*.ubj") {
		d := loadFile(t, path)
		shown := fmt.Sprint(walk(t, "trees", viewtest.Find(t, d, "trees")), viewtest.Cat(t, d, "info"), viewtest.Cat(t, d, "importance.tsv"))
		if fault := regexp.MustCompile(`(cannot show|model fault|trees declared).*`).FindString(shown); fault != "" {
			t.Errorf("%s: %s", path, fault)
		}
	}
}
