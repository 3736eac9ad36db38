package main

import (
	"os"

	"github.com/urfave/cli/v2"

	"bgvfs/fs"
)

func explainCommand() *cli.Command {
	return &cli.Command{
		Name: "explain", Usage: "show how a model comes to its prediction for one row", ArgsUsage: "MODEL FEATURE=VALUE...",
		Description: `MODEL is an XGBoost model's file, or its directory in a mount. A FEATURE is a name, or a number such
as f3. A feature that is left out is missing. Give a category by its name, or by its code if the model
stores no names.

You get each tree's steps and leaf, and then the margin and the prediction of each output.

   bgvfs explain model.ubj price=0.3 'city=New York'
   bgvfs explain /tmp/m/dumps/model.ubj f0=0.3 f2=41 | grep ^prediction`,
		Flags: sourceFlags(&cli.BoolFlag{Name: "all-trees", Usage: "go on past best_iteration, as Booster.predict does"}),
		Action: withSources(1, many, func(c *cli.Context, args []string, options fs.Options) error {
			return fs.Explain(c.Context, os.Stdout, args[0], args[1:], c.Bool("all-trees"), options)
		}),
	}
}
