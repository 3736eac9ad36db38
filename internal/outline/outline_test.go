package outline

import (
	"strings"
	"testing"

	"bgvfs/codec/ubjson"
	"bgvfs/testdata"
)

// read takes every member, except those with the key x.
func read(t *testing.T, source string) *Value {
	t.Helper()
	r, root := NewReader(ubjson.NewCursor(strings.NewReader(source)))
	var take func(*Value) bool
	take = func(v *Value) bool {
		if v.Key == "x" {
			return false
		}
		r.Read(v, Numbers, take)
		return true
	}
	take(root)
	testdata.Must(t, r.Err)
	return root
}

func TestSkippedMembersLeaveTheOthersInPlace(t *testing.T) {
	for _, skipped := range []string{"i\x07", "[]", "[i\x01Ni\x02Si\x01]]", "[$U#i\x02]}", "{i\x01a[#i\x02T[$d#i\x00}", "[$Z#i\x05"} {
		source := "{i\x01x" + skipped + "i\x01yi\x05}"
		root := read(t, source)
		y := root.Get("y")
		testdata.Same(t, "the members", [2]int{root.Length, len(root.Members)}, [2]int{2, 1})
		testdata.Same(t, "the member after "+skipped, source[y.Lead:y.End], "i\x01yi\x05")
		testdata.Same(t, "its text", y.Text, "5")
	}
}

func TestKindsOfElements(t *testing.T) {
	list := read(t, "[i\x01TSi\x01aZF]")
	testdata.Same(t, "the first that is no integer", list.First(^Integers), 1)
	testdata.Same(t, "the first string or null", list.First(Strings|Nulls), 2)
	testdata.Same(t, "the first float", list.First(Floats), list.Length)
	testdata.Same(t, "whether it holds a container", list.Holds(Containers), false)
}

func TestReplacingOrInsertingAMember(t *testing.T) {
	for source, want := range map[string]string{
		"{}":                            "{i\x01bT}",
		"{i\x01aZi\x01cZ}":              "{i\x01aZi\x01bTi\x01cZ}",
		"{#i\x01i\x01cZ":                "{#i\x02i\x01bTi\x01cZ",
		"{i\x01b[Z]}":                   "{i\x01bT}",
		"{$i#i\x02i\x01a\x01i\x01b\x02": "{#i\x02i\x01ai\x01i\x01bT",
	} {
		root := read(t, source)
		root.Ensure("b").Replace(&ubjson.Token{Marker: 'T'})
		var got strings.Builder
		testdata.Must(t, Write(&got, strings.NewReader(source), root, 'i'))
		testdata.Same(t, source, got.String(), want)
	}
}
