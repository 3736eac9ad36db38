package query

import (
	"slices"
	"testing"

	"bgvfs/internal/lists"
	"bgvfs/testdata"
)

func spelt(terms []Term) []string { return lists.Map(terms, Term.String) }

func taught(g *Guesser) *Guesser {
	if g.NeedsPostings() {
		g.Read(postings)
	}
	return g
}

func TestAMisspeltKeyIsGuessedFromPostingsAndFields(t *testing.T) {
	for text, want := range map[string][]string{
		"stmp=i32":           {"stamp=i32"},
		"@input.x.stmp!~i32": {"@input.x.stamp!~i32"},
		"claps=If":           {"class=If", "prop.class=If"},
		"kind=alloc":         {"@kind=alloc", "kind=alloc"},
		"nothing=1":          nil,
	} {
		testdata.Same(t, text, spelt(taught(NewGuesser(termOf(t, text))).OtherKeys()), want)
	}
}

func TestOtherReadingsOfAValueAreGuessed(t *testing.T) {
	for text, want := range map[string]string{
		"class=LoopBegn":   "class=LoopBegin",
		"class=Boxes":      "any=Boxes",
		"any~If":           "class~If",
		"@method=A.f":      `@method~A\.f`,
		"@input.x.index>1": "@input.any.index>1",
	} {
		if got := spelt(taught(NewGuesser(termOf(t, text))).OtherValues()); !slices.Contains(got, want) {
			t.Errorf("%s gives %q, which lacks %s", text, got, want)
		}
	}
	for _, text := range []string{"index=1", "class!=LoopBegn"} {
		testdata.Same(t, text, spelt(taught(NewGuesser(termOf(t, text))).OtherValues()), nil)
	}
}

func TestAGuessIsAValidTerm(t *testing.T) {
	guesser := NewGuesser(termOf(t, "@graph=last"))
	guesser.readText([]byte("list"))
	testdata.Same(t, "guesses", spelt(guesser.OtherValues()), nil)
}

func TestWhichValuesAreNearMisses(t *testing.T) {
	const dump = "a java.lang.String, a java.lang.StringBuilder, Shop.audit(int), p.Shop.add(int[]), Shop.java:26"
	for _, c := range []struct {
		term, value string
		want        bool
	}{
		{"@subject=String", "java.lang.String", true},
		{"@subject=java.util.String", "java.lang.String", true},
		{"@subject=java.lang.Strnig", "java.lang.String", true},
		{"@subject=java.lang.StringBuil", "java.lang.StringBuilder", true},
		{"@subject~STRINGBUILDER", "java.lang.StringBuilder", true},
		{"@subject=Shop::audit", "Shop.audit(int)", true},
		{"@subject=Shop.audit(String)", "Shop.audit(java.lang.String)", true},
		{"@subject=Shop.add(int[])", "p.Shop.add(int[])", true},
		{"@subject=java.lang.String", "java.lang.StringBuilder", false},
		{"@subject=java.lang.String", "java.lang.String[]", false},
		{"@subject=int[]", "Point[]", false},
		{"@subject=Shop.audit(long)", "Shop.audit(int)", false},
		{"@source~Shop.java:22", "Shop.audit(Shop.java:26) bci=22", false},
		{"@subject~^[S]trnig$", "java.lang.String", false},
	} {
		guesser := NewGuesser(termOf(t, c.term))
		guesser.readText([]byte(dump))
		got := slices.ContainsFunc(guesser.NearMisses(), func(miss NearMiss) bool { return miss.Proof.matches(c.value) })
		testdata.Same(t, c.term+" for "+c.value, got, c.want)
	}
}

func TestAlternatives(t *testing.T) {
	for text, want := range map[string][]string{
		"class=A|B":             {"class=A|B"},
		"class~^(A|B)$":         {"class~A", "class~B"},
		"@input.x.class!~A|B":   {"@input.x.class!~A", "@input.x.class!~B"},
		"label~(?i)x(?:a|b)y":   {"label~(?i)a", "label~(?i)b"},
		`label~f\(int\)|100%25`: {`label~f\(int\)`, "label~100%25"},
	} {
		got, err := termOf(t, text).Alternatives()
		testdata.Must(t, err)
		testdata.Same(t, text, spelt(got), want)
	}
}

func TestWhatATermChooses(t *testing.T) {
	type choice struct{ Last, Names, Compilations, Graphs bool }
	for text, want := range map[string]choice{
		"@graph=last":  {Last: true, Graphs: true},
		"@graph!=last": {Graphs: true},
		"title=a":      {Graphs: true},
		"@tier=1":      {Compilations: true, Graphs: true},
		"@method=f":    {Names: true, Compilations: true, Graphs: true},
		"class=If":     {},
	} {
		term := termOf(t, text)
		testdata.Same(t, text, choice{term.ChoosesLast(), term.IsOnNames(), term.IsOnCompilations(), term.IsOnGraphs()}, want)
	}
}
