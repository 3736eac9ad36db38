package plain

import "fmt"

// Info is the content of an info file.
type Info []byte

// Add appends a "key: value" line.
func (i *Info) Add(key, value string) { *i = fmt.Appendf(*i, "%s: %s\n", key, Escape(value)) }

// Count appends a line with a number.
func (i *Info) Count(key string, n int) { *i = fmt.Appendf(*i, "%s: %d\n", key, n) }

// State appends the line that says whether a dump is complete.
func (i *Info) State(problem string) {
	if problem == "" {
		problem = "complete"
	}
	i.Add("state", problem)
}
