// This file writes a run's report for a browser. That file has a front with the findings and the flame
// graphs, and then the document of each compilation to which a finding leads. Each is packed apart, so
// that the browser unpacks only the one that it shows.

package page

import (
	"context"
	"fmt"
	"slices"

	"bgvfs/internal/graal/report"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/graal/sourcefile"
	"bgvfs/internal/lists"
	"bgvfs/internal/text/plain"
)

// front is the data of the report itself, which assets/front/types.js describes to the script.
type front struct {
	Title    string    `json:"title"`
	Time     []entry   `json:"time"`
	Flames   []flame   `json:"flames"`
	Findings [][]entry `json:"findings"`
}

type entry struct {
	// Kind is "method" for a method's name, "of-method" for what is said of one, or else "".
	Kind   string `json:"kind"`
	Figure string `json:"figure"`
	Text   string `json:"text"`
	IsPath bool   `json:"isPath"`
	Links  []link `json:"links"`
}

type link struct {
	Fragment string `json:"fragment"`
	Text     string `json:"text"`
}

// binder collects the pages of a report.
type binder struct {
	compilations []*run.Compilation
	// isMeasured tells of each whether it has samples, and so opens at its hottest place.
	isMeasured []bool
	packed     []string
}

// OfReport returns a report with its flame graphs and its pages. They include source files unless sources is nil.
func OfReport(ctx context.Context, r *report.Report, sources *sourcefile.Dir) ([]byte, error) {
	var b binder
	findings := r.Findings()
	for _, e := range slices.Concat(findings...) {
		for _, lead := range e.Leads {
			b.compilations = lists.AppendNew(b.compilations, lead.Compilation)
		}
	}
	for _, c := range b.compilations {
		if err := b.addPage(ctx, c, sources); err != nil {
			return nil, err
		}
	}
	stacks, err := r.Flames(ctx)
	if err != nil {
		return nil, err
	}
	made := front{Title: shown(r.Title), Time: b.entriesOf(r.Time), Flames: lists.Map(stacks, flameOf), Findings: lists.Map(findings, b.entriesOf)}
	packed, err := pack(&made)
	if err != nil {
		return nil, err
	}
	return assemble(made.Title, packed, b.packed, "panes", "front")
}

// addPage gives a page its part of the room that one page alone would have, and always enough for its last graph.
func (b *binder) addPage(ctx context.Context, c *run.Compilation, sources *sourcefile.Dir) error {
	l := usualLimits
	l.nodes = max(l.nodes/len(b.compilations), 2*min(c.Last().Nodes(), l.nodesOfOne))
	title, graphs := graphsOfCompilation(c, sources)
	d, err := documentOf(ctx, title, graphs, l)
	if err != nil {
		return err
	}
	packed, err := pack(d)
	b.packed = append(b.packed, packed)
	b.isMeasured = append(b.isMeasured, slices.ContainsFunc(d.Phases, func(p phase) bool { return p.Profile != nil && p.Profile.Own > 0 }))
	return err
}

func (b *binder) entriesOf(s report.Section) []entry {
	kinds := map[int]string{report.NameColumn: "method", report.DetailColumn: "of-method"}
	return lists.Map(s, func(e report.Entry) entry {
		return entry{kinds[e.Column], e.Figure, shown(e.Text), e.IsPath, lists.Map(e.Leads, b.linkOf)}
	})
}

func (b *binder) linkOf(lead report.Lead) link {
	c := lead.Compilation
	number := slices.Index(b.compilations, c)
	made := link{fmt.Sprintf("#page=%d", number), shown(plain.Join(" ", "compilation", c.ID))}
	if lead.Node != report.NoNode || lead.Offset != "" || !b.isMeasured[number] {
		made.Fragment += fmt.Sprintf("&phase=%d", c.Last().Number)
	}
	if lead.Node != report.NoNode {
		made.Fragment += fmt.Sprintf("&node=%d", lead.Node)
	}
	if lead.Offset != "" {
		made.Fragment += "&at=" + lead.Offset
	}
	if c.Entry != "" {
		made.Text += " (OSR)"
	}
	made.Text = plain.Join(": ", made.Text, lead.Share)
	return made
}
