package check

import (
	"fmt"
	"slices"
	"strings"
)

// remarks holds the first repair or warning of each kind, and counts the others of that kind.
type remarks []remark

type remark struct {
	kind, text string
	more       int
}

func (r *remarks) add(kind, format string, args ...any) {
	if i := slices.IndexFunc(*r, func(known remark) bool { return known.kind == kind }); i >= 0 {
		(*r)[i].more++
		return
	}
	*r = append(*r, remark{kind: kind, text: fmt.Sprintf(format, args...)})
}

// counted returns a line for each kind.
func (r *remarks) counted() []string {
	var texts []string
	for _, first := range *r {
		if first.more > 0 {
			first.text += fmt.Sprintf(" (and %d more like it)", first.more)
		}
		texts = append(texts, first.text)
	}
	return texts
}

// asOneNote joins the repairs in one line, so that a warning beside them stands out.
func (r *remarks) asOneNote() []string {
	if len(*r) == 0 {
		return nil
	}
	var texts []string
	for _, first := range *r {
		texts = append(texts, first.text)
	}
	return []string{"updated to match the edit: " + strings.Join(texts, ", ")}
}
