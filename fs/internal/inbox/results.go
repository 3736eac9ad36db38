package inbox

import (
	"log"

	"bgvfs/internal/text/plain"
)

const keptResults = 100

// report logs what became of a name, and keeps it for Results.
func (in *Inbox) report(name, outcome string) {
	log.Printf("inbox/%s: %s", plain.Escape(name), plain.Printable(outcome))
	in.results.Put(name, name+": "+outcome)
}

// reportEmpty does not log, as a shell's > empties a file before each use.
func (in *Inbox) reportEmpty(name string) { in.results.Put(name, name+": empty, so not encoded") }

// Results returns a line for each of the latest names, oldest first, and then a line for
// each file that is only held.
func (in *Inbox) Results() []string {
	lines := in.results.All()
	for _, name := range in.Names() {
		if _, isEncoded := requestOf(name); !isEncoded {
			lines = append(lines, name+": held, and not encoded: rename it to NAME.bgv, NAME.ubj, NAME.mix, NAME.json, NAME.bgv.edits or NAME.ubj.edits")
		}
	}
	return lines
}
