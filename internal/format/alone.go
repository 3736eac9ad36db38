// This file has the formats of the files that usually lie beside dumps, and are sources of their own
// only if the user names them or there are no dumps. They have no rows in the table, because nothing
// converts to or from them.

package format

import (
	"encoding/json"
	"errors"
	"io"

	"bgvfs/codec"
	"bgvfs/index"
	"bgvfs/internal/graal/beside"
	"bgvfs/internal/graal/hotspot"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/graal/textlog"
)

// The formats of a .cfg file, and of HotSpot's or Truffle's log or a profile.
const (
	CFG = "cfg"
	Log = "log"
)

// IsBeside reports whether a format is one of those.
func IsBeside(name string) bool { return name == CFG || name == Log }

// LogSummary is the summary of a log. The rest of the log is read when its compilations are needed.
type LogSummary struct {
	// Kind is the name of a [run.Kind].
	Kind string
	run.Heading
}

// chooseBeside is Choose for a file that may be one of those. ok is false for any other file.
func (c Clues) chooseBeside(head []byte) (chosen index.Format, ok bool) {
	kind := beside.Recognise(c.Name, head, false)
	switch {
	case kind == run.CFG:
		return index.Format{Name: CFG, Scan: run.CFG.Scan}, true
	case kind != nil && kind.IsProfile && !mayBeJSON(head):
	case kind == hotspot.Kind && isText(head) && !mayBeJSON(head):
	case Suggested(c.Name) != nil || startsBGV(head) || stranger(head) != nil || Named(JSON).reads(head):
		return index.Format{}, false // A dump or a document may quote a log.
	case kind != nil || c.tell(head) == prose || textlog.IsMistaken(head):
		kind = textlog.TraceKind // It may be mixed into any text, and its refusal says what else the text is.
	default:
		return index.Format{}, false
	}
	return index.Format{Name: Log, Scan: func(r io.Reader, _ codec.Sink) ([]byte, error) {
		heading, err := kind.Peek(r)
		if errors.Is(err, run.ErrNoLog) && c.Origin != Given {
			err = index.ErrNotDump
		}
		if err != nil {
			return nil, err
		}
		return json.Marshal(LogSummary{kind.Name, heading})
	}}, true
}
