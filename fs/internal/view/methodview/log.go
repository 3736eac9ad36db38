// This file shows a log that has no dumps. Its compilations are in methods/ and the tables, so its own
// directory only says what it is.

package methodview

import (
	"context"
	"strings"

	"bgvfs/fs/internal/tree"
	"bgvfs/fs/internal/view"
	"bgvfs/internal/format"
	"bgvfs/internal/graal/commandline"
	"bgvfs/internal/text/plain"
)

// Log is the view of such a log.
type Log struct {
	format.LogSummary
	path string
}

// OpenLog is the view.Opener of a log.
var OpenLog = view.OpenerOf(func(source view.Source, summary format.LogSummary) *Log { return &Log{summary, source.Path} })

// Dir implements view.Dump.
func (l *Log) Dir() tree.Dir { return tree.Fixed{{Name: "info", File: tree.Rendered(l.info)}} }

// Text implements view.Dump. The directory is empty, because the log is text already.
func (l *Log) Text() tree.Entry { return tree.Entry{Dir: tree.Fixed{}} }

// Overview implements view.Dump.
func (l *Log) Overview() view.Overview { return view.Overview{Contents: "a " + l.Kind, Entries: 2} }

func (l *Log) info(context.Context) ([]byte, error) {
	var info plain.Info
	info.Add("source", l.path)
	info.Add("format", l.Kind)
	if l.Release != "" {
		info.Add("release", l.Release)
		info.Add("flags", strings.Join(commandline.Mask(commandline.Split(l.Arguments)), " "))
	}
	info.Add("no dumps", l.WhyNoDumps)
	info.Add("by name", "compilations.tsv, deopts.tsv, methods/")
	return info, nil
}
