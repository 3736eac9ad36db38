// Package picture makes the files that Graphviz draws.
package picture

import (
	"context"
	"errors"

	"bgvfs/fs/internal/tree"
	"bgvfs/fs/internal/view"
	"bgvfs/internal/text/graphviz"
)

// failure is an error of Graphviz, as opposed to one of the dump.
type failure struct{ error }

// SVG returns the picture of a DOT text, which is kept among some files under a name. If Graphviz
// fails, the file is a picture of its message, as a failed read could tell the reader no more than
// an errno. That message is not kept.
func SVG(files view.Files, name string, dot func(context.Context) ([]byte, error)) tree.File {
	return func(ctx context.Context) (tree.Content, error) {
		image, err := files.Get(ctx, name, 0, func(ctx context.Context) ([]byte, error) { return draw(ctx, dot) })
		if failed, ok := errors.AsType[failure](err); ok {
			return tree.Excuse{Bytes: graphviz.MessageSVG(failed.Error())}, nil
		}
		return tree.Bytes(image), err
	}
}

func draw(ctx context.Context, dot func(context.Context) ([]byte, error)) ([]byte, error) {
	text, err := dot(ctx)
	if err != nil {
		return nil, err
	}
	image, err := graphviz.Render(ctx, text, "svg")
	if err != nil {
		return nil, failure{err}
	}
	return image, nil
}
