package dump

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"bgvfs/codec/bgv"
	"bgvfs/internal/lists"
	"bgvfs/internal/text/names"
)

// The directories of a mount, the tables and the results of a search all show the
// same names for groups, graphs and properties, so those names are made here.

// Describe returns what the catalogue says of a group or a graph.
func (c *Contents) Describe(child bgv.Child) *bgv.Listing {
	if child.IsGroup {
		return c.Group(child.Number)
	}
	return c.Entry(child.Number)
}

// Name returns the name of the directory of a group or a graph, such as "0014-After_phase" or "g000-Shop.checkout".
func (c *Contents) Name(child bgv.Child) string { return ChildName(child, c.Describe(child).Title) }

// ChildName is [Contents.Name] for a caller that has no catalogue.
func ChildName(child bgv.Child, title string) string {
	format := "%04d"
	if child.IsGroup {
		format = "g%03d"
	}
	name := fmt.Sprintf(format, child.Number)
	if slug := names.Slug(title); slug != "" {
		return name + "-" + slug
	}
	return name
}

// Find returns the position of the child of a group whose number starts a name.
// The caller must check the rest of the name.
func (c *Contents) Find(group int, name string) (position int, ok bool) {
	var child bgv.Child
	name, child.IsGroup = strings.CutPrefix(name, "g")
	if end := strings.IndexAny(name, "-."); end >= 0 {
		name = name[:end]
	}
	child.Number, _ = strconv.Atoi(name)
	if child.Number < 0 || child.Number >= len(c.positions(child)) || c.Describe(child).Group != group {
		return 0, false
	}
	return int(c.positions(child)[child.Number]), true
}

// GroupPath returns the directory of a group, relative to the directory of the dump.
func (c *Contents) GroupPath(group int) string {
	if group == bgv.NoGroup {
		return ""
	}
	return path.Join(c.GroupPath(c.Group(group).Group), c.Name(bgv.Child{IsGroup: true, Number: group}))
}

// GraphPath returns the directory of graph n, relative to the directory of the dump.
func (c *Contents) GraphPath(n int) string {
	return path.Join(c.GroupPath(c.Entry(n).Group), c.Name(bgv.Child{Number: n}))
}

// PropNames returns the name of each property's entry in a props directory.
func PropNames(props bgv.Props) []string {
	var taken names.Set
	return lists.Map(props, func(prop bgv.Prop) string { return taken.Claim(names.Key(prop.Key)) })
}

// GroupsAlong returns the groups that a path within the dump's directory leads through or to,
// outermost first. The list starts with bgv.NoGroup, which stands for the dump itself.
func (c *Contents) GroupsAlong(path string) []int {
	groups := []int{bgv.NoGroup}
	isOnPath := func(child bgv.Child) bool {
		return child.IsGroup && strings.HasPrefix(path+"/", c.GroupPath(child.Number)+"/")
	}
	for {
		children := c.Children(groups[len(groups)-1])
		next := slices.IndexFunc(children, isOnPath)
		if next < 0 {
			return groups
		}
		groups = append(groups, children[next].Number)
	}
}
