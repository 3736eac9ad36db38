package inlining

import (
	"strconv"
	"strings"

	"bgvfs/internal/graal/sources"
	"bgvfs/internal/graal/summary"
	"bgvfs/internal/text/row"
)

// Text returns inlining.txt.
func (t Tree) Text() (text []byte) {
	if t.Lack != "" {
		text = row.Append(text, "# "+t.Lack)
	}
	return t.appendSites(text, t.Sites, 0)
}

func (t Tree) appendSites(text []byte, sites []*Site, level int) []byte {
	for _, s := range sites {
		text = row.AppendDetailed(text, []string{string(s.Kind), sources.Indentation(level) + s.Callee, s.Source}, t.Details(s)...)
		text = t.appendSites(text, s.Sites, level+1)
	}
	return text
}

// Details returns what is known of a site besides its kind, callee and source.
func (t Tree) Details(s *Site) (details []row.Detail) {
	add := func(key, value string) { details = append(details, row.Detail{Key: key, Value: value}) }
	if s.Call != nil {
		add("node", s.Call.Name)
		add("freq", summary.FigureText(s.Call.Frequency))
		if s.Call.IsGuess {
			add("measured", "no")
		}
	}
	add("receivers", s.Receivers.Text())
	add("reason", strings.Join(s.Reasons, "; "))
	if s.IsGuest && t.Tier != 0 {
		add("tier", strconv.Itoa(t.Tier))
	}
	return details
}
