package format

import (
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize/english"

	"bgvfs/codec"
	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/guard"
	"bgvfs/internal/parallel"
)

// maxWarnings is how many missing nodes get a warning each. The rest are counted.
const maxWarnings = 20

// warningOfMissingNodes wraps a conversion to BGV so that its output is decoded again
// while it is being written. Each reference to a node that its graph lacks becomes a
// warning, because Seafoam and IGV fail on such a reference. It is not an error, because
// Graal's own dumps have them too. Groups that JSON leaves with no graph get a warning too.
func warningOfMissingNodes(convert func(io.Writer, codec.Opener, bgv.Version) error) conversion {
	return func(w io.Writer, open codec.Opener, j *job) error {
		if j.unchecked {
			return convert(w, open, j.version)
		}
		written := parallel.Pipe(func(copied io.Writer) error { return convert(io.MultiWriter(w, copied), open, j.version) })
		checkErr := guard.Run(func() error { return j.checkWritten(written) })
		_, _ = io.Copy(io.Discard, written) // the conversion goes on after a failed check
		err := written.Close()
		if checkErr != nil && err == nil {
			j.Warnings = append(j.Warnings, "the output could not be checked for missing nodes: "+checkErr.Error())
		}
		return err
	}
}

func (j *job) checkWritten(dump io.Reader) error {
	decoder := bgv.NewDecoder(dump)
	missing := 0
	var groups emptyGroups
	for number := 0; ; {
		record, err := decoder.Next()
		if err != nil && missing > maxWarnings {
			j.Warnings = append(j.Warnings, english.Plural(missing-maxWarnings, "more missing node is", "more missing nodes are")+" named")
		}
		if err == io.EOF { //nolint:errorlint // a wrapped io.EOF means that the dump is cut short
			if j.fromJSON {
				j.Warnings = append(j.Warnings, groups.warnings()...)
			}
			return nil
		}
		if err != nil {
			return err
		}
		groups.see(record)
		if record.Graph == nil {
			continue
		}
		for m := range ir.New(record.Graph).Missing() {
			missing++
			if missing <= maxWarnings {
				j.Warnings = append(j.Warnings, fmt.Sprintf("graph %d: %s names node %d, which is not in the graph; Seafoam and IGV fail on that", number, m.Where, m.ID))
			}
		}
		number++
	}
}

// emptyGroups finds the groups that hold no graph at any depth. People who cut graphs out of
// a dump's JSON often leave the groups in, and so pass on the names of other compilations.
type emptyGroups struct {
	names    []string // of all groups, by number
	hasGraph []bool   // by number
	open     []int
}

func (e *emptyGroups) see(record bgv.Record) {
	e.open = e.open[:record.Depth]
	if record.Group != nil {
		e.open = append(e.open, len(e.names))
		e.names = append(e.names, record.Group.Name)
		e.hasGraph = append(e.hasGraph, false)
	}
	if record.Graph != nil {
		for _, group := range e.open {
			e.hasGraph[group] = true
		}
	}
}

// warnings returns a warning that names the empty groups, if there are any.
func (e *emptyGroups) warnings() []string {
	var empty []string
	for group, name := range e.names {
		if !e.hasGraph[group] {
			empty = append(empty, fmt.Sprintf("%.100q", name))
		}
	}
	if len(empty) == 0 {
		return nil
	}
	listing := strings.Join(empty[:min(len(empty), maxWarnings)], ", ")
	if len(empty) > maxWarnings {
		listing += fmt.Sprintf(" and %d more", len(empty)-maxWarnings)
	}
	return []string{fmt.Sprintf("the output holds the names and properties of %s with no graph: %s; to cut a dump without them, use keep",
		english.Plural(len(empty), "group", ""), listing)}
}
