package format

import (
	"errors"
	"io"

	"bgvfs/codec/ubjson"
	"bgvfs/index"
	"bgvfs/internal/guard"
	"bgvfs/internal/pickle"
)

// pickled is the UBJSON of the XGBoost model in a pickle.
var pickled = &Format{Format: index.Format{Name: UBJSON, Mirror: unpickle, Scan: summarize(ubjson.Scan)}}

var errMoreModels = errors.New("the pickle holds more boosters, and this is the first; use save_model on the others")

func unpickle(w io.Writer, r io.Reader) error {
	models := pickle.NewReader(r)
	model, isJSON, err := models.Next()
	switch {
	case errors.Is(err, io.EOF):
		return pickle.ErrNoModel
	case err != nil:
		return err
	case isJSON:
		err = ubjson.MirrorJSON(w, model)
	default:
		_, err = io.Copy(w, model)
	}
	if err != nil {
		return err
	}
	if _, _, err := models.Next(); err == nil {
		return errMoreModels
	}
	return nil
}

// checkPickle says that a pickle has no model, before a conversion takes that for damage.
func (in *Input) checkPickle() error {
	content, err := in.open()
	if err == nil {
		_, err = content.Read(make([]byte, 1))
	}
	return err
}

// unpickled is unpickle as a reader.
func unpickled(from io.ReadCloser) io.ReadCloser {
	r, w := io.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		w.CloseWithError(guard.Run(func() error { return unpickle(w, from) }))
	}()
	return &pipedReader{r, from, done}
}

type pipedReader struct {
	*io.PipeReader
	from io.Closer
	done chan struct{}
}

func (p *pipedReader) Close() error {
	p.PipeReader.Close()
	<-p.done
	return p.from.Close()
}
