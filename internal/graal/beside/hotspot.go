package beside

import (
	"bytes"
	"context"
	"encoding/json"
	"io"

	"bgvfs/codec"
	"bgvfs/internal/graal/hotspot"
)

// HotSpotLog is the XML log of -XX:+LogCompilation. Its index is one record with all that
// package hotspot keeps, and its summary is the id of the VM's process.
var HotSpotLog = register(&Kind{
	Name:       "HotSpot log",
	Recognises: func(_ string, head []byte) bool { return bytes.Contains(head, []byte("<hotspot_log ")) },
	Scan:       scanHotSpotLog,
})

const hotSpotRecord = "log"

func scanHotSpotLog(r io.Reader, sink codec.Sink) (summary []byte, err error) {
	log, _ := hotspot.Read(r) // What came before a fault is kept.
	if log == nil {
		return nil, nil
	}
	record, err := json.Marshal(log)
	if err != nil {
		return nil, err
	}
	return []byte(log.Process), sink.Put(hotSpotRecord, record)
}

// ReadHotSpotLog returns what a file of the kind HotSpotLog tells.
func ReadHotSpotLog(ctx context.Context, f *File) (*hotspot.Log, error) {
	store, process, err := f.Open(ctx)
	if err != nil {
		return nil, err
	}
	if len(process) == 0 {
		return nil, hotspot.ErrNotALog
	}
	record, err := store.Get(hotSpotRecord)
	if err != nil {
		return nil, err
	}
	log := new(hotspot.Log)
	return log, json.Unmarshal(record, log)
}
