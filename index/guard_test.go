package index

import (
	"io"
	"log"
	"os"
	"testing"

	"bgvfs/cache"
	"bgvfs/codec"
	"bgvfs/testdata"
)

func TestAPanicFailsOneFileAndIsNotRemembered(t *testing.T) {
	log.SetOutput(io.Discard)
	defer log.SetOutput(os.Stderr)
	r := newRig(t)
	r.write([]byte("content"))
	sound := Format{Scan: r.scan}
	formats := map[string]Format{
		"sound":  sound,
		"scan":   {Scan: func(io.Reader, codec.Sink) ([]byte, error) { panic("in the scan") }},
		"mirror": {Scan: r.scan, Mirror: func(io.Writer, io.Reader) error { panic("in the mirror") }},
	}
	options := Options{
		Root: r.root, Arguments: []string{r.path}, Cache: cache.New(0), Progress: func(int64, int64) {},
		Choose: func(file File, _ []byte) (Format, error) { return formats[file.Hint], nil },
		Warn:   func(message string) { t.Error(message) },
	}
	files := []File{{Path: r.path, Hint: "sound"}, {Path: r.path, Hint: "scan"}, {Path: r.path, Hint: "mirror"}}
	ix, sources, err := Open(t.Context(), options, files)
	testdata.Must(t, err)
	testdata.Must(t, sources[0].Err)
	testdata.WantError(t, sources[1].Err, "a bug in bgvfs: in the scan")
	testdata.WantError(t, sources[2].Err, "a bug in bgvfs: in the mirror")
	updated, _ := ix.Update(files[2], nil)
	testdata.WantError(t, updated.Err, "a bug in bgvfs: in the mirror")
	testdata.Must(t, ix.Close())

	formats["scan"], formats["mirror"] = sound, sound
	ix, sources, err = Open(t.Context(), options, files)
	testdata.Must(t, err)
	for _, source := range sources {
		r.wantStream(source, []byte("content"))
	}
	testdata.Must(t, ix.Close())
}
