package library

import (
	"errors"
	"io"

	"bgvfs/codec"
)

// Content returns the dump's uncompressed bytes, as they were indexed. damage is set if the
// file could not be decompressed to its end.
func (d *Dump) Content() (content *io.SectionReader, damage *codec.Damage, err error) {
	d.library.mu.RLock()
	defer d.library.mu.RUnlock()
	if d.file.dump != d {
		return nil, nil, errors.New("it has just been replaced or removed")
	}
	source := d.file.source
	return io.NewSectionReader(source, 0, source.Size()), source.Damage, nil
}
