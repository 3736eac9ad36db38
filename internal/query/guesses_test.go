package query

import (
	"testing"

	"bgvfs/testdata"
)

func spelt(guesses []Guess) (texts []string) {
	for _, guess := range guesses {
		texts = append(texts, guess.Term.String())
	}
	return texts
}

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
		guesser := taught(NewGuesser(termOf(t, text)))
		_, isOnProperty := guesser.KeyProof()
		testdata.Same(t, text+" is on a property", isOnProperty, true)
		testdata.Same(t, text, spelt(guesser.OtherKeys()), want)
	}
}

func TestOtherReadingsOfAValueAreGuessed(t *testing.T) {
	for text, want := range map[string][]string{
		"class=LoopBegn":   {"class=LoopBegin", "class~LoopBegn", "any=LoopBegn"},
		"any~If":           {"class~If"},
		"@method=A.f":      {`@method~A\.f`},
		"@input.x.index>1": {"@input.any.index>1"},
		"index=1":          nil,
		"class!=LoopBegn":  nil,
	} {
		testdata.Same(t, text, spelt(taught(NewGuesser(termOf(t, text))).OtherValues()), want)
	}
}

func TestOnlyUnknownNamesAreDoubtedAndOnlyNearOnesAreMisses(t *testing.T) {
	for text, want := range map[string]map[string][]string{
		"class=NewInstance":          {},
		"class=UnboxNode":            {},
		"targetMethod~f":             {},
		"@kind=alloc":                {},
		"class~^[N]ewInstanse$":      {},
		"class=NewInstanse":          {"NewInstanse": {"NewInstance"}},
		"class~^(Unbox|MonitorEntr)": {"MonitorEntr": {"MonitorEnter"}},
		"class=VectorShuffle":        {"VectorShuffle": nil},
		"class=q.NewInstanceNode":    {"q.NewInstanceNode": nil},
		"targetMetod~f":              {"targetMetod": {"targetMethod"}},
		"frequncy>1":                 {"frequncy": {"frequency?"}}, // A posting may be a value and no key.
	} {
		got := map[string][]string{}
		for _, name := range termOf(t, text).DoubtfulNames() {
			got[name.Text] = nil
			for _, miss := range taught(name.Guesser()).NearMisses() {
				if !miss.IsCertain {
					miss.Text += "?"
				}
				got[name.Text] = append(got[name.Text], miss.Text)
			}
		}
		testdata.Same(t, text, got, want)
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
