package container

import (
	"path"
	"strings"

	"bgvfs/internal/text/names"
)

// Paths gives each member of one container a unique relative path. No path has a ".."
// component, or is also the folder of another member.
type Paths struct {
	budget  *Budget
	folders map[string]string // from a folder's wanted path to the path that it was given
	taken   names.Set
}

// NewPaths returns Paths that charge each folder as an entry.
func NewPaths(budget *Budget) *Paths { return &Paths{budget: budget, folders: map[string]string{}} }

// Claim returns the path for a member's name. A ".." becomes "_..", and a name that is
// taken gets ~2, ~3 and so on.
func (p *Paths) Claim(name string) string {
	var parts []string
	for part := range strings.SplitSeq(name, "/") {
		switch part {
		case "", ".":
		case "..":
			parts = append(parts, "_..")
		default:
			parts = append(parts, part)
		}
	}
	if len(parts) == 0 {
		return p.taken.Claim("_")
	}
	var dir string
	for _, part := range parts[:len(parts)-1] {
		wanted := path.Join(dir, part)
		if p.folders[wanted] == "" {
			p.folders[wanted] = p.taken.Claim(wanted)
			_ = p.budget.CountEntries(1) // if this spends the budget, Walk fails once the member has been visited
		}
		dir = p.folders[wanted]
	}
	return p.taken.Claim(path.Join(dir, parts[len(parts)-1]))
}
