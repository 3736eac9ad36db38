// This file empties the events that bgvfs does not read. All recordings of one JVM share their chunks, so
// a recording with JFR's stock settings puts the environment and the machine's processes into every other.

package jfr

import (
	"encoding/binary"
	"errors"
	"os"
)

// BlankOtherEvents overwrites the fields of those events in a file, except their times. Zeros are a
// value of every type, and the events keep their sizes, so the JDK's tools still read the file.
func BlankOtherEvents(path string) error {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	var end int64
	err = eachChunk(file, func(c *chunk) error {
		for id, fields := range c.events {
			if id != metadataID && id != constantsID && !c.isRead(id) {
				fields.skipNumbers(1)
				clear(c.data[fields.at:fields.end])
			}
		}
		start := end + int64(binary.Size(c.header))
		end = start + int64(len(c.data))
		if _, err := file.WriteAt(c.data, start); err != nil {
			return err
		}
		if c.Generation != 0 { // A killed VM may leave events past the size in the header, where no reader looks.
			return file.Truncate(end)
		}
		return nil
	})
	if errors.Is(err, ErrCut) {
		err = nil
	}
	return errors.Join(err, file.Close())
}
