package dump

import (
	"slices"
	"strings"

	"bgvfs/codec/bgv"
)

// GroupsAlong returns the groups that a path within the dump's directory leads through or to,
// outermost first. The list starts with bgv.NoGroup, which stands for the dump itself.
func (c *Contents) GroupsAlong(path string) []int {
	groups := []int{bgv.NoGroup}
	isOnPath := func(m bgv.Member) bool { return m.IsGroup && strings.HasPrefix(path+"/", c.GroupPath(m.Number)+"/") }
	for {
		children := c.Members(groups[len(groups)-1])
		next := slices.IndexFunc(children, isOnPath)
		if next < 0 {
			return groups
		}
		groups = append(groups, children[next].Number)
	}
}
