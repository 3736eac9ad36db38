package format

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"

	"bgvfs/codec/bgv"
)

// emptyGroups finds the groups that hold no graph at any depth. People who cut graphs out of
// a dump's JSON often leave the groups in, and so pass on the names of other compilations.
type emptyGroups struct {
	names    []string // of all groups, by number
	hasGraph []bool   // by number
	open     []int
}

func (e *emptyGroups) see(record bgv.Record) {
	e.open = e.open[:record.Depth]
	if record.Group != nil {
		e.open = append(e.open, len(e.names))
		e.names = append(e.names, record.Group.Name)
		e.hasGraph = append(e.hasGraph, false)
	}
	if record.Graph != nil {
		for _, group := range e.open {
			e.hasGraph[group] = true
		}
	}
}

// warnings returns a warning that names the empty groups, if there are any.
func (e *emptyGroups) warnings() []string {
	var empty []string
	for group, name := range e.names {
		if !e.hasGraph[group] {
			empty = append(empty, fmt.Sprintf("%.100q", name))
		}
	}
	if len(empty) == 0 {
		return nil
	}
	listing := strings.Join(empty[:min(len(empty), maxWarnings)], ", ")
	if len(empty) > maxWarnings {
		listing += fmt.Sprintf(" and %d more", len(empty)-maxWarnings)
	}
	return []string{fmt.Sprintf("the output holds the names and properties of %s with no graph: %s; to cut a dump without them, use keep",
		english.Plural(len(empty), "group", ""), listing)}
}
