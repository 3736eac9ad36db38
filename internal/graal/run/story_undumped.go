package run

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"bgvfs/internal/graal/hotspot"
	"bgvfs/internal/text/row"
)

// This file adds to a story the compilations that HotSpot's log knows and the dumps lack. They have
// no directory, and so no number, which keeps the paths of the others the same with and without a log.

// Undumped says that there was a compilation of which there is no dump.
type Undumped struct{ *hotspot.Compilation }

func (u Undumped) fields() (kind, what, source string, details []row.Detail) {
	return "compiled", string(outcomeOf(u.Compilation)), "", []row.Detail{
		{Key: "id", Value: strconv.Itoa(u.ID)}, {Key: "tier", Value: unlessZero(u.Tier)}, {Key: "osr", Value: u.Entry},
		{Key: "bytes", Value: unlessZero(u.Bytes)}, {Key: "dumped", Value: "no"},
	}
}

// undumpedQueue has the undumped compilations of one method that are not yet told, for each VM by id.
type undumpedQueue map[*vmLog][]*hotspot.Compilation

func newUndumpedQueue(all []*Compilation) undumpedQueue {
	type method struct {
		vm   *vmLog
		name string
	}
	queue := undumpedQueue{}
	seen := map[method]bool{}
	for _, c := range all {
		if c.vm == nil {
			continue
		}
		key := method{c.vm, c.Name}
		if c.logged != nil {
			key.name = c.logged.Name()
		}
		if !seen[key] {
			seen[key] = true
			queue[c.vm] = append(queue[c.vm], c.vm.undumped[key.name]...)
		}
	}
	for _, waiting := range queue {
		slices.SortFunc(waiting, func(a, b *hotspot.Compilation) int { return cmp.Compare(a.ID, b.ID) })
	}
	return queue
}

// before takes the rows that come before all[i]. They are what is left of the previous VM, and the
// compilations of the same VM with a smaller id. i may be the length of all.
func (q undumpedQueue) before(all []*Compilation, i int) (story Story) {
	if i > 0 && (i == len(all) || all[i].vm != all[i-1].vm) {
		story = q.take(all[i-1].vm, math.MaxInt)
	}
	if i < len(all) {
		story = append(story, q.take(all[i].vm, all[i].number())...)
	}
	return story
}

func (q undumpedQueue) take(vm *vmLog, beforeID int) (story Story) {
	for ; len(q[vm]) > 0 && q[vm][0].ID < beforeID; q[vm] = q[vm][1:] {
		logged := q[vm][0]
		story = append(story, StoryRow{Event: Undumped{logged}})
		for _, d := range unexplained(logged) {
			story = append(story, StoryRow{Event: d})
		}
		for _, event := range vm.undumpedEnds(logged) {
			story = append(story, StoryRow{Event: event})
		}
		if message := refusalOf(logged); message != "" {
			story = append(story, StoryRow{Event: Failure{Message: message}})
		}
	}
	return story
}
