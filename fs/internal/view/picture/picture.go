// Package picture makes the files that Graphviz draws.
package picture

import (
	"context"
	"errors"

	"bgvfs/fs/internal/tree"
	"bgvfs/internal/graphviz"
)

// Render makes the bytes of a file.
type Render = func(context.Context) ([]byte, error)

// failure is an error of Graphviz, as opposed to one of the dump.
type failure struct{ error }

// SVG returns the picture of a DOT text. It is drawn through cached, which keeps
// no errors. A failed read could give only an errno, so if Graphviz fails the
// picture shows why.
func SVG(dot Render, cached func(context.Context, Render) ([]byte, error)) tree.File {
	slow := tree.Slow(func(ctx context.Context) (tree.Content, error) {
		image, err := cached(ctx, func(ctx context.Context) ([]byte, error) { return draw(ctx, dot) })
		if failed, ok := errors.AsType[failure](err); ok {
			return tree.Excuse{Bytes: graphviz.MessageSVG(failed.Error())}, nil
		}
		return tree.Bytes(image), err
	})
	return func() (tree.Content, error) { return slow, nil }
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
