package inbox

import (
	"context"
	"fmt"
	"io"
	"path/filepath"

	"bgvfs/fs/internal/locate"
	"bgvfs/internal/edit"
	"bgvfs/internal/format"
)

// readEdits reads a file of edits for the output with a name. It returns the mounted dump
// that they are about, and the edits.
func (in *Inbox) readEdits(content io.Reader, output string) (*format.Input, []edit.Edit, error) {
	ctx := context.Background() // An encoding runs to its end, even if the writer has gone.
	requests, err := edit.Parse(content)
	if err != nil {
		return nil, nil, err
	}
	dump, edits, err := in.paths.Resolve(ctx, requests)
	if err != nil {
		return nil, nil, err
	}
	// Each save would apply the edits again to their own result, and what they drop would be lost.
	if dump.Path == filepath.Join(in.dir, output) {
		return nil, nil, edits[0].Errorf("the output would replace %s, which the edits are about: use another name", dump.Name)
	}
	input, err := locate.Input(ctx, dump)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", dump.Name, err)
	}
	return input, edits, nil
}
