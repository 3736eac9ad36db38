package inbox

import (
	"log"
	"slices"
	"strings"
	"sync"

	"bgvfs/internal/plain"
)

const keptResults = 100

// Result is what last became of a name.
type Result struct{ Name, Outcome string }

type results struct {
	mu     sync.Mutex
	latest []Result
}

func (r *results) note(name, outcome string) {
	if !strings.HasPrefix(outcome, "empty") { // every > comes by here
		log.Printf("inbox/%s: %s", plain.Escape(name), plain.Printable(outcome))
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.latest = slices.DeleteFunc(r.latest, func(earlier Result) bool { return earlier.Name == name })
	r.latest = append(r.latest[max(0, len(r.latest)+1-keptResults):], Result{name, outcome})
}

// Results returns the latest results, oldest first.
func (in *Inbox) Results() []Result {
	in.results.mu.Lock()
	defer in.results.mu.Unlock()
	return slices.Clone(in.results.latest)
}
