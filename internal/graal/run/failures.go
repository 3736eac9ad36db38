package run

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"bgvfs/internal/graal/beside"
	"bgvfs/internal/graal/textlog"
)

// This file gives a failed compilation its one Failure event, of which several logs may tell.

// joinRetryLogs is the joiner of retry.log, which belongs to the dump in its own folder.
func joinRetryLogs(ctx context.Context, all []*Compilation, files []*beside.File) error {
	byFolder := map[string][]*Compilation{}
	for _, c := range all {
		for _, source := range c.Sources() {
			folder := filepath.Dir(source.Path)
			if c.Outcome == Failed && !slices.Contains(byFolder[folder], c) {
				byFolder[folder] = append(byFolder[folder], c)
			}
		}
	}
	for _, file := range files {
		failed := byFolder[filepath.Dir(file.Path)]
		failure, err := file.Failure(ctx)
		switch {
		case err != nil:
			file.NoteUnjoined(err.Error())
		case failure.Message == "":
			file.NoteUnjoined("it tells of no failure")
		case len(failed) == 0:
			file.NoteUnjoined("its folder has no dump of a failed compilation")
		default:
			// Graal writes the file again if the same method fails again.
			slices.MaxFunc(failed, byNumber).addFailure(failure)
			file.NoteJoined()
		}
	}
	return nil
}

// addFailure marks the compilation as failed. It replaces the message of an earlier log, and
// keeps that log's source only if the new failure has none.
func (c *Compilation) addFailure(failure textlog.Failure) {
	c.Outcome = Failed
	c.Failure = failure.Message
	event := Failure(failure)
	c.Events = slices.DeleteFunc(slices.Clone(c.Events), func(other Event) bool {
		told, ok := other.(Failure)
		event.Source = cmp.Or(event.Source, told.Source)
		return ok
	})
	c.Events = append(c.Events, event)
}

func byNumber(a, b *Compilation) int { return cmp.Compare(a.number(), b.number()) }
