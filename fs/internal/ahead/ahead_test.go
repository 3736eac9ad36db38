package ahead

import (
	"testing"

	"bgvfs/testdata"
)

// shelf is an owner of ten files, each of which costs 1.
type shelf struct {
	progress  Progress
	following *shelf
	rendered  []int
}

var files = &Series[*shelf]{
	Progress:  func(s *shelf) *Progress { return &s.progress },
	Following: func(s *shelf) *shelf { return s.following },
	Costs:     func(*shelf) (int, func(int) int) { return 10, func(int) int { return 1 } },
	Window:    func(*shelf) int { return 3 },
	Render:    func(s *shelf, first, _ int) { s.rendered = append(s.rendered, first) },
	Batch:     1,
}

// read reads some files, and then carries out the plan in the test's own goroutine.
func (s *shelf) read(numbers ...int) {
	for _, n := range numbers {
		files.plan(s, n)
	}
	files.Help(s, func() bool { return true })
}

func TestScatteredReadsRenderNothing(t *testing.T) {
	var s shelf
	s.read(0, 7, 3, 4, 1)
	testdata.Same(t, "files", s.rendered, nil)
}

func TestReadsInOrderRenderOneWindow(t *testing.T) {
	var s shelf
	s.read(0, 1, 1)
	testdata.Same(t, "files", s.rendered, []int{2, 3, 4})
	testdata.Same(t, "covered", []bool{s.progress.Covers(1), s.progress.Covers(4), s.progress.Covers(5)}, []bool{false, true, false})
}

func TestAnAnnouncedFirstFileIsInOrder(t *testing.T) {
	var s shelf
	s.progress.Announce()
	files.plan(&s, 0)
	testdata.Same(t, "waiting", []bool{s.progress.Awaits(0), s.progress.Awaits(1)}, []bool{false, true})
	s.read()
	testdata.Same(t, "files", s.rendered, []int{1, 2, 3})
	testdata.Same(t, "still waiting", s.progress.Awaits(1), false)
}

func TestThePlanGoesOnIntoTheFollowingOwner(t *testing.T) {
	s := shelf{following: new(shelf)}
	s.read(7, 8)
	testdata.Same(t, "files", s.rendered, []int{9})
	testdata.Same(t, "following files", s.following.rendered, []int{0, 1})
	s.following.read(0)
	testdata.Same(t, "following files", s.following.rendered, []int{0, 1, 2, 3})
}

func TestAReplacedOwnerIsNotRendered(t *testing.T) {
	replaced := new(shelf)
	s := shelf{following: replaced}
	files.plan(&s, 8)
	files.plan(&s, 9)
	s.following = new(shelf)
	s.read()
	testdata.Same(t, "files", replaced.rendered, nil)
}
