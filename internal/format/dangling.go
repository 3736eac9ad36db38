package format

import (
	"fmt"
	"io"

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
