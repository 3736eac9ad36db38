// This file orders the dumps of a watched mount as a fresh mount of the same files would. Their
// numbers cannot serve, because a watched file gets its number when it arrives.

package library

import (
	"cmp"
	"slices"
	"strings"
)

// rank is the place at which [Open] would meet a file.
type rank struct {
	root int // Outputs and recordings have no root, and come last.
	// path has NUL for each slash, so that it sorts as a walk of the directories does.
	path   string
	member int // the place in its container
}

// rankOf needs mu.
func (l *Library) rankOf(f *file) rank {
	outer := f.outermost()
	for i := range l.roots {
		if outer.root == &l.roots[i] {
			return rank{i, strings.ReplaceAll(outer.Path, "/", "\x00"), slices.Index(outer.members, f)}
		}
	}
	return rank{root: len(l.roots)}
}

func byRank(a, b *Dump) int {
	return cmp.Or(cmp.Compare(a.rank.root, b.rank.root), cmp.Compare(a.rank.path, b.rank.path), cmp.Compare(a.rank.member, b.rank.member))
}
