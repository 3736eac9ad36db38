// Package picture makes the files that Graphviz draws.
package picture

import (
	"context"
	"errors"

	"bgvfs/fs/internal/tree"
	"bgvfs/internal/graphviz"
)

// Render makes the bytes of a file.
type Render = func() ([]byte, error)

// failure is an error of Graphviz, as opposed to one of the dump.
type failure struct{ error }

// SVG returns the picture of a DOT text. It is drawn through cached, which keeps
// no errors. A failed read could give only an errno, so if Graphviz fails the
// picture shows why.
func SVG(dot Render, cached func(Render) ([]byte, error)) tree.File {
	slow := tree.Slow(func(ctx context.Context) (tree.Content, error) {
		for {
			image, err := cached(func() ([]byte, error) { return draw(ctx, dot) })
			var failed failure
			switch {
			case !errors.As(err, &failed):
				return tree.Bytes(image), err
			case ctx.Err() != nil:
				return nil, ctx.Err()
			case !errors.Is(failed.error, context.Canceled):
				return tree.Excuse{Bytes: graphviz.MessageSVG(failed.Error())}, nil
			}
			// This reader shared the work of another, who has gone.
		}
	})
	return func() (tree.Content, error) { return slow, nil }
}

func draw(ctx context.Context, dot Render) ([]byte, error) {
	text, err := dot()
	if err != nil {
		return nil, err
	}
	image, err := graphviz.Render(ctx, text, "svg")
	if err != nil {
		return nil, failure{err}
	}
	return image, nil
}
