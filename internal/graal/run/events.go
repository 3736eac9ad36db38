package run

import "bgvfs/internal/text/row"

// This file has the events that several kinds of log can tell.

// Invalidated says that the VM threw the compiled code away, for a cause other than a failed check.
type Invalidated struct {
	// Cause is the assumption that stopped holding, or another cause, in the log's words.
	Cause string
	// IsVague is set if the cause is only the VM's general word. A log that knows the
	// assumption should replace such an event.
	IsVague bool
}

// Failure says why a compilation failed.
type Failure struct {
	Message string
	// Source is the innermost frame of the user's code, if the log tells it.
	Source string
}

func (i Invalidated) fields() (kind, what, source string, details []row.Detail) {
	return "invalidated", i.Cause, "", nil
}

func (f Failure) fields() (kind, what, source string, details []row.Detail) {
	return "failed", f.Message, f.Source, nil
}
