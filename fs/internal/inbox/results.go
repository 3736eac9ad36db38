package inbox

import (
	"log"

	"bgvfs/internal/plain"
)

const keptResults = 100

// report logs what became of a name, and keeps it for Results.
func (in *Inbox) report(name, outcome string) {
	log.Printf("inbox/%s: %s", plain.Escape(name), plain.Printable(outcome))
	in.results.Put(name, name+": "+outcome)
}

// reportEmpty does not log, as a shell's > empties a file before each use.
func (in *Inbox) reportEmpty(name string) { in.results.Put(name, name+": empty, so not encoded") }

// Results returns a line for each of the latest names, oldest first.
func (in *Inbox) Results() []string { return in.results.All() }
