// Package latest keeps the last few lines of a report, one for each subject.
package latest

import (
	"slices"
	"sync"
)

// Lines holds up to Limit lines, and drops the oldest. It is safe for concurrent use.
type Lines struct {
	Limit int

	mu    sync.Mutex // guards lines; no other lock is taken under it
	lines []line     // oldest first
}

type line struct{ subject, text string }

// Put makes text the newest line, in place of any earlier one on its subject.
func (l *Lines) Put(subject, text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lines = slices.DeleteFunc(l.lines, func(earlier line) bool { return earlier.subject == subject })
	l.lines = append(l.lines, line{subject, text})
	if len(l.lines) > l.Limit {
		l.lines = l.lines[1:]
	}
}

// All returns the lines, oldest first.
func (l *Lines) All() (texts []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, line := range l.lines {
		texts = append(texts, line.text)
	}
	return texts
}
