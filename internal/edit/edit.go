// Package edit describes changes to a dump in the words of the mounted tree.
//
// The user writes a [Request], as a line of an edits file or as a flag. Its path may lead
// through any link. Whoever holds the tree turns it into an [Edit], whose path is the names
// below one dump. The packages bgvedit and ubjedit apply edits while they copy the dump.
package edit

import "fmt"

// Verb says what an edit does.
type Verb string

// The verbs, as the user spells them.
const (
	Set  Verb = "set"  // gives a file a new value
	Drop Verb = "drop" // removes a property, a graph, a group, a tree or a member
	Keep Verb = "keep" // removes all graphs or trees but those that are kept
)

// ParseVerb returns the verb that a word spells.
func ParseVerb(word string) (Verb, error) {
	verb := Verb(word)
	if verb != Set && verb != Drop && verb != Keep {
		return "", fmt.Errorf("%.40q is not set, drop or keep", word)
	}
	return verb, nil
}

// Edit is one change to a dump. Its path refers to the dump as it is before any edit.
type Edit struct {
	Verb Verb
	// Path holds the names below the dump's directory, as the tree spells them, with every
	// link followed. Only Set may name a last file that does not exist yet.
	Path []string
	// Value is the new content for Set, as the file would spell it, without the line's end.
	Value string
	// Where tells the user which edit is meant, such as "line 3" or "--drop 14".
	Where string
}

// Error is the reason why an edit cannot be made.
type Error struct {
	Where string // as in [Edit]
	Cause error
}

func (e *Error) Error() string { return e.Where + ": " + e.Cause.Error() }
func (e *Error) Unwrap() error { return e.Cause }

// Errorf returns an [Error] that names the edit.
func (e Edit) Errorf(format string, args ...any) error {
	return &Error{Where: e.Where, Cause: fmt.Errorf(format, args...)}
}
