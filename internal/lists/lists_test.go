package lists

import (
	"slices"
	"strings"
	"testing"

	"bgvfs/testdata"
)

func length(word string) int { return len(word) }

func isShort(word string) bool { return len(word) < 3 }

func TestOrderIsKeptAndTheArgumentStays(t *testing.T) {
	words := strings.Fields("one to six by seven")
	testdata.Same(t, "Map", Map(words, length), []int{3, 2, 3, 2, 5})
	testdata.Same(t, "Where", Where(words, isShort), []string{"to", "by"})
	testdata.Same(t, "Without", Without(words, isShort), []string{"one", "six", "seven"})
	testdata.Same(t, "DistinctBy", DistinctBy(words, length), []string{"one", "to", "seven"})
	testdata.Same(t, "Find", Find(words, isShort), "to")
	testdata.Same(t, "Any", Any(slices.Values(words), isShort), true)
	testdata.Same(t, "Count", Count(words, isShort), 2)
	testdata.Same(t, "Sum", Sum(words, length), 15)
	testdata.Same(t, "Group", Group(words, length), map[int][]string{2: {"to", "by"}, 3: {"one", "six"}, 5: {"seven"}})
	testdata.Same(t, "Index", Index(words, length), map[int]string{2: "by", 3: "six", 5: "seven"})
	testdata.Same(t, "Set", Set(words[:2]), map[string]bool{"one": true, "to": true})
	testdata.Same(t, "the argument", words, strings.Fields("one to six by seven"))
}

func TestEmptyResultIsNil(t *testing.T) {
	long := []string{"seven"}
	testdata.Same(t, "Map", Map([]string{}, length) == nil, true)
	testdata.Same(t, "Where", Where(long, isShort) == nil, true)
	testdata.Same(t, "Find", Find(long, isShort), "")
	testdata.Same(t, "Any", Any(slices.Values(long), isShort), false)
}

func TestStack(t *testing.T) {
	stack := AppendNew(AppendNew([]int{1, 2}, 1), 3)
	testdata.Same(t, "top", Pop(&stack), 3)
	testdata.Same(t, "rest", stack, []int{1, 2})
}
