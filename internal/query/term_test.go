package query

import (
	"math"
	"strings"
	"testing"

	"bgvfs/codec/bgv"
)

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"class=If", "prop.id~^(1|2)+$", "a%20b=%", "any~(?i)nan", "x~1e-4[0-9]", "=", "~(", "x>=0.5", "@input.x[1].@usage.any.k!~a"} {
		f.Add(seed, 0.5)
	}
	f.Fuzz(func(t *testing.T, text string, number float64) {
		term, err := Parse(text)
		if shown := bgv.AppendText(nil, bgv.Double(number)); err == nil && term.matchesBytes(shown) && !term.floats {
			t.Errorf("%q matches %s, but numbers would be passed over", text, shown)
		}
	})
}

func TestSignsKeepTheirPlace(t *testing.T) {
	// Each is the key, the operator and the value.
	for text, want := range map[string]string{
		"k!=v": "k !=v", "k!~v": "k !~v", "k>=1": "k >=1", "k<-1e3": "k <-1e3", "a<b>2": "a<b >2",
		"k=a!=b": "k =a!=b", "k~<init>": "k ~<init>", "k=>1": "k =>1", "k=!": "k =!",
		"a<b=c": "a<b =c", "List<T>~x": "List<T> ~x", "a!b=c": "a!b =c", "!=v": "! =v", ">=v": "> =v",
		"k%21=v": "k! =v", "k%3E=v": "k> =v", "prop.@kind=v": "@kind =v", "%40kind=v": "@kind =v", "%40input.x.y=v": "@input.x.y =v",
		"@input.values.2.k=a.b": "k =a.b", "@usage.any.@input.x[0].prop.id>1": "id >1",
	} {
		term, err := Parse(text)
		got := spelling{name: term.key + " ", negated: term.negated, operator: term.operator, value: term.value}.String()
		if err != nil || got != want {
			t.Errorf("%s is %q, want %q (%v)", text, got, want, err)
		}
	}
}

func TestTermsThatCanNeverMatchAreRefused(t *testing.T) {
	for _, text := range []string{
		"k>", "k>=v", "k<NaN", ">1", "@kinds=alloc", "@kind=allocs", "@kind>1", "@graph=first", "@graph~last", "@depth=deep", "class>1",
		"@input=1", "@input.class=If", "@input.x.title=a", "@input.%.id=1", strings.Repeat("@input.x.", maxSteps+1) + "id=1",
	} {
		if _, err := Parse(text); err == nil {
			t.Errorf("%s is taken", text)
		}
	}
}

func TestNumbersCompareExactly(t *testing.T) {
	for _, c := range []struct {
		term, value string
		want        bool
	}{
		{"k>9007199254740992", "9007199254740993", true}, {"k>9", "10", true}, {"k>=1", "1.0", true}, {"k<0.001", "1.0E-5", true},
		{"k>1", "Infinity", true}, {"k>1", "inf", false}, {"k<1", "NaN", false}, {"k<1", "", false},
	} {
		term, err := Parse(c.term)
		if err != nil || term.matchesBytes([]byte(c.value)) != c.want {
			t.Errorf("%s on %q is not %v (%v)", c.term, c.value, c.want, err)
		}
	}
}

func TestFiguresCompareByValue(t *testing.T) {
	for _, c := range []struct {
		term   string
		figure float64
		want   bool
	}{
		{"@freq=1.0", 1, true}, {"@freq=1", 1.01, false}, {"@freq=0.00001", 1e-5, true}, {"@freq~e-05", 1e-5, true},
		{"@depth>1", 2, true}, {"@freq<1", math.NaN(), false}, {"@freq~", math.NaN(), false},
	} {
		term, err := Parse(c.term)
		if err != nil || term.matchesFigure(c.figure) != c.want {
			t.Errorf("%s on %v is not %v (%v)", c.term, c.figure, c.want, err)
		}
	}
}
