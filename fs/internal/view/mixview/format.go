// Package mixview shows a capture of Hivemall's MIX protocol as a directory.
package mixview

import (
	"encoding/json"
	"fmt"
	"io"

	"bgvfs/codec"
	"bgvfs/codec/mix"
	"bgvfs/fs/internal/view"
	"bgvfs/internal/plain"
)

// Format is a MIX capture.
var Format = view.Format{Name: "mix", Extensions: []string{".mix"}, Scan: scan, Open: open}

// faultsKey holds info's lines on bad frames. They stay out of the summary,
// which every mount decodes.
const faultsKey = "view/faults"

func scan(r io.Reader, sink codec.Sink) ([]byte, error) {
	summary, err := mix.Scan(r, sink)
	if err != nil {
		return nil, err
	}
	if summary.Bad > 0 {
		if err := sink.Put(faultsKey, describeFaults(summary)); err != nil {
			return nil, err
		}
	}
	summary.Faults = nil
	return json.Marshal(summary)
}

func describeFaults(summary mix.Summary) (lines plain.Info) {
	for _, fault := range summary.Faults {
		lines.Add(fmt.Sprint("bad frame ", fault.Number), fmt.Sprintf("at byte %d: %s", fault.Offset, fault.Cause))
	}
	if more := summary.Bad - len(summary.Faults); more > 0 {
		lines.Add("more bad frames", fmt.Sprint(more, ", each a # line of the capture's file in text/"))
	}
	return lines
}

func open(source view.Source) (view.Dump, error) {
	var summary mix.Summary
	if err := json.Unmarshal(source.Summary, &summary); err != nil {
		return nil, err
	}
	return newCapture(source, summary), nil
}
