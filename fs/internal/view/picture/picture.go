// Package picture makes the files that Graphviz draws.
package picture

import (
	"context"
	"errors"

	"bgvfs/fs/internal/tree"
	"bgvfs/internal/text/graphviz"
)

// Render makes the bytes of a file.
type Render = func(context.Context) ([]byte, error)

// failure is an error of Graphviz, as opposed to one of the dump.
type failure struct{ error }

// SVG returns the picture of a DOT text. The function cached must keep the picture,
// and must keep no error. If Graphviz fails, the file is a picture of its message, as a
// failed read could tell the reader no more than an errno.
func SVG(dot Render, cached func(context.Context, Render) ([]byte, error)) tree.File {
	return func(ctx context.Context) (tree.Content, error) {
		image, err := cached(ctx, func(ctx context.Context) ([]byte, error) { return draw(ctx, dot) })
		if failed, ok := errors.AsType[failure](err); ok {
			return tree.Excuse{Bytes: graphviz.MessageSVG(failed.Error())}, nil
		}
		return tree.Bytes(image), err
	}
}

func draw(ctx context.Context, dot Render) ([]byte, error) {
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
