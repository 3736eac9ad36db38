package editpath

import (
	"context"
	"errors"
	"fmt"

	"bgvfs/fs/internal/library"
	"bgvfs/internal/format"
)

// Input returns a mounted dump as the input of a conversion, whose reads fail once ctx is done.
func Input(ctx context.Context, dump *library.Dump) (*format.Input, error) {
	switch dump.Format {
	case format.JSON: // The index holds a mirror, whose numbers are not of the types that XGBoost reads.
		return nil, errors.New("it is JSON, which cannot be edited or taken from an archive: convert the JSON file to a dump first")
	case format.CFG:
		return nil, fmt.Errorf("a .%s file cannot be converted", format.CFG)
	}
	content, damage, err := dump.Content()
	if err != nil {
		return nil, err
	}
	return format.Indexed(dump.Format, format.Interruptible(ctx, content), content.Size(), damage), nil
}
