package search

import (
	"testing"

	"bgvfs/fs/internal/library/librarytest"
	"bgvfs/internal/graal/run/runtest"
	"bgvfs/internal/query"
	"bgvfs/testdata"
)

func TestAFailedSearchIsNotTakenForAnEmptyOne(t *testing.T) {
	path := testdata.Path("shop.bgv")
	dumps := librarytest.Open(t, path).Dumps()
	data := testdata.Read(t, path)
	dumps[0].Graphs = runtest.Source(t, path, data)
	clear(data)
	term, err := query.Parse("class=Invokr")
	testdata.Must(t, err)
	terms := []query.Term{term}

	reasons, failure := WhyNone(terms, dumps)
	if failure == nil {
		t.Fatalf("no error, and the reasons %q", reasons)
	}
	if err := checkChosen(terms, dumps); err == nil || err.Error() != failure.Error() {
		t.Errorf("the choice of graphs gives %v, want %v", err, failure)
	}
}
