package container

import (
	"path"
	"strconv"
	"strings"
)

// Paths gives each member of one container a path of its own, which is relative,
// never leads upwards, and is not the folder of another.
type Paths struct {
	budget  *Budget
	folders map[string]string // the path that was given, by the one that was wanted
	taken   map[string]int    // how often each was wanted
}

// NewPaths returns Paths that charge each folder as an entry.
func NewPaths(budget *Budget) *Paths { return &Paths{budget, map[string]string{}, map[string]int{}} }

// Claim returns the path for a member's name.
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
		return p.free("_")
	}
	var dir string
	for _, part := range parts[:len(parts)-1] {
		wanted := path.Join(dir, part)
		if p.folders[wanted] == "" {
			p.folders[wanted] = p.free(wanted)
			_ = p.budget.countEntry() // the walk ends after this member
		}
		dir = p.folders[wanted]
	}
	return p.free(path.Join(dir, parts[len(parts)-1]))
}

func (p *Paths) free(wanted string) string {
	given := wanted
	for p.taken[given] > 0 {
		p.taken[wanted]++
		given = wanted + "~" + strconv.Itoa(p.taken[wanted])
	}
	p.taken[given] = 1
	return given
}
