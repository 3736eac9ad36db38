package format

import (
	"fmt"
	"io"

	"github.com/dustin/go-humanize/english"

	"bgvfs/codec"
	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/guard"
)

// maxWarnings is how many missing nodes are named.
const maxWarnings = 20

// warningOfMissingNodes reads back what a conversion to BGV writes, on another core.
// Real dumps name nodes that they lack, so that is no error, but Seafoam and IGV fail on it.
func warningOfMissingNodes(convert func(io.Writer, codec.Opener, bgv.Version) error) conversion {
	return func(w io.Writer, open codec.Opener, j *job) error {
		if j.unchecked {
			return convert(w, open, j.version)
		}
		written, copied := io.Pipe()
		checked := make(chan error, 1)
		go func() {
			err := guard.Run(func() error { return j.findMissingNodes(written) })
			_, _ = io.Copy(io.Discard, written) // so that the writer never waits
			checked <- err
		}()
		defer copied.Close()
		err := convert(io.MultiWriter(w, copied), open, j.version)
		copied.Close()
		if checkErr := <-checked; checkErr != nil && err == nil {
			j.Warnings = append(j.Warnings, "the output could not be checked for missing nodes: "+checkErr.Error())
		}
		return err
	}
}

func (j *job) findMissingNodes(dump io.Reader) error {
	decoder := bgv.NewDecoder(dump)
	missing := 0
	for number := 0; ; {
		record, err := decoder.Next()
		if err != nil && missing > maxWarnings {
			j.Warnings = append(j.Warnings, english.Plural(missing-maxWarnings, "more missing node is", "more missing nodes are")+" named")
		}
		if err == io.EOF { //nolint:errorlint // one that is wrapped is damage
			return nil
		}
		if err != nil {
			return err
		}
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
