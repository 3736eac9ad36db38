// This file shows a log that has no dumps. Its compilations are in methods/ and the tables, so its own
// directory only says what it is.

package methodview

import (
	"cmp"
	"context"
	"strings"

	"bgvfs/fs/internal/tree"
	"bgvfs/fs/internal/view"
	"bgvfs/index"
	"bgvfs/internal/format"
	"bgvfs/internal/graal/commandline"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/text/plain"
)

// Log is the view of such a log.
type Log struct {
	format.LogSummary
	// File must be set before the view is used.
	File *run.File
}

// OpenLog is the view.Opener of a log.
var OpenLog = view.OpenerOf(func(_ view.Source, summary format.LogSummary) *Log { return &Log{LogSummary: summary} })

// Dir implements view.Dump.
func (l *Log) Dir() tree.Dir { return tree.Fixed{{Name: "info", File: tree.Rendered(l.info)}} }

// Text implements view.Dump. The directory is empty, because the log is text already.
func (l *Log) Text() tree.Entry { return tree.Entry{Dir: tree.Fixed{}} }

// Overview implements view.Dump.
func (l *Log) Overview() view.Overview { return view.Overview{Contents: "a " + l.Kind, Entries: 2} }

// Problem reads the log, and says what it lacks or why it cannot be read. isKnown is false for a
// format that does not mark its end.
func (l *Log) Problem(ctx context.Context) (problem string, isKnown bool) {
	facts, content, err := l.File.Read(ctx)
	if err != nil {
		return "not read: " + err.Error(), true
	}
	if source, ok := content.(*index.Source); ok && source.Damage != nil {
		return source.Damage.Error(), true
	}
	if ending, isKnown := facts.(run.Ending); isKnown {
		return ending.Problem(), true
	}
	return "", false
}

// State is Problem in the words of info and status.
func (l *Log) State(ctx context.Context) string {
	problem, isKnown := l.Problem(ctx)
	if l.File.Kind.IsProfile && l.File.IsRefused() {
		return l.File.State()
	}
	if !isKnown {
		return "read to its last line"
	}
	return cmp.Or(problem, "complete")
}

func (l *Log) info(ctx context.Context) ([]byte, error) {
	var info plain.Info
	info.Add("source", l.File.Path)
	info.Add("format", l.Kind)
	info.Add("state", l.State(ctx))
	if l.Release != "" {
		info.Add("release", l.Release)
		info.Add("flags", strings.Join(commandline.Mask(commandline.Split(l.Arguments)), " "))
	}
	info.Add("no dumps", l.WhyNoDumps)
	info.Add("by name", "report.txt, compilations.tsv, deopts.tsv, hot.tsv, methods/")
	return info, ctx.Err()
}
